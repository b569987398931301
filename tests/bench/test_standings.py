"""Ranks and the report, from made-up scores."""

import shutil

import pytest

from nstjax.bench.options import CompareOptions
from nstjax.bench.pairs import read_pairs
from nstjax.bench.records import Record, Scored
from nstjax.bench.report import write_report
from nstjax.bench.standings import Result, rank
from tests.bench.support import table
from tests.support import save_picture

HOSTILE = "=1+1\"'><img src=x onerror=alert(1)><b>&amp;{{7*7}}"
KEYS = [(photo, style) for photo in "ab" for style in "xy"]


def result(name, values, keys=KEYS, size=64, names=None, **more):
    pictures = [
        Scored(key=key, **(names or {}).get(key, {}), scores=dict.fromkeys(SCORES, value))
        for key, value in zip(keys, values, strict=True)
    ]
    protocols = {score: {"size": size} for score in SCORES}
    return Result(name, Record(protocols=protocols, pictures=pictures), **more)


SCORES = "overall_vgg", "content_vgg", "style_vgg", "ssim", "seconds"


def test_only_like_scores_of_the_same_pairs_are_ranked_together():
    results = [
        Result("diverged", None, "diverged"),
        result("worse", [2, 10, 4, 12]),
        result("better", [1, 9, 3, 11]),
        result("easy pairs only", [1.5, 3.5], KEYS[::2]),
        result("other size", [0, 0, 0, 0], size=32),
    ]
    rows = rank(results, None).rows()
    assert [(row["name"], row.get("group"), row.get("rank"), row.get("of")) for row in rows] == [
        ("better", 1, 1, 2),
        ("worse", 1, 2, 2),
        ("other size", 2, 1, 1),
        ("easy pairs only", 3, 2, 3),
        ("diverged", None, None, None),
    ]
    # The pairs differ far more than the entries, which only the paired difference sees through.
    assert rows[1]["overall_vgg_low"] < rows[0]["overall_vgg"]
    assert (rows[1]["behind_best_low"], rows[1]["behind_best_high"]) == (1, 1)
    assert rank(results, "ssim").rows()[0]["name"] == "worse"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    photos = [save_picture(folder / f"{n}.png", n) for n in range(2)]
    pairs = read_pairs(photos, save_picture(folder / f"{HOSTILE}.png", 5), CompareOptions(size=48))
    names = {pair.key: {"photo": pair.photo.name, "style": HOSTILE} for pair in pairs}
    results = [Result("-broken", None, "diverged", message=HOSTILE, curve=[(1, 1e30)])]
    for number, (name, value) in enumerate({HOSTILE: 9.0, "ten": 10.0, "small": 0.5}.items()):
        (own := folder / str(number)).mkdir()
        for pair in pairs:
            save_picture(own / f"{pair.name}.png", 10 + number)
        more = {"folder": own, "about": {"style": f"@{name}"}, "curve": [(1, 5.0), (2, value)]}
        results.append(result(name, [value, value + 1], list(names), names=names, **more))
    write_report(folder, "Sweep", rank(results, None), pairs)
    return folder


def test_names_are_no_formulas(report):
    rows = table(report / "results.csv")
    assert [row["name"] for row in rows] == ["small", f"'{HOSTILE}", "ten", "'-broken"]
    assert (rows[0]["style"], rows[3]["message"]) == ("'@small", f"'{HOSTILE}")
    assert float(rows[0]["overall_vgg"]) == 1


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_report_in_chromium(report, tmp_path):
    from playwright.sync_api import sync_playwright

    alone, events = shutil.copy(report / "report.html", tmp_path), []
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page()
        for kind in ("console", "pageerror", "dialog", "request"):
            page.on(kind, lambda event: events.append(getattr(event, "url", event)))
        page.goto(f"file://{alone}")

        def names():
            return page.locator(".league .sortable tbody th").all_inner_texts()

        assert names() == ["small", HOSTILE, "ten"]
        assert HOSTILE in page.inner_text("h2")
        assert not page.locator("b, img[src=x]").count()
        for expected in (["small", HOSTILE, "ten"], ["ten", HOSTILE, "small"]):
            page.get_by_role("button", name="style vgg").click()
            assert names() == expected

        dots = [dot.bounding_box() for dot in page.locator(".scatter circle").all()]
        assert dots[0]["x"] < dots[1]["x"] < dots[2]["x"]
        assert dots[0]["y"] > dots[1]["y"] > dots[2]["y"]
        assert page.locator(".curves polyline").count() == 4
        page.locator(".curves li").nth(1).hover()
        assert page.locator(".scatter .lit title").text_content() == HOSTILE

        pictures, large = page.locator(".grid img"), page.locator("#zoom .frame img")
        assert pictures.evaluate_all("all => all.map(x => x.naturalHeight)") == [48] * 10
        pictures.nth(4).click()
        width = large.bounding_box()["width"]
        assert width > 2 * pictures.nth(4).bounding_box()["width"]
        page.keyboard.press("ArrowDown")
        assert large.get_attribute("src") == pictures.nth(6).get_attribute("src")
        assert page.inner_text("#zoom span") == f"{HOSTILE}: 0--{HOSTILE}"
        large.click()
        assert large.bounding_box()["width"] == pytest.approx(3 * width)
        page.keyboard.press("Escape")
        assert not large.is_visible()
    assert [event for event in events if not str(event).startswith("data:")] == [f"file://{alone}"]
