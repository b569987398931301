"""How the authors' PyTorch checkpoints name and scale the arrays of these networks."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nstjax.files.hub import Tensors
from nstjax.modules.layers import output_gain


class Layout(NamedTuple):
    """`renames` turn one of our names into theirs, in order. Their pixels run from 0 to 255."""

    method: str
    origin: str
    marker: str
    design: Callable[[Tensors], dict[str, Any]]
    renames: Sequence[tuple[str, Any]]
    redundant: re.Pattern
    bgr: bool = False

    def name_of(self, ours: str) -> str:
        name = ours.removeprefix("params/")
        for pattern, replacement in (*self.renames, ("/", ".")):
            name = re.sub(pattern, replacement, name)
        return name

    def rescale(self, tensors: Tensors) -> Tensors:
        """Fold their pixel range and channel order into the first and last convolutions."""
        order = slice(None, None, -1 if self.bgr else 1)
        first, last, bias = (
            f"params/{name}" for name in ("first/conv/kernel", "last/conv/kernel", "last/conv/bias")
        )
        gain = output_gain(len(tensors[last]), tensors[last].shape[2])
        return tensors | {
            first: 255 * tensors[first][:, :, order],
            last: tensors[last][..., order] / (255 * gain),
            bias: (tensors[bias][order] / 255 - 0.5) / gain,
        }


def ours(array: np.ndarray) -> np.ndarray:
    return (
        array.transpose(2, 3, 1, 0) if array.ndim == 4 else array[0] if array.ndim == 3 else array
    )


def their_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(shape) == 4:
        return shape[3], shape[2], *shape[:2]
    return (1, *shape) if len(shape) == 2 else shape


_OUTER = {"first": 1, "down1": 2, "down2": 3, "up1": 4, "up2": 5, "last": 6}
_LEAVES = [("conv/kernel$|kernel$", "weight"), ("conv/bias$", "bias")]
# Old PyTorch versions kept statistics for instance norm, which the networks never use.
_STATISTICS = r"running_(mean|var)$|num_batches_tracked$"

_JOHNSON = Layout(
    "johnson",
    "fast_neural_style of pytorch/examples",
    "conv1.conv2d.weight",
    lambda theirs: {"width": len(theirs["conv1.conv2d.weight"])},
    [
        *_LEAVES,
        (r"block(\d)([ab])/", lambda m: f"res{m[1]}/{'ab'.index(m[2]) + 1}/"),
        (rf"^({'|'.join(_OUTER)})/", lambda m: f"{_OUTER[m[1]]}/"),
        (r"(\d)/norm/scale", r"in\1/weight"),
        (r"(\d)/norm/shift", r"in\1/bias"),
        (r"^([456])/", lambda m: f"deconv{int(m[1]) - 3}/conv2d/"),
        (r"\b(\d)/", r"conv\1/conv2d/"),
    ],
    re.compile(_STATISTICS),
)

_MSGNET = Layout(
    "msgnet",
    "MSG-Net",
    "ins.weight",
    lambda theirs: {"width": theirs["ins.weight"].size ** 0.5 / 4},
    [
        *_LEAVES,
        ("comatch", "ins/weight"),
        ("^first", "model1/0/conv2d"),
        ("^last", "model/12/conv2d"),
        (r"^(up\d)/skip", r"\1/residual_layer/conv2d"),
        ("skip", "residual_layer"),
        (r"^down(\d)", lambda m: f"model1/{int(m[1]) + 2}"),
        (r"^block_(\d)", lambda m: f"model/{int(m[1]) + 2}"),
        (r"^up(\d)", lambda m: f"model/{int(m[1]) + 7}"),
        ("reduce", "conv_block/2"),
        ("middle", "conv_block/5/conv2d"),
        ("expand", "conv_block/8"),
    ],
    re.compile(_STATISTICS + r"|^model\.[01]\."),  # The encoder and CoMatch are listed twice.
    bgr=True,
)

LAYOUTS = (_JOHNSON, _MSGNET)
