import subprocess
import sys

import jax
import numpy as np
import pytest

import nstjax
from nstjax.cli.main import main
from nstjax.methods import METHODS
from tests.support import assert_close, picture, save_picture

pytestmark = pytest.mark.usefixtures("quick_compiling")

ALONE = """
import sys
import jax
import numpy as np

program = jax.export.deserialize(bytearray(open("program", "rb").read()))
inputs = np.load("inputs.npz")
np.savez("results.npz", *(program.call(inputs[name], inputs["style"]) for name in "ab"))
assert not {"nstjax", "flax"} & set(sys.modules)
"""


def batch(count, *size):
    return np.stack([picture(n, *size) for n in range(count)]) / np.float32(255)


@pytest.mark.slow
def test_the_default_model_runs_at_any_size_without_nstjax(tmp_path):
    assert main(["export", "-o", str(tmp_path / "program")]) == 0
    inputs = {"a": batch(2, 45, 70), "b": batch(1, 96, 32), "style": batch(3, 150, 200)[2]}
    np.savez(tmp_path / "inputs.npz", **inputs)
    subprocess.run([sys.executable, "-c", ALONE], cwd=tmp_path, check=True)

    model = nstjax.load("fast")
    code = model.encode_style(inputs["style"])
    expected = [model.run(inputs[name], code, tuned=False) for name in "ab"]
    assert_close(list(np.load(tmp_path / "results.npz").values()), expected)


@pytest.mark.slow
@pytest.mark.parametrize("method", [name for name, row in METHODS.items() if row.bundled])
def test_every_bundled_model_lowers_for_accelerators_at_any_size(method):
    program = nstjax.export(method, platforms=["cuda", "tpu"])
    assert program.platforms == ("cuda", "tpu")
    assert "bf16" in (text := program.mlir_module())
    assert "lapack" not in text
    sides = ["32", "32"] if method == "stylegan" else ["height", "width"]
    assert list(map(str, program.out_avals[0].shape)) == ["batch", *sides, "3"]


@pytest.mark.slow
def test_trained_styles_are_chosen_by_shares_or_built_in():
    model, contents = nstjax.load("stylebank"), batch(2, 37, 50)
    first, second, _ = model.styles
    expected = model.run(contents, model.encode_style({first: 1, second: 1}), tuned=False)
    assert_close(nstjax.export(model).call(contents, np.float32([2, 2, 0])), expected)
    fixed = nstjax.export(model, style=[first, second], shape="37x50")
    assert fixed.in_avals[0].shape[1:] == (37, 50, 3)
    assert_close(fixed.call(contents), expected)


@pytest.mark.slow
def test_a_large_style_is_reduced_as_on_the_host():
    model, contents, style = nstjax.load("adain"), batch(1, 40, 33), batch(2, 200, 300)[1]
    model = model.redesigned(view_size=128)
    expected = model.run(contents, model.encode_style(style), tuned=False)
    assert_close(nstjax.export(model).call(contents, style), expected, 1e-3)


@pytest.mark.slow
def test_a_generator_takes_latents_and_a_truncation(tmp_path):
    model = nstjax.load("stylegan")
    nstjax.export(model, tmp_path / "program")
    program = jax.export.deserialize(bytearray((tmp_path / "program").read_bytes()))
    z = model.latents(range(3))
    assert_close(program.call(z, np.float32(0.7)), model.apply(model.params, z, truncation=0.7))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["gatys"], "gatys: is no model file"),
        (["--method", "gatys"], "gatys: is no model file"),
        (["cin", "--weights", "mine"], "cin and mine: name one model"),
        (["--platforms", "gpu"], "--platforms: choose from cpu, cuda, tpu"),
        (["--shape", "0x64"], "--shape: should be HEIGHTxWIDTH"),
        (["stylegan", "--shape", "64x64"], "--shape: a generator takes none"),
        (["-o", "style.png"], "style.png: already exists"),
        (["--style", "style.png", "-o", "style.png", "--overwrite"], "is also an input"),
    ],
)
def test_refusals(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    before = save_picture(tmp_path / "style.png").read_bytes()
    assert main(["export", *words, *["-o", "program"] * ("-o" not in words)]) == 2
    assert message in capsys.readouterr().err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
