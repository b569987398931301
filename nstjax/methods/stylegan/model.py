"""A generator with its weights: what `nstjax.load("stylegan")` gives."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from nstjax.errors import InputError
from nstjax.methods.stylegan.options import GanDesign
from nstjax.methods.trainable import Trained
from nstjax.modules import freeze, untuned
from nstjax.modules.stylegan import StyleGenerator
from nstjax.modules.stylegan.generator import Noise, random_noise
from nstjax.runtime.devices import current_device
from nstjax.runtime.overlap import in_pairs
from nstjax.train.plan import Tree

Seeds = int | Iterable[int]

_PIXELS_AT_ONCE = {"cpu": 2**14}
_PIXELS_ON_ACCELERATORS, _MOST_AT_ONCE = 2**22, 64


class Latent(NamedTuple):
    """One picture: w is [latent] in W or [layers, latent] in W+, with a map for each layer."""

    w: np.ndarray
    noise: Sequence[Any]


class Painting(NamedTuple):
    """The static part of a model. `level` is log2 of the size that it has grown to."""

    network: StyleGenerator
    level: float

    def __call__(self, variables: Tree, ws: Array, noise: Noise) -> Array:
        """RGB, nominally from 0 to 1, but not clipped."""
        size, fade = 2 ** math.ceil(self.level), self.level % 1 or None
        images: Any = self.network.apply(variables, ws, noise, size, fade, method="synthesize")
        factor = self.network.shape.size // size
        images = images.repeat(factor, 1).repeat(factor, 2) if factor > 1 else images
        return jnp.broadcast_to(images / 2 + 0.5, (*images.shape[:3], 3))

    def map(self, variables: Tree, z: Array) -> Any:
        with jax.default_matmul_precision("float32"):
            return self.network.apply(variables, z, method="map")

    def freeze(self, params: Tree) -> Tree:
        def use(variables: Tree) -> Array:
            layers = self.network.layers
            return self(variables, jnp.zeros((1, layers, self.network.latent)), [None] * layers)

        with jax.core.eval_context():  # The first call may come from inside a jit.
            return freeze({"params": params}, use)

    def noise_of(self, keys: Array) -> list[Array]:
        noise = jax.vmap(lambda key: random_noise(key, self.network.layers))(keys)
        return lax.optimization_barrier(noise)  # Else it is drawn again for every channel.


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class GanModel(Trained):
    """A w is [latent], for all layers, or [layers, latent]. Every array has a batch axis first."""

    design: GanDesign

    def __repr__(self) -> str:
        return f"GanModel({self.size} px, {self.parameter_count:,} parameters)"

    @property
    def size(self) -> int:
        return self.design.size

    @property
    def layers(self) -> int:
        return self.painting.network.layers

    @property
    def mean_w(self) -> Array:
        return self.buffers["state"]["mean_w"]

    @property
    def fixed_noise(self) -> list[Array]:
        return [self.buffers["noise"][f"layer{index}"] for index in range(self.layers)]

    @property
    def directions(self) -> dict[str, Array]:
        """In W, by attribute. Each is as long as w's deviation along it."""
        names = (style.name for style in self.header.styles)
        return {} if self.codes is None else dict(zip(names, self.codes, strict=True))

    @functools.cached_property
    def painting(self) -> Painting:
        return Painting(self.design.network(), float(self.buffers["state"]["level"]))

    def latents(self, seeds: Seeds) -> np.ndarray:
        """Each seed's z, drawn as the authors' scripts draw it."""
        rows = [np.random.RandomState(seed).randn(self.design.latent) for seed in as_seeds(seeds)]
        return np.array(rows, np.float32)

    def map(self, z: ArrayLike, params: Tree = None) -> Array:
        """Pure: z to w."""
        self._check("z", np.shape(z), (self.design.latent,))
        return _map(self.painting, self.params if params is None else params, z)

    def spread(self, w: ArrayLike) -> Array:
        """Pure: a w for each layer."""
        latent = self.design.latent
        self._check("w", np.shape(w), (latent,), (self.layers, latent))
        w = jnp.asarray(w, jnp.float32)
        return w if w.ndim == 3 else jnp.repeat(w[:, None], self.layers, 1)

    def truncate(self, w: ArrayLike, psi: ArrayLike, layers: int | None = None) -> Array:
        """Pure: shrink w towards the mean, in the first `layers` or else in all."""
        ws = self.spread(w)
        return self.mix(ws, self.mean_w + psi * (ws - self.mean_w), range(self.layers)[:layers])

    def mix(self, w: ArrayLike, other: ArrayLike, layers: Iterable[int]) -> Array:
        """Pure: w, with the styles of `other` in those layers."""
        if beyond := (chosen := set(layers)) - set(range(self.layers)):
            raise InputError(f"layers: the model has 0 to {self.layers - 1}, not {min(beyond)}")
        taken = np.array([index in chosen for index in range(self.layers)])
        return jnp.where(taken[:, None], self.spread(other), self.spread(w))

    def edit(self, w: ArrayLike, attribute: str, amount: ArrayLike) -> Array:
        """Pure: move w along an attribute's direction, by `amount` deviations."""
        return self.spread(w) + amount * self.direction(attribute)

    def direction(self, attribute: str) -> Array:
        if attribute not in self.directions:
            known = ", ".join(self.directions) or "none; 'nstjax directions' finds some"
            raise InputError(f"--edit {attribute}: the model's attributes are {known}")
        return self.directions[attribute]

    def noise_for(self, seeds: Seeds) -> list[Any]:
        """Each seed's own maps, for `noise`."""
        each = [_noise_of_seed(self.layers, np.uint32(seed)) for seed in as_seeds(seeds)]
        return [np.stack(maps) for maps in zip(*each, strict=True)]

    def synthesize(self, w: ArrayLike, noise: Noise | None = None, params: Tree = None) -> Array:
        """Pure: w to pictures. `noise` has a map or None for each layer; else it is fixed."""
        variables = {"params": self.params if params is None else params}
        return self.painting(variables, self.spread(w), self._maps(noise)).clip(0, 1)

    def apply(
        self, params: Tree, z: ArrayLike, key: Array | None = None, truncation: Any = 1.0
    ) -> Array:
        """Pure: z, batched or not, to pictures. With a key, each gets noise of its own."""
        batch = jnp.atleast_2d(z)
        noise = None if key is None else self.painting.noise_of(jax.random.split(key, len(batch)))
        images = self.synthesize(self.truncate(self.map(batch, params), truncation), noise, params)
        return images if np.ndim(z) == 2 else images[0]

    def styles_of(
        self, seeds: Seeds, truncation: float = 1.0, layers: int | None = None
    ) -> np.ndarray:
        """Each seed's truncated w for each layer, to the bit whatever the other seeds are."""
        w = np.concatenate([self.map(z[None]) for z in self.latents(seeds)])
        return np.asarray(self.truncate(w, truncation, layers))

    def __call__(
        self,
        seeds: Seeds,
        truncation: float = 1.0,
        noise: Literal["fixed", "random", "none"] = "fixed",
    ) -> np.ndarray:
        """The seeds' pictures, or one seed's, on the compiled and tuned path."""
        listed = as_seeds(seeds)
        maps = {"fixed": None, "none": [None] * self.layers}
        if noise not in (*maps, "random"):
            raise InputError(f"noise: choose from fixed, random, none, not {noise!r}")
        chosen = self.noise_for(listed) if noise == "random" else maps[noise]
        images = self.paint(self.styles_of(listed, truncation), chosen)
        return images if isinstance(seeds, Iterable) else images[0]

    def paint(self, w: ArrayLike, noise: Noise | None = None, tuned: bool = True) -> np.ndarray:
        """`synthesize`, compiled once for any number of pictures."""
        parts = list(self.stream(w, noise, tuned))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def stream(
        self, w: ArrayLike, noise: Noise | None = None, tuned: bool = True
    ) -> Iterator[np.ndarray]:
        """A few pictures at a time. Short batches are padded, so none depends on its neighbours."""
        ws, maps = np.asarray(self.spread(w)), self._maps(noise)
        variables = self.frozen if tuned else {"params": self.params}
        precision, device = jax.default_matmul_precision.value, current_device()

        def paint(start: int) -> np.ndarray:
            rows = np.arange(start, start + self.at_once).clip(max=len(ws) - 1)
            own = [one[rows] if one is not None and one.ndim == 3 else one for one in maps]
            with jax.default_matmul_precision(precision), jax.default_device(device):
                images = _paint(self.painting, tuned, variables, ws[rows], own)
            return np.asarray(images)[: len(ws) - start]

        # The small steps of one batch leave much of a second core idle.
        return in_pairs(paint, range(0, len(ws), self.at_once))

    @property
    def at_once(self) -> int:
        pixels = _PIXELS_AT_ONCE.get(jax.default_backend(), _PIXELS_ON_ACCELERATORS)
        return min(max(pixels // self.size**2, 1), _MOST_AT_ONCE)

    @functools.cached_property
    def frozen(self) -> Tree:
        """The variables with prepared kernels, for `painting`."""
        return self.painting.freeze(self.params)

    def _maps(self, noise: Noise | None) -> Noise:
        if noise is None:
            return self.fixed_noise
        if len(noise) != self.layers:
            raise InputError(f"noise: expected {self.layers} maps or Nones, not {len(noise)}")
        return noise

    def _check(self, name: str, shape: Sequence[int], *allowed: tuple[int, ...]) -> None:
        if shape[1:] not in allowed:
            expected = " or ".join(f"(batch, {', '.join(map(str, one))})" for one in allowed)
            raise InputError(f"{name}: expected the shape {expected}, not {shape}")


def as_seeds(seeds: Seeds) -> list[int]:
    listed = list(seeds) if isinstance(seeds, Iterable) else [seeds]
    if not listed:
        raise InputError("seeds: there are none")
    for seed in listed:
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
            raise InputError(f"seeds: should be whole numbers from 0 to 2**32 - 1, not {seed!r}")
    return listed


@functools.partial(jax.jit, static_argnums=0)
def _map(painting: Painting, params: Tree, z: Array) -> Array:
    return painting.map({"params": params}, z)


@functools.partial(jax.jit, static_argnums=0)
def _noise_of_seed(layers: int, seed: Array) -> list[Array]:
    return random_noise(jax.random.key(seed), layers)


@functools.partial(jax.jit, static_argnums=(0, 1))
def _paint(painting: Painting, tuned: bool, variables: Tree, ws: Array, noise: Noise) -> Array:
    with untuned(not tuned):
        return painting(variables, ws, noise).clip(0, 1)
