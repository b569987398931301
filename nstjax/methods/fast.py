"""The default method. Only the network that mixes its collages is trained."""

from pydantic import Field

from nstjax.methods.anystyle import lessons
from nstjax.methods.anystyle import options as shared
from nstjax.methods.feedforward.options import width_field
from nstjax.methods.trainable import Trainable
from nstjax.modules.fast import FastNet
from nstjax.modules.generator import Generator


class FastDesign(shared.AnyStyleDesign):
    width: int = width_field(48, "channels of the mixer")
    blocks: int = Field(default=2, ge=0, le=16, description="residual blocks")
    collages: int = Field(default=3, ge=1, le=3, description="of patches of 16, 32 and 64 pixels")
    patches: int = Field(
        default=2048, ge=4, le=16_384, multiple_of=4, description="that each may choose from"
    )

    def network(self, styles: int) -> Generator:
        return FastNet(self.width, self.blocks, (8, 4, 2)[-self.collages :], self.patches)


class FastOptions(shared.PairOptions, FastDesign):
    pass


_COMPACT = shared.COMPACT | {
    "batch": 2,
    "style_size": 128,
    "learning_rate": 7e-3,
    "layer_decay": 0.75,
    "style_loss_weight": 2.5,
    "content_layers": ("relu4_1",),
    "content_weight": 1.55,
    "palette_weight": 10.0,
    "plain_weight": 0.15,
    "standard_content": True,
    "tone_weight": 0.8,
    "tv_weight": 4.0,
}

TRAINABLE = Trainable(
    FastDesign,
    {
        # There is no paper. This is the same recipe at the scale of an accelerator.
        "paper": FastOptions.of(
            _COMPACT, steps=40_000, batch=16, size=256, style_size=256, width=64, blocks=3
        ),
        "compact": FastOptions.of(_COMPACT),
        "tiny": FastOptions.of(shared.TINY, width=4, blocks=0, collages=1, patches=16),
    },
    lessons.pair_plan,
)
