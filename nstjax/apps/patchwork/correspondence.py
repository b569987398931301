"""Finds the like parts of two pictures, by two-way PatchMatch on VGG's features, coarse to fine."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from nstjax.ops import patchmatch
from nstjax.ops.patchmatch import Patches
from nstjax.picture import bands, resize_plane

_SAMPLES = 1024
_PATCHES, _POINTS = Patches(3), Patches(1)
_CROWDING_COST = 0.02


class Level(NamedTuple):
    """A block of VGG, and the search in the features of its first layer.

    Matching takes time by the number, so a pixel keeps only `channels`, and a patch `numbers`.
    """

    block: int
    channels: int
    numbers: int
    passes: int
    reach: int | None


LEVELS = (
    Level(5, 128, 128, 5, None),
    Level(4, 96, 96, 3, 6),
    Level(3, 48, 80, 3, 6),
    Level(2, 24, 48, 3, 4),
    Level(1, 8, 24, 3, 4),
)


class Features(NamedTuple):
    """Of one picture at one level. `salience` is near 1 at any structure, and else near 0."""

    values: np.ndarray
    salience: np.ndarray


def reduced(
    content: list[np.ndarray], style: list[np.ndarray], rng: np.random.Generator
) -> list[list[Features]]:
    """For each level, the features of both pictures along their leading principal axes."""
    found = []
    for level, *both in zip(LEVELS, content, style, strict=True):
        samples = _unit(_samples(both, rng))
        axes = np.linalg.eigh(samples.T @ samples)[1][:, -level.channels :].copy()
        found.append([Features(x @ axes, _salience(x)) for x in both])
    return found


def match(
    levels: list[list[Features]], tones: list[np.ndarray], fidelity: float, rng: np.random.Generator
) -> np.ndarray:
    """The field from the content's pixels to the style's.

    `tones` is a plane for each picture that is compared too.
    """
    fields: list[np.ndarray] = []
    for level, features in zip(LEVELS, levels, strict=True):
        own = [x.values for x in features]
        if fields:
            fields = [patchmatch.doubled(fields[n], _PATCHES, own[n].shape) for n in (0, 1)]
            latent = []
            for n in (0, 1):
                warped = patchmatch.vote(fields[n], own[1 - n], _PATCHES, own[n].shape)
                # As much at every level: warped features alone would only confirm the old field.
                latent.append(warped + fidelity * features[n].salience * (own[n] - warped))
        else:
            fields, latent = [_stretching(own[n], own[1 - n]) for n in (0, 1)], own
        # Like is compared with like: first what looks as the content does, then as the style does.
        pairs = [
            np.dstack([*map(_unit, maps), resize_plane(tone, maps[0].shape[:2])])
            for maps, tone in zip([(own[0], latent[0]), (latent[1], own[1])], tones, strict=True)
        ]
        costs = [_CROWDING_COST * float(_samples([x], rng).var(0).sum()) for x in pairs]
        pairs = _described(pairs, level.numbers, rng)
        fields = [
            _searched(fields[n], pairs[n], pairs[1 - n], costs[1 - n], level, rng)
            for n in range(1 if level is LEVELS[-1] else 2)
        ]
    return fields[0]


def energy(features: np.ndarray) -> np.ndarray:
    return np.einsum("...c,...c", features, features)[..., None]


def _searched(
    field: np.ndarray,
    target: np.ndarray,
    source: np.ndarray,
    crowding_cost: float,
    level: Level,
    rng: np.random.Generator,
) -> np.ndarray:
    """Crowded patches cost more, or one of them would tile a whole sky."""
    price = np.zeros(source.shape[:2], np.float32)
    for _ in range(level.passes):
        price += 0.3 * (crowding_cost * patchmatch.usage(field, _PATCHES, source.shape) - price)
        field = patchmatch.improve(field, target, source, _POINTS, rng, 2, level.reach, price)
    return field


def _described(maps: list[np.ndarray], count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Each pixel's patch along that many principal axes. Distances stay per pixel of the patch."""
    side = _PATCHES.side
    padded = (np.pad(x, [(side // 2,) * 2] * 2 + [(0, 0)], "symmetric") for x in maps)
    patches = [np.moveaxis(sliding_window_view(x, (side, side), (0, 1)), 2, -1) for x in padded]
    samples = _samples(patches, rng)
    samples -= samples.mean(0)
    # By subspace iteration, as a patch has too many values for an exact decomposition.
    axes = rng.standard_normal((samples.shape[1], count), np.float32)
    for _ in range(2):
        axes = np.linalg.qr(samples.T @ (samples @ axes))[0]
    axes /= side
    described = [np.empty((*x.shape[:2], count), np.float32) for x in maps]
    for own, result in zip(patches, described, strict=True):
        for rows in bands((len(own), own.shape[1] * count)):
            np.matmul(own[rows].reshape(-1, len(axes)), axes, out=result[rows].reshape(-1, count))
    return described


def _samples(maps: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A row for each of some places in each map."""
    places = (rng.integers(x.shape[:2], size=(_SAMPLES, 2)).T for x in maps)
    return np.vstack([x[*at].reshape(_SAMPLES, -1) for x, at in zip(maps, places, strict=True)])


def _unit(features: np.ndarray) -> np.ndarray:
    return features / np.sqrt(energy(features) + 1e-8)


def _salience(features: np.ndarray) -> np.ndarray:
    own = energy(features)
    return expit(300 * ((own - own.min()) / (np.ptp(own) + 1e-8) - 0.05))


def _stretching(target: np.ndarray, source: np.ndarray) -> np.ndarray:
    """The field that lays the source's frame on the target's."""
    centres = _PATCHES.centres(target.shape)
    ratio = np.divide(source.shape[:2], target.shape[:2])
    return ((centres + 0.5) * ratio).astype(np.int32) - centres
