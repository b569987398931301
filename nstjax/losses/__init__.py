"""Losses. All are means, so a weight has the same effect at every image size."""

from nstjax.losses.adversarial import hinge
from nstjax.losses.diversity import feature_diversity, nearest_neighbor_entropy
from nstjax.losses.image import detail_of, palette_distance, tone_distance, total_variation
from nstjax.losses.style import STYLE_LOSSES, StyleLoss

__all__ = [
    "STYLE_LOSSES",
    "StyleLoss",
    "detail_of",
    "feature_diversity",
    "hinge",
    "nearest_neighbor_entropy",
    "palette_distance",
    "tone_distance",
    "total_variation",
]
