"""Sound, timing, rotation and colour come through, and bad files are refused."""

import errno
import os
import signal
import subprocess
import time
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import nstjax
from nstjax.cli.main import main
from nstjax.files.video import encoders
from nstjax.files.video.reading import open_clip
from tests.support import COMMAND, SHARED, picture
from tests.video.support import FRAMES, Sound, coarse, frames_of, save_video, times_of, unpainted

pytestmark = pytest.mark.slow

NTSC = [Fraction(1001 * n, 30_000) for n in range(13)]
VARIABLE = [
    Fraction(n, 1000) for n in (0, 20, 33, 100, 101, 400, 440, 441, 900, 950, 960, 999, 1500)
]


@pytest.mark.parametrize("times", [NTSC, VARIABLE, [time + 2 for time in VARIABLE]])
@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
def test_every_timestamp_is_kept(tmp_path, times, suffix):
    source = save_video(tmp_path / "in.mp4", times=times)
    output = unpainted(source, tmp_path / f"out{suffix}")
    tick = 0 if suffix in (".mp4", ".mov") else Fraction(1, 1000)  # Matroska counts milliseconds.
    assert max(abs(a - b) for a, b in zip(times_of(output), times_of(source), strict=True)) <= tick
    assert times_of(source)[:-1] == times[:-1]
    for frame, original in zip(frames_of(output), FRAMES, strict=True):
        assert np.abs(coarse(frame.to_ndarray(format="rgb24")) - coarse(original)).mean() < 3


def test_a_wrong_count_in_the_header_changes_nothing(tmp_path):
    source = save_video(tmp_path / "in.avi", codec="mpeg4")
    data = bytearray(source.read_bytes())
    for offset in (data.index(b"avih") + 24, data.index(b"strh") + 40):
        data[offset : offset + 4] = (500).to_bytes(4, "little")
    source.write_bytes(data)
    assert av.open(source).streams.video[0].frames == 500
    assert times_of(unpainted(source, tmp_path / "out.mp4")) == [Fraction(n, 25) for n in range(13)]


def tones(path):
    """Each track's language, pitch, and the times at which it becomes loud and quiet."""
    found = []
    for index in range(len(av.open(path).streams.audio)):
        with av.open(path) as file:
            converter, frames = av.AudioResampler("flt", "mono"), list(file.decode(audio=index))
            wave = np.hstack([x.to_ndarray()[0] for f in frames for x in converter.resample(f)])
            rate, loud = frames[0].sample_rate, np.flatnonzero(abs(wave) > 0.2)[[0, -1]]
            pitch = abs(np.fft.rfft(wave, rate)).argmax()
            found.append((file.streams.audio[index].language, pitch, frames[0].time + loud / rate))
    return found


@pytest.mark.parametrize(
    ("suffix", "codecs"),
    [
        (".mp4", ["aac", "aac", "aac"]),
        (".mkv", ["aac", "pcm_s16le", "flac"]),
        (".webm", ["opus", "opus", "opus"]),
    ],
)
def test_every_track_keeps_its_sound_and_its_offset(tmp_path, suffix, codecs):
    sounds = [
        Sound(),
        Sound("pcm_s16le", 700, 0.2, 37_800, "fra"),
        Sound("flac", 900, 0.9, 44_100, "jpn", "5.1(side)"),
    ]
    source = save_video(tmp_path / "in.mkv", sounds=sounds)
    output = unpainted(source, tmp_path / f"out{suffix}")
    assert [s.cctx.codec.canonical_name for s in av.open(output).streams.audio] == codecs
    starts = [float(times_of(path)[0]) for path in (output, source)]
    for ours, theirs in zip(tones(output), tones(source), strict=True):
        assert ours[:2] == theirs[:2]
        assert np.abs((ours[2] - starts[0]) - (theirs[2] - starts[1])).max() < 0.005


def test_a_broadcast_begins_at_zero_and_in_step(tmp_path):
    times = [100 + Fraction(n, 25) for n in range(13)]
    source = save_video(tmp_path / "in.ts", times=times, sounds=[Sound(start=100.1)])
    output = unpainted(source, tmp_path / "out.mp4")
    assert times_of(output)[0] == 0
    assert np.abs(tones(output)[0][2] - [0.1, 0.35]).max() < 0.005


def test_joined_broadcasts_are_refused(tmp_path):
    source = save_video(tmp_path / "in.ts", FRAMES * 3)
    source.write_bytes(source.read_bytes() * 2)
    with pytest.raises(nstjax.InputError, match="jumps back"):
        open_clip(source)


def test_repeated_timestamps_lose_no_frame_and_cause_no_drift(tmp_path):
    source, repeated = save_video(tmp_path / "even.mkv", sounds=[Sound()]), tmp_path / "in.mkv"
    with av.open(source) as even, av.open(repeated, "w") as file:
        streams = [file.add_stream_from_template(stream) for stream in even.streams]
        for packet in filter(lambda packet: packet.size, even.demux()):
            packet.pts = packet.dts = packet.pts // 80 * 80
            packet.stream = streams[packet.stream_index]
            file.mux(packet)
    output = unpainted(repeated, tmp_path / "out.mp4")
    assert times_of(output)[:12:2] == times_of(repeated)[:12:2]
    assert len(frames_of(output)) == 12


@pytest.mark.shared
def test_a_real_film_keeps_its_very_packets_of_sound(tmp_path):
    source = SHARED / "data/showcase/videos/friday_with_audio.mp4"
    output = unpainted(source, tmp_path / "out.mp4", size=64)
    ours, theirs = (
        [(bytes(p), p.pts * p.time_base) for p in av.open(path).demux(audio=0) if p.size]
        for path in (output, source)
    )
    assert ours == theirs
    assert times_of(output) == times_of(source)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("flipped", [False, True])
def test_rotation_is_applied_once(tmp_path, degrees, flipped):
    source = save_video(
        tmp_path / "in.mp4", prepare=lambda stream: stream.set_display_rotation(degrees, flipped)
    )
    output = unpainted(source, tmp_path / "out.mp4")
    expected = np.rot90(FRAMES[0], degrees // 90)[:, :: -1 if flipped else 1]
    shown = cv2.VideoCapture(str(output)).read()[1][..., ::-1]  # Another FFmpeg, which rotates.
    assert shown.shape == expected.shape
    assert np.abs(coarse(shown) - coarse(expected)).mean() < 4
    assert frames_of(output)[0].rotation == 0


def test_wide_pixels_become_square(tmp_path):
    def prepare(stream):
        stream.cctx.sample_aspect_ratio = Fraction(3, 2)
        stream.set_display_rotation(90)

    output = unpainted(save_video(tmp_path / "in.mp4", prepare=prepare), tmp_path / "out.mp4")
    stream = av.open(output).streams.video[0]
    assert (stream.cctx.height, stream.cctx.width, stream.sample_aspect_ratio) == (96, 48, 1)


def yuv(rgb, red, blue, full=False):
    """ITU-T H.273, in 8-bit units."""
    y = np.dot(rgb, [red, 1 - red - blue, blue])
    u, v = (rgb[2] - y) / (2 - 2 * blue), (rgb[0] - y) / (2 - 2 * red)
    return np.array([y, u, v]) * ([255] * 3 if full else [219, 224, 224]) + [
        0 if full else 16,
        128,
        128,
    ]


def result_for(tmp_path, values, pixels, size=(48, 64), **tags):
    def prepare(stream):
        for name, value in {"pix_fmt": pixels, **tags}.items():
            setattr(stream.cctx, name, value)

    frame = av.VideoFrame(*size[::-1], pixels)
    for plane, value in zip(frame.planes, np.rint(values), strict=True):
        np.frombuffer(plane, np.uint16 if "10" in pixels else np.uint8)[:] = value
    source = save_video(tmp_path / "in.mp4", [frame], prepare=prepare)
    (result,) = frames_of(unpainted(source, tmp_path / "out.mp4", size=64))
    assert result.format.name == "yuv420p"
    assert (result.colorspace, result.color_primaries, result.color_trc, result.color_range) == (
        1,
    ) * 4
    return np.array([np.frombuffer(plane, np.uint8)[5] for plane in result.planes])


BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)


@pytest.mark.parametrize(
    ("matrix", "tag", "full", "size"),
    [
        (BT709, 1, False, (48, 64)),
        (BT709, 1, True, (48, 64)),
        (BT601, 6, False, (720, 1280)),
        (BT601, 5, True, (48, 64)),
        (BT601, 2, False, (480, 640)),
        (BT709, 2, False, (720, 1280)),
    ],
)
def test_colours_follow_their_tags(tmp_path, matrix, tag, full, size):
    red = np.array([0.85, 0.2, 0.1])
    values = yuv(red, *matrix, full)
    result = result_for(tmp_path, values, "yuv420p", size, colorspace=tag, color_range=1 + full)
    assert np.abs(result - yuv(red, *BT709)).max() < 1.5


@pytest.mark.parametrize(("transfer", "signal"), [(16, 0.38), (18, 0.38)])
def test_hdr_grey_becomes_ordinary_grey(tmp_path, transfer, signal):
    """BT.2408 puts an 18% grey card at 38% of the signal, in PQ and HLG: 26 of 203 nits."""
    values = 4 * yuv(np.full(3, signal), *BT2020)
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": transfer}
    grey = 1.055 * (26 / 203) ** (1 / 2.4) - 0.055
    result = result_for(tmp_path, values, "yuv420p10le", **tags)
    assert np.abs(result - yuv(np.full(3, grey), *BT709)).max() < 2


def test_interlaced_frames_lose_their_combing(tmp_path):
    frames = np.zeros((6, 48, 64, 3), np.uint8)
    for n, frame in enumerate(frames):
        frame[::2, : 8 * n], frame[1::2, : 8 * n + 4] = 255, 255

    def prepare(stream):
        stream.cctx.options |= {"x264-params": "tff=1"}

    source = save_video(tmp_path / "in.mp4", frames, prepare=prepare)
    output = unpainted(source, tmp_path / "out.mp4")
    ours, theirs = (np.int16(frames_of(p)[3].to_ndarray(format="gray")) for p in (output, source))
    assert abs(np.diff(ours, axis=0)).mean() < 0.2 * abs(np.diff(theirs, axis=0)).mean()
    assert times_of(output) == times_of(source)


@pytest.mark.parametrize(("size", "even"), [(63, "64x48"), (1, "2x2")])
def test_odd_sides_gain_a_stated_pixel(tmp_path, size, even):
    with pytest.warns(UserWarning, match=even):
        output = unpainted(save_video(tmp_path / "in.mp4"), tmp_path / "out.mp4", size=size)
    assert "{0.width}x{0.height}".format(frames_of(output)[0]) == even
    assert output.read_bytes().index(b"moov") < output.read_bytes().index(b"mdat")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.mp4", {"movflags": "faststart"}),
        ("in.mp4", {}),
        ("in.mkv", {}),
        ("in.avi", {"codec": "mpeg4"}),
    ],
)
def test_a_cut_file_is_refused_before_any_painting(tmp_path, name, options):
    source = save_video(tmp_path / name, FRAMES * 8, **options)
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 6 // 10])
    with pytest.raises(nstjax.InputError, match=f"{name}: .*(cut short|damaged)"):
        open_clip(source)


def test_damage_inside_leaves_no_file(tmp_path):
    source = save_video(tmp_path / "in.mp4")
    data, packet = bytearray(source.read_bytes()), list(av.open(source).demux())[9]
    data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    source.write_bytes(data)
    with pytest.raises(nstjax.InputError, match="damaged"):
        unpainted(source, tmp_path / "out.mp4")
    assert os.listdir(tmp_path) == ["in.mp4"]


@pytest.mark.parametrize(
    ("failure", "named"),
    [
        (OSError(errno.ENOSPC, "No space left"), "No space left"),
        (KeyboardInterrupt(), "interrupted"),
    ],
)
def test_a_failure_near_the_end_keeps_the_old_file(tmp_path, monkeypatch, capsys, failure, named):
    def write(self, samples, timing, write=encoders.Encoder.write):
        if timing.start == Fraction(11, 25):
            raise failure
        write(self, samples, timing)

    monkeypatch.setattr(encoders.Encoder, "write", write)
    source, output = save_video(tmp_path / "in.mp4"), tmp_path / "out.mp4"
    output.write_text("old")
    assert main(f"stylize {source} -o {output} --method johnson --strength 0 --overwrite".split())
    assert named in capsys.readouterr().err
    assert output.read_text() == "old"
    assert len(os.listdir(tmp_path)) == 2


def test_a_missing_encoder_is_named(tmp_path, monkeypatch):
    def start(self, target, codec, *rest, start=encoders.Encoder.__init__, **options):
        start(self, target, "libnone", *rest, **options)

    monkeypatch.setattr(encoders.Encoder, "__init__", start)
    with pytest.raises(nstjax.InputError, match="no encoder libnone"):
        unpainted(save_video(tmp_path / "in.mp4"), tmp_path / "out.mp4")
    assert os.listdir(tmp_path) == ["in.mp4"]


def test_a_killed_run_leaves_nothing_that_plays(tmp_path):
    source = save_video(tmp_path / "in.mp4", [picture(n % 9, 16, 16) for n in range(2000)])
    words = f"stylize {source} -o {tmp_path}/out.mp4 --method johnson --strength 0 --size 1000"
    with subprocess.Popen([*COMMAND, *words.split()]) as process:
        while not any(path.stat().st_size > 1000 for path in tmp_path.glob(".*")):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    (left,) = set(tmp_path.iterdir()) - {source}
    assert left.suffix == ".partial"
    with pytest.raises(av.FFmpegError):
        av.open(left)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("in.mp4 -o out.png", "out.png: a video's output"),
        ("in.mp4 -o in.mp4 --overwrite", "also an input"),
        ("in.mp4 -o notes.mp4", "--overwrite"),
        ("in.mp4 -o nowhere/out.mp4", "nowhere"),
        ("in.mp4 -o nowhere/frames/%d.png", "nowhere"),
        ("in.mp4 -o %d.xyz", "must end in"),
        ("in.mp4 -o out.mp4 --bit-depth 16", "--bit-depth"),
        ("in.mp4 -o out.mp4 --smoothing 1", "--smoothing"),
        ("in.mp4 -o out.mp4 --fps 24", "--fps"),
        ("in.mp4 -o out.mp4 --fps 1/0", "--fps"),
        ("in.mp4 -o out.mp4 --max-pixels 1000", "--max-pixels"),
        ("in.mp4 -o out.mp4 --size 20000", "16382"),
        ("in.mp4 -o out.mp4 --method cin", "STYLE"),
        ("notes.mp4 -o out.mp4", "notes.mp4: not a video"),
        ("list.mp4 -o out.mp4", "list.mp4: not a video"),
        ("missing.mp4 -o out.mp4", "missing.mp4"),
        ("%04d.png -o out.mp4", "no pictures"),
        ("notes.mp4.jpg -o out.png --smoothing 0", "--smoothing"),
    ],
)
def test_refusals_are_one_line_and_write_nothing(tmp_path, monkeypatch, capsys, words, named):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("PIL.Image.MAX_IMAGE_PIXELS", 10**8)  # --max-pixels changes it.
    save_video(tmp_path / "in.mp4")
    (tmp_path / "notes.mp4").write_text("notes")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile in.mp4\n")
    assert main(["stylize", "-q", "--method", "johnson", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert len(os.listdir(tmp_path)) == 3


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_result_holds_its_recipe_and_nothing_private(tmp_path, monkeypatch, suffix):
    def prepare(stream):
        stream.container.metadata["location"] = "+48.8584+002.2945/"

    monkeypatch.chdir(tmp_path)
    name = save_video(tmp_path / "take:1 100%.mkv", prepare=prepare).name
    output = unpainted(name, tmp_path / f"out{suffix}", size=32, crf=30)
    assert b"48.8584" not in output.read_bytes()
    assert b"take:1" not in output.read_bytes()
    nstjax.replay(output, output=f"again{suffix}")
    ours, theirs = ([x.to_ndarray() for x in frames_of(p)] for p in (f"again{suffix}", output))
    assert np.array_equal(ours, theirs)
