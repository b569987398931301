"""Photorealistic transfer."""

from nstjax.apps.photo.options import PhotoControls
from nstjax.apps.rows import trained_application
from nstjax.files.model import bundled_model

METHODS = (
    trained_application(
        __name__,
        "training",
        "photo",
        "any style",
        "gives a photo the light and colours of another, and keeps every detail",
        PhotoControls,
        bundled=bundled_model("photo"),
        verified="test: edges stay, and a known grade is undone; the matting loss equals NumPy's",
    ),
)
