from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from PIL import Image, ImageOps

import nstjax
from tests.support import EXAMPLES, picture

FRAMES = [picture(n, 48, 64) for n in range(12)]
STYLE = np.asarray(ImageOps.fit(Image.open(EXAMPLES / "starry_night.jpg"), (256, 256)))


def scene(height=96, width=128):
    return np.asarray(ImageOps.fit(Image.open(EXAMPLES / "rocket.jpg"), (width, height)))


def pan(count, across=2, down=1, height=96, width=128):
    """Frames, and their flows. The picture has detail everywhere."""
    wide = STYLE[: height + count * down, : width + count * across]
    frames = [wide[n * down :, n * across :][:height, :width] for n in range(count)]
    return frames, [np.tile(np.float32([across, down]), (height, width, 1))] * (count - 1)


def noisy(frame, count, deviation=5):
    noise = np.random.default_rng(0).normal(0, deviation, (count, *frame.shape))
    return np.uint8(np.rint(frame + noise).clip(0, 255))


class Sound(NamedTuple):
    codec: str = "aac"
    pitch: int = 440
    start: float = 0
    rate: int = 48_000
    language: str = "eng"
    layout: str = "mono"


def save_video(
    path, frames=FRAMES, times=None, sounds=(), codec="libx264", prepare=None, **options
):
    """`times` are each frame's start, and then the last one's end."""
    times = times or [Fraction(n, 25) for n in range(len(frames) + 1)]
    tick = Fraction(1, 25 if path.suffix == ".avi" else 90_000)
    with av.open(str(path), "w", container_options=options) as file:
        sound_streams = [file.add_stream(s.codec, s.rate, layout=s.layout) for s in sounds]
        stream = file.add_stream(codec, 25, {"crf": "5", "bf": "0"} if "264" in codec else {})
        frames = [
            x if isinstance(x, av.VideoFrame) else av.VideoFrame.from_ndarray(x) for x in frames
        ]
        stream.cctx.width, stream.cctx.height = frames[0].width, frames[0].height
        stream.cctx.time_base = stream.time_base = tick
        for sound, track in zip(sounds, sound_streams, strict=True):
            track.metadata["language"] = sound.language
        if prepare:
            prepare(stream)
        packets, ticks = [], [round(time / tick) for time in times]
        for frame, start in zip(frames, ticks, strict=False):
            frame.pts, frame.time_base = start, tick
            packets += stream.encode(frame)
        for packet in packets + stream.encode(None):
            packet.duration = ticks[ticks.index(packet.pts) + 1] - packet.pts
            file.mux(packet)
        for sound, track in zip(sounds, sound_streams, strict=True):
            wave = np.sin(2 * np.pi * sound.pitch * np.arange(sound.rate // 4) / sound.rate)
            frame = av.AudioFrame.from_ndarray(np.float32([wave / 2]), "flt", "mono")
            frame.sample_rate, frame.time_base = sound.rate, Fraction(1, sound.rate)
            frame.pts = round(sound.start * sound.rate)
            file.mux(track.encode(frame) + track.encode(None))
    return path


def unpainted(source, output, **options):
    """Through the whole pipeline but the network."""
    nstjax.stylize(source, method="johnson", strength=0, output=output, **options)
    return output


def frames_of(path):
    with av.open(str(path)) as file:
        return list(file.decode(video=0))


def times_of(path):
    frames = frames_of(path)
    ticks = [frame.pts for frame in frames] + [frames[-1].pts + frames[-1].duration]
    return [tick * frames[0].time_base for tick in ticks]


def coarse(image):
    """Without the grain, which codecs change."""
    image = Image.fromarray(np.ascontiguousarray(image[..., :3]))
    return np.float32(image.resize((4, 4), Image.Resampling.BOX))
