"""Reads the sound of any ordinary file as one channel, and writes it with its recipe."""

import itertools
from pathlib import Path
from typing import Any

import av
import numpy as np

from nstjax.errors import InputError
from nstjax.files.atomic import complete, partial_beside, writing_to
from nstjax.files.video.containers import opened
from nstjax.files.video.names import SOUND_FORMATS
from nstjax.files.writing import Output, free_name

MOST_SECONDS = 600
_BITS_PER_SECOND = 64_000


def read_sound(path: Path, rate: int) -> np.ndarray:
    """The first track's channels, averaged, as float32 at that rate."""
    parts, count = [np.zeros(0, np.float32)], 0
    with opened(path, "sound file") as container:
        if not container.streams.audio:
            raise InputError(f"{path}: holds no sound")
        resampler = av.AudioResampler("fltp", rate=rate)
        try:
            for frame in itertools.chain(container.decode(audio=0), [None]):
                for resampled in resampler.resample(frame):
                    parts.append(resampled.to_ndarray().mean(0))
                    count += resampled.samples
                if count > MOST_SECONDS * rate:
                    raise InputError(f"{path}: is longer than {MOST_SECONDS // 60} minutes")
        except InputError:
            raise
        except (av.FFmpegError, ValueError) as error:
            raise InputError(f"{path}: its sound is damaged, or changes format") from error
    if not (count and np.isfinite(samples := np.concatenate(parts)).all()):
        raise InputError(f"{path}: its sound is empty, or not finite")
    return samples


def check_format(output: Output) -> None:
    if output.path.suffix.lower() not in SOUND_FORMATS:
        raise InputError(f"{output.path}: the output must end in one of {', '.join(SOUND_FORMATS)}")


def write_sound(output: Output, samples: np.ndarray, rate: int, comment: str) -> Path:
    """Returns where it went."""
    kind, codec = SOUND_FORMATS[output.path.suffix.lower()]
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
    frame.sample_rate, frame.pts = rate, 0
    # A codec that has only some rates gets a usual one. At lower ones an MP3 starts late.
    offered = av.Codec(codec, "w").audio_rates
    rates, least = (offered, max(rate, 44_100)) if offered else ([rate], rate)
    with writing_to(output.path), partial_beside(output.path) as temporary:
        with av.open(f"file:{temporary}", "w", kind) as container:
            container.metadata["comment"] = comment
            stream: Any = container.add_stream(
                codec, min(x for x in rates if x >= least), layout="mono"
            )
            stream.cctx.bit_rate = _BITS_PER_SECOND
            container.mux([*stream.encode(frame), *stream.encode()])
        complete(temporary, path := free_name(output.path, output.overwrite))
    return path
