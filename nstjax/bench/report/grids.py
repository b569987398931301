"""Chooses the report's pictures, and makes them part of the page."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from nstjax.bench.pairs import Subject, diagonal
from nstjax.bench.standings import League
from nstjax.files.reading import load_picture
from nstjax.picture import to_bytes

_MOST_PICTURES, _MOST_ACROSS, _SIDE = 300, 8, 512


class Grid(NamedTuple):
    """Each row has a name and, for each column, a picture's address or None."""

    columns: list[str]
    inputs: list[tuple[str, list[str]]]
    rows: list[tuple[str, list[str | None]]]
    left_out: int


def grids(leagues: Sequence[League], inputs: Mapping[str, Subject]) -> list[Grid]:
    """The best of each league, on a few pairs that show as many photos and styles as they can."""
    room = _MOST_PICTURES / max(sum(len(league.members) for league in leagues), 1)
    across = min(max(int(room), 2), _MOST_ACROSS)
    return [
        _grid(league, inputs, across, max(int(len(league.members) * room / across), 1))
        for league in leagues
    ]


def _grid(league: League, inputs: Mapping[str, Subject], across: int, down: int) -> Grid:
    results = [standing.result for standing in league.members[:down]]
    left_out = len(league.members) - len(results)
    if not results[0].folder:
        samples = [(result.name, [_address(result.sample)]) for result in results if result.sample]
        return Grid(["last sample"], [], samples, left_out)
    names = {x.key: f"{x.photo}--{x.style}" for x in league.record.pictures}
    keys = diagonal(list(names))[:across]
    given = [
        (role, [_embedded(inputs[key[index]].rgb) for key in keys])
        for index, role in enumerate(("content", "style"))
    ]
    rows = [
        (result.name, [_address(result.folder / f"{names[key]}.png") for key in keys])
        for result in results
        if result.folder
    ]
    return Grid([names[key] for key in keys], given, rows, left_out)


def _address(path: Path | None) -> str | None:
    return _embedded(load_picture(path).canvas().rgb) if path and path.is_file() else None


def _embedded(rgb: np.ndarray) -> str:
    image, file = Image.fromarray(to_bytes(rgb)), io.BytesIO()
    image.thumbnail((2 * _SIDE, _SIDE), Image.Resampling.LANCZOS)
    image.save(file, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
