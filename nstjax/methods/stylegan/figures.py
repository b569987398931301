"""The paper's figures, each as one picture, and journeys from one picture to the next."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np

from nstjax.methods.stylegan.model import GanModel
from nstjax.metrics.paths import lerp, slerp
from nstjax.modules.stylegan.generator import Noise

PSIS = (1.0, 0.7, 0.5, 0.0, -0.5, -1.0)
_EDIT_SHARES = np.linspace(-1, 1, 7)
_DRAWS, _DRAWS_SHOWN = 100, 4


@dataclasses.dataclass(frozen=True)
class Subjects:
    """Pictures yet to be painted. `ws` is [pictures, layers, latent]."""

    model: GanModel
    ws: np.ndarray
    noise: Noise

    def __len__(self) -> int:
        return len(self.ws)

    def __getitem__(self, rows: slice | Sequence[int]) -> "Subjects":
        noise = [x[rows, ...] if x is not None and x.ndim == 3 else x for x in self.noise]
        return dataclasses.replace(self, ws=self.ws[rows, ...], noise=noise)

    def paint(self, ws: jax.typing.ArrayLike | None = None) -> np.ndarray:
        """With other styles, if given."""
        return self.model.paint(self.ws if ws is None else ws, self.noise)

    def paint_with(self, noise: Noise) -> np.ndarray:
        return self.model.paint(self.ws, noise)


def scales(layers: int) -> dict[str, range]:
    """The paper's split from 64 px up. Smaller models keep their last size as the fine one."""
    fine = min(8, max(layers - 2, 3))
    middle = min(4, max(fine - 2, 2))
    return {"coarse": range(middle), "middle": range(middle, fine), "fine": range(fine, layers)}


def grid(rows: np.ndarray) -> np.ndarray:
    """[rows, columns, height, width, 3] as one picture."""
    return np.concatenate(np.concatenate(rows, 1), 1)


def sheet(subjects: Subjects) -> np.ndarray:
    """About twice as wide as high. Spare cells are white."""
    images, rows = subjects.paint(), max(math.isqrt(len(subjects) // 2), 1)
    cells = np.pad(images, [(0, -len(images) % rows), *[(0, 0)] * 3], constant_values=1)
    return grid(cells.reshape(rows, -1, *images.shape[1:]))


def mixing(subjects: Subjects, donors: Subjects) -> np.ndarray:
    """The donors on top. Below, each subject takes their coarse styles; then middle; then fine."""
    model, own, tops = subjects.model, subjects.paint(), donors.paint()
    rows = [np.concatenate([np.ones_like(tops[:1]), tops])]
    for layers in scales(model.layers).values():
        for index in range(len(subjects)):
            copies = subjects[[index] * len(donors)]
            mixed = copies.paint(model.mix(copies.ws, donors.ws, layers))
            rows.append(np.concatenate([own[index : index + 1], mixed]))
    return grid(np.stack(rows))


def truncation(subjects: Subjects, layers: int | None = None) -> np.ndarray:
    """A column for each of `PSIS`."""
    truncate = subjects.model.truncate
    return _columns([subjects.paint(truncate(subjects.ws, psi, layers)) for psi in PSIS])


def noise_ablation(subjects: Subjects) -> np.ndarray:
    """With noise in all layers, in none, in the fine ones, and in the others."""
    every, fine = range(subjects.model.layers), scales(subjects.model.layers)["fine"]
    chosen = (every, (), fine, range(fine.start))
    # Zeros, where None would compile a program for each column.
    noises: Any = ([x * (n in layers) for n, x in enumerate(subjects.noise)] for layers in chosen)  # type: ignore[operator]
    return _columns([subjects.paint_with(noise) for noise in noises])


def variation(subjects: Subjects) -> np.ndarray:
    """Four draws of the noise, and each pixel's deviation over a hundred; white is the largest."""
    model, rows = subjects.model, []
    for index in range(len(subjects)):
        shown, total, squares = list[np.ndarray](), 0.0, 0.0
        for start in range(0, _DRAWS, model.at_once):
            seeds = range(start, min(start + model.at_once, _DRAWS))
            images = subjects[[index] * len(seeds)].paint_with(model.noise_for(seeds))
            shown += list(images[: _DRAWS_SHOWN - len(shown)])
            total += images.sum(0, np.float64)
            squares += np.square(images, dtype=np.float64).sum(0)
        deviation = np.sqrt(np.maximum(squares / _DRAWS - np.square(total / _DRAWS), 0)).mean(-1)
        scaled = deviation / max(deviation.max(), 1 / 255)
        rows.append([*shown, np.float32(scaled[..., None].repeat(3, -1))])
    return grid(np.array(rows))


def editing(subjects: Subjects, attribute: str, amount: float) -> np.ndarray:
    """Seven columns, from minus the amount to plus it."""
    edit = subjects.model.edit
    return _columns(
        [subjects.paint(edit(subjects.ws, attribute, amount * s)) for s in _EDIT_SHARES]
    )


def journey(stops: np.ndarray, frames: int, on_sphere: bool) -> Iterator[np.ndarray]:
    """The latents of each leg of a round trip, which slows down at every stop."""
    t: Any = 0.5 - 0.5 * np.cos(np.pi * np.arange(frames, dtype=np.float32) / frames)
    t = t.reshape(-1, *[1] * (stops.ndim - 1))
    for start, end in zip(stops, np.roll(stops, -1, 0), strict=True):
        yield np.asarray((slerp if on_sphere else lerp)(start, end, t))


def _columns(columns: Sequence[np.ndarray]) -> np.ndarray:
    return grid(np.stack(columns, 1))
