"""Image quilting (Efros and Freeman, 2001): blocks of a texture, joined by minimum-error cuts."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nstjax.apps.filters import blurred
from nstjax.apps.patchwork.blocks import Blocks
from nstjax.apps.patchwork.exemplar import check_room, toned_like, visible_part
from nstjax.apps.still import StillPainter
from nstjax.errors import InputError
from nstjax.methods import controls
from nstjax.methods.base import Inputs
from nstjax.ops.color import luminance
from nstjax.picture import Size, scaled

_SMALLEST_BLOCK = 4
_FORGIVEN = 0.7


def cheapest_cuts(errors: np.ndarray) -> np.ndarray:
    """For [cuts, length, width], the column in each row of the connected path of least error."""
    count, length, _ = errors.shape
    totals = np.pad(errors, [(0, 0), (0, 0), (1, 1)], constant_values=np.inf)
    for row in range(1, length):
        above = totals[:, row - 1]
        totals[:, row, 1:-1] += np.minimum(np.minimum(above[:, :-2], above[:, 2:]), above[:, 1:-1])
    path, each = np.empty((count, length), int), np.arange(count)[:, None]
    path[:, -1] = totals[:, -1, 1:-1].argmin(1)
    for row in range(length - 2, -1, -1):
        below = path[:, row + 1]
        path[:, row] = below - 1 + totals[each, row, below[:, None] + np.arange(3)].argmin(1)
    return path


def quilt(blocks: Blocks, goal: np.ndarray, pulls: np.ndarray, tolerance: float) -> np.ndarray:
    """One pass. `pulls` weigh each channel of `goal`, where an overlap's colours weigh 1."""
    side = blocks.side
    overlap = max(2, round(side / 4))
    step, (height, width) = side - overlap, goal.shape[:2]
    rows, columns = (max(1, math.ceil((length - overlap) / step)) for length in (height, width))
    pads = [(0, rows * step + overlap - height), (0, columns * step + overlap - width), (0, 0)]
    canvas = np.pad(goal, pads, "symmetric")
    slots = sliding_window_view(canvas, (side, side), (0, 1), writeable=True)
    slots = slots[::step, ::step].transpose(0, 1, 3, 4, 2)
    line = np.arange(side)
    # Blocks a knight's move apart do not touch, so are laid together, with raster order's result.
    for front in range(2 * rows + columns - 2):
        every = np.arange(max(0, (front - columns) // 2 + 1), min(rows, front // 2 + 1))
        for start in range(0, len(every), blocks.batch):
            row = every[start : start + blocks.batch]
            column = front - 2 * row
            old = slots[row, column]
            has_top, has_left = ((x > 0)[:, None, None] for x in (row, column))
            laid = (has_top & (line < overlap)[:, None]) | (has_left & (line < overlap))
            weights = np.broadcast_to(pulls, old.shape).copy()
            weights[..., :3] += laid[..., None]
            new = blocks.at(blocks.choose(old, weights, tolerance))
            gaps = new[..., :3] - old[..., :3]
            errors = np.einsum("...c,...c", gaps, gaps)
            strips = np.concatenate([errors[:, :, :overlap], errors[:, :overlap].swapaxes(1, 2)])
            left, top = np.split(cheapest_cuts(strips), 2)
            kept = (has_left & (line < left[..., None])) | (
                has_top & (line[:, None] < top[:, None])
            )
            new[..., 3:] = old[..., 3:]
            slots[row, column] = np.where(kept[..., None], old, new)
    return canvas[:height, :width]


class QuiltingPainter(StillPainter):
    bytes_per_pixel = 200

    def check(self, inputs: Inputs, size: Size) -> None:
        if len(inputs.styles) > 1:
            raise InputError(f"STYLE: {len(inputs.styles)} given; this method takes one or none")
        check_room(size, self._texture_size(inputs, size), self.bytes_per_pixel, self.options)

    def render(self, inputs: Inputs, size: Size) -> np.ndarray:
        options, rng = self.options, np.random.default_rng(self.options.seed)
        picture = inputs.styles[0] if inputs.styles else inputs.content
        texture, hidden = visible_part(picture.canvas(self._texture_size(inputs, size)))
        side = options.block or math.sqrt((~hidden).sum()) / (22 if inputs.styles else 4)
        side = max(_SMALLEST_BLOCK, round(min(side, 512, min(hidden.shape), max(size))))
        pads = [(0, max(0, side - length)) for length in hidden.shape]
        texture, hidden = np.pad(texture, [*pads, (0, 0)], "symmetric"), np.pad(hidden, pads)
        goal = np.zeros((*size, 3), np.float32)
        if not inputs.styles:
            blocks = Blocks(texture, hidden, side, rng)
            return quilt(blocks, goal, np.zeros(3, np.float32), options.tolerance)

        own, wanted = (
            blurred(luminance(rgb), side / 25) for rgb in (texture, inputs.content.canvas(size).rgb)
        )
        texture = np.dstack([texture, own])
        goal = np.dstack([goal, toned_like(wanted, wanted, own[~hidden])])
        for done in range(options.passes):
            # As in the paper, the content counts most at first, and the seams most at the end.
            guide = 24 * options.fidelity**2 * 0.7**done
            pulls = np.array([0.25 * bool(done)] * 3 + [guide], np.float32)
            blocks = Blocks(texture, hidden, side, rng, _FORGIVEN)
            goal = quilt(blocks, goal, pulls, options.tolerance)
            side = max(_SMALLEST_BLOCK, round(side * 2 / 3))
        return goal[..., :3]

    def _texture_size(self, inputs: Inputs, size: Size) -> Size:
        scale = self.options.style_scale
        if inputs.styles:
            return controls.style_size(inputs.styles[0], size, scale)
        return scaled(inputs.content.size, scale * min(1, max(size) / max(inputs.content.size)))


PAINTER = QuiltingPainter
