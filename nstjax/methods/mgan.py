"""Markovian GANs (Li and Wand, 2016): a critic judges patches of VGG features.

With `pairs`, a first run paints that many photos by optimising their pixels against a critic (the
paper's MDAN), and the generator then learns from those. Without, it meets the critic directly.
"""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
import pydantic
from jax import Array, lax
from pydantic import Field

from nstjax.errors import InputError
from nstjax.losses import hinge
from nstjax.methods.controls import recolored
from nstjax.methods.feedforward import options as shared
from nstjax.methods.feedforward.lesson import GENERATOR, Constants, Lesson
from nstjax.methods.feedforward.objective import Perceptual
from nstjax.methods.trainable import Trainable
from nstjax.modules import untuned
from nstjax.modules.generator import Generator
from nstjax.modules.layers import NormKind, Upsampling
from nstjax.modules.mgan import ENCODER_LAYER, MganNet, PatchCritic
from nstjax.ops.patches import random_crops
from nstjax.options import Weight
from nstjax.picture import Canvas, to_float
from nstjax.train.optimizers import make_optimizer
from nstjax.train.plan import Batch, Groups, Phase, Plan, Stage, Terms, Tree
from nstjax.vgg_layout import VGG_DEPTHS

_CRITIC, _CANVASES = "critic", "canvases"
_LAYER = "relu3_1"
_VGG_WIDTH = 64


class MganDesign(shared.Design):
    width: int = shared.width_field(128, "channels of the last hidden layer")
    encoder_width: int = shared.width_field(_VGG_WIDTH, "64 is the frozen VGG; others are learnt")
    encoder_depth: Literal["vgg16", "vgg19"] = Field(default="vgg16", description="its layout")
    norm: NormKind = Field(default="batch", description="after each convolution of the decoder")
    padding: Literal["zeros", "reflect"] = Field(default="zeros", description="of the network")
    upsampling: Upsampling = Field(default="transposed", description="how the size is doubled")

    def network(self, styles: int) -> Generator:
        depth = VGG_DEPTHS[self.encoder_depth]
        return MganNet(
            self.width, self.encoder_width, depth, self.norm, self.padding, self.upsampling
        )


class MganOptions(shared.PerceptualOptions, MganDesign):
    critic_width: int = shared.width_field(256, "channels of the critic's first layer")
    adversarial_weight: Weight = Field(default=1.0, description="against the content loss")
    pairs: int = Field(default=0, ge=0, le=2000, description="photos to paint first, as targets")
    pair_size: int = Field(default=384, ge=32, le=2048, description="their side")
    pair_steps: int = Field(default=1760, ge=1, description="steps that paint them")
    pixel_weight: Weight = Field(default=400.0, description="of the squared error to a target")

    @pydantic.model_validator(mode="after")
    def _pairs_hold_crops(self) -> "MganOptions":
        if self.pairs and self.pair_size < self.size:
            raise ValueError(f"--pair-size: must be at least --size, {self.size}")
        return self


class _Contest:
    """The critic and its opponent take their steps at once, so VGG sees the fakes only once."""

    def __init__(self, options: MganOptions) -> None:
        self._network = PatchCritic(options.critic_width)

    def init(self, key: Array) -> Groups:
        with untuned():
            variables = self._network.init(key, jnp.zeros((1, 8, 8, 4 * _VGG_WIDTH)))
        return {_CRITIC: variables["params"]}

    def terms(self, critic: Tree, real: Array, fake: Array, batch: Batch) -> Terms:
        weight = batch.dials["adversarial_weight"]

        def scores(params: Tree, features: Array) -> Array:
            grid, _ = self._network.apply({"params": params}, features, mutable=["batch_stats"])
            return grid[:, 1:-1, 1:-1] if min(grid.shape[1:]) > 2 else grid  # Padding shows there.

        return {
            "critic": hinge(scores(critic, real)) + hinge(-scores(critic, lax.stop_gradient(fake))),
            "adversarial": weight * hinge(scores(lax.stop_gradient(critic), fake)),
        }

    def against_style(
        self, critic: Tree, loss: Perceptual, style: Array, painted: Array, batch: Batch
    ) -> Terms:
        """The perceptual terms, and the contest with crops of the style as the real thing."""
        chosen = jnp.zeros_like(batch.numbers)
        terms, features = loss.terms(painted, batch.images, chosen, [_LAYER])
        real = loss.encoder(random_crops(style, batch.keys, painted.shape[1]), [_LAYER])
        return terms | self.terms(critic, real[_LAYER], features[_LAYER], batch)


def plan(lesson: Lesson) -> Plan:
    options, contest = lesson.options, _Contest(lesson.options)
    perceptual, style = lesson.perceptual_with([_LAYER]), lesson.styles[0].rgb[None]
    if min(style.shape[1:3]) < max(options.size, options.small_size * bool(options.small_steps)):
        raise InputError(f"--style-size: leaves the style narrower than --size {options.size}")
    pretrained = options.encoder_width == _VGG_WIDTH
    start = _with_vgg(lesson) if pretrained else lesson.start

    def directly(params: Groups, buffers: Tree, given: Constants, batch: Batch) -> tuple:
        painted, buffers = lesson.paint(params, buffers, batch, None)
        terms = contest.against_style(
            params[_CRITIC], given.perceptual, given.extra, painted, batch
        )
        return terms, buffers

    def from_pairs(params: Groups, buffers: Tree, given: Constants, batch: Batch) -> tuple:
        photos, targets = (random_crops(x, batch.keys, batch.images.shape[1]) for x in given.extra)
        painted, buffers = lesson.paint(params, buffers, batch._replace(images=photos), None)
        real, fake = (given.perceptual.encoder(x, [_LAYER])[_LAYER] for x in (targets, painted))
        pixels = batch.dials["pixel_weight"] * jnp.square(painted - targets).mean()
        return {"pixels": pixels} | contest.terms(params[_CRITIC], real, fake, batch), buffers

    examples = _painted_pairs(lesson, contest, perceptual) if options.pairs else style
    return lesson.plan(
        Phase((GENERATOR, _CRITIC), from_pairs if options.pairs else directly),
        constants=Constants(start, perceptual, examples),
        frozen=lambda path: pretrained and path[0] == "encoder",
        others=lambda key: (contest.init(key), {}),
    )


def _painted_pairs(lesson: Lesson, contest: _Contest, perceptual: Perceptual) -> tuple[Any, Any]:
    """Photos and their paintings, less a margin that too few crops reach to paint it well."""
    options, style = lesson.options, lesson.styles[0]
    margin = options.size // 4
    side = options.pair_size + 2 * margin
    photos = np.stack([to_float(lesson.sampler.example(n, side)) for n in range(options.pairs)])
    # The critic's batch norm hides much of the colours from it.
    start = np.stack([recolored(Canvas(photo, None), style) for photo in photos])

    def loss(params: Groups, buffers: Tree, given: Constants, batch: Batch) -> tuple:
        (photos, style), keys = given.extra, jax.vmap(jax.random.fold_in, (0, None))(batch.keys, 1)
        pixels, contents = (
            random_crops(x, keys, options.size) for x in (params[_CANVASES], photos)
        )
        # Clipped, as the targets will be, yet with a gradient that can bring a pixel back.
        seen = pixels + lax.stop_gradient(pixels.clip(0, 1) - pixels)
        batch = batch._replace(images=contents)
        return contest.against_style(params[_CRITIC], given.perceptual, style, seen, batch), buffers

    rule = make_optimizer(options.changed({"optimizer": "adam"}))
    painting = Plan(
        lambda key, given: ({_CANVASES: given.start} | contest.init(key), {}),
        {_CANVASES: rule, _CRITIC: rule},
        [Stage(0, options.size, [Phase((_CANVASES, _CRITIC), loss)])],
        Constants(start, perceptual, (photos, style.rgb[None])),
        dials=options.dials,
    )
    painted = lesson.train_first("pairs", painting, options.pair_steps)[_CANVASES].clip(0, 1)
    inner = np.s_[:, margin:-margin, margin:-margin]
    return photos[inner], painted[inner]


def _with_vgg(lesson: Lesson) -> Tree:
    """The generator's variables with the loss network's weights in its encoder."""
    if lesson.encoder.network.depth != VGG_DEPTHS[lesson.options.encoder_depth]:
        raise InputError(
            f"--encoder-depth: must match --encoder, vgg{lesson.encoder.network.depth}"
        )
    vgg = lesson.encoder.frozen([ENCODER_LAYER]).variables
    return lesson.start | {k: lesson.start[k] | {"encoder": vgg[k]} for k in ("params", "input")}


_DIRECT = {"norm": "instance", "padding": "reflect", "upsampling": "nearest"}

TRAINABLE = Trainable(
    MganDesign,
    {
        "paper": MganOptions(**shared.PAPER).changed(
            {
                "steps": 7500,
                "batch": 64,
                "size": 128,
                "learning_rate": 0.02,
                "momentum": 0.5,
                "pairs": 100,
                "style_loss_weight": 0,
                "style_layers": (),
                "content_layers": ("relu5_1",),
                "tv_weight": 10,
            }
        ),
        "compact": MganOptions(
            **shared.COMPACT_DEEP, width=24, encoder_width=12, critic_width=32
        ).changed(
            _DIRECT | {"adversarial_weight": 0.1, "style_layers": ("relu1_1", "relu2_1", _LAYER)}
        ),
        "tiny": MganOptions(**shared.TINY, width=2, encoder_width=1, critic_width=4).changed(
            _DIRECT | {"adversarial_weight": 0.1}
        ),
    },
    plan,
)
