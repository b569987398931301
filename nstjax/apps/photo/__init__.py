"""Photorealistic transfer."""

from nstjax.apps.photo.options import PhotoControls
from nstjax.apps.rows import trained_application

METHODS = (
    trained_application(
        __name__,
        "training",
        "photo",
        "any style",
        "gives a photo the light and colours of another, and keeps every detail",
        PhotoControls,
    ),
)
