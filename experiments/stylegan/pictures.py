"""Makes the pictures of the bundled StyleGAN. It needs Matplotlib, and the folder of its recipe.

python -m experiments.stylegan.pictures RUNS
"""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import nstjax
from experiments import ROOT

RUNS, PICTURES, GAP = Path(sys.argv[1]), ROOT / "docs/pictures", 8


def save(name: str, *figures: np.ndarray) -> None:
    """Side by side, at twice their size."""
    height = max(map(len, figures))
    padded = [
        np.pad(x[..., 0], ((0, height - len(x)), (0, GAP)), constant_values=1) for x in figures
    ]
    pixels = np.uint8(np.rint(np.hstack(padded)[:, :-GAP] * 255)).repeat(2, 0).repeat(2, 1)
    Image.fromarray(pixels).save(PICTURES / f"stylegan_{name}.png", optimize=True)


def fid_curve() -> None:
    rows = map(json.loads, (RUNS / "stylegan/metrics.jsonl").read_text().splitlines())
    batch = json.loads((RUNS / "stylegan/config.json").read_text())["batch"]
    thousands, scores = np.array(
        [(r["step"] * batch / 1000, r["fid"]) for r in rows if "fid" in r]
    ).T
    figure = Figure((6, 2.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(thousands, scores, marker=".")
    axes.set(xlabel="Thousands of real pictures shown", ylabel="FID of 1,000, at 75 px", ylim=0)
    axes.grid(alpha=0.3)
    figure.savefig(PICTURES / "stylegan_fid.png")


def main() -> None:
    model = nstjax.load("stylegan")

    def figure(name: str, seeds: str, **options: object) -> np.ndarray:
        return nstjax.generate(seeds, weights=model, figure=name, **options)

    save("samples", figure("grid", "0-71"))
    save("figures", figure("mixing", "1,6", mix_seeds="4,5,9,15,25"), figure("truncation", "1-7"))
    edits = [
        figure("edit", seeds, edit=name, amount=3)
        for name, seeds in (("trouser", "5,6"), ("sneaker", "3,5"))
    ]
    save("controls", figure("noise", "13-16"), figure("variation", "13-16"), np.vstack(edits))
    fid_curve()


main()
