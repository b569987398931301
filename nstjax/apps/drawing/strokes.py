"""Strokes, traced many at a time. Points are complex numbers x + iy, in units of the study."""

import cv2
import numpy as np

from nstjax.apps.drawing.sheet import Sheet
from nstjax.apps.filters import sampled, unit
from nstjax.picture import Size

SUBPIXEL_BITS = 4
_HATCH_STEP = 2.0


def traced(
    seeds: np.ndarray, field: np.ndarray, step: float, steps: int, curvature: float = 1.0
) -> np.ndarray:
    """[seeds, 2 * steps + 1] points along the field, with the seed in the middle."""
    points = np.empty((len(seeds), 2 * steps + 1), np.complex64)
    points[:, steps] = seeds
    for sign in (1, -1):
        here, way = points[:, steps], sign * sampled(field, seeds)
        for count in range(1, steps + 1):
            ahead = sampled(field, here + way * (step / 2))
            # The cosine picks the sign that turns least, and ignores a field that runs across.
            way = unit(curvature * (ahead * way.conj()).real * ahead + (1.05 - curvature) * way)
            here = points[:, steps + sign * count] = here + step * way
    return points


def extent(allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and last point of each stroke's unbroken run around its seed."""
    middle = allowed.shape[-1] // 2
    back, forth = (
        np.logical_and.accumulate(half, -1).sum(-1)
        for half in (allowed[..., middle - 1 :: -1], allowed[..., middle + 1 :])
    )
    return middle - back, middle + forth


def resampled(points: np.ndarray, first: np.ndarray, last: np.ndarray, count: int) -> np.ndarray:
    """That many points of each stroke, evenly from its first to its last."""
    places = np.linspace(first, last, count, axis=1, dtype=np.float32)
    before = places.astype(np.intp).clip(0, points.shape[1] - 2)
    start, end = (np.take_along_axis(points, before + n, 1) for n in (0, 1))
    return (start + (end - start) * (places - before)).astype(np.complex64)


def fixed_point(points: np.ndarray) -> np.ndarray:
    """As OpenCV draws them."""
    pairs = np.stack([points.real, points.imag], -1)
    return np.rint(pairs * 2**SUBPIXEL_BITS).astype(np.int32, order="C")


def scattered(size: Size, spacing: float, dice: np.random.Generator) -> np.ndarray:
    """One point in each cell of a grid, in random order."""
    rows, columns = (max(1, round(side / spacing)) for side in size)
    down, across = np.indices((rows, columns)) + dice.random((2, rows, columns))
    points = across * size[1] / columns - 0.5 + 1j * (down * size[0] / rows - 0.5)
    return dice.permutation(points.ravel()).astype(np.complex64)


def hatched(
    wanted: np.ndarray,
    field: np.ndarray,
    spacing: float,
    length: float,
    dice: np.random.Generator,
    count: int = 16,
) -> np.ndarray:
    """[strokes, count] points of evenly spaced strokes, after Jobard and Lefer (1997).

    Each stroke has a priority from 0 to 1, and runs only where `wanted` is above it. It seeds its
    neighbours, so that hatching grows in patches.
    """
    steps = max(2, round(length / 2 / _HATCH_STEP))
    taken = np.zeros(wanted.shape, np.uint8)
    thickness, found = 2 * max(1, round(0.55 * spacing)), [np.empty((0, count), np.complex64)]
    from_seed = abs(np.arange(-steps, steps + 1))
    for gap in (2 * length, length, length / 3, spacing):
        seeds = scattered(wanted.shape[:2], gap, dice)
        for _ in range(12):
            priority = dice.uniform(0.05, 0.95, len(seeds))
            free = (sampled(taken, seeds) == 0) & (sampled(wanted, seeds) > priority)
            seeds, priority = seeds[free], priority[free]
            if not len(seeds):
                break
            points = traced(seeds, field, _HATCH_STEP, steps, 0.6)
            allowed = sampled(wanted, points) > priority[:, None]
            allowed &= from_seed <= steps * dice.uniform(0.7, 1.1, (len(seeds), 1))
            first, last = _claim(taken, points, allowed, thickness)
            kept = last > first
            strokes = resampled(points[kept], first[kept], last[kept], count)
            found.append(strokes)
            middle = points[kept, steps]
            aside = 1j * spacing * sampled(field, middle) * dice.uniform(0.93, 1.1, len(middle))
            seeds = np.stack([middle + aside, middle - aside], 1).ravel()
    return np.concatenate(found)


def _claim(
    taken: np.ndarray, points: np.ndarray, allowed: np.ndarray, thickness: int
) -> tuple[np.ndarray, np.ndarray]:
    """Strokes take their room in turn, and end where they meet another's. Gives their extents."""
    height, width = taken.shape
    rows, columns = (np.rint(part).astype(np.int32) for part in (points.imag, points.real))
    # They run a little off the sheet, or their tapered ends would frame it.
    allowed = allowed & (rows > -8) & (rows < height + 8) & (columns > -8) & (columns < width + 8)
    cells = rows.clip(0, height - 1) * width + columns.clip(0, width - 1)
    paths, flat, middle = np.stack([columns, rows], -1), taken.ravel(), points.shape[1] // 2
    first, last = extent(allowed & (flat[cells] == 0))
    for n in np.flatnonzero(last - first >= 2).tolist():
        start, room = first[n], flat[cells[n, first[n] : last[n] + 1]].tobytes()
        before, after = room[: middle - start + 1], room[middle - start :]
        low = start + before.rfind(1) + 1
        high = middle + (after + b"\1").find(1) - 1
        if high - low < 2:
            first[n] = last[n]
            continue
        first[n], last[n] = low, high
        cv2.polylines(taken, [paths[n, low + 1 : high]], False, 1, thickness)
    return first, np.where(last - first >= 2, last, first)


def inked(sheet: Sheet, strokes: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The share of each pixel of the canvas that the strokes cover. Each point has its width."""
    fine = int(np.ceil(4 / sheet.zoom))
    cover = np.zeros((sheet.canvas[0] * fine, sheet.canvas[1] * fine), np.uint8)
    spine = (sheet.placed(strokes) + (0.5 + 0.5j)) * fine - (0.5 + 0.5j)
    # OpenCV fills a polygon's boundary too, which adds about a pixel.
    half = (widths * (sheet.zoom * fine) - 0.9).clip(0) / 2
    aside = 1j * unit(np.gradient(spine, axis=1)) * half
    for polygon in fixed_point(np.hstack([spine + aside, (spine - aside)[:, ::-1]])):
        cv2.fillPoly(cover, [polygon], 255, cv2.LINE_8, SUBPIXEL_BITS)
    cover = cv2.resize(cover, sheet.canvas[::-1], interpolation=cv2.INTER_AREA)  # type: ignore[assignment]
    return cover * np.float32(1 / 255)
