"""Dynamic instance norm (Jing and others, 2020). The authors published no code."""

from pydantic import Field

from nstjax.methods.anystyle import lessons
from nstjax.methods.anystyle import options as shared
from nstjax.methods.feedforward.options import width_field
from nstjax.methods.trainable import Trainable
from nstjax.modules.din import Convolution, DinNet
from nstjax.modules.generator import Generator


class DinDesign(shared.BackboneDesign):
    width: int = width_field(32)
    hidden: int = width_field(128, "values from which each kernel and bias is made")
    convolution: Convolution = Field(default="standard", description="that follows each norm")
    kernel_side: shared.Patch = Field(default=1, description="of that convolution; odd")

    def network(self, styles: int) -> Generator:
        return DinNet(self.shape, self.width, self.hidden, self.kernel_side, self.convolution)


class DinOptions(shared.BackboneOptions, DinDesign):
    pass


TRAINABLE = Trainable(
    DinDesign,
    {
        "paper": DinOptions.of(shared.PAPER, steps=160_000),
        "compact": DinOptions.of(shared.PAIRED, shared.NARROW, width=16, hidden=32),
        "tiny": DinOptions.of(shared.TINY_BACKBONE, width=2, hidden=4),
    },
    lessons.judged_pair_plan,
)
