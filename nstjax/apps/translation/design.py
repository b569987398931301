"""The options that the three networks share, and their model."""

from collections.abc import Sequence
from typing import Any

from jax import Array
from pydantic import Field, model_validator

from nstjax.apps.translation.networks.critic import PatchCritic
from nstjax.errors import InputError
from nstjax.methods.feedforward.model import Model
from nstjax.methods.feedforward.options import Design, width_field
from nstjax.options import Weight
from nstjax.train.options import TrainOptions

REVERSE: Any = Field(default=False, description="the model translates from --style to --content")
TONE: Any = Field(default=0.0, description="of keeping the content's light and shade")
COMPACT: dict[str, Any] = {
    "steps": 3000,
    "batch": 2,
    "size": 64,
    "view_size": 128,
    "optimizer": "muon",
    "momentum": 0.6,
    "learning_rate": 2e-3,
    "warmup": 20,
    "decay": "root",
    "decay_steps": 500,
    "average": 0.1,
    "log_every": 50,
    "save_every": 250,
}
TINY: dict[str, Any] = {
    "steps": 20,
    "batch": 2,
    "size": 32,
    "view_size": 32,
    "width": 2,
    "blocks": 1,
    "critic_width": 2,
    "learning_rate": 5e-3,
    "log_every": 1,
    "save_every": 10,
}


class TranslationModel(Model):
    """It has no styles by name. The code None asks for a drawn one, where there is a choice."""

    def encode_style(self, style: Any = None) -> Array | None:
        return None if style is None else super().encode_style(style)

    def describe_styles(self) -> str:
        takes = "any picture as its style" if self.has_codes else "no style"
        return f"this {self.method} model takes {takes}"


class TranslationDesign(Design):
    view_size: int = Field(
        default=256, ge=32, le=4096, description="shorter side at which pictures are translated"
    )

    def model_type(self) -> type[Model]:
        return TranslationModel

    @property
    def default_styles(self) -> int:
        return 0

    @property
    def draws_styles(self) -> bool:
        return True

    def shown(self, photos: Array) -> Array:
        """What the network is given for these photos."""
        return photos

    def check_styles(self, names: Sequence[str], method: str) -> None:
        if names:
            raise InputError(f"styles: {method} has none by name")


class AdversarialOptions(TrainOptions):
    critic_width: int = width_field(64, "channels of the critic's first layer")
    adversarial_weight: Weight = Field(default=1.0, description="of fooling the critic")

    def critic(self) -> PatchCritic:
        raise NotImplementedError

    @model_validator(mode="after")
    def _size_halves(self) -> "AdversarialOptions":
        if self.size % 16 or self.size < 32:
            raise ValueError(f"--size {self.size}: must divide by 16, and be at least 32")
        return self
