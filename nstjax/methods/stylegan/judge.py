"""Streams real and generated pictures through a feature network, over all devices and hosts."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from nstjax.errors import InputError
from nstjax.files.inception import load_inception
from nstjax.methods.stylegan.model import GanModel, Painting
from nstjax.methods.stylegan.options import ExtractorOptions
from nstjax.methods.stylegan.sampling import sample
from nstjax.metrics.distances import Features
from nstjax.modules.inception import Inception
from nstjax.ops import resample
from nstjax.train.plan import Tree
from nstjax.train.sources import PictureSource
from nstjax.train.spread import Spread
from nstjax.train.step import Examples

_THUMBNAIL = 8


class Judge:
    """The features behind FID and KID. Scores compare only if their protocols are equal."""

    def __init__(self, options: ExtractorOptions, spread: Spread) -> None:
        self._spread, self._side = spread, options.extractor_size
        self._network, self._variables = None, None
        self._extract = spread.compiled(self._features)
        self._painter = functools.lru_cache(1)(self._new_painter)
        self._protocol: dict[str, Any] = {"extractor": f"{_THUMBNAIL} px thumbnails"}
        if options.extractor != "pixels":
            self._network, variables, named = load_inception(options.extractor)
            self._variables = spread.layout.put_copies(variables)
            self._protocol = named | {"resized": f"to {self._side} px, bilinear, not antialiased"}

    def protocol(self, source: PictureSource, real: Features, fake: Features, size: int) -> dict:
        counts = {"real": real.count, "generated": fake.count, "size": size}
        return self._protocol | counts | {"data": source.digest}

    def real(self, source: PictureSource, count: int, model: GanModel) -> Features:
        """Of `count` different pictures, or of all."""
        if source.length < 2:
            raise InputError(f"{source.name}: FID needs at least two pictures")
        spread, count = self._spread, min(count, source.length)
        as_seen = spread.compiled(
            functools.partial(_real_bytes, model.design.grey), spread.layout.by_example
        )
        with spread.pictures(source, count, model.size) as batches:
            return self._summed(spread.results(as_seen, None, batches), count)

    def generated(self, model: GanModel, count: int, seed: int = 0, mixed: int = 1) -> Features:
        spread, constants = self._spread, ({"params": model.params}, np.uint32(seed))
        paint = self._painter(model.painting, mixed)
        return self._summed(spread.results(paint, constants, spread.numbered(count)), count)

    def _summed(self, pictures: Iterator[Array], count: int) -> Features:
        features = Features()
        found = (self._extract(self._variables, batch) for batch in pictures)
        for rows in self._spread.first(count, found):
            features.add(rows)
        return features

    def _new_painter(self, painting: Painting, mixed: int) -> Callable:
        def paint(constants: Tree, numbers: Array) -> Array:
            variables, seed = constants
            return _bytes(sample(painting, variables, seed, numbers, mixed)[2])

        return self._spread.compiled(paint, self._spread.layout.by_example)

    def _features(self, variables: Tree, pictures: Array) -> Any:
        images = pictures / 255.0
        if self._network is None:
            return resample.resize(images, (_THUMBNAIL,) * 2, "linear").reshape(len(images), -1)
        return self._network.apply(variables, Inception.prepared(images, self._side))


def _real_bytes(grey: bool, _: None, examples: Examples) -> Array:
    images = examples.images
    return _bytes(images.mean(-1, keepdims=True).repeat(3, -1) / 255) if grey else images


def _bytes(images: Array) -> Array:
    return jnp.round(images * 255).astype(jnp.uint8)
