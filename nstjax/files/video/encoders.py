"""Turns frames of 8-bit sRGB, with or without alpha, into the packets of each format."""

import dataclasses
import warnings
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import (
    ColorPrimaries,
    ColorRange,
    Colorspace,
    ColorTrc,
    VideoReformatter,
)
from PIL import Image, ImageChops

from nstjax.files.video.clip import Clip, Timing
from nstjax.picture import Size

_FASTEST = Fraction(120)  # A wild guess of the rate would set a level that players refuse.
_GIF_TICK = Fraction(1, 100)
_CLEAR = 255  # The index of a GIF's transparent colour.


class Encoder:
    """Each frame keeps its start and its duration."""

    def __init__(
        self,
        target: OutputContainer,
        codec: str,
        clip: Clip,
        size: Size,
        pixels: str,
        **options: Any,
    ) -> None:
        self._target, self._durations = target, dict[int, int]()
        self._time_base = clip.time_base
        rate = min(clip.rate, _FASTEST).limit_denominator(65_535)
        self._stream: Any = target.add_stream(codec, rate, options)
        context: Any = self._stream.cctx
        context.height, context.width = size
        context.pix_fmt, context.thread_type = pixels, "AUTO"
        context.time_base = self._stream.time_base = self._time_base

    def write(self, samples: np.ndarray, timing: Timing) -> None:
        frame = self._frame(samples)
        start, end = (round(t / self._time_base) for t in (timing.start, timing.end))
        frame.time_base, frame.pts, frame.duration = self._time_base, start, end - start
        self._durations[start] = end - start
        self._mux(self._stream.encode(frame))

    def close(self) -> None:
        self._mux(self._stream.encode(None))

    def _frame(self, samples: np.ndarray) -> av.VideoFrame:
        raise NotImplementedError

    def _mux(self, packets: list[av.Packet]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts or 0, packet.duration)
            self._target.mux(packet)


class Video(Encoder):
    """H.264, or VP9 for WebM: 4:2:0 in BT.709's limited range, which every player opens."""

    def __init__(self, target: OutputContainer, clip: Clip, size: Size, crf: int) -> None:
        self._converter, self._has_warned = VideoReformatter(), False
        if target.format.name == "webm":
            codec, options = "libvpx-vp9", {"crf": crf + 12, "b": 0, "deadline": "realtime"}
            options |= {"cpu-used": 6, "row-mt": 1}
        else:
            # Without B-frames, the last frames of a variable rate keep their times in MP4.
            codec, options = "libx264", {"crf": crf, "preset": "veryfast", "bf": 0}
            # Its vectorised rate control is not exact, and a replay must give the same frames.
            options["x264-params"] = "cpu-independent=1"
        self._pads = [(0, side % 2) for side in size]
        even = size[0] + size[0] % 2, size[1] + size[1] % 2
        if even != size:
            message = f"players need even sides, so an edge is repeated: {even[1]}x{even[0]}"
            warnings.warn(message, stacklevel=2)
        super().__init__(target, codec, clip, even, "yuv420p", **options)
        context = self._stream.cctx
        context.colorspace, context.color_range = Colorspace.ITU709, ColorRange.MPEG
        context.color_primaries, context.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        context.sample_aspect_ratio = 1

    def _frame(self, samples: np.ndarray) -> av.VideoFrame:
        if samples.shape[2] == 4:
            if samples[..., 3].min() < 255 and not self._has_warned:
                warnings.warn("no alpha in a video; the background is white", stacklevel=2)
                self._has_warned = True
            image = Image.fromarray(samples)
            flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
            samples = np.asarray(flat.convert("RGB"))
        if np.any(self._pads):
            samples = np.pad(samples, [*self._pads, (0, 0)], "edge")
        return self._converter.reformat(
            av.VideoFrame.from_ndarray(samples, "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation="AREA",
        )


class Gif(Encoder):
    """A palette lasts for as long as it fits, and nothing is dithered: both would flicker."""

    def __init__(self, target: OutputContainer, clip: Clip, size: Size) -> None:
        clip = dataclasses.replace(clip, time_base=_GIF_TICK)
        super().__init__(target, "gif", clip, size, "pal8", global_palette=0)
        self._palette: Image.Image | None = None
        self._error, self._dropped = 0.0, 0
        self._waiting: tuple[np.ndarray, Fraction] | None = None

    def write(self, samples: np.ndarray, timing: Timing) -> None:
        """Browsers stretch a frame of one tick to ten, so one that follows so soon is dropped."""
        start, self._end = (round(t / _GIF_TICK) * _GIF_TICK for t in (timing.start, timing.end))
        if self._waiting and start - self._waiting[1] < 2 * _GIF_TICK:
            self._dropped += 1
        else:
            self._flush(start)
            self._waiting = samples, start

    def close(self) -> None:
        self._flush(self._end)
        super().close()
        if self._dropped:
            message = f"a GIF plays at most 50 frames a second, so {self._dropped} are dropped"
            warnings.warn(message, stacklevel=2)

    def _flush(self, end: Fraction) -> None:
        if self._waiting:
            samples, start = self._waiting
            super().write(samples, Timing(start, max(end - start, 2 * _GIF_TICK)))

    def _frame(self, samples: np.ndarray) -> av.VideoFrame:
        image = Image.fromarray(samples[..., :3])
        sample = image.resize((128, 128), Image.Resampling.NEAREST)
        if self._palette is None or self._misfit(sample) > 1.3 * self._error + 0.1:
            self._palette = sample.quantize(_CLEAR, kmeans=2)
            self._error = self._misfit(sample)
        indices = np.array(self._mapped(image))
        colors = np.array(self._palette.getpalette()).reshape(-1, 3)[:_CLEAR]
        argb = np.zeros((256, 4), np.uint8)
        argb[:_CLEAR, 0], argb[: len(colors), 1:] = 255, colors
        if samples.shape[2] == 4:
            indices[samples[..., 3] < 128] = _CLEAR
        return av.VideoFrame.from_ndarray((indices, argb), "pal8")

    def _mapped(self, image: Image.Image) -> Image.Image:
        return image.quantize(palette=self._palette, dither=Image.Dither.NONE)

    def _misfit(self, sample: Image.Image) -> float:
        errors = ImageChops.difference(self._mapped(sample).convert("RGB"), sample)
        return float(np.asarray(errors).mean())
