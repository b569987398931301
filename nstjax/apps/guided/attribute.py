"""Deep feature interpolation (Upchurch and others, 2017), from two weakly labelled folders."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from PIL import Image, ImageOps

from nstjax.apps.guided.options import AttributeOptions
from nstjax.errors import InputError
from nstjax.files.reading import Source, load_picture, works_of
from nstjax.methods.base import Draft, Inputs, Painter
from nstjax.methods.gatys.objective import GatysObjective, Goal
from nstjax.methods.gatys.options import GatysOptions
from nstjax.methods.gatys.painter import GatysPainter
from nstjax.modules import Encoder
from nstjax.picture import Picture, Size, scaled, to_bytes, to_float

_GLANCE, _GLANCES_AT_ONCE = (64, 64), 16


class Mean(NamedTuple):
    """`noise` is the variance from place to place that the choice of pictures alone would give."""

    features: np.ndarray
    noise: float


class AttributePainter(GatysPainter):
    film = Painter.film

    def __init__(self, options: AttributeOptions) -> None:
        shared = options.model_dump(include={"steps", "tv_weight", "encoder"})
        layers = {"style_layers": options.layers, "content_layers": options.layers}
        super().__init__(GatysOptions(coarsest=0, start="content").changed(shared | layers))
        self.options = options
        self._known_glances = functools.lru_cache(2)(self._glances)

    def read_style(self, source: Source) -> list[Picture]:
        """Small copies, as a folder may hold many large photos."""
        side, found = self.options.view_size, []
        for one in works_of(source).pictures:
            picture = load_picture(one, "style", side)
            size = scaled(picture.size, min(1, side / min(picture.size)))
            found.append(Picture(to_bytes(picture.canvas(size).rgb), picture.name))
        return found

    def size_for(self, content: Size) -> Size:
        return content

    def check(self, inputs: Inputs, size: Size) -> None:
        if len(inputs.styles) != 2:
            raise InputError("STYLE: name a folder without the attribute, then one with it")

    def paint(self, inputs: Inputs, size: Size, limit: int | None) -> Iterator[Draft]:
        """Only the change is enlarged, so the photo stays sharp."""
        small = scaled(size, min(1, self.options.view_size / max(size)))

        def enlarged(draft: Draft) -> np.ndarray:
            change = (draft.image() - inputs.content.canvas(small).rgb) / 2 + 0.5
            change = 2 * Picture(change, "change").canvas(size).rgb - 1
            return (inputs.content.canvas(size).rgb + change).clip(0, 1)

        for draft in super().paint(inputs, small, limit):
            yield draft._replace(image=functools.partial(enlarged, draft))

    def objective(self, inputs: Inputs, size: Size) -> GatysObjective:
        options, content = self.options, inputs.content
        without, with_it = (self._near(content, pictures, size) for pictures in inputs.styles)
        goals = {}
        for layer, own in self.features(content.canvas(size).rgb, options.layers).items():
            power, move = np.square(own).mean() + 1e-12, _difference(without[layer], with_it[layer])
            length = np.sqrt(np.square(move).mean() / power + 1e-6)
            goals[layer] = Goal(own + move * (options.strength / length), 1 / power)
        return GatysObjective(self.encoder(), goals, [{}], [None], options.tv_weight, "gram")

    def _near(self, content: Picture, pictures: list[Picture], size: Size) -> dict[str, Mean]:
        """Each layer's mean over those pictures that are most like the content."""
        layers, count = self.options.layers, min(self.options.neighbors, len(pictures))
        if len(pictures) > count:
            likeness = self._known_glances(tuple(pictures)) @ self._glances([content])[0]
            pictures = [pictures[n] for n in np.argsort(-likeness)[:count]]
        means: dict[str, Any] = dict.fromkeys(layers, 0)
        powers = dict.fromkeys(layers, 0.0)
        for picture in pictures:
            for layer, x in jax.device_get(self.features(_fitted(picture, size), layers)).items():
                means[layer] += x / count
                powers[layer] += x.var((0, 1)).mean() / count
        return {
            layer: Mean(x, (powers[layer] - x.var((0, 1)).mean()) / max(count - 1, 1))
            for layer, x in means.items()
        }

    def _glances(self, pictures: Sequence[Picture]) -> np.ndarray:
        """A vector of length 1 for each. In batches, as reading the weights takes most time."""
        found = []
        for start in range(0, len(pictures), _GLANCES_AT_ONCE):
            images = [_fitted(x, _GLANCE) for x in pictures[start : start + _GLANCES_AT_ONCE]]
            batch = np.resize(images, (_GLANCES_AT_ONCE, *_GLANCE, 3))
            found.append(_directions(self.encoder(), batch, self.options.layers[-1]))
        return np.concatenate(found)[: len(pictures)]


@functools.partial(jax.jit, static_argnames="layer")
def _directions(encoder: Encoder, images: jax.Array, layer: str) -> jax.Array:
    vectors = encoder(images, [layer])[layer].reshape(len(images), -1)
    return vectors / (jnp.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)


def _difference(without: Mean, with_it: Mean) -> np.ndarray:
    """It depends on the place only as far as chance does not explain that."""
    move = with_it.features - without.features
    everywhere = move.mean((0, 1))
    trust = 1 - (without.noise + with_it.noise) / (move.var((0, 1)).mean() + 1e-20)
    return everywhere + max(trust, 0) * (move - everywhere)


def _fitted(picture: Picture, size: Size) -> np.ndarray:
    image = Image.fromarray(to_bytes(picture.canvas().rgb))
    return to_float(np.asarray(ImageOps.fit(image, size[::-1], Image.Resampling.LANCZOS)))


PAINTER = AttributePainter
