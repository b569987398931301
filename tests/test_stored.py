"""Files that earlier versions wrote. They are never made again: a new format adds a folder."""

import json
import shutil

import numpy as np
import pytest

import nstjax
from nstjax.bench import output
from nstjax.bench.records import read_record
from nstjax.bench.sweep.outcomes import read_outcome
from tests.support import ROOT, assert_close, metrics

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

STORED = ROOT / "tests/stored/format1"
EXPECTED = dict(np.load(STORED / "expected.npz"))


def test_a_model_of_format_1_paints_as_it_did():
    model = nstjax.load(STORED / "run")
    assert_close(model(STORED / "photos/0.png", model.encode_style("night")), EXPECTED["painted"])


def test_a_model_of_any_style_and_its_code_paint_as_they_did():
    model, folder = nstjax.load(STORED / "fast/model.safetensors"), STORED / "fast"
    for style in (folder / "code.safetensors", STORED / "wave.png"):
        painted = model(STORED / "photos/0.png", model.encode_style(style))
        assert_close(painted, np.load(folder / "painted.npy"), 1e-3)


@pytest.mark.parametrize("method", ["photo", "munit", "auggan", "line-art"])
def test_an_applications_model_paints_as_it_did(method):
    model = nstjax.load(STORED / f"apps/{method}.safetensors")
    code = model.encode_style(None if method == "auggan" else STORED / "wave.png")
    painted = model(STORED / "photos/0.png", code)[::3, ::3]
    assert_close(painted, np.load(STORED / "apps/expected.npz")[method], 1e-3)


def test_a_run_of_format_1_continues_as_it_would_have(seeded_encoder, tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    inputs = {"content": STORED / "photos", "style": [STORED / "wave.png", STORED / "night.png"]}
    options = {"width": 2, "batch": 2, "optimizer": "muon", "average": 0.1, "learning_rate": 1e-3}
    nstjax.train_model(
        "cin",
        run=run,
        preset="tiny",
        steps=4,
        devices=1,
        encoder=seeded_encoder,
        **inputs,
        **options,
    )
    assert metrics(run)[:2] == metrics(STORED / "run")
    assert_close(metrics(run, "loss"), EXPECTED["losses"], 1e-3)


def test_a_generator_its_latent_and_its_run_go_on_as_they_did(tmp_path):
    folder = STORED / "stylegan"
    run, expected = (
        shutil.copytree(folder / "run", tmp_path / "run"),
        np.load(folder / "expected.npz"),
    )
    painted = nstjax.generate(0, weights=run, latents=folder / "latent.safetensors", truncation=0.7)
    assert_close(painted, expected["painted"])
    options = {"size": 8, "width": 1, "widest": 4, "latent": 4, "batch": 4, "score_samples": 4}
    nstjax.train_model(
        "stylegan", run=run, preset="tiny", content=folder / "photos", steps=4, devices=1, **options
    )
    assert_close(metrics(run, "loss"), expected["losses"], 1e-3)


def test_a_comparisons_record_and_a_trials_outcome_open():
    folder = STORED / "bench"
    output.check_folder(folder, "comparison")
    found = read_record(folder / "johnson").estimates()
    assert found["overall_resnet"].mean == pytest.approx(0.8845, abs=1e-4)
    assert len(found) == 15
    asked = json.loads((folder / "trial/trial.json").read_text())["asked"]
    assert read_outcome(folder / "trial", asked).status == "finished"
