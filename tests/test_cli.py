import json
import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import nstjax
from nstjax.cli.main import main
from nstjax.files.recipe import read_recipe
from tests.support import COMMAND, flags, save_picture

pytestmark = pytest.mark.slow


def run(*words):
    return main([str(word) for word in words])


def pixels(path):
    return np.asarray(Image.open(path))


@pytest.fixture
def folder(pair, monkeypatch):
    monkeypatch.chdir(pair[0].parent)
    return pair[0].parent


def test_the_command_saves_what_python_returns(pair, quick, folder):
    assert run("stylize", *pair, "-o", "out.png", "--keep-colors", *flags(quick)) == 0
    expected = nstjax.stylize(*pair, keep_colors=True, **quick)
    assert np.array_equal(pixels("out.png"), np.rint(expected * 255))


@pytest.mark.parametrize("words", [["--help"], ["stylize", "--help"], ["methods"]])
def test_help_loads_no_heavy_library(words):
    command = [sys.executable, "-X", "importtime", "-m", "nstjax", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "nstjax.cli.main" in imported
    assert not imported & {"jax", "numpy", "flax", "PIL", "huggingface_hub"}


def test_methods_as_json(capsys):
    assert run("methods", "--json") == 0
    (gatys,) = (row for row in json.loads(capsys.readouterr().out) if row["name"] == "gatys")
    assert (gatys["family"], gatys["styles"]) == ("image optimisation", None)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("missing.jpg painting.png -o out.png", "missing.jpg: No such file"),
        ("photo.png notes.png -o out.png", "notes.png: not a picture"),
        ("photo.png painting.png -o out.png --masks .", "is a folder"),
        ("photo.png . -o out.png --style-masks photo.png", "is a folder"),
        ("photo.png painting.png -o out.png --style-masks photo.png photo.png", "--style-masks"),
        ("photo.png painting.png -o out.png --steps 3", "--method"),
        ("photo.png painting.png -o out.png --preset reference", "--method"),
        ("photo.png painting.png -o out.png --size 60000", "fits"),
        ("photo.png painting.png -o out.png --tile 128", "at least 512"),
        ("photo.png painting.png -o out.png --method wct --levels 6", "--levels"),
        ("photo.png -o out.png --method gatys", "STYLE"),
        ("photo.png -o out.png", "STYLE"),
        ("photo.png painting.png", "--output"),
        ("photo.png painting.png -o nowhere/out.png", "nowhere"),
        ("photo.png painting.png -o out.xyz", "out.xyz"),
        ("photo.png painting.png -o notes.png", "--overwrite"),
        ("photo.png painting.png -o ./painting.png --overwrite", "also an input"),
        ("photo.png painting.png -o out.jpg --bit-depth 16", "--bit-depth"),
        *(
            (
                f"photo.png painting.png -o out.png --method gatys {option}",
                named or option.split()[0],
            )
            for option, named in {
                "--method magic": "choose from gatys",
                "--preset huge": "reference",
                "--strenght 1": None,
                "--strength nan": None,
                "--strength -1": None,
                "--steps 0": None,
                "--size big": None,
                "--size 60000": "fits",
                "--style-scale 100 --size 2000": None,
                "--style-weights 1 2": None,
                "--style-weights 0": None,
                "--style-loss best": "'gram'",
                "--style-layers relu3_4": "relu3_3, relu4_1",
                "--masks photo.png photo.png": None,
                "--masks notes.png": "notes.png",
                "--encoder notes.png": "notes.png: not a readable safetensors",
                "--encoder vgg11": "vgg11",
                "--devices 0": None,
                "--max-pixels 1000": None,
            }.items()
        ),
    ],
)
def test_refusals_are_one_line_and_write_nothing(folder, capsys, monkeypatch, words, named):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
    (folder / "notes.png").write_text("not a picture")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert run("stylize", *words.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_offline_without_weights_is_refused(pair, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")} | offline
    command = [*COMMAND, "stylize", *pair, "--method", "gatys", "-o", tmp_path / "out.png"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert "not cached" in line
    assert "--encoder FILE" in line
    assert not (tmp_path / "out.png").exists()


def test_a_folder_finishes_despite_a_bad_file(pair, quick, folder, capsys):
    (folder / "in").mkdir()
    for seed, name in enumerate(["a.jpg", "a.png", "é b.webp", ".hidden.png"]):
        save_picture(folder / "in" / name, seed)
    (folder / "in" / "bad.jpg").write_text("")
    (folder / "in" / "notes.txt").write_text("")
    assert run("stylize", "in", pair[1], "-o", "in/out", *flags(quick)) == 2
    assert sorted(os.listdir("in/out")) == ["a.jpg.png", "a.png.png", "é b.png"]
    errors = capsys.readouterr().err
    assert "bad.jpg: not a picture" in errors
    assert "1 of 4 pictures failed" in errors


def test_a_result_carries_its_recipe_and_nothing_private(pair, quick, folder):
    exif = Image.Exif()
    exif[0x013B], exif[0x0112] = "secret artist", 6
    exif.get_ifd(0x8825)[2] = (51.0, 30.0, 0.0)
    photo = save_picture(folder / "secret name.jpg", size=(56, 48), exif=exif, comment="secret")
    assert run("stylize", photo, pair[1], "-o", "out.png", "--seed", 7, *flags(quick)) == 0
    data = (folder / "out.png").read_bytes()
    for private in ("secret", folder.name, quick["encoder"].name):
        assert private.encode() not in data
    assert list(Image.open("out.png").getexif()) == [0x010E]
    assert read_recipe(folder / "out.png").options["seed"] == 7


@pytest.mark.parametrize("name", ["out.png", "out.jpg"])
def test_replay_remakes_the_file(pair, quick, folder, name):
    options = flags(quick | {"start": "noise", "seed": 3, "masks": pair[1], "strength": 2})
    assert run("stylize", *pair, "-o", name, *options) == 0
    assert run("replay", name, "-o", f"again-{name}") == 0
    assert (folder / name).read_bytes() == (folder / f"again-{name}").read_bytes()


def test_replay_finds_moved_inputs_and_refuses_changed_ones(pair, quick, folder, capsys):
    run("stylize", *pair, "-o", "out.png", *flags(quick))
    (folder / "moved").mkdir()
    pair[0].rename("moved/renamed.png")
    save_picture(pair[0], seed=9)
    assert run("replay", "out.png", "-o", "again.png") == 2
    assert "its content" in capsys.readouterr().err
    assert run("replay", "out.png", "-o", "again.png", "--inputs", "moved") == 0
    assert np.array_equal(pixels("out.png"), pixels("again.png"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a holiday", "no nstjax recipe"),
        ('{"nstjax_recipe": 2}', "upgrade"),
        ('{"nstjax_recipe": 1}', "damaged"),
    ],
)
def test_replay_refuses_what_it_cannot_read(folder, capsys, text, message):
    exif = Image.Exif()
    exif[0x010E] = text
    assert run("replay", save_picture(folder / "in.png", exif=exif), "-o", "out.png") == 2
    assert message in capsys.readouterr().err


def test_ctrl_c_saves_the_best_picture_so_far_and_programs_persist(pair, quick, folder):
    # A shell's background jobs, as in CI, inherit an ignored SIGINT.
    start = "import signal; signal.signal(2, signal.default_int_handler); import nstjax.__main__"
    options = flags(quick | {"steps": 10**6})
    command = [sys.executable, "-c", start, "stylize", *pair, "-o", "out.png", *options]
    environment = {k: v for k, v in os.environ.items() if "_CACHE_" not in k}
    environment["NSTJAX_CACHE"] = str(folder / "cache")
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        env=environment,
    ) as process:
        seen = b""
        while not re.search(rb"\d left", seen) and process.poll() is None:
            seen += process.stderr.read(1)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert 1 <= read_recipe(folder / "out.png").stopped_after < 10**6

    command = [*COMMAND, "replay", "out.png", "-o", "again.png"]
    environment["JAX_LOG_COMPILES"] = "1"
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert "cache hit for 'jit__run'" in done.stderr
    assert np.array_equal(pixels("out.png"), pixels("again.png"))


def test_a_device_that_is_asked_for_and_missing_is_refused(tmp_path):
    command = [*COMMAND, "generate", "-o", tmp_path / "out.png"]
    environment = os.environ | {"JAX_PLATFORMS": "cuda", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 2
    assert "no usable device" in done.stderr.splitlines()[-1]
    assert "cuda" in done.stderr.splitlines()[-1]
    assert not (tmp_path / "out.png").exists()
