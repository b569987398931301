import json
import subprocess
import sys

import numpy as np
import pytest

import nstjax
from tests.support import ROOT, assert_close, picture

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]

SCALARS = 32  # Loss terms and gradient norms.


def on_eight(encoder, *cases):
    words = [sys.executable, "-m", "tests.deploy.on_eight", encoder, *cases]
    return json.loads(subprocess.check_output(words, cwd=ROOT)).values()


def total(facts, kind):
    return sum(facts["sent"].get(kind, []))


def test_a_step_sends_only_gradients_and_sharded_state_shrinks(seeded_encoder):
    copied, any_style, sharded = on_eight(seeded_encoder, "copied", "any style", "sharded")
    for facts in (copied, any_style):
        assert set(facts["sent"]) == {"all-reduce"}
        assert 0.9 * facts["trained"] < total(facts, "all-reduce") <= facts["trained"] + SCALARS

    assert set(sharded["sent"]) <= {"all-gather", "all-reduce", "reduce-scatter"}
    assert total(sharded, "all-gather") <= sharded["trained"]
    assert total(sharded, "all-reduce") <= sharded["trained"] + SCALARS
    assert copied["results"] >= copied["state"]
    assert sharded["results"] < sharded["state"] / 7


def test_a_gans_step_sends_no_maps(seeded_encoder):
    """A CPU's compiler sums each use of a weight apart, and the critic has up to four."""
    (facts,) = on_eight(seeded_encoder, "stylegan")
    assert set(facts["sent"]) == {"all-reduce"}
    assert facts["trained"] < total(facts, "all-reduce") < 4 * facts["trained"]


def test_split_rows_shrink_the_memory_and_only_the_picture_is_gathered(seeded_encoder):
    gatys, johnson = on_eight(seeded_encoder, "gatys", "johnson")
    assert gatys[1]["results"] < gatys[0]["results"] / 4  # The optimiser's state.
    for alone, split in (gatys, johnson):
        assert split["scratch"] < alone["scratch"] / 4
        assert "all-to-all" not in split["sent"]
        assert max(split["sent"]["all-gather"]) < 3.1 * split["pixels"]


@pytest.mark.parametrize("method", ["texture-net", "adain"])
def test_a_network_paints_alike_by_rows(method, caplog):
    caplog.set_level("INFO", "nstjax")
    content, style = picture(0, 75, 50), [picture(1)] if method == "adain" else []
    split = nstjax.stylize(content, style, method=method, devices=2)
    assert "2 x cpu, by rows" in caplog.text
    assert_close(split, nstjax.stylize(content, style, method=method))


def test_gatys_paints_alike_by_rows(quick):
    content, style = picture(0, 76, 50), picture(1)
    alone, split = (nstjax.stylize(content, style, devices=n, **quick) for n in (1, 2))
    assert np.abs(alone - content / 255).mean() > 0.02
    assert_close(split, alone, 1e-3)
