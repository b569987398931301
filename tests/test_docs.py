import re

import pytest

from nstjax.methods import METHODS
from nstjax.options import flag
from tests.support import ROOT


@pytest.mark.pretrained
def test_the_python_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_every_option_is_documented():
    for method in METHODS.values():
        page = (ROOT / "docs" / f"{method.name}.md").read_text()
        assert not [name for name, _ in method.presets["default"] if f"`{flag(name)}" not in page]
