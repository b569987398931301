"""A network with its weights and the names of its styles: what `nstjax.load` gives."""

import dataclasses
import functools
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from nstjax.errors import InputError
from nstjax.files.reading import Source, Works, load_picture
from nstjax.files.recipe import Fingerprint
from nstjax.methods.feedforward.options import Design
from nstjax.methods.sheet import style_picture
from nstjax.methods.trainable import Trained
from nstjax.modules import freeze, untuned
from nstjax.modules.generator import Generator
from nstjax.ops import rows
from nstjax.ops.resample import extended
from nstjax.picture import Canvas, Picture, fitting
from nstjax.train.plan import Tree


def paint(
    network: Generator, variables: Tree, contents: Array, code: Any, key: Any, weights: Any = None
) -> Array:
    """Any size: the input is mirrored out to one that fits, and the result cut back.

    These networks count every pixel in their statistics, whatever its `weights`.
    """
    images = as_batch(contents)
    size = [side * network.upscale for side in images.shape[1:3]]
    padded = extended(images, fitting(images.shape[1:3], network.multiple))
    painted: Any = network.apply(variables, padded, code, keys_for(images, key))
    painted = jnp.clip(extended(painted, size), 0, 1)
    return painted if np.ndim(contents) == 4 else painted[0]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Model(Trained):
    """`codes` are the styles', if they are learnt."""

    design: Design
    pure_paint = staticmethod(paint)

    @property
    def styles(self) -> tuple[str, ...]:
        return tuple(style.name for style in self.header.styles)

    @functools.cached_property
    def network(self) -> Generator:
        return self.design.network(len(self.styles))

    @property
    def has_codes(self) -> bool:
        return self.network.example_code() is not None

    def __repr__(self) -> str:
        return f"Model({self.method!r}, {self.parameter_count:,} parameters, styles={self.styles})"

    def redesigned(self, **changes: Any) -> Self:
        """The same weights, with other values of options that have none, such as `levels`."""
        design = self.design.changed(changes, self.method)
        header = self.header.model_copy(update={"config": design.model_dump(mode="json")})
        return dataclasses.replace(self, header=header, design=design)

    def encode_style(self, style: Source | int | Mapping[Any, float] = None) -> Array | None:
        """The code of a trained style's name, number or picture file, or of a {style: share} blend.

        MSG-Net takes any picture. A model of one style has the code None.
        """
        if not self.has_codes:
            if style is not None and self.find_style(style) is None and self.header.recipe:
                warnings.warn(f"{self.describe_styles()}, whatever is asked", stacklevel=2)
            return None
        if isinstance(style, Mapping):
            shares = normalised_shares(list(style.values()))
            codes = jnp.stack([self.encode_style(one) for one in style])  # type: ignore[misc]
            return jnp.tensordot(shares, codes, 1, precision="highest")
        return self.code_of(self.read_style(style))

    def code_of(self, found: int | Picture) -> Array | None:
        if not self.has_codes:
            return None
        if isinstance(found, Picture):
            return self._encode(found.canvas((self.network.reads_styles,) * 2))
        return jnp.eye(len(self.styles))[found] if self.codes is None else self.codes[found]

    def read_style(self, style: Source | int) -> int | Picture:
        """A trained style's number or else, if the network can take one, the picture."""
        if (index := self.find_style(style)) is not None:
            return index
        is_name = isinstance(style, int | np.integer | str) and not os.path.exists(str(style))
        if self.network.reads_styles and style is not None and not is_name:
            return style_picture(style).trimmed(self.header.recipe.get("style_trim", 0))
        if isinstance(style, Works):
            raise InputError(f"STYLE: takes no folder or mask here; {self.describe_styles()}")
        label = style if isinstance(style, int | np.integer | str | os.PathLike) else "STYLE"
        raise InputError(f"{label}: {self.describe_styles()}; 'nstjax train' teaches it others")

    def find_style(self, style: Source | int) -> int | None:
        if style is None:
            return 0 if len(self.styles) == 1 else None
        if isinstance(style, int | np.integer):
            return int(style) if 0 <= style < len(self.styles) else None
        if isinstance(style, str) and style in self.styles:
            return self.styles.index(style)
        if isinstance(style, str | os.PathLike) and os.path.isfile(style):
            checksums = [trained.sha256 for trained in self.header.styles]
            if (checksum := Fingerprint.of(Path(style)).sha256) in checksums:
                return checksums.index(checksum)
        return None

    def describe_styles(self) -> str:
        styles = (*self.styles, *["any picture's style"][: self.network.reads_styles])
        return f"this {self.method} model paints {', '.join(styles) or 'no style'}"

    def apply(self, params: Tree, contents: Array, code: Any = None, key: Any = None) -> Array:
        """Pure. Contents are RGB, batched or not; the code is one, or one for each content.

        `key` decides any noise, which is the same for every image.
        """
        variables = {"params": params, **self.buffers}
        return self.pure_paint(self.network, variables, contents, self.checked(code), key)

    def __call__(self, content: Source, code: Any = None, seed: int = 0) -> Array:
        """Compiled once for each shape. A content's alpha is passed through."""
        pictures = content if getattr(content, "ndim", 0) == 4 else [content]
        if isinstance(content, jax.Array) and content.shape[-1] == 3:
            return self.run(content, code, seed)  # Checking its values would wait for the device.
        arrays = [load_picture(one, "content").light_canvas().pixels for one in pictures]
        pixels = np.stack(arrays) if pictures is content else arrays[0]
        if pixels.shape[-1] == 3:
            return self.run(pixels, code, seed)
        painted = self._run_with_alpha(pixels, code, seed)
        alpha = jax.image.resize(pixels[..., 3:], (*painted.shape[:-1], 1), "linear")
        return jnp.concatenate([painted, alpha], -1)

    def _run_with_alpha(self, pixels: np.ndarray, code: Any, seed: int) -> Array:
        return self.run(pixels[..., :3], code, seed)

    def run(self, contents: Any, code: Any, seed: int = 0, tuned: bool = True) -> Array:
        """`apply`, compiled. Without `tuned` it compiles sooner and, on a CPU, runs slower."""
        return _compiled(self.network, tuned, np.shape(contents))(
            self.variables_for(tuned), contents, self.checked(code), np.uint32(seed)
        )

    def variables_for(self, tuned: bool) -> Tree:
        return self._frozen if tuned and rows.parts() == 1 else self.variables

    def with_codes_of(self, styles: Sequence[Canvas]) -> "Model":
        """A network that reads styles keeps their codes, so that they can be used by name."""
        if not (side := self.network.reads_styles):
            return self
        codes = jnp.stack([self._encode(style.resized((side, side))) for style in styles])
        return dataclasses.replace(self, codes=codes)

    def _encode(self, style: Canvas) -> Array:
        return _encoder(self.network)(self.variables, style.rgb[None])[0]

    @functools.cached_property
    def _frozen(self) -> Tree:
        def use(variables: Tree) -> Array:
            pixel, code = jnp.zeros((1, 1, 3)), self.network.example_code()
            return paint(self.network, variables, pixel, code, None)

        with jax.core.eval_context():  # The first call may come from inside a jit.
            return freeze(self.variables, use)

    def checked(self, code: Any) -> Any:
        return self.encode_style(None) if code is None else code


def normalised_shares(given: Any) -> np.ndarray:
    shares = np.array(given, np.float32)
    if not (np.isfinite(shares).all() and (shares >= 0).all() and shares.any()):
        raise InputError("style: a blend's shares must be finite, from 0 up, and not all 0")
    return shares / shares.sum()


def is_worth_tuning(pixels: int, params: Tree) -> bool:
    """For one use: below this much work, compiling the tuned path takes longer than it saves."""
    return pixels * sum(leaf.size for leaf in jax.tree.leaves(params)) > 1e11


def keys_for(images: Array, key: Any) -> Array:
    return jax.vmap(lambda _: jax.random.key(0) if key is None else key)(images)


def as_batch(contents: Any) -> Array:
    """Float32 from 0 to 1, with a batch axis."""
    contents = jnp.asarray(contents)
    floats = jnp.issubdtype(contents.dtype, jnp.floating)
    if contents.ndim not in (3, 4) or contents.shape[-1] != 3:
        raise InputError(f"contents: expected [batch,] height, width, 3, not {contents.shape}")
    if not floats and contents.dtype not in (jnp.uint8, jnp.uint16):
        raise InputError(f"contents: expected uint8, uint16 or floats, not {contents.dtype}")
    images = contents.reshape(-1, *contents.shape[-3:]).astype(jnp.float32)
    return images if floats else images / jnp.iinfo(contents.dtype).max


@functools.lru_cache(maxsize=32)
def _encoder(network: Generator) -> Any:
    def run(variables: Tree, styles: Array) -> Any:
        with untuned():
            return network.apply(variables, styles, method="encode")

    return jax.jit(run)


@functools.lru_cache(maxsize=32)
def _compiled(network: Generator, tuned: bool, shape: tuple[int, ...]) -> Any:
    """By shape too, so that a folder of many sizes keeps few programs in memory."""

    def run(variables: Tree, contents: Array, code: Any, seed: Array) -> Array:
        with untuned(not tuned):
            return paint(network, variables, contents, code, jax.random.key(seed))

    return jax.jit(run)
