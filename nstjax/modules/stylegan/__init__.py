"""StyleGAN (Karras, Laine and Aila, 2019), and the progressive GAN that it grew from.

Images run from -1 to 1. While a size fades in, `fade` is its share, from 0 to 1.
"""

from nstjax.modules.stylegan.critic import Critic
from nstjax.modules.stylegan.generator import StyleGenerator
from nstjax.modules.stylegan.layers import Shape

__all__ = ["Critic", "Shape", "StyleGenerator"]
