"""Animations and numbered frames."""

import os
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageSequence

import nstjax
from tests.support import SHARED, save_picture
from tests.video.support import FRAMES, Sound, coarse, frames_of, save_video, times_of, unpainted

pytestmark = pytest.mark.slow

DELAYS = [40, 500, 20, 70, 1230]


def save_animation(path, frames=FRAMES[:5], duration=DELAYS, **options):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, duration=duration, **options)
    return path


def played(path):
    with Image.open(path) as image:
        frames = [
            (np.asarray(x.convert("RGBA")), x.info["duration"])
            for x in ImageSequence.Iterator(image)
        ]
        return *map(list, zip(*frames, strict=True)), image.info.get("loop")


@pytest.mark.parametrize("source", ["in.gif", "in.webp", "in.png"])
@pytest.mark.parametrize("output", ["out.gif", "out.webp"])
def test_an_animation_keeps_its_frames_and_delays(tmp_path, source, output):
    source = save_animation(tmp_path / source, loop=0)
    frames, delays, loop = played(unpainted(source, tmp_path / output))
    assert (delays, loop) == (DELAYS, 0)
    for frame, original in zip(frames, played(source)[0], strict=True):
        assert np.abs(coarse(frame) - coarse(original)).mean() < 2


@pytest.mark.parametrize(("repeats", "plays"), [(None, 1), (2, 3)])
def test_it_plays_as_often(tmp_path, repeats, plays):
    source = save_animation(tmp_path / "in.gif", **{"loop": repeats} if repeats else {})
    assert played(unpainted(source, tmp_path / "out.webp"))[2] == plays
    assert played(unpainted(tmp_path / "out.webp", tmp_path / "out.gif"))[2] == repeats


def test_delays_reach_a_video_and_none_means_a_tenth_of_a_second(tmp_path):
    source = save_animation(tmp_path / "in.gif", duration=[0, *DELAYS[1:]])
    times = times_of(unpainted(source, tmp_path / "out.mp4"))
    assert (np.diff(times) * 1000).tolist() == [100, *DELAYS[1:]]
    with pytest.warns(UserWarning, match="uneven"):
        unpainted(source, tmp_path / "frames")


@pytest.mark.parametrize("output", ["out.gif", "out.webp"])
def test_a_moving_cut_out_leaves_no_trail(tmp_path, output):
    frames = np.zeros((5, 48, 64, 4), np.uint8)
    for n, frame in enumerate(frames):
        frame[10:30, 8 * n : 8 * n + 12] = 200, 40, 40, 255
    source = save_animation(tmp_path / "in.webp", frames, lossless=True)
    assert np.array_equal(
        np.array(played(unpainted(source, tmp_path / output))[0])[..., 3], frames[..., 3]
    )
    with pytest.warns(UserWarning, match="white"):
        video = unpainted(source, tmp_path / "out.mp4")
    assert frames_of(video)[0].to_ndarray(format="rgb24")[40:].min() > 250


def test_a_gif_keeps_time_and_says_what_it_loses(tmp_path):
    times = [Fraction(n, 120) for n in range(13)]
    source = save_video(tmp_path / "in.mp4", times=times, sounds=[Sound()])
    with pytest.warns(UserWarning, match="no sound"), pytest.warns(UserWarning, match="dropped"):
        _, delays, _ = played(unpainted(source, tmp_path / "out.gif"))
    assert delays == [20] * 5


def test_an_animation_still_gives_one_picture_for_a_still_output(tmp_path):
    output = unpainted(save_animation(tmp_path / "in.gif"), tmp_path / "out.png")
    assert not Image.open(output).is_animated


@pytest.mark.shared
@pytest.mark.parametrize(
    "name", ["gif/animated.gif", "gif/animated_traffic_light.gif", "webp/animated.webp"]
)
def test_real_animations_last_as_long(tmp_path, name):
    source = SHARED / "data/formats" / name
    delays = played(unpainted(source, tmp_path / "out.gif", size=48))[1]
    assert abs(sum(delays) - sum(d if d > 10 else 100 for d in played(source)[1])) <= 5


@pytest.mark.parametrize("source", ["in", "in/shot 2-%d.png"])
def test_unpadded_numbers_are_in_numeric_order(tmp_path, source):
    (tmp_path / "in").mkdir()
    for n, frame in enumerate(FRAMES):
        Image.fromarray(frame).save(tmp_path / "in" / f"shot 2-{n + 1}.png")
    (tmp_path / "in" / "._shot 2-1.png").write_text("macOS leaves these")
    video = unpainted(tmp_path / source, tmp_path / "out.mp4", fps="24000/1001")
    assert times_of(video) == [Fraction(1001 * n, 24_000) for n in range(13)]
    unpainted(tmp_path / source, tmp_path / "out" / "%03d.png")
    written = [np.asarray(Image.open(path)) for path in sorted((tmp_path / "out").iterdir())]
    assert np.array_equal(written, FRAMES)


@pytest.mark.parametrize(
    ("name", "size", "named"),
    [
        ("cover.png", (48, 56), "one sequence"),
        ("01.png", (48, 56), "same number"),
        ("3.png", (9, 9), "size"),
    ],
)
def test_frames_that_do_not_belong_are_refused(tmp_path, name, size, named):
    for path, own in (("1.png", (48, 56)), ("2.png", (48, 56)), (name, size)):
        save_picture(tmp_path / path, size=own)
    with pytest.raises(nstjax.InputError, match=named):
        unpainted(tmp_path, tmp_path / "out.mp4")


def test_frames_appear_only_when_all_are_made_and_replace_all_older_ones(tmp_path):
    folder = unpainted(save_video(tmp_path / "long.mp4"), tmp_path / "frames")
    (folder / "notes.txt").write_text("kept")
    before = sorted(os.listdir(folder))
    assert before[:2] == ["000001.png", "000002.png"]
    with pytest.raises(nstjax.InputError, match="--overwrite"):
        unpainted(tmp_path / "long.mp4", folder)
    with pytest.raises(nstjax.InputError, match="also an input"):
        unpainted(folder, folder / "%06d.png", overwrite=True)

    (folder / "000012.png").write_bytes((folder / "000012.png").read_bytes()[:1500])
    with pytest.raises(nstjax.InputError, match="000012"):
        unpainted(folder, folder / "new%d.png")
    assert sorted(os.listdir(folder)) == before

    (folder / "202612.png").write_text("kept")
    unpainted(save_video(tmp_path / "short.mp4", FRAMES[:2]), folder, overwrite=True)
    assert sorted(os.listdir(folder)) == ["000001.png", "000002.png", "202612.png", "notes.txt"]
