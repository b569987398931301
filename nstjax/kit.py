"""The parts from which a method of your own is built. docs/new-method.md shows how."""

from nstjax.methods.anystyle.lessons import pair_plan
from nstjax.methods.anystyle.options import AnyStyleDesign, PairOptions
from nstjax.methods.base import Controls, Draft, Inputs, Method, Painter
from nstjax.methods.feedforward.lesson import GENERATOR, Constants, Lesson
from nstjax.methods.feedforward.options import COMPACT, PAPER, TINY, Design, PerceptualOptions
from nstjax.methods.trainable import Trainable
from nstjax.modules import Conv
from nstjax.modules.any_style import AnyStyleNet, StyleCode
from nstjax.modules.generator import Generator
from nstjax.modules.layers import Norm
from nstjax.options import Weight
from nstjax.train.plan import Batch, Phase, Plan

__all__ = [
    "COMPACT",
    "GENERATOR",
    "PAPER",
    "TINY",
    "AnyStyleDesign",
    "AnyStyleNet",
    "Batch",
    "Constants",
    "Controls",
    "Conv",
    "Design",
    "Draft",
    "Generator",
    "Inputs",
    "Lesson",
    "Method",
    "Norm",
    "Painter",
    "PairOptions",
    "PerceptualOptions",
    "Phase",
    "Plan",
    "StyleCode",
    "Trainable",
    "Weight",
    "pair_plan",
]
