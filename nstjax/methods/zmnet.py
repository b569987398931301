"""ZM-Net (Wang and others, 2017), guided by a picture or by a vector. It has no published code."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pydantic
from pydantic import Field

from nstjax.files.tensors import check_tensors, read_tensors
from nstjax.methods.anystyle import lessons
from nstjax.methods.anystyle import options as shared
from nstjax.methods.anystyle.backbone import with_backbone
from nstjax.methods.feedforward.lesson import Constants, Lesson
from nstjax.methods.feedforward.options import JOHNSON_LAYERS, width_field
from nstjax.methods.trainable import Trainable
from nstjax.modules.any_style import StyleCode, toward
from nstjax.modules.generator import Generator
from nstjax.modules.zmnet import ZmNet
from nstjax.train.plan import Batch, Plan, Tree

_ONE_IN = 4  # Of the examples is guided by its painting's vector.


class ZmNetDesign(shared.AnyStyleDesign):
    width: int = width_field(32)
    blocks: int = Field(default=5, ge=0, le=64, description="residual blocks")
    hidden: int = width_field(128, "values from which the norms' weights are made")
    embedding: int = Field(default=0, ge=0, le=16_384, description="length of a guiding vector")

    def network(self, styles: int) -> Generator:
        return ZmNet(self.width, self.blocks, self.hidden, self.embedding)


class ZmNetOptions(shared.BackboneOptions, ZmNetDesign):
    embeddings: Path | None = Field(
        default=None, description="a safetensors file with a vector under each painting's name"
    )

    @pydantic.model_validator(mode="after")
    def _vectors_have_a_length(self) -> "ZmNetOptions":
        if bool(self.embedding) != bool(self.embeddings) and not (self.weights and self.embedding):
            raise ValueError("--embeddings and --embedding, the length of its vectors, go together")
        return self


def plan(lesson: Lesson) -> Plan:
    lesson, options = with_backbone(lesson)[0], lesson.options
    if not options.embeddings:
        return lessons.pair_plan(lesson)
    vectors, _ = read_tensors(options.embeddings)
    used = {name: vectors[name] for name in lesson.painting_names if name in vectors}
    wanted = dict.fromkeys(lesson.painting_names, (options.embedding,))
    check_tensors(
        used, wanted, f"{options.embeddings}: needs a vector of --embedding for each painting"
    )

    def encode(variables: Tree, constants: Constants, batch: Batch) -> StyleCode:
        assert batch.paintings
        seen = lesson.network.apply(variables, batch.paintings.images, method="encode")
        vectors = constants.extra[batch.paintings.indices]
        told = lesson.network.apply(variables, vectors, method="encode_embedding")
        guided = (batch.numbers % _ONE_IN == 0).astype(jnp.float32)
        return jax.tree.map(lambda a, b: toward(a, b, guided), seen, told)

    table = np.stack([used[name] for name in lesson.painting_names]).astype(np.float32)
    return lessons.pair_plan(lesson, encode=encode, extra=table)


TRAINABLE = Trainable(
    ZmNetDesign,
    {
        "paper": ZmNetOptions.of(
            shared.PAPER,
            learning_rate=1e-3,
            content_layers=("relu2_2",),
            style_loss="gram",
            relative=True,
            style_loss_weight=1.0,
            content_weight=2.0,
            softening=4.0,
            steps=20_696,
            style_layers=JOHNSON_LAYERS,
            judge="encoder",
        ),
        "compact": ZmNetOptions.of(
            shared.PAIRED, learning_rate=7e-3, width=16, blocks=3, hidden=32
        ),
        "tiny": ZmNetOptions.of(shared.TINY, judge="encoder", width=2, blocks=0, hidden=4),
    },
    plan,
)
