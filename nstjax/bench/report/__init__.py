"""Writes results.csv, and report.html: one page that needs no other file and no network."""

import base64
import hashlib
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

import jinja2

from nstjax.bench.pairs import Pair
from nstjax.bench.records import HIGHER_IS_BETTER
from nstjax.bench.report import plots
from nstjax.bench.report.grids import grids
from nstjax.bench.report.tables import write_table
from nstjax.bench.standings import Standings
from nstjax.files.atomic import write_atomically

RESULTS, REPORT = "results.csv", "report.html"
_ASSETS = "report.js", "report.css"


def write_report(
    folder: Path,
    title: str,
    standings: Standings,
    pairs: Iterable[Pair],
    settings: Standings | None = None,
    note: str = "",
) -> None:
    """`settings` pool a sweep's seeds."""
    write_table(folder / RESULTS, standings.rows())
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["number"] = _number
    pages.globals |= {"plots": plots, "higher_is_better": HIGHER_IS_BETTER}
    script, css = ((resources.files(__package__) / "page" / x).read_text("utf-8") for x in _ASSETS)
    results = [one.result for league in standings.leagues for one in league.members]
    text = pages.get_template("report.html").render(
        title=title,
        note=note,
        standings=standings,
        settings=settings,
        grids=grids(standings.leagues, {x.digest: x for pair in pairs for x in pair}),
        curves=plots.curves(results + standings.unranked),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        css=css,
    )
    write_atomically(folder / REPORT, text.encode())


def _number(value: object, digits: int = 3) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e7 else f"{value:#.{digits}g}"
