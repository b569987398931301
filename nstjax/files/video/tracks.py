"""Carries a video's sound, subtitles and chapters into its result."""

import math
import warnings
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import av
from av.container import InputContainer, OutputContainer

from nstjax.files.video.containers import clock_start

_MP4 = ("aac", "mp3", "ac3", "eac3", "alac", "mov_text")
# What common players open in each container. Matroska takes whatever FFmpeg can put in it.
_PLAYABLE = {
    "mp4": _MP4,
    "mov": (*_MP4, "pcm_s16le", "pcm_s16be", "pcm_s24le", "pcm_s24be"),
    "webm": ("opus", "vorbis", "webvtt"),
}
_AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000)
_BITS_PER_CHANNEL = 96_000

Convert = Callable[[av.Packet], list[av.Packet]]


class Tracks:
    """Packets are copied where the container takes their codec. Other sound is encoded anew."""

    def __init__(self, source: InputContainer, target: OutputContainer, name: str) -> None:
        self._target, self._start = target, clock_start(source)
        self._converters: dict[int, Convert] = {}
        for stream in sound_and_subtitles(source):
            if converter := self._converter(stream):
                self._converters[stream.index] = converter
            else:
                reason = f"{target.format.name} cannot hold it" if stream.cctx else "unknown codec"
                message = f"{name}: {stream.type} track {stream.index} is left out: {reason}"
                warnings.warn(message, stacklevel=2)
        target.set_chapters(source.chapters())
        self._packets = self._converted(source) if self._converters else iter(())
        self._reached = -math.inf

    def write_until(self, seconds: float) -> None:
        """Keeps step with the frames, so that the muxer need not hold either back."""
        while self._reached < seconds and (packet := next(self._packets, None)) is not None:
            self._reached = (packet.pts or 0) * float(packet.time_base)
            self._target.mux(packet)

    def _converted(self, source: InputContainer) -> Iterator[av.Packet]:
        for packet in source.demux([source.streams[index] for index in self._converters]):
            shift = round(self._start / (packet.time_base * Fraction(1))) if packet.size else 0
            packet.pts, packet.dts = (
                t if t is None else t - shift for t in (packet.pts, packet.dts)
            )
            yield from self._converters[packet.stream.index](packet)  # type: ignore[union-attr]

    def _converter(self, stream: Any) -> Convert | None:
        if stream.cctx is None:
            return None
        target, codec = self._target, stream.cctx.codec.canonical_name
        if codec in _PLAYABLE.get(target.format.name, target.supported_codecs):
            copy = target.add_stream_from_template(stream, opaque=True)
            convert = _copying(copy)
        elif stream.type == "audio":
            copy = self._audio_encoder(stream.cctx)
            convert = _encoding(copy)
        else:
            return None
        copy.disposition = stream.disposition
        copy.metadata.update(
            {k: v for k, v in stream.metadata.items() if k in ("language", "title")}
        )
        return convert

    def _audio_encoder(self, own: av.AudioCodecContext) -> av.AudioStream:
        is_aac = self._target.format.name != "webm"
        rate = own.sample_rate if is_aac and own.sample_rate in _AAC_RATES else 48_000
        stream: Any = self._target.add_stream("aac" if is_aac else "libopus", rate)
        stream.cctx.layout = f"{own.channels}c"  # FFmpeg's usual layout for that count.
        stream.cctx.bit_rate = _BITS_PER_CHANNEL * own.channels
        return stream


def sound_and_subtitles(container: InputContainer) -> list[Any]:
    return [stream for stream in container.streams if stream.type in ("audio", "subtitle")]


def _copying(stream: Any) -> Convert:
    last = -math.inf

    def convert(packet: av.Packet) -> list[av.Packet]:
        nonlocal last
        if packet.dts is not None:  # Recorders repeat timestamps, which muxers refuse.
            packet.pts = packet.dts = last = int(max(packet.dts, last + 1))
        packet.stream = stream
        return [packet] if packet.size else []

    return convert


def _encoding(stream: av.AudioStream) -> Convert:
    def convert(packet: Any) -> list[av.Packet]:
        frames = packet.decode() + ([] if packet.size else [None])  # An empty packet ends a track.
        return [encoded for frame in frames for encoded in stream.encode(frame)]

    return convert
