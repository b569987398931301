"""Writes an animated WebP frame by frame, as RFC 9649 lays it out.

libwebp's own encoder of animations keeps all frames in memory, and FFmpeg loses the last delay.
"""

import io
from typing import BinaryIO

import numpy as np
from PIL import Image

from nstjax.files.video.clip import Timing
from nstjax.picture import Size

_ANIMATED_WITH_ALPHA, _REPLACES = b"\x12\0\0\0", b"\x02"
_RIFF_HEADER, _VP8X_CHUNK = 12, 18
_LONGEST_DELAY = 2**24 - 1


class WebP:
    def __init__(self, file: BinaryIO, size: Size, plays: int) -> None:
        self._file, self._sides = file, _number(size[1] - 1, 3) + _number(size[0] - 1, 3)
        file.write(b"RIFF\0\0\0\0WEBP" + _chunk(b"VP8X", _ANIMATED_WITH_ALPHA + self._sides))
        file.write(_chunk(b"ANIM", bytes(4) + _number(min(plays, 65_535), 2)))

    def write(self, samples: np.ndarray, timing: Timing) -> None:
        still = io.BytesIO()
        Image.fromarray(samples).save(still, "WEBP", quality=85, method=2)
        chunks = still.getvalue()[_RIFF_HEADER:]
        chunks = chunks[_VP8X_CHUNK:] if chunks.startswith(b"VP8X") else chunks
        delay = min(round(1000 * timing.end) - round(1000 * timing.start), _LONGEST_DELAY)
        place = bytes(6) + self._sides + _number(delay, 3) + _REPLACES
        self._file.write(_chunk(b"ANMF", place + chunks))
        if self._file.tell() >= 2**32:
            raise OSError(0, "a WebP file holds at most 4 GB")

    def close(self) -> None:
        length = self._file.tell() - 8
        self._file.seek(4)
        self._file.write(_number(length, 4))


def _chunk(name: bytes, data: bytes) -> bytes:
    return name + _number(len(data), 4) + data


def _number(value: int, length: int) -> bytes:
    return value.to_bytes(length, "little")
