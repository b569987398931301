"""Label maps: pictures in flat colours, where one colour marks like regions in two others."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from nstjax.errors import InputError
from nstjax.files.reading import Source, load_picture, load_style
from nstjax.methods.base import Inputs
from nstjax.picture import Picture, Size, to_bytes, to_float

_MOST_LABELS = 16
_SIDE = 1024
_SAME = 48  # Colours this close, of 255, are one label that compression or a brush has blurred.
_LEAST_SHARE = 5e-4
_ROUGHNESS = 0.03


class LabelMap(NamedTuple):
    """`colors` are RGBA, and `places` say which of them each pixel of a reduced copy has."""

    name: str
    size: Size
    colors: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, source: Source | Picture, role: str = "labels") -> Self:
        picture = source if isinstance(source, Picture) else load_picture(source, role)
        return cls(picture.name, picture.size, *_labels_of(picture))


def labelled(inputs: Inputs, content_map: LabelMap, style_map: LabelMap) -> Inputs:
    """The one style becomes a style and a mask for each label of the content."""
    if len(inputs.styles) != 1 or inputs.masks:
        raise InputError("--style-labels: takes one STYLE picture, and no --masks")
    (style,) = inputs.styles
    for labels, picture in ((content_map, inputs.content), (style_map, style)):
        check_same_shape(labels.name, labels.size, picture, _ROUGHNESS)
    own, offered = content_map.colors, style_map.colors
    gaps = _distances(offered, offered)
    tolerance = min(_SAME, gaps[gaps > 0].min(initial=np.inf) / 2)
    distances = _distances(own, offered)
    if len(unknown := own[distances.min(1) > tolerance]):
        color = bytes(unknown[0, :3].tolist()).hex()
        raise InputError(f"{content_map.name}: its colour #{color} is not in {style_map.name}")
    matched = distances.argmin(1)
    used, places = np.unique(matched), matched[content_map.places]
    return Inputs(
        inputs.content,
        tuple(load_style(style.pixels, style_map.places == label) for label in used),
        (1 / len(used),) * len(used),
        tuple(load_picture(places == label, content_map.name) for label in used),
    )


def check_same_shape(name: object, size: Size, picture: Picture, slack: float = 0.0) -> None:
    """A map may have another resolution than its picture, and be `slack` and a pixel too wide."""
    (height, width), (rows, columns) = size, picture.size
    if abs(height * columns - width * rows) > max(*size, *picture.size) + slack * width * rows:
        raise InputError(
            f"{name}: {width}x{height} has another shape than {picture.name}, {columns}x{rows}"
        )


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
