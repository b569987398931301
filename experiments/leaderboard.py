"""Compares the core's bundled methods that paint, and Gatys's, on pairs that none has trained on.

    python -m experiments.leaderboard SHOWCASE OUT

SHOWCASE holds content/ and styles/. The styles are those that the models of few styles know. It
takes about 25 minutes on two cores, most of it Gatys's. docs/leaderboard.md is from the
results.csv in OUT. LPIPS and ArtFID need `pip install --no-deps lpips`.
"""

import sys
from pathlib import Path

from nstjax import apps
from nstjax.cli.main import main as command
from nstjax.methods import METHODS

PHOTOS = "bakery", "golden_gate", "landscape", "portrait"
STYLES = "hokusai", "kandinsky", "munch", "picabia", "van-gogh"


def main() -> None:
    showcase, output = map(Path, sys.argv[1:])
    photos = [showcase / "content" / f"{name}.jpg" for name in PHOTOS]
    styles = [next(showcase.glob(f"styles/{name}*")) for name in STYLES]
    names = [
        name for name, method in METHODS.items() if method.painter and name not in apps.METHODS
    ]
    words = ["compare", *names, "--content", *photos, "--style", *styles, "-o", output]
    sys.exit(command(list(map(str, words))))


main()
