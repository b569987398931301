"""What `nstjax.load` gives for a method that takes any style."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from nstjax.errors import InputError
from nstjax.files import style_code
from nstjax.files.reading import Source, Works, is_path, works_of
from nstjax.files.tensors import check_tensors
from nstjax.methods.anystyle import codes, programs, tiles
from nstjax.methods.base import Controls
from nstjax.methods.feedforward.model import Model, as_batch, is_worth_tuning
from nstjax.methods.sheet import sheet_of
from nstjax.modules import freeze
from nstjax.modules.any_style import AnyStyleNet, StyleCode
from nstjax.modules.frame import Past
from nstjax.picture import Size, fitting
from nstjax.train.plan import Tree


class AnyStyleModel(Model):
    """Its codes are `StyleCode`s: pytrees whose shapes do not depend on the style."""

    design: Any
    network: AnyStyleNet
    pure_paint = staticmethod(programs.paint)  # type: ignore[assignment]

    @property
    def has_codes(self) -> bool:
        return True

    def encode_style(  # type: ignore[override]
        self,
        style: Source = None,
        *,
        strength: float = 1.0,
        scale: float = 1.0,
        mask: Source = None,
    ) -> StyleCode:
        """The code of a picture, a folder of an artist's works, a saved code or a {style: share}.

        ZM-Net also takes an embedding vector. An array with a batch axis gives a batch of codes.
        """
        checked = Controls().changed({"strength": strength, "style_scale": scale})
        encode = functools.partial(self.encode_style, scale=scale, mask=mask)
        if isinstance(style, Mapping):
            code = codes.blend([encode(one) for one in style], list(style.values()))
        elif getattr(style, "ndim", None) == 4:
            code = jax.tree.map(lambda *leaves: np.stack(leaves), *map(encode, style))
        else:
            code = self._code_of(style, checked.style_scale, mask)
        return jax.device_put(
            code._replace(strength=np.float32(checked.strength) * np.asarray(code.strength))
        )

    def blend(self, styles: Sequence[Source], shares: Sequence[float] | None = None) -> StyleCode:
        """Of codes, or of anything else that `encode_style` takes."""
        return jax.device_put(codes.blend([self.encode_style(style) for style in styles], shares))

    def sample_style(self, styles: Source | Sequence[Source], seed: int = 0) -> StyleCode:
        """A new style that resembles those given, or the works in a folder."""
        listed = (
            styles
            if isinstance(styles, list) or type(styles) is tuple
            else works_of(styles).pictures
        )
        return jax.device_put(codes.invent([self.encode_style(style) for style in listed], seed))

    def save_style(self, code: StyleCode, path: str | Path, *, overwrite: bool = False) -> None:
        path = style_code.checked_target(Path(path), overwrite)
        tensors = {name: np.asarray(x, np.float32) for name, x in codes.flattened(code).items()}
        check_tensors(tensors, self._code_shapes(len(code.exemplars)), f"{path}: not saved")
        style_code.write_code(path, self.code_header, tensors)

    def encode(self, params: Tree, styles: Array) -> StyleCode:
        """Pure, of RGB arrays at their own size: one code, or one for each of a batch."""
        code = programs.encode(self.network, {"params": params, **self.buffers}, as_batch(styles))
        return code if np.ndim(styles) == 4 else jax.tree.map(lambda x: x[0], code)

    def run(self, contents: Any, code: Any, seed: int = 0, tuned: bool = True) -> Array:
        shape, code = np.shape(contents), self.checked(code)
        if (
            tiles.is_huge(self.network, shape[-3:-1])
            and shape[-1] == 3
            and not _is_traced(contents, code)
        ):
            return self._in_tiles(np.asarray(contents), code, seed)
        program = programs.whole(self.network, tuned, shape)
        return program(self.variables_for(tuned), contents, code, np.uint32(seed))

    def paint(
        self,
        rgb: np.ndarray,
        weights: np.ndarray | None,
        code: StyleCode,
        seed: int,
        tile: int | None = None,
        past: Past | None = None,
    ) -> np.ndarray:
        """The `parts`, put together."""
        painted = np.empty(rgb.shape, np.float32)
        for box, part in self.parts(rgb, weights, code, seed, tile, past=past):
            painted[box] = part
        return painted

    def parts(
        self,
        rgb: np.ndarray,
        weights: np.ndarray | None,
        code: StyleCode,
        seed: int,
        tile: int | None = None,
        room: Size | None = None,
        past: Past | None = None,
    ) -> Iterator[tuple[tiles.Box, np.ndarray]]:
        """The result for one picture, piece by piece, by programs that serve every size.

        Where it can, it uses the program of a larger picture, of size `room`.
        """
        layout = tiles.plan(self.network, (rgb.shape[0], rgb.shape[1]), tile, room)
        pixels = math.prod(side * len(spans) for side, spans in layout)
        tuned = is_worth_tuning(pixels, self.params)
        variables, code = self.variables_for(tuned), jax.device_put(code)

        def program(tile: tiles.Tile, known: Any) -> Any:
            compiled = programs.of_tile(self.network, tuned, tile.images.shape)
            return compiled(variables, tile, known, code, np.uint32(seed))

        return tiles.paint_in_tiles(program, self.network, rgb, weights, layout, past)

    def _run_with_alpha(self, pixels: np.ndarray, code: Any, seed: int) -> Array:
        return self._in_tiles(pixels, self.checked(code), seed)

    def _in_tiles(self, contents: np.ndarray, code: StyleCode, seed: int) -> Array:
        batch = contents.reshape(-1, *contents.shape[-3:])
        painted = []
        for index, pixels in enumerate(batch):
            own = jax.tree.map(lambda x, i=index: x[i], code) if np.ndim(code.strength) else code
            alpha = pixels[..., 3] if pixels.shape[2] == 4 else None
            painted.append(self.paint(pixels[..., :3], alpha, own, seed))
        return jax.device_put(np.stack(painted) if contents.ndim == 4 else painted[0])

    def _code_of(self, style: Source, scale: float, mask: Source) -> StyleCode:
        if style is None or isinstance(style, int | np.integer):
            raise InputError(f"STYLE: {self.method} needs a picture, a folder of them or a code")
        works = works_of(style, mask)
        first = works.pictures[0]
        suffix = Path(first).suffix.lower() if is_path(first) else None
        is_vector = suffix == style_code.VECTOR_SUFFIX or getattr(first, "ndim", None) == 1
        if not (is_vector or suffix == style_code.CODE_SUFFIX or isinstance(first, StyleCode)):
            return self._code_of_works(works, scale)
        name = str(first) if suffix else "style"
        if scale != 1 or works.mask is not None:
            raise InputError(f"{name}: is no picture, so takes no --style-scale or --style-masks")
        if is_vector:
            return self._code_of_vector(
                style_code.read_vector(Path(first)) if suffix else first, name
            )
        return self._read_code(Path(first)) if suffix else first

    def _code_of_works(self, works: Works, scale: float) -> StyleCode:
        side, network = self.design.view_size, self.network
        rgb, weights, size = sheet_of(works, side, scale)
        tuned = is_worth_tuning(side**2 // 4, self.params)
        return programs.of_sheet(network, tuned)(
            self.variables_for(tuned),
            rgb,
            weights,
            np.array(fitting(size, network.multiple), np.int32),
        )

    def _code_of_vector(self, vector: Any, name: str) -> StyleCode:
        if not (length := getattr(self.design, "embedding", 0)):
            raise InputError(f"{name}: is a vector, and this {self.method} model takes none")
        vector = np.asarray(vector)
        if vector.shape not in ((length,), (1, length)) or vector.dtype.kind not in "fiu":
            raise InputError(f"{name}: should be {length} numbers, not of shape {vector.shape}")
        if not (np.isfinite(vector).all() and vector.any()):
            raise InputError(f"{name}: should be finite, and not all zero")
        vectors = np.float32(vector / np.abs(vector).max()).reshape(1, -1)
        code = self.network.apply(self.variables, vectors, method="encode_embedding")
        return jax.tree.map(lambda x: x[0], code)

    def _read_code(self, path: Path) -> StyleCode:
        header, tensors = style_code.read_code(path)
        if header != self.code_header:
            other = f"--method {header.method}" if header.method != self.method else "other weights"
            raise InputError(f"{path}: is a code for {other}; encode the style again for these")
        count = min(np.size(tensors.get("shares", ())), len(tensors))
        check_tensors(tensors, self._code_shapes(count), f"{path}: does not fit")
        return codes.unflattened({name: x.astype(np.float32) for name, x in tensors.items()})

    def _code_shapes(self, exemplars: int) -> dict[str, tuple[int, ...]]:
        sheet = jax.ShapeDtypeStruct((self.design.view_size,) * 2 + (3,), jnp.float32)
        one = jax.eval_shape(self.encode, self.params, sheet)
        shares = np.zeros(len(one.exemplars) and max(exemplars, 1))
        code = one._replace(exemplars=one.exemplars * len(shares), shares=shares)
        return {name: x.shape for name, x in codes.flattened(code).items()}

    @functools.cached_property
    def _frozen(self) -> Tree:
        def use(variables: Tree) -> Any:
            images, keys = jnp.zeros((1, 64, 64, 3)), jax.random.split(jax.random.key(0), 1)
            return self.network.apply(variables, images, keys, method="touch")

        with jax.core.eval_context():  # The first call may come from inside a jit.
            return freeze(self.variables, use)

    def checked(self, code: Any) -> StyleCode:
        if not isinstance(code, StyleCode):
            raise InputError(f"code: {self.method} needs the result of model.encode_style(style)")
        return code


def _is_traced(*trees: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(trees))
