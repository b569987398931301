"""Deep image analogy (Liao et al., 2017): each part is repainted from the style's most like it."""

import functools
import math

import jax
import numpy as np

from nstjax.apps.edges import guided_filter
from nstjax.apps.filters import blurred
from nstjax.apps.patchwork import exemplar
from nstjax.apps.patchwork.correspondence import LEVELS, energy, match, reduced
from nstjax.apps.still import StillPainter
from nstjax.files.vgg import load_vgg
from nstjax.methods import controls
from nstjax.methods.base import Inputs
from nstjax.modules import Encoder
from nstjax.ops import patchmatch
from nstjax.ops.color import luminance
from nstjax.ops.patchmatch import Patches
from nstjax.picture import Size, fitting, scaled
from nstjax.vgg_layout import tap

_USUAL_SIDE = 448
_STRAY = 0.14  # A distance in RGB.


def _tone(image: np.ndarray) -> np.ndarray:
    light = luminance(image)[..., 0]
    return (light - light.mean()) / (light.std() + 0.01)


def _relit(content: np.ndarray, warped: np.ndarray) -> np.ndarray:
    """The content, plus as much of the change as a filter that follows its edges lets through."""
    toned = exemplar.toned_like(content, content, warped)
    radius = round(math.sqrt(math.prod(content.shape[:2])) / 16)
    return toned + guided_filter(content, warped - toned, radius, 0.04)


@jax.jit
def _encoded(encoder: Encoder, image: jax.Array) -> list[jax.Array]:
    layers = [tap(level.block) for level in LEVELS]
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
        levels = reduced(self._features(content), self._features(style), rng)
        tones = [options.tone * _tone(image) for image in both]
        field = match(levels, tones, options.fidelity, rng)
        warped = patchmatch.vote(field, style, Patches(5), content.shape, spread=1.5)
        painted = _relit(content, warped)
        if not options.photo:
            # What has no counterpart in the style comes out as blots: the relit content fills in.
            stray = blurred(energy(warped - painted), 1.5) / _STRAY**2
            painted += (warped - painted) / (1 + (options.fidelity * stray) ** 2)
        return painted[: size[0], : size[1]]

    def _features(self, image: np.ndarray) -> list[np.ndarray]:
        return [np.asarray(x) for x in _encoded(self._encoder, image)]

    @functools.cached_property
    def _encoder(self) -> Encoder:
        return load_vgg(self.options.encoder).configured(padding="reflect", tuned=False)

    def _style_size(self, inputs: Inputs, size: Size) -> Size:
        return controls.style_size(inputs.styles[0], size, self.options.style_scale)


PAINTER = DeepAnalogyPainter
