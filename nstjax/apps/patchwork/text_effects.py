"""Text effects (Yang et al., 2017): patches are copied at equal distance from the skeleton."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from nstjax.apps.filters import blurred, slopes
from nstjax.apps.labels import check_same_shape
from nstjax.apps.patchwork import exemplar
from nstjax.apps.patchwork.options import TextEffectsOptions
from nstjax.apps.patchwork.synthesis import Analogy, synthesize
from nstjax.apps.still import StillPainter
from nstjax.errors import InputError
from nstjax.methods.base import Inputs
from nstjax.ops.color import luminance
from nstjax.picture import Picture, Size, scaled

_FAINTEST_INK = 0.05
_MOST_AREA = 4  # Of the exemplar, in results, before `style_scale`.


class Glyphs(NamedTuple):
    """`distance` is 0 on the skeleton and 1 on the outline, and grows by 1 for each `radius`."""

    ink: np.ndarray
    distance: np.ndarray
    radius: float


def ink_of(picture: Picture, size: Size) -> np.ndarray:
    """How much of each pixel is glyph: what differs from the colour along the picture's edge."""
    rgb = _flattened(picture).canvas(size).rgb
    ground = np.median(np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]]), 0)
    contrast = np.abs(rgb - ground) @ np.full(3, 1 / 3, np.float32)
    if contrast.max() < _FAINTEST_INK:
        raise InputError(f"{picture.name}: shows no glyph at {size[1]}x{size[0]}")
    full = np.median(contrast[contrast >= contrast.max() / 2])
    return (1.25 * contrast / full - 0.125).clip(0, 1)


def measured(ink: np.ndarray) -> Glyphs:
    solid = ink > 0.5
    depth, away = _distance_to(~solid), _distance_to(solid)
    # The skeleton is where the depth levels off. A spur into a corner still slopes by 0.7.
    level = np.hypot(*slopes(blurred(depth, 1))) < 0.55
    skeleton = solid & (level | (depth == depth.max()))
    # Of the main strokes: hairlines have most of the skeleton, but little of the effect.
    radius = max(float(np.quantile(depth[skeleton], 0.8)), 1.0)
    inward = _distance_to(skeleton)
    inside = inward / (inward + np.maximum(depth - 0.5, 0.5))
    return Glyphs(ink, np.where(solid, inside, 1 + (away - 0.5) / radius), radius)


def _distance_to(chosen: np.ndarray) -> np.ndarray:
    distance = cv2.distanceTransform((~chosen).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.minimum(distance, sum(chosen.shape))


def _guides(glyphs: Glyphs, farthest: float, weight: float) -> np.ndarray:
    """The outline; the distance; and which way the glyph lies, so that flames still rise."""
    distance = np.minimum(glyphs.distance, farthest)
    away = slopes(blurred(distance, glyphs.radius / 2))
    # The logarithm's differences are the paper's: divided by the distance, once it is above 1.
    eased = np.minimum(distance, 1) + np.log(np.maximum(distance, 1))
    placing = [eased, *(0.3 * glyphs.radius * slope for slope in away)]
    return np.dstack([1.5 * glyphs.ink, *(0.7 * math.sqrt(weight) * x for x in placing)])


def _flattened(picture: Picture) -> Picture:
    """What is transparent becomes black behind a light picture, and else white."""
    if not picture.has_alpha:
        return picture
    rgb, alpha = picture.canvas()
    assert alpha is not None
    light = (luminance(rgb)[..., 0] * alpha).sum() > alpha.sum() / 2
    ground = np.float32(not light)
    return Picture(ground + alpha[..., None] * (rgb - ground), picture.name)


class TextEffectsPainter(StillPainter):
    styles = ("the decorated glyph",)
    bytes_per_pixel = 250

    def __init__(self, options: TextEffectsOptions) -> None:
        super().__init__(options)
        if (source := exemplar.read_source(options.source)) is None:
            raise InputError("--source: text-effects needs the plain glyph that STYLE decorates")
        self._source = _flattened(source)
        self._radius = measured(ink_of(self._source, source.size)).radius

    def prepare(self, inputs: Inputs) -> Inputs:
        """The effect reaches beyond the glyphs, so their alpha must not cut it out."""
        return inputs._replace(content=_flattened(inputs.content))

    def check(self, inputs: Inputs, size: Size) -> None:
        super().check(inputs, size)
        check_same_shape(self._source.name, self._source.size, inputs.styles[0])

    def render(self, inputs: Inputs, size: Size) -> np.ndarray:
        options = self.options
        wanted = measured(ink_of(inputs.content, size))
        largest = math.sqrt(_MOST_AREA * math.prod(size) / math.prod(self._source.size))
        factor = options.style_scale * min(wanted.radius / self._radius, largest)
        style_size = scaled(self._source.size, max(factor, 1 / self._radius))
        exemplar.check_room(size, style_size, self.bytes_per_pixel, options)
        known = measured(ink_of(self._source, style_size))
        # Beyond this all is background, of which the exemplar then has enough to choose from.
        farthest = max(float(np.quantile(known.distance, 0.8)), 1.5)
        source, target = (
            _guides(glyphs, farthest, options.distance_weight) for glyphs in (known, wanted)
        )
        style = _flattened(inputs.styles[0]).canvas(style_size).rgb
        return synthesize(
            Analogy(source, style, np.zeros(style_size, bool), target),
            round(math.log2(min(known.radius, wanted.radius))) + 1,
            np.random.default_rng(options.seed),
            coherence=1.0,
            variety=0.015 * options.variety,
            avoid_edges=False,  # At coarse levels, the only plain ground is there.
        )


PAINTER = TextEffectsPainter
