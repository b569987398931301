"""StyleGAN: its presets, training, model, figures and measures."""

from nstjax.methods.stylegan.lesson import GanLesson
from nstjax.methods.stylegan.options import PRESETS, GanDesign
from nstjax.methods.trainable import Trainable

TRAINABLE = Trainable(GanDesign, PRESETS, GanLesson.plan)
