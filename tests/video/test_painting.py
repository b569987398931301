"""Every method and control, on video."""

import gc
import itertools

import numpy as np
import pytest

import nstjax
from nstjax.cli.main import main
from nstjax.methods.anystyle.model import AnyStyleModel
from nstjax.methods.feedforward import film
from nstjax.methods.gatys.film import expected
from nstjax.picture import Picture
from nstjax.runtime.overlap import ahead
from tests.networks.test_every_method import ANY_STYLE, NETWORKS
from tests.support import EXAMPLES, assert_close, picture
from tests.video.support import STYLE, frames_of, noisy, pan, save_video, scene

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

LEFT = np.tile(np.arange(128) < 64, (96, 1))


def filmed(frames, style=STYLE, **options):
    return np.array(list(nstjax.stylize_frames(frames, style, **{"devices": 1} | options)))


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    def save(method, **design):
        path = tmp_path_factory.mktemp("model") / "model.safetensors"
        nstjax.save(nstjax.init(method, "tiny", **design), path)
        return path

    return save


@pytest.mark.parametrize("method", NETWORKS)
def test_every_network_paints_a_video_on_two_devices(method):
    """After a cut it begins anew, so the last frame comes out as the first one did."""
    frames = [*noisy(picture(0, 37, 50), 3), picture(1, 37, 50)]
    style = STYLE if method in ANY_STYLE else 0
    painted = filmed([*frames, frames[0]], style, method=method, devices=2)
    assert painted.shape == (5, 37, 50, 3)
    assert painted[0].std() > 0.01
    assert_close(painted[4], painted[0])


def test_devices_batches_and_tiles_change_nothing(tiny_model, monkeypatch):
    wide = np.hstack([STYLE[:40], STYLE[40:80]])
    frames = [wide[:, n : n + 400] * (1 - n / 50) / 255 for n in range(5)]
    frames[1] = np.uint8(frames[1] * 255)
    options = {"weights": tiny_model("mccnet")}
    whole = filmed(frames, **options)
    assert_close(filmed(frames, tile=256, **options), whole, 1e-3)
    monkeypatch.setattr(film, "batch_for", lambda size, devices: 4)
    assert_close(filmed(frames, devices=2, **options), whole)


def test_statistics_are_carried_and_smoothing_0_is_frame_by_frame():
    """A lamp goes on in one corner. The far corner stays as it is, and so should its paint."""
    frames = np.stack([scene()] * 8)
    frames[7, :16, :24] = 255
    far = np.s_[64:, 96:]
    model = nstjax.load("johnson")
    plain, steady = (filmed(frames, None, method="johnson", smoothing=x) for x in (0, 0.8))
    assert_close(plain[7], model.run(frames[7], None, tuned=False))
    assert_close(steady[0], plain[0])
    jumps = [np.abs(x[7][far] - x[6][far]).mean() for x in (plain, steady)]
    assert jumps[1] < 0.1 * jumps[0]  # Smoothing alone would leave a fifth.


def test_the_default_is_twice_as_steady_with_strokes_as_strong():
    """The strokes are compared with those of a picture without the noise."""
    (panning, flows), style = pan(12), STYLE[::-1, ::-1, ::-1]
    shots = (panning, flows, panning[-1]), (noisy(scene(), 12), np.zeros_like(flows), scene())
    for frames, motion, clean in shots:
        plain, steady = filmed(frames, style, smoothing=0), filmed(frames, style)
        errors = [nstjax.warping_error(x, flows=motion).mean for x in (plain, steady)]
        assert errors[1] < 0.5 * errors[0]
        wanted = np.diff(filmed([clean], style), axis=1).std()
        assert np.diff(steady[-1], axis=0).std() > 0.9 * wanted


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("mccnet", {"masks": [LEFT, LEFT[:, ::-1] * 0.5], "keep_colors": True, "style_scale": 2}),
        ("mccnet", {"style_weights": [1, 3], "strength": 0.6, "size": 75}),
        ("cin", {"masks": [LEFT, ~LEFT], "strength": 0.5, "style_scale": 2}),
        ("stylebank", {"masks": [LEFT, ~LEFT], "seed": 3}),
    ],
)
def test_the_controls_mean_what_they_do_in_a_picture(method, options):
    styles = [STYLE, STYLE[..., ::-1]] if method in ANY_STYLE else [0, 1]
    frame = np.dstack([scene(), np.uint8(255 * (np.indices((96, 128))[0] > 20))])
    still = nstjax.stylize(frame, styles, method=method, **options)
    for painted in filmed([frame] * 2, styles, method=method, **options):
        assert np.abs(painted - still).mean() < 2e-3


def test_a_network_that_enlarges(tiny_model):
    painted = filmed(pan(3)[0], None, weights=tiny_model("johnson", upscale=2))
    assert painted.shape == (3, 192, 256, 3)


def test_the_command_encodes_the_style_once_and_saves_what_python_yields(tmp_path, monkeypatch):
    calls, encode = [], AnyStyleModel._code_of_works
    monkeypatch.setattr(AnyStyleModel, "_code_of_works", lambda *x: calls.append(1) or encode(*x))
    source, style = save_video(tmp_path / "in.mp4", pan(7)[0]), EXAMPLES / "starry_night.jpg"
    words = f"stylize {source} {style} -o {tmp_path}/out.mp4 --method mccnet --devices 1"
    assert main(words.split()) == 0
    assert calls == [1]
    saved = np.array([x.to_ndarray(format="rgb24") for x in frames_of(tmp_path / "out.mp4")])
    assert np.abs(saved / 255 - filmed(pan(7)[0], style, method="mccnet")).mean() < 0.04


def test_an_endless_stream_in_one_buffer_holds_only_a_few_frames():
    def camera(buffer):
        for number in itertools.count():
            buffer[:], taken[0] = picture(number, 32, 32), number
            yield buffer

    taken, options = [0], {"method": "johnson", "devices": 1}
    results = nstjax.stylize_frames(camera(np.zeros((32, 32, 3), np.uint8)), **options)
    first = list(itertools.islice(results, 60))
    assert taken[0] < 66
    assert sum(type(x) is Picture and x.name == "frames" for x in gc.get_objects()) < 10
    results.close()
    apart = nstjax.stylize_frames((picture(n, 32, 32) for n in range(4)), **options)
    assert_close(first[:4], list(apart))


def test_reading_ahead_passes_errors_on():
    with pytest.raises(ZeroDivisionError):
        list(ahead((1 / n for n in (2, 1, 0)), 2))


def test_gatys_ties_each_frame_to_the_last(quick):
    frames, _ = pan(3, height=48, width=64)
    options = quick | {"start": "noise", "style_loss": "gram"}
    errors = [
        nstjax.warping_error(filmed(frames, picture(1), **options | changes), frames).mean
        for changes in ({"smoothing": 0}, {"temporal_weight": 0}, {"temporal_weight": 1000})
    ]
    assert errors[2] < 0.5 * errors[1] < 0.25 * errors[0]


def test_an_older_frame_fills_in_what_the_last_one_hid():
    frame, hidden = STYLE[:128, :160] / np.float32(255), STYLE[:128, :160] / np.float32(255)
    hidden[30:100, 50:110] = frame[30:100, 40:100]
    black, white = np.zeros_like(frame), np.ones_like(frame)
    _, near = expected(frame, [(hidden, black)])
    target, trust = expected(frame, [(hidden, black), (frame, white)])
    assert near.min() < 0.01
    assert_close((trust, target), (white[..., :1], (1 - near) * white), 1e-3)
