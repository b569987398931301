"""A pickle with the authors' names and layout, made here."""

import pickle
import sys
import types

import numpy as np
import pytest

import nstjax
from nstjax.cli.main import main
from tests.stylegan.support import flat, seeded_model

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]


@pytest.fixture
def dump(monkeypatch, tmp_path):
    def public(module, name, *bases):
        for depth in range(module.count(".") + 1):
            parent = module.rsplit(".", depth)[0]
            monkeypatch.setitem(
                sys.modules, parent, sys.modules.get(parent) or types.ModuleType(parent)
            )
        setattr(sys.modules[module], name, kind := type(name, bases, {"__module__": module}))
        return kind

    network, easy = (
        public("dnnlib.tflib.network", "Network"),
        public("dnnlib.util", "EasyDict", dict),
    )

    def part(function, variables, **more):
        made = network()
        source = f"open({str(tmp_path / 'ran')!r}, 'w')"
        vars(made).update(version=3, build_func_name=function, build_module_src=source, **more)
        made.variables = [
            (name, np.array(x, np.float32, order="C")[()]) for name, x in variables.items()
        ]
        return made

    def dump(model, protocol=4, **switches):
        ours, mapping, synthesis = flat(model.params), {}, {"lod": 0}
        for name, x in ours.items():
            _, layer, *rest = name.replace("kernel", "weight").split("/")
            number = int("".join(filter(str.isdigit, layer)))
            if layer.startswith("dense"):
                mapping[f"Dense{number}/{rest[0]}"] = x
            elif layer.startswith("image"):
                scope = f"ToRGB_lod{(model.size // number).bit_length() - 1}/{rest[0]}"
                synthesis[scope] = x[None, None] if x.ndim == 2 else x
            else:
                side = 4 << number // 2
                kind = ("Const", "Conv")[number] if side == 4 else ("Conv0_up", "Conv1")[number % 2]
                leaf = {
                    "constant": "const",
                    "noise": "Noise/weight",
                    "conv": "weight",
                    "bias": "bias",
                }.get(rest[0])
                x = x.transpose(2, 0, 1)[None] if leaf == "const" else x
                x = x[::-1, ::-1] if (leaf, kind) == ("weight", "Conv0_up") and side >= 128 else x
                synthesis[f"{side}x{side}/{kind}/{leaf or 'StyleMod/' + rest[1]}"] = x
        synthesis |= {f"noise{n}": x[None, None] for n, x in enumerate(model.fixed_noise)}
        design = {"resolution": 128, "fmap_base": 64, "fmap_max": 16, "dlatent_size": 16}
        generator = part(
            "G_style",
            {"lod": 0, "dlatent_avg": model.mean_w},
            static_kwargs=easy(design | {"mapping_layers": 2} | switches),
            components=easy(
                mapping=part("G_mapping", mapping), synthesis=part("G_synthesis", synthesis)
            ),
        )
        path = tmp_path / "network.pkl"
        path.write_bytes(pickle.dumps((None, part("D_basic", {}), generator), protocol))
        return path

    return dump


def test_every_array_arrives_and_nothing_runs(dump, tmp_path):
    model = seeded_model(size=128)
    for protocol in (4, 5):
        imported = nstjax.import_model(dump(model, protocol))
        found, expected = flat(imported.variables), flat(model.variables)
        assert found.keys() == expected.keys()
        assert all(np.array_equal(found[name], expected[name]) for name in found)
    assert "CC BY-NC" in imported.card["terms"]
    assert not (tmp_path / "ran").exists()
    for switch in ({"label_size": 10}, {"nonlinearity": "relu"}, {"blur_filter": [1, 3, 3, 1]}):
        with pytest.raises(nstjax.InputError, match=next(iter(switch))):
            nstjax.import_model(dump(model, **switch))


def test_other_pickles_are_refused_by_name(tmp_path, capsys):
    class Opens:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    whole, path = pickle.dumps([np.zeros(99, np.float32)]), tmp_path / "other.pkl"
    for data in (pickle.dumps(Opens()), whole, whole[:200], b"", b"<html>"):
        path.write_bytes(data)
        assert main(["import", str(path), "-o", str(tmp_path / "out.safetensors")]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert "other.pkl" in line
    assert [file.name for file in tmp_path.iterdir()] == ["other.pkl"]
