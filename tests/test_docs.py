import re

import pytest

from nstjax import apps
from nstjax.bench.options import CompareOptions
from nstjax.methods import METHODS
from nstjax.methods.stylegan import controls
from nstjax.options import flag
from tests.support import ROOT


@pytest.mark.slow
@pytest.mark.pretrained
@pytest.mark.usefixtures("quick_compiling")
def test_the_python_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_every_option_is_documented():
    for method in METHODS.values():
        if not method.painter or method.name in apps.METHODS:
            continue
        own = "any-style" if method.family == "any style" else "networks"
        pages = (own, "training") if method.trainable else (method.name,)
        text = "".join((ROOT / "docs" / f"{page}.md").read_text() for page in pages)
        options = [*method.presets["default"]]
        options += method.training().preset("compact") if method.trainable else []
        assert not [name for name, _ in options if f"`{flag(name)}" not in text]


@pytest.mark.parametrize("group", apps.GROUPS, ids=lambda group: group.__name__)
def test_every_option_of_an_application_is_documented(group):
    own = group.__name__.rpartition(".")[2]
    bases = {"photo": ["any-style"], "guided": ["gatys"]}.get(own, [])
    pages = own, *bases, "applications", "training"
    text = "".join((ROOT / "docs" / f"{page}.md").read_text() for page in pages)
    for method in group.METHODS:
        options = [*method.presets["default"]]
        options += method.training().preset("compact") if method.trainable else []
        assert not [name for name, _ in options if f"`{flag(name)}" not in text]


def test_the_table_of_methods_is_the_commands():
    rows = re.findall(r"^\| \[`(.+?)`.*\| (.+) \|$", (ROOT / "docs/methods.md").read_text(), re.M)
    assert dict(rows) == {name: method.verified for name, method in METHODS.items()}


def test_every_option_of_compare_is_documented():
    text = (ROOT / "docs/comparing.md").read_text().replace("--no-", "--")
    assert not [name for name in CompareOptions.model_fields if f"`{flag(name)}" not in text]


def test_every_option_of_stylegan_is_documented():
    pages = ("stylegan", "stylegan-training", "stylegan-metrics", "training")
    text = "".join((ROOT / "docs" / f"{page}.md").read_text() for page in pages)
    kinds = controls.GenerateOptions, controls.ProjectOptions, controls.EvaluateOptions
    names = [name for kind in kinds for name in kind.model_fields]
    names += [name for name, _ in METHODS["stylegan"].training().preset("compact")]
    assert not [name for name in names if f"`{flag(name)}" not in text]
