"""Guided synthesis: a picture made of an exemplar's patches, placed where their guides agree."""

from typing import NamedTuple

import cv2
import numpy as np

from nstjax.ops import patchmatch
from nstjax.ops.patchmatch import Patches

_HIDDEN_COST, _EDGE_COST = 1e4, 10.0
_PATCHES = Patches(5, 2)
_SMALLEST_SIDE = 12
_PASSES = (2, 3, 5, 8)  # Of matching and voting, from the finest level to all the coarser ones.
_SHARP = 0.8


class Analogy(NamedTuple):
    """`source` is to `exemplar` as `target` is to the result. Guides come already weighted."""

    source: np.ndarray
    exemplar: np.ndarray
    hidden: np.ndarray
    target: np.ndarray

    def halved(self) -> "Analogy":
        return Analogy(*(_halved(image) for image in self))


def synthesize(
    analogy: Analogy,
    levels: int,
    rng: np.random.Generator,
    coherence: float,
    variety: float,
    avoid_edges: bool = True,
) -> np.ndarray:
    """From coarse to fine. `variety` is the cost of an even share of use."""
    pyramid = [analogy._replace(hidden=analogy.hidden.astype(np.float32))]
    while len(pyramid) < levels and all(
        max(x.shape[:2]) >= 2 * _SMALLEST_SIDE for x in pyramid[-1]
    ):
        pyramid.append(pyramid[-1].halved())
    field = None
    for level, (source, exemplar, hidden, target) in reversed(list(enumerate(pyramid))):
        barred = _barred(hidden, avoid_edges)
        if field is None:
            field = _scattered(hidden, target.shape, rng)
            field = patchmatch.improve(field, target, source, _PATCHES, rng, 2, penalty=barred)
        else:
            field = patchmatch.doubled(field, _PATCHES, target.shape)
        both, price = np.dstack([source, exemplar]), np.zeros_like(barred)
        for _ in range(_PASSES[min(level, len(_PASSES) - 1)]):
            # A price that follows use slowly: else all patches would flee a crowd at once.
            price += 0.3 * (variety * patchmatch.usage(field, _PATCHES, hidden.shape) - price)
            guess = np.dstack([target, patchmatch.vote(field, exemplar, _PATCHES, target.shape)])
            reach = None if level else 4
            field = patchmatch.improve(
                field,
                guess,
                both,
                _PATCHES,
                rng,
                2 if level > 1 else 1,
                reach,
                barred + price,
                coherence,
            )
    assert field is not None
    return patchmatch.vote(field, analogy.exemplar, _PATCHES, analogy.target.shape, _SHARP)


def _halved(image: np.ndarray) -> np.ndarray:
    size = [(length + 1) // 2 for length in image.shape[:2]]
    pads = [(0, length % 2) for length in image.shape[:2]] + [(0, 0)] * (image.ndim - 2)
    even = np.pad(image, pads, "edge")
    return cv2.resize(even, size[::-1], interpolation=cv2.INTER_AREA).reshape(
        *size, *image.shape[2:]
    )


def _barred(hidden: np.ndarray, avoid_edges: bool) -> np.ndarray:
    """The cost of hidden patches, and of those across the edge, which smear into stripes."""
    costs = np.full_like(hidden, _EDGE_COST * avoid_edges)
    inside = slice(_PATCHES.side // 2, -(_PATCHES.side // 2))
    costs[inside, inside] = 0
    return costs + _HIDDEN_COST * cv2.blur(hidden, (_PATCHES.side,) * 2)


def _scattered(hidden: np.ndarray, size: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    centres = _PATCHES.centres(size)
    drawn = rng.choice(np.flatnonzero(hidden == hidden.min()), centres.shape[:2])
    return np.stack(np.divmod(drawn, hidden.shape[1]), -1).astype(np.int32) - centres
