"""A model as one `jax.export` program, whose weights are constants in it."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, export, lax

from nstjax.methods.anystyle import programs
from nstjax.methods.anystyle.model import AnyStyleModel
from nstjax.methods.feedforward.model import Model
from nstjax.methods.stylegan.model import GanModel
from nstjax.ops.resample import mirrored_places
from nstjax.picture import SMALLEST_SIDE, Size

_SIDES = "height", "width", "style_height", "style_width"


def generator_program(model: GanModel, platforms: Sequence[str]) -> export.Exported:
    def draw(z: Array, truncation: Array) -> Array:
        return jax.vmap(lambda one: model.apply(model.params, one, None, truncation))(z)

    return _exported(draw, platforms, f"batch, {model.design.latent}", "")


def painter_program(
    model: Model, code: Any, size: Size | None, seed: int, platforms: Sequence[str]
) -> export.Exported:
    """Without a code, a model that needs one takes a style as its second argument."""
    # Frozen kernels are larger, and of use only to a CPU at a known size.
    variables = model.variables_for(tuned=bool(size) and "cpu" in platforms)
    style = _style_argument(model) if code is None and model.has_codes else None

    def paint(contents: Array, *given: Array) -> Array:
        own = style[1](*given) if style else code

        def one(content: Array) -> Array:
            return model.pure_paint(model.network, variables, content, own, jax.random.key(seed))

        # Either way the network sees a batch of a known size.
        return lax.map(one, contents) if size else jax.vmap(one)(contents)

    shape = "batch, {}, {}, 3".format(*size or _SIDES[:2])
    return _exported(paint, platforms, shape, *style[:1] if style else ())


def _style_argument(model: Model) -> tuple[str, Callable[[Array], Any]]:
    """Its shape, and how it becomes a code."""
    if isinstance(model, AnyStyleModel):
        return "style_height, style_width, 3", functools.partial(_encoded, model)

    def blend(shares: Array) -> Array:
        codes = jnp.stack([model.encode_style(n) for n in range(len(model.styles))])  # type: ignore[misc]
        return jnp.tensordot(shares / shares.sum(), codes, 1, precision="highest")

    return str(len(model.styles)), blend


def _encoded(model: AnyStyleModel, style: Array) -> Any:
    """As `encode_style` does on the host, but a long style is shown whole and not as a mosaic."""
    side, multiple = model.design.view_size, model.network.multiple
    own = jnp.array(style.shape[:2], jnp.float32)
    size = jnp.round(own * jnp.minimum(1, side / own.max())).astype(int).clip(1)
    small = jax.image.scale_and_translate(
        style, (side, side, 3), (0, 1), size / own, jnp.zeros(2), "lanczos3"
    )
    down, across = (mirrored_places(side, length) for length in size)
    inside = (jnp.arange(side) < size[0])[:, None] & (jnp.arange(side) < size[1])
    filled = (size.clip(SMALLEST_SIDE) + multiple - 1) // multiple * multiple
    sheet = small[down[:, None], across].clip(0, 1), jnp.float32(inside), filled
    return programs.of_sheet(model.network, False)(model.variables, *sheet)


def _exported(function: Callable, platforms: Sequence[str], *shapes: str) -> export.Exported:
    named = [side for side in _SIDES if any(side in shape.split(", ") for shape in shapes)]
    scope = export.SymbolicScope([f"{side} >= {SMALLEST_SIDE}" for side in named])
    arguments = [
        jax.ShapeDtypeStruct(export.symbolic_shape(shape, scope=scope), jnp.float32)
        for shape in shapes
    ]
    return export.export(jax.jit(function), platforms=platforms)(*arguments)
