import re

import pytest

from nstjax.cli.main import main
from tests.support import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_compiling")]


def run_examples(page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {"__name__": __name__})


def test_deploying(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["export", "adain", "-o", "painter.jax"]) == 0
    run_examples("deploy.md")


@pytest.mark.pretrained
def test_the_parts():
    run_examples("parts.md")
