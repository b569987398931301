"""From a rough mask or a box to a clean boundary: a graph cut, then the picture's own soft edge."""

import cv2
import numpy as np

from nstjax.apps.edges import reduced, snapped
from nstjax.apps.regions.options import RegionOptions
from nstjax.errors import InputError
from nstjax.files.reading import load_picture
from nstjax.methods.base import Inputs
from nstjax.picture import Picture, to_bytes

_ROUNDS = 4
_FEATHER = 0.008
_CORE = 0.6  # Of the way to a mask's innermost point: a thin one must keep a certain part too.


def with_clean_masks(inputs: Inputs, options: RegionOptions) -> Inputs:
    """A cut-out's alpha is a clean mask already."""
    content = inputs.content
    if options.box and inputs.masks:
        raise InputError("--box: takes the place of --masks; give one of them")
    if not (options.box or inputs.masks or content.has_alpha):
        raise InputError("--masks: mark the thing to paint, roughly, in white; or give a --box")
    size = reduced(content.size)
    if options.box:
        cut = _cut(content, _marks_of_box(options.box, size), options.seed)
        return inputs._replace(
            masks=(cut,) * len(inputs.shares or [1]), shares=inputs.shares or (1.0,)
        )
    if not options.band:
        return inputs
    marks = (_marks_of_mask(mask.mask(size), options.band) for mask in inputs.masks)
    return inputs._replace(masks=tuple(_cut(content, one, options.seed) for one in marks))


def _marks_of_box(box: tuple[float, ...], size: tuple[int, int]) -> np.ndarray:
    left, top, right, bottom = np.multiply(box, size[::-1] * 2)
    marks = np.full(size, cv2.GC_BGD, np.uint8)
    marks[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))] = cv2.GC_PR_FGD
    return marks


def _marks_of_mask(mask: np.ndarray, band: float) -> np.ndarray:
    """Only what is near the boundary is in doubt."""
    inside, width = mask > mask.max() / 2, band * max(mask.shape)
    depth, distance = (
        cv2.distanceTransform(x.astype(np.uint8), cv2.DIST_L2, 3) for x in (inside, ~inside)
    )
    kinds = depth > min(width, _CORE * depth.max()), inside, distance <= width
    return np.select(kinds, (cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD), cv2.GC_BGD).astype(np.uint8)


def _cut(content: Picture, marks: np.ndarray, seed: int) -> Picture:
    """The marks of the foreground are the odd ones."""
    given = marks % 2 == 1
    if given.all() or not given.any():
        return load_picture(given, "mask")
    cv2.setRNGSeed(seed % 2**31)
    rgb, models = to_bytes(content.canvas(marks.shape).rgb), np.zeros((2, 1, 65))
    cv2.grabCut(rgb, marks, (0, 0, 0, 0), models[0], models[1], _ROUNDS, cv2.GC_INIT_WITH_MASK)
    if not (found := marks % 2 == 1).any():
        raise InputError(f"--box: nothing in it stands out from the rest of {content.name}")
    return snapped(load_picture(found, "mask"), content, _FEATHER)
