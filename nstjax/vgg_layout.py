"""VGG's layer names and sizes. Free of JAX, so that options can be checked at once."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from nstjax.errors import InputError
from nstjax.options import flag

Pooling = Literal["max", "average"]

VGG_DEPTHS = {"vgg16": 16, "vgg19": 19}

_WIDTHS = (64, 128, 256, 512, 512)
_BLOCKS = {16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}


class Layer(NamedTuple):
    block: int
    place: int
    width: int
    ends_block: bool

    @property
    def conv(self) -> str:
        return f"conv{self.block}_{self.place}"

    @property
    def relu(self) -> str:
        return f"relu{self.block}_{self.place}"


def vgg_layers(depth: int, first: int = 64, widest: int = 512) -> dict[str, Layer]:
    """The convolutions in order, by the name of their output: relu1_1, relu1_2, ..."""
    layers = (
        Layer(block, index, min(width * first // 64, widest), index == count)
        for block, (width, count) in enumerate(zip(_WIDTHS, _BLOCKS[depth], strict=True), 1)
        for index in range(1, count + 1)
    )
    return {layer.relu: layer for layer in layers}


def tap(level: int) -> str:
    """The first layer of a block."""
    return f"relu{level}_1"


class Backbone(NamedTuple):
    """VGG's layout, with `width` channels in the first block and at most `widest` in any."""

    depth: int = 19
    width: int = 64
    widest: int = 512

    def up_to(self, last: str) -> list[Layer]:
        layers = vgg_layers(*self)
        return list(layers.values())[: list(layers).index(last) + 1]

    def channels(self, level: int) -> int:
        return vgg_layers(*self)[tap(level)].width

    def round_trip(self, level: int) -> int:
        """How far a pixel reaches through the encoder up to a level, and a decoder back."""
        return 2 ** (level - 1) + sum(2**layer.block for layer in self.up_to(tap(level)))


def check_layers(depth: int, **options: Sequence[str]) -> None:
    known = vgg_layers(depth)
    for option, names in options.items():
        if unknown := [name for name in names if name not in known]:
            raise InputError(f"{flag(option)}: choose from {', '.join(known)}, not {unknown[0]!r}")
