"""What a method gives the rest of the library, and what it is given. Free of JAX."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Protocol

import pydantic
from pydantic import Field

from nstjax.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from nstjax.picture import Picture, Size

Weight = Annotated[float, Field(ge=0, le=1e12)]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


class Controls(pydantic.BaseModel):
    """The options of every method. Each field is a keyword in Python and a flag of the command."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    size: int | None = Field(default=None, ge=1, le=65_536, description="the result's longer side")
    strength: float = Field(
        default=1.0, ge=0, le=100, description="how much style; 0 is the original"
    )
    style_weights: tuple[Weight, ...] | None = Field(default=None, description="each style's share")
    style_scale: float = Field(
        default=1.0, ge=0.01, le=100, description="size of the style's strokes"
    )
    keep_colors: bool = Field(default=False, description="keep the content's colours")
    seed: int = Field(default=0, ge=0, lt=2**32, description="seed of any noise")


class Inputs(NamedTuple):
    """Masks are none or one for each style. Shares are one for each style, and sum to 1."""

    content: "Picture"
    styles: tuple["Picture", ...]
    shares: tuple[float, ...]
    masks: tuple["Picture", ...]


class Draft(NamedTuple):
    """The picture so far. `image` makes it, as RGB at the full size."""

    steps: int
    progress: float
    image: Callable[[], "np.ndarray"]


class Painter(Protocol):
    """A method that is ready to work: its options are fixed and its weights loaded."""

    def size_for(self, content: "Size") -> "Size":
        """The result's size when the user names none."""

    def check(self, inputs: Inputs, size: "Size") -> None:
        """Refuse what cannot be done, such as a size that the memory does not hold."""

    def paint(self, inputs: Inputs, size: "Size", limit: int | None) -> Iterator[Draft]:
        """A draft as soon as work can begin, then better ones, up to `limit` steps if given."""


@dataclasses.dataclass(frozen=True)
class Method:
    name: str
    family: str
    summary: str
    presets: Mapping[str, Controls]
    painter: Callable[[Any], Painter]
    styles: tuple[str, ...] | None = None

    def configure(self, preset: str, changes: Mapping[str, Any]) -> Controls:
        """A preset with some options changed. Bad ones are refused by the name of their flag."""
        if preset not in self.presets:
            raise InputError(f"--preset: {self.name} has {', '.join(self.presets)}, not {preset!r}")
        base = self.presets[preset]
        try:
            return base.model_validate({**base.model_dump(), **changes})
        except pydantic.ValidationError as error:
            raise InputError(self._explain(error.errors()[0], type(base))) from None

    def _explain(self, fault: Mapping[str, Any], options: type[Controls]) -> str:
        if not fault["loc"]:
            return str(fault["ctx"]["error"])
        name = flag(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            return f"{name}: {self.name} takes {', '.join(map(flag, options.model_fields))}"
        return f"{name}: {fault['msg'].removeprefix('Input ')}, not {fault['input']!r}"
