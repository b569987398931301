"""Label maps: pictures in flat colours, where one colour marks like regions in two others."""

import cv2
import numpy as np

from nstjax.errors import InputError
from nstjax.files.reading import Source, load_picture, load_style
from nstjax.methods.base import Inputs
from nstjax.picture import Picture, to_bytes, to_float

_MOST_LABELS = 16
_SIDE = 1024
_SAME = 48  # Colours this close, of 255, are one label that compression or a brush has blurred.
_LEAST_SHARE = 5e-4


def labelled(inputs: Inputs, labels: Source | Picture, style_labels: Source) -> Inputs:
    """The one style becomes a style and a mask for each label of the content."""
    if len(inputs.styles) != 1 or inputs.masks:
        raise InputError("--style-labels: takes one STYLE picture, and no --masks")
    content_map = labels if isinstance(labels, Picture) else load_picture(labels, "labels")
    (style,), style_map = inputs.styles, load_picture(style_labels, "style labels")
    _check_shape(content_map, inputs.content)
    _check_shape(style_map, style)
    (own, places), (offered, sources) = _labels_of(content_map), _labels_of(style_map)
    gaps = _distances(offered, offered)
    tolerance = min(_SAME, gaps[gaps > 0].min(initial=np.inf) / 2)
    distances = _distances(own, offered)
    if len(unknown := own[distances.min(1) > tolerance]):
        color = bytes(unknown[0, :3].tolist()).hex()
        raise InputError(f"{content_map.name}: its colour #{color} is not in {style_map.name}")
    matched = distances.argmin(1)
    used = np.unique(matched)
    return Inputs(
        inputs.content,
        tuple(load_style(style.pixels, sources == label) for label in used),
        (1 / len(used),) * len(used),
        tuple(load_picture(matched[places] == label, content_map.name) for label in used),
    )


def _check_shape(labels: Picture, picture: Picture) -> None:
    height, width = labels.size
    if abs(height * picture.size[1] / picture.size[0] - width) > 1 + 0.03 * width:
        raise InputError(f"{labels.name}: has another shape than {picture.name}")


def _labels_of(picture: Picture) -> tuple[np.ndarray, np.ndarray]:
    """Its RGBA colours, and which of them is nearest to each pixel."""
    step = -(-max(picture.size) // _SIDE)
    pixels = to_float(picture.pixels[step // 2 :: step, step // 2 :: step])
    alpha = pixels[..., 3:] if picture.has_alpha else np.ones_like(pixels[..., :1])
    rgba = to_bytes(np.dstack([pixels[..., :3] * alpha, alpha]))
    codes, places = np.unique(rgba.view(np.uint32), return_inverse=True)
    colors, places = codes[:, None].view(np.uint8), places.reshape(rgba.shape[:2])
    if len(colors) <= _MOST_LABELS:
        return colors, places
    is_flat = cv2.morphologyEx(rgba, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(2) <= _SAME // 4
    counts = np.bincount(places[is_flat], minlength=len(colors))
    found: list[np.ndarray] = []
    while counts.sum() > _LEAST_SHARE * places.size and len(found) <= _MOST_LABELS:
        is_near = _distances(colors, colors[[best := counts.argmax()]])[:, 0] <= _SAME
        found += [colors[best]] if counts[is_near].sum() > _LEAST_SHARE * places.size else []
        counts[is_near] = 0
    distances = _distances(colors, np.array(found).reshape(-1, 4))
    error = np.median(distances.min(1, initial=255)[places])
    if len(found) > _MOST_LABELS or error > _SAME / 6:
        raise InputError(f"{picture.name}: is no map in up to {_MOST_LABELS} flat colours")
    return np.array(found), distances.argmin(1)[places]


def _distances(colors: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.linalg.norm(colors[:, None].astype(np.float32) - others, axis=2)
