"""Paints a video with any network: batches go to the devices, and come back to be smoothed."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nstjax.methods.base import Filming, Inputs, Moment
from nstjax.methods.feedforward.reel import batch_for, shares_over_time
from nstjax.modules.frame import least_weight
from nstjax.picture import Canvas, to_float
from nstjax.video.smoothing import Smoother

if TYPE_CHECKING:
    from nstjax.methods.feedforward.painter import NetworkPainter


def filmed(
    painter: "NetworkPainter", moments: Iterator[Moment], inputs: Inputs, filming: Filming
) -> Iterator[tuple[Moment, np.ndarray]]:
    """Each coat is smoothed apart, or moving paint would carry one region's style into the next."""
    size, small = filming.size, painter.input_size(filming.size)
    coats = painter.coats(inputs, size)
    reels = [painter.reel(coat.code, small, filming) for coat in coats]
    smoothers = [Smoother() for _ in coats]
    count = batch_for(small, filming.devices)

    def begin(batch: list[Moment]) -> tuple[list[Moment], list[Any]]:
        padded = batch + batch[-1:] * (count - len(batch))
        canvases = [moment.content.light_canvas(small) for moment in padded]
        images = _stacked([canvas.rgb for canvas in canvases])
        shares = shares_over_time([moment.change.age for moment in padded], filming.smoothing)
        return batch, [
            reel.paint(images, _weights(canvases, coat.region), shares)
            for reel, coat in zip(reels, coats, strict=True)
        ]

    batches = map(begin, iter(lambda: list(itertools.islice(moments, count)), []))
    # The next batch is always under way while this one is smoothed.
    for (batch, results), _ in itertools.pairwise(itertools.chain(batches, [None])):  # type: ignore[misc]
        results = [painter.checked(result) for result in results]
        for index, moment in enumerate(batch):
            pictures = (
                smoother.blend(result[index], moment.change)
                for smoother, result in zip(smoothers, results, strict=True)
            )
            yield moment, painter.combined(coats, pictures, moment.content, size)


def _stacked(images: Sequence[np.ndarray]) -> np.ndarray:
    is_mixed = len({image.dtype for image in images}) > 1
    return np.stack([to_float(image) for image in images] if is_mixed else images)


def _weights(canvases: Sequence[Canvas], region: np.ndarray | None) -> np.ndarray | None:
    if region is None and all(canvas.alpha is None for canvas in canvases):
        return None
    whole = np.ones(canvases[0].rgb.shape[:2], np.float32) if region is None else region
    planes = (whole if canvas.alpha is None else whole * canvas.alpha for canvas in canvases)
    return np.stack([plane + least_weight(plane) for plane in planes])
