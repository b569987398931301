"""Times a sweep of short trials against the same trials as separate commands.

    python -m experiments.sweep_speed PHOTOS [--seeds 2] [--preset tiny] [--steps 20]

Each side starts once with no compiled programs, and once with those of its first start. Further
flags go to `nstjax sweep`. It takes about four minutes on two cores.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import nstjax
from experiments.sides import ROOT, seconds


def timed(commands: list[list], cache: Path) -> float:
    environment = os.environ | {"NSTJAX_CACHE": str(cache)}
    settings = {"env": environment, "check": True, "stdout": subprocess.DEVNULL}
    return seconds(
        lambda: [subprocess.run([sys.executable, "-m", *x, "-q"], **settings) for x in commands]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--seeds", type=int, default=2, help="each gives four trials")
    parser.add_argument("--preset", default="tiny")
    parser.add_argument("--steps", type=int, default=20)
    given, flags = parser.parse_known_args()
    top = {"method": "johnson", "preset": given.preset, "steps": given.steps}
    top |= {"content": given.photos.absolute(), "style": ROOT / "docs/examples/starry_night.jpg"}
    grid = {"seed": [*range(given.seeds)], "learning_rate": [1e-3, 3e-3], "content_weight": [1, 2]}

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = [f"{key} = {json.dumps(x, default=str)}" for key, x in top.items()]
        lines += [f"grid.{key} = {values}" for key, values in grid.items()]
        (file := folder / "sweep.toml").write_text("\n".join(lines))
        for start in ("first", "second"):
            trials = nstjax.sweep(file, output=folder / f"alone-{start}", dry_run=True)
            alone = timed([shlex.split(trial["command"]) for trial in trials], folder / "alone")
            sweep = ["nstjax", "sweep", file, "--out", folder / f"swept-{start}", *flags]
            swept = timed([sweep], folder / "swept")
            print(
                f"{start} start: {len(trials)} commands {alone:.1f} s, the sweep {swept:.1f} s, "
                f"a share of {swept / alone:.2f}"
            )


main()
