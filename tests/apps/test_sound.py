import av
import jax
import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile

import nstjax
from nstjax.apps.sound.objective import SoundObjective, build_objective, random_kernel
from nstjax.apps.sound.options import AudioOptions
from nstjax.apps.sound.spectrogram import picture_of, sound_of
from nstjax.cli.main import main
from nstjax.files import sound
from nstjax.files.recipe import read_recipe
from nstjax.files.video.names import SOUND_FORMATS
from tests.support import assert_close, flags

pytestmark = pytest.mark.usefixtures("quick_compiling")

RATE, RNG = 8000, np.random.default_rng(0)
TIME = np.arange(3 * RATE) / RATE
IS_ON = TIME % 1.5 < 0.75
BURSTS = np.float32(0.1 * RNG.standard_normal(len(TIME)) * IS_ON)
TONE = np.float32(0.3 * np.sin(2 * np.pi * 440 * TIME))
QUICK = {"method": "audio", "filters": 128, "steps": 10, "rate": RATE, "rounds": 10}


def share_near_440(samples):
    frequencies, power = signal.periodogram(samples, RATE)
    return power[abs(frequencies - 440) < 20].sum() / power.sum()


def written(path, samples, rate=RATE):
    wavfile.write(path, rate, samples)
    return path


def test_the_loss_is_numpys():
    content, style, image = RNG.random((3, 15, 6, 1), np.float32)
    options = AudioOptions(filters=4, strength=2)
    objective = build_objective(content, style, options)

    def features(x):
        kernels = np.moveaxis(random_kernel(6, options), 2, 0)
        return np.maximum([sum(map(np.convolve, x[..., 0].T, k[::-1].T)) for k in kernels], 0)

    own, wanted, theirs = map(features, (image, content, style))
    grams, terms = [x @ x.T for x in (own, theirs)], jax.jit(SoundObjective.terms)(objective, image)
    assert_close(terms["content"], 0.3 * np.square(own - wanted).sum() / np.square(wanted).sum())
    assert_close(
        terms["style"], 4 * np.square(np.subtract(*grams)).sum() / np.square(grams[1]).sum()
    )


@pytest.mark.slow
def test_phases_are_found_from_noise():
    noise, wanted = RNG.standard_normal(len(TONE), np.float32), picture_of(TONE + BURSTS)
    first, last = (np.abs(picture_of(sound_of(wanted, noise, n)) - wanted).mean() for n in (1, 50))
    assert last < 0.4 * first
    assert_close(sound_of(wanted, TONE + BURSTS, 3), TONE + BURSTS, 1e-3)


@pytest.mark.slow
def test_the_styles_tone_takes_the_contents_rhythm_and_replays(tmp_path):
    inputs = written(tmp_path / "a.wav", BURSTS), written(tmp_path / "b.wav", TONE)
    out = tmp_path / "out.wav"
    assert main(["stylize", *map(str, inputs), "-o", str(out), *flags(QUICK)]) == 0
    rate, result = wavfile.read(out)
    assert (rate, len(result)) == (RATE, len(BURSTS))
    assert share_near_440(result) > 0.3 > 10 * share_near_440(BURSTS)
    assert result[IS_ON].std() > 2 * result[~IS_ON].std()
    assert np.abs(nstjax.replay(out) * 32768 - result).max() <= 1


@pytest.mark.slow
def test_a_texture_has_any_length_and_the_optimiser_alone_finds_the_tone():
    texture = nstjax.stylize(
        TONE[:3000],
        preset="texture",
        seconds=3,
        start="noise",
        **QUICK | {"steps": 30, "filters": 1024},
    )
    assert len(texture) == 3 * RATE
    assert share_near_440(texture) > 0.3


@pytest.mark.parametrize("suffix", SOUND_FORMATS)
def test_every_format_is_written_with_its_recipe_and_read_again(suffix, tmp_path):
    stereo = np.int16(32767 * signal.resample(np.c_[1.5 * TONE, TONE / 2], 3 * 44_100))
    content, out = written(tmp_path / "in.wav", stereo, 44_100), tmp_path / f"ünï out{suffix}"
    nstjax.stylize(content, content, method="audio", strength=0, output=out)
    samples = sound.read_sound(out, RATE)
    assert abs(len(samples) - len(TONE)) < 0.05 * RATE
    assert np.abs(samples[400:20_000] - TONE[400:20_000]).max() < 0.03
    assert read_recipe(out).method == "audio"
    with av.open(str(out)) as container:
        assert container.streams.audio[0].cctx.channels == 1


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("tone.wav -o out.wav", "takes one sound"),
        ("tone.wav tone.wav -o out.png", "must end in one of .wav"),
        ("tone.wav tone.wav -o tone.wav --overwrite", "is also an input"),
        ("tone.wav silence.wav -o out.wav", "silence.wav: is silent"),
        ("notes.wav tone.wav -o out.wav", "notes.wav: not a sound file"),
        ("missing.mp3 tone.wav -o out.wav", "missing.mp3: No such file"),
        ("long.wav tone.wav -o out.wav", "long.wav: is longer than"),
    ],
)
def test_refusals(words, named, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sound, "MOST_SECONDS", 5)
    for name, samples in (("tone", TONE), ("silence", 0 * TONE), ("long", np.tile(TONE, 2))):
        written(f"{name}.wav", samples)
    (tmp_path / "notes.wav").write_text("#EXTM3U\ntone.wav\n")
    assert main(["stylize", *words.split(), "--method", "audio"]) == 2
    assert named in capsys.readouterr().err
