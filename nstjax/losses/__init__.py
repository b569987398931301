"""Perceptual losses. All are means, so a weight has the same effect at every image size."""

from nstjax.losses.image import total_variation
from nstjax.losses.style import STYLE_LOSSES, StyleLoss

__all__ = ["STYLE_LOSSES", "StyleLoss", "total_variation"]
