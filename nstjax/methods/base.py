"""What a method gives the rest of the library, and what it is given. Free of JAX."""

import abc
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from pydantic import Field

from nstjax.errors import InputError
from nstjax.files.model import model_file, read_header
from nstjax.options import Options, Weight

if TYPE_CHECKING:
    import numpy as np

    from nstjax.methods.trainable import Trainable
    from nstjax.picture import Picture, Size
    from nstjax.video.tracking import Change


class Controls(Options):
    """The options of every method. Each field is a keyword in Python and a flag of the command."""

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


class VideoOptions(Options):
    """What a video adds to the options of its method."""

    smoothing: float = Field(
        default=0.75,
        ge=0,
        le=0.9,
        description="share of the last frame's paint; 0 is frame by frame",
    )
    fps: Fraction | None = Field(
        default=None,
        ge=0.01,
        le=1000,
        description="of numbered frames, such as 30000/1001; else 30",
    )
    crf: int = Field(default=20, ge=1, le=51, description="compression; lower is finer and larger")


class Inputs(NamedTuple):
    """Styles are as the painter read them. Each has a share of 1, and all or none a mask."""

    content: "Picture"
    styles: tuple[Any, ...]
    shares: tuple[float, ...]
    masks: tuple["Picture", ...]


class Draft(NamedTuple):
    """The picture so far. `image` makes it, as RGB at the full size. An optimiser has a `loss`."""

    steps: int
    progress: float
    image: Callable[[], "np.ndarray"]
    loss: float | None = None


class Moment(NamedTuple):
    """A frame of a video, and how it follows from the one before."""

    content: "Picture"
    change: "Change"
    timing: Any = None


class Filming(NamedTuple):
    """`frames` is about how many there will be."""

    size: "Size"
    smoothing: float
    devices: Sequence[Any]
    frames: int


class Painter(Protocol):
    """A method that is ready to work: its options are fixed and its weights loaded.

    A subclass needs only `paint`.
    """

    def read_style(self, source: Any) -> Any:
        """A STYLE argument, in the form that `paint` wants it."""
        from nstjax.methods.sheet import style_picture

        return style_picture(source)

    def prepare(self, inputs: Inputs) -> Inputs:
        """What is checked, painted and finished: a method may refine the masks, or make some."""
        return inputs

    def size_for(self, content: "Size") -> "Size":
        """The result's size when the user names none."""
        return content

    def check(self, inputs: Inputs, size: "Size") -> None:
        """Refuse what cannot be done, such as a size that the memory does not hold."""

    @abc.abstractmethod
    def paint(self, inputs: Inputs, size: "Size", limit: int | None) -> Iterator[Draft]:
        """A draft as soon as work can begin, then better ones, up to `limit` steps if given."""

    def film(
        self, moments: Iterator[Moment], inputs: Inputs, filming: Filming
    ) -> Iterator[tuple[Moment, "np.ndarray"]]:
        """Each frame's picture, in order. The content of `inputs` is the first frame."""
        raise InputError("--method: this one paints no video")


@dataclasses.dataclass(frozen=True)
class Method:
    """`verified` says what its results were checked against.

    `most_works` replaces the usual limit on the pictures that a folder as STYLE gives. A method
    that makes no picture has a `job` in place of a painter: a function of a `Task`, its options,
    and whether to show progress.
    """

    name: str
    family: str
    summary: str
    presets: Mapping[str, Any]
    painter: Callable[[Any], Painter] | None
    trainable: Callable[[], "Trainable"] | None = None
    bundled: Path | None = None
    load: Callable[[Any], Any] | None = None
    training_presets: tuple[str, ...] = ("paper", "compact", "tiny")
    verified: str = "not by nstjax"
    most_works: int | None = None
    job: Callable[[Any, Any, bool], Any] | None = None

    @property
    def styles(self) -> list[str] | None:
        """Those of the bundled model."""
        if not (self.bundled and self.presets):
            return None
        return [style.name for style in read_header(self.bundled).styles]

    def training(self) -> "Trainable":
        if not self.trainable:
            raise InputError(f"{self.name}: has no network to train or load")
        return self.trainable()

    def configure(self, preset: str, changes: Mapping[str, Any]) -> Controls:
        """A preset for painting, with some options changed."""
        if not self.presets:
            raise InputError(f"{self.name}: paints no photo; use 'nstjax generate' or 'project'")
        if self.trainable:
            # A network's architecture comes with its weights.
            weights = changes.get("weights")
            if not weights and self.bundled and preset not in (*self.presets, "compact"):
                raise InputError(
                    f"--preset {preset}: of {self.name} only compact is bundled; "
                    "give --weights, or another --method"
                )
            if not (found := model_file(weights) if weights else self.bundled):
                raise InputError(f"--weights: {self.name} has no bundled model; name a run")
            preset, changes = "default", {**changes, "weights": found}
        if preset not in self.presets:
            raise InputError(f"--preset: {self.name} has {', '.join(self.presets)}, not {preset!r}")
        return self.presets[preset].changed(changes, self.name)
