"""Deep image analogy (Liao et al., 2017): two-way PatchMatch on VGG's features, coarse to fine."""

import functools
import math
from typing import NamedTuple

import jax
import numpy as np
from scipy.special import expit

from nstjax.apps.patchwork import exemplar
from nstjax.apps.still import StillPainter
from nstjax.files.vgg import load_vgg
from nstjax.methods import controls
from nstjax.methods.base import Inputs
from nstjax.modules import Encoder
from nstjax.ops import guided, patchmatch
from nstjax.ops.color import luminance
from nstjax.ops.patchmatch import Patches
from nstjax.picture import Size, fitting, resize_plane, scaled
from nstjax.vgg_layout import tap

_USUAL_SIDE = 448
_SAMPLES = 2048
_PATCHES = Patches(3)
_CROWDING_COST = 0.02
_STRAY = 0.14  # A distance in RGB.


class Level(NamedTuple):
    """A block of VGG, and the search in the features of its first layer."""

    block: int
    channels: int
    passes: int
    reach: int | None


_LEVELS = (
    Level(5, 128, 5, None),
    Level(4, 96, 3, 6),
    Level(3, 48, 3, 6),
    Level(2, 24, 3, 4),
    Level(1, 8, 3, 4),
)


def match(
    content: list[np.ndarray],
    style: list[np.ndarray],
    tones: list[np.ndarray],
    fidelity: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The field from the content's pixels to the style's, given the features of each level.

    `tones` is a plane for each picture that is compared too.
    """
    fields: list[np.ndarray] = []
    for level, *features in zip(_LEVELS, content, style, strict=True):
        own = _reduced(features, level.channels, rng)
        if fields:
            fields = [patchmatch.doubled(fields[n], _PATCHES, own[n].shape) for n in (0, 1)]
            latent = []
            for n in (0, 1):
                warped = patchmatch.vote(fields[n], own[1 - n], _PATCHES, own[n].shape)
                # As much at every level: warped features alone would only confirm the old field.
                kept = fidelity * _salience(features[n])
                latent.append(warped + kept * (own[n] - warped))
        else:
            fields, latent = [_stretching(own[n], own[1 - n]) for n in (0, 1)], own
        # Like is compared with like: first what looks as the content does, then as the style does.
        pairs = [
            np.dstack([*map(_unit, maps), resize_plane(tone, maps[0].shape[:2])])
            for maps, tone in zip([(own[0], latent[0]), (latent[1], own[1])], tones, strict=True)
        ]
        ways = 1 if level is _LEVELS[-1] else 2
        fields = [_searched(fields[n], pairs[n], pairs[1 - n], level, rng) for n in range(ways)]
    return fields[0]


def _searched(
    field: np.ndarray,
    target: np.ndarray,
    source: np.ndarray,
    level: Level,
    rng: np.random.Generator,
) -> np.ndarray:
    """Crowded patches cost more, or one of them would tile a whole sky."""
    price = np.zeros(source.shape[:2], np.float32)
    cost = _CROWDING_COST * float(source.var((0, 1)).sum())
    for _ in range(level.passes):
        price += 0.3 * (cost * patchmatch.usage(field, _PATCHES, source.shape) - price)
        field = patchmatch.improve(field, target, source, _PATCHES, rng, 2, level.reach, price)
    return field


def _reduced(features: list[np.ndarray], count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Both maps along their leading principal axes, as matching takes time by the channel."""
    rows = [x.reshape(-1, x.shape[2]) for x in features]
    both = _unit(np.vstack([x[rng.permutation(len(x))[:_SAMPLES]] for x in rows]))
    axes = np.linalg.eigh(both.T @ both)[1][:, -count:].copy()
    return [x @ axes for x in features]


def _energy(features: np.ndarray) -> np.ndarray:
    return np.einsum("...c,...c", features, features)[..., None]


def _unit(features: np.ndarray) -> np.ndarray:
    return features / np.sqrt(_energy(features) + 1e-8)


def _salience(features: np.ndarray) -> np.ndarray:
    """Near 1 where the features respond to some structure, and else near 0."""
    energy = _energy(features)
    return expit(300 * ((energy - energy.min()) / (np.ptp(energy) + 1e-8) - 0.05))


def _stretching(target: np.ndarray, source: np.ndarray) -> np.ndarray:
    """The field that lays the source's frame on the target's."""
    centres = _PATCHES.centres(target.shape)
    ratio = np.divide(source.shape[:2], target.shape[:2])
    return ((centres + 0.5) * ratio).astype(np.int32) - centres


def _tone(image: np.ndarray) -> np.ndarray:
    light = luminance(image)[..., 0]
    return (light - light.mean()) / (light.std() + 0.01)


def _relit(content: np.ndarray, warped: np.ndarray) -> np.ndarray:
    """The content, plus as much of the change as a filter that follows its edges lets through."""
    mean = functools.partial(exemplar.blurred, sigma=math.sqrt(math.prod(content.shape[:2])) / 24)
    toned = exemplar.toned_like(content, content, warped)
    maps = guided.local_affine(content, warped - toned, mean, 0.04)
    return toned + guided.mapped(
        content, mean(maps.reshape(*maps.shape[:2], -1)).reshape(maps.shape)
    )


@jax.jit
def _encoded(encoder: Encoder, image: jax.Array) -> list[jax.Array]:
    layers = [tap(level.block) for level in _LEVELS]
    features = encoder(image[None], layers)
    return [features[layer][0] for layer in layers]


def _padded(image: np.ndarray) -> np.ndarray:
    """So that each level has exactly half the sides of the one below."""
    height, width = fitting(image.shape[:2], 16)
    pads = [(0, height - image.shape[0]), (0, width - image.shape[1]), (0, 0)]
    return np.pad(image, pads, "symmetric")


class DeepAnalogyPainter(StillPainter):
    styles = ("a picture of a similar subject",)
    bytes_per_pixel = 2400

    def size_for(self, content: Size) -> Size:
        return scaled(content, min(1, _USUAL_SIDE / max(content)))

    def check(self, inputs: Inputs, size: Size) -> None:
        super().check(inputs, size)
        whole, style = (fitting(x, 16) for x in (size, self._style_size(inputs, size)))
        exemplar.check_room(whole, style, self.bytes_per_pixel, self.options)

    def render(self, inputs: Inputs, size: Size) -> np.ndarray:
        options, rng = self.options, np.random.default_rng(self.options.seed)
        style, _ = exemplar.visible_part(inputs.styles[0].canvas(self._style_size(inputs, size)))
        both = content, style = _padded(inputs.content.canvas(size).rgb), _padded(style)
        features = [[np.asarray(x) for x in _encoded(self._encoder, image)] for image in both]
        tones = [options.tone * _tone(image) for image in both]
        field = match(features[0], features[1], tones, options.fidelity, rng)
        warped = patchmatch.vote(field, style, Patches(5), content.shape, spread=1.5)
        painted = _relit(content, warped)
        if not options.photo:
            # What has no counterpart in the style comes out as blots: the relit content fills in.
            stray = exemplar.blurred(_energy(warped - painted), 1.5) / _STRAY**2
            painted += (warped - painted) / (1 + (options.fidelity * stray) ** 2)
        return painted[: size[0], : size[1]]

    @functools.cached_property
    def _encoder(self) -> Encoder:
        return load_vgg(self.options.encoder).configured(padding="reflect", tuned=False)

    def _style_size(self, inputs: Inputs, size: Size) -> Size:
        return controls.style_size(inputs.styles[0], size, self.options.style_scale)


PAINTER = DeepAnalogyPainter
