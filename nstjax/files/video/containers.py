"""Reads video files through PyAV, as a player shows them."""

import contextlib
import itertools
import math
import warnings
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import av.filter
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter
from PIL import Image

from nstjax.errors import InputError
from nstjax.files import color
from nstjax.files.video.clip import Clip, Frames, Timing
from nstjax.picture import Picture, Size, to_float

# FFmpeg knows more, but some are playlists, which would have it open other files and addresses.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,mxf,dv,yuv4mpegpipe,wav,w64,flac,mp3,aac,aiff,caf"
)
_UNSPECIFIED = 2
_TOLERANCE = 0.5  # Seconds.
_MEND = "'ffmpeg -fflags discardcorrupt -i IN -c copy OUT' saves what there is"
# Without the last two, swscale darkens by a level or two.
_SCALING = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


@contextlib.contextmanager
def opened(path: Path, kind: str = "video") -> Iterator[InputContainer]:
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
    try:
        container = av.open(f"file:{path}", "r", container_options=options)
    except av.FFmpegError as error:
        reason = error.strerror if isinstance(error, OSError) else f"not a {kind}, or a damaged one"
        raise InputError(f"{path}: {reason}") from error
    with container:
        yield container


def clock_start(container: InputContainer) -> Fraction:
    """Broadcast formats begin at any time of day; in others, a late start is meant."""
    is_broadcast = av.format.Flags.ts_discont in av.format.Flags(container.format.flags)
    return Fraction(container.start_time or 0, av.time_base) if is_broadcast else Fraction(0)


def open_video(path: Path) -> Clip:
    with opened(path) as container:
        stream = _video_stream(path, container)
        pixels, limit = stream.cctx.width * stream.cctx.height, Image.MAX_IMAGE_PIXELS
        if limit and pixels > 2 * limit:
            raise InputError(f"{path}: more than {2 * limit:,} pixels (see --max-pixels)")
        with _refusing_damage(path):
            count = _count_frames(path, container, stream)
        rate = _fraction(stream.average_rate or stream.guessed_rate or 25)
        time_base, aspect = _fraction(stream.time_base), float(stream.sample_aspect_ratio or 1)
    with contextlib.closing(_decoded(path, rate, time_base)) as decoded:
        _, first = next(decoded, (None, None))
    if first is None:
        raise InputError(f"{path}: holds no frames that can be decoded")
    turn = _Turn(first)
    size = turn.size((first.height, max(1, round(first.width * aspect))))

    def frames(wanted: Size) -> Frames:
        stored, converter = turn.size(min(wanted, size, key=math.prod)), VideoReformatter()
        for timing, frame in _timed(_decoded(path, rate, time_base), rate, time_base):
            yield timing, Picture(turn.upright(_to_srgb(converter, frame, stored)), str(path))

    return Clip(str(path), (path,), size, count, rate, time_base, frames, container=path)


def _video_stream(path: Path, container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if Disposition.attached_pic not in stream.disposition:
            if stream.cctx is None:
                raise InputError(f"{path}: FFmpeg has no decoder for its video")
            return stream
    raise InputError(f"{path}: holds no video")


def _count_frames(path: Path, container: InputContainer, stream: av.VideoStream) -> int:
    """A pass that decodes nothing. Headers miscount, and FFmpeg ends a cut file without a word."""
    count, end, is_cut, reached = 0, 0.0, False, dict[int, float]()
    for packet in container.demux():
        if not packet.size and packet.dts is None:  # Each stream ends with such a one.
            continue
        index, tick, is_cut = packet.stream_index, float(packet.time_base), packet.is_corrupt
        count += index == stream.index
        end = max(end, ((packet.pts or packet.dts or 0) + (packet.duration or 0)) * tick)
        if packet.dts is not None:
            if packet.dts * tick < reached.get(index, -math.inf) - _TOLERANCE:
                raise InputError(f"{path}: its clock jumps back, as in joined files; {_MEND}")
            reached[index] = packet.dts * tick
    # AVI's length is the header's count of frames, which may be wrong in a whole file.
    is_stated = container.duration_estimation_method == "stream" and container.format.name != "avi"
    stated = (container.duration or 0) / av.time_base if is_stated else 0
    # A cut MP4 file still lists the frames that it has lost.
    is_cut |= "mp4" in container.format.name and count < len(stream.index_entries)
    if is_cut or end + _TOLERANCE + 2 * end / max(count, 1) < stated:
        raise InputError(f"{path}: is cut short at {end:.1f} s; {_MEND}")
    return count


def _decoded(path: Path, rate: Fraction, time_base: Fraction) -> Any:
    """Each frame with its start, which follows the one before even where the file's does not."""
    with opened(path) as container, _refusing_damage(path):
        stream = _video_stream(path, container)
        stream.cctx.thread_type = "AUTO"
        shift, last = -_on_grid(clock_start(container), time_base), None
        step = max(_on_grid(1 / rate, time_base), time_base)
        for frame in _progressive(container.decode(stream)):
            if frame.is_corrupt or frame.decode_error_flags:
                warnings.warn(f"{path}: has damaged frames, patched as players do", stacklevel=2)
            if frame.pts is None:
                start = Fraction(0) if last is None else last + step
            else:
                start = frame.pts * _fraction(frame.time_base) + shift
            last = start if last is None else max(start, last + time_base)
            yield last, frame


def _progressive(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Interlaced frames lose their combing. All get FFmpeg's best guess of their time."""
    graph = None
    for frame in frames:
        frame.pts = frame.best_effort_timestamp
        if graph is None and frame.interlaced_frame:
            graph = av.filter.Graph()
            source = graph.add_buffer(template=frame, time_base=frame.time_base)
            comb = graph.add("bwdif", "mode=send_frame:deint=interlaced")
            graph.link_nodes(source, comb, graph.add("buffersink")).configure()
        yield from _filtered(graph, frame) if graph else [frame]
    if graph:
        yield from _filtered(graph, None)


def _filtered(graph: av.filter.Graph, frame: av.VideoFrame | None) -> Iterator[av.VideoFrame]:
    graph.vpush(frame)
    with contextlib.suppress(av.BlockingIOError, av.EOFError):
        while True:
            yield graph.vpull()


def _timed(decoded: Any, rate: Fraction, time_base: Fraction) -> Iterator[tuple[Timing, Any]]:
    with contextlib.closing(decoded):
        for (start, frame), after in itertools.pairwise(itertools.chain(decoded, [None])):  # type: ignore[misc]
            own = frame.duration * _fraction(frame.time_base) or _on_grid(1 / rate, time_base)
            yield Timing(start, after[0] - start if after else own), frame


def _to_srgb(converter: VideoReformatter, frame: av.VideoFrame, size: Size) -> np.ndarray:
    """With no tag, players take BT.709's matrix for high definition, and else BT.601's."""
    is_hd = frame.width >= 1280 or frame.height > 576
    guess = Colorspace.ITU709 if is_hd else Colorspace.ITU601
    has_alpha = any(component.is_alpha for component in frame.format.components)
    code_points = frame.color_primaries, frame.color_trc
    is_srgb = color.is_like_srgb(*code_points)
    pixels = converter.reformat(
        frame,
        *size[::-1],
        format=f"gbr{'a' * has_alpha}p{'' if is_srgb else '16le'}",  # Planes convert fastest.
        src_colorspace=guess if frame.colorspace == _UNSPECIFIED else None,
        src_color_range=frame.color_range,
        interpolation=_SCALING,
    ).to_ndarray()
    if is_srgb:
        return pixels
    return np.dstack(
        [color.from_code_points(pixels[..., :3], *code_points), to_float(pixels[..., 3:])]
    )


class _Turn:
    """The quarter turns and flips of a frame's display matrix."""

    def __init__(self, frame: av.VideoFrame) -> None:
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        self._swaps = abs(b) > abs(a)
        self._down, self._across = (-1 if x < 0 else 1 for x in ((b, c) if self._swaps else (d, a)))

    def size(self, size: Size) -> Size:
        return (size[1], size[0]) if self._swaps else size

    def upright(self, pixels: np.ndarray) -> np.ndarray:
        pixels = pixels.swapaxes(0, 1) if self._swaps else pixels
        return np.ascontiguousarray(pixels[:: self._down, :: self._across])


@contextlib.contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise InputError(f"{path}: is damaged ({error.strerror})") from error


def _on_grid(seconds: Fraction, time_base: Fraction) -> Fraction:
    return round(seconds / time_base) * time_base


def _fraction(rational: Any) -> Fraction:
    return Fraction(rational.numerator, rational.denominator)
