"""The metrics, the tracker and the smoother, with no network."""

import numpy as np
import pytest
import scipy.ndimage

import nstjax
from nstjax.video.motion import correspondence, flow_between
from nstjax.video.smoothing import Smoother
from nstjax.video.tracking import Tracker
from tests.support import picture
from tests.video.support import STYLE, noisy, pan, scene


def test_the_flow_of_a_pan_is_found():
    (first, second), (flow,) = pan(2, 3, 2)
    found, reliable = correspondence(second, first)
    assert np.abs(found - flow)[reliable].mean() < 0.05
    assert reliable[:-2, :-3].mean() > 0.95
    assert not reliable[-2:].any()
    assert not reliable[:, -3:].any()


def test_what_an_object_uncovers_is_not_reliable():
    frames = np.stack([STYLE[:128, :160]] * 2)
    frames[0, 30:100, 30:90] = frames[1, 30:100, 38:98] = STYLE[150:220, 60:120, ::-1]
    _, reliable = correspondence(frames[1], frames[0])
    assert reliable[35:95, 30:38].mean() < 0.1
    assert reliable[:, 125:].mean() > 0.9


@pytest.mark.parametrize("known", [True, False])
def test_the_warping_error_of_a_pan_is_its_flicker(known):
    frames, flows = pan(6)
    motion = {"flows": flows} if known else {"originals": frames}
    steady = np.array(frames) / 255 * 0.8
    flickering = steady + 0.1 * (np.arange(6) % 2)[:, None, None, None]
    assert nstjax.warping_error(steady, **motion).mean < (1e-12 if known else 1e-4)
    score = nstjax.warping_error(flickering, **motion)
    assert score.mean == pytest.approx(0.01, rel=0.01)
    assert score.pairs == 5
    assert ("known" in score.protocol) == known
    assert nstjax.warping_error([steady[0]] * 6, **motion).mean > 0.003  # Paint that stays behind.


def test_the_metrics_agree_with_scipy():
    rng = np.random.default_rng(0)
    frames, flow = rng.random((2, 20, 30, 3)), rng.uniform(-2, 2, (20, 30, 2))
    flow[:3] = flow[-3:] = flow[:, :3] = flow[:, -3:] = np.nan
    inner = np.s_[3:-3, 3:-3]
    places = [(np.indices((20, 30))[n] + flow[..., 1 - n])[inner] for n in (0, 1)]
    warped = np.dstack([scipy.ndimage.map_coordinates(x.T, places, order=1) for x in frames[0].T])
    expected = np.square(frames[1][inner] - warped).mean()
    assert nstjax.warping_error(frames, flows=[flow]).mean == pytest.approx(expected, rel=2e-3)
    score = nstjax.frame_difference(np.ones((3, 4, 4, 3)) * np.reshape([0, 0.1, 0.4], (3, 1, 1, 1)))
    assert score[:2] == pytest.approx((0.2, 0.01))


def test_the_metrics_refuse_what_does_not_match():
    frames, flows = pan(3)
    for arguments, named in [
        ({}, "either"),
        ({"flows": flows[:1]}, "for each"),
        ({"originals": frames * 2}, "for each"),
        ({"flows": [flow[1:] for flow in flows]}, "should each be"),
    ]:
        with pytest.raises(nstjax.InputError, match=named):
            nstjax.warping_error(frames, **arguments)
    with pytest.raises(nstjax.InputError, match="two"):
        nstjax.frame_difference(frames[:1])


def smoothed(frames, paintings=None, smoothing=0.8):
    """Without paintings, of the frames themselves: any difference from them is then a ghost."""
    tracker, smoother = Tracker(smoothing), Smoother()
    paintings = np.float32(frames) / 255 if paintings is None else np.float32(paintings)
    changes = list(map(tracker.follow, frames))
    return np.array(list(map(smoother.blend, paintings, changes))), [x.age for x in changes]


def test_more_smoothing_is_steadier_and_keeps_the_contrast():
    frames, flows = pan(20)
    strokes = scipy.ndimage.gaussian_filter(
        np.random.default_rng(0).normal(0.5, 0.2, (20, 96, 128)), (0, 1, 1)
    )
    paintings = np.stack([strokes] * 3, -1)
    results = [smoothed(frames, paintings, smoothing)[0] for smoothing in (0, 0.5, 0.8)]
    errors = [nstjax.warping_error(result, flows=flows).mean for result in results]
    assert np.array_equal(results[0], np.float32(paintings))
    assert errors[2] < errors[1] < 0.5 * errors[0]
    assert np.diff(results[2][-1], axis=0).std() > 0.65 * np.diff(paintings[-1], axis=0).std()


def test_blocks_take_turns_in_a_pan_but_not_while_the_light_fades():
    def renewals(frames, smoothing):
        changes = list(map(Tracker(smoothing).follow, np.float32(frames)))
        return np.array([change.renewal[4:-8:8, 4:-8:8] for change in changes[-15:]])

    wide = scipy.ndimage.gaussian_filter(np.random.default_rng(0).normal(0.6, 2, (96, 200)), 5)
    frames = np.array([np.dstack([wide[:, 2 * n :][:, :128].clip(0, 1)] * 3) for n in range(25)])
    steady = renewals(frames, 0.9)
    assert np.median(steady) < 0.02
    assert steady.max(0).min() > 0.6  # Paint that is warped for much longer rings.
    assert np.median(renewals(frames * np.linspace(1, 0.8, 25)[:, None, None, None], 0.75)) > 0.1


def test_a_cut_keeps_nothing_and_a_pan_or_noise_is_no_cut():
    frames = [*pan(5, 6, 2)[0], *noisy(scene(), 5, 10), *noisy(np.full((96, 128, 3), 20), 5)]
    results, ages = smoothed(frames)
    assert ages == [0, 1, 2, 3, 4] * 3
    assert np.array_equal(results[5], np.float32(frames[5]) / 255)


@pytest.mark.parametrize("speed", [0, 1, 5, 14])
def test_a_moving_object_leaves_no_ghost(speed):
    """At no speed, it vanishes."""
    frames = np.stack([scene(128, 192)] * 10)
    for n, frame in enumerate(frames[: 10 if speed else 9]):
        frame[40:64, speed * n : speed * n + 24] = 255, 30, 30
    results, ages = smoothed(frames)
    assert ages[-1] == 9
    behind = np.s_[40:64, : 9 * speed - 2 if speed else 24]
    assert np.abs(results[-1] - frames[-1] / 255)[behind].mean() < 0.015


def test_a_long_still_shot_does_not_drift_and_a_fade_does_not_lag():
    frames = noisy(picture(0, 64, 64), 300)
    results, _ = smoothed(frames)
    assert np.abs(results[-50:].mean(0) - frames.mean(0) / 255).mean() < 0.01
    assert abs(results[-50:].mean() - frames.mean() / 255) < 0.001
    fade = np.uint8(scene() * np.linspace(1, 0, 20)[:, None, None, None])
    assert np.abs(smoothed(fade)[0] - fade / 255).mean((1, 2, 3)).max() < 0.03


def test_any_size_works():
    for height, width in [(1, 1), (2, 300), (301, 3), (17, 33), (67, 900), (1000, 70)]:
        frames = noisy(picture(0, height, width), 3, 1)
        assert flow_between(*frames[:2]).shape == (height, width, 2)
        assert np.abs(smoothed(frames)[0] - frames / 255).mean() < 0.02
