"""Trains `munit`, `auggan` and `line-art` briefly, and scores them on pictures that they never saw.

    python -m experiments.applications.translation_runs SETS RUNS [RUN ...] [--score-only]

SETS is laid out by data_sets.py. Each run takes about a quarter of an hour on two cores, and the
same command continues it. docs/translation.md has the results.
"""

import argparse
import functools
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from PIL import Image, ImageOps

import nstjax
from nstjax.apps.translation.networks.line_art import hint_of, lines_of

SIDE, MOST = 128, 80


def recipes(sets: Path) -> dict[str, dict[str, Any]]:
    labels = {"labels": sets / "camvid/train/labels", "classes": 11}
    nights = sets / "webcams/train/night"
    return {
        "munit": {
            "content": sets / "yosemite/train/summer",
            "style": sets / "yosemite/train/winter",
        },
        "munit-night": {"content": sets / "webcams/train/day", "style": nights, "steps": 1000},
        "auggan": {"content": sets / "days", "style": nights, **labels},
        "line-art": {"content": sets / "clip/train"},
    }


def pictures(folder: Path, method: Image.Resampling = Image.Resampling.LANCZOS) -> np.ndarray:
    paths = sorted(folder.iterdir())
    chosen = paths[:: -(-len(paths) // MOST)]
    return np.stack([ImageOps.fit(Image.open(path), (SIDE, SIDE), method) for path in chosen])


def classifier(features: Callable, first: Any, second: Any) -> Callable[[Any], float]:
    """A ridge regression. It gives the share of some pictures that it takes for the second kind."""
    known = np.array([features(x) for x in (*first, *second)])
    centre, signs = known.mean(0), np.r_[-np.ones(len(first)), np.ones(len(second))]
    scatter = (known - centre).T @ (known - centre)
    ridge = np.trace(scatter) / len(scatter) * np.eye(len(scatter))
    weights = np.linalg.solve(scatter + ridge, (known - centre).T @ signs)
    return lambda images: float(np.mean([(features(x) - centre) @ weights > 0 for x in images]))


def domain_scores(model: Any, root: Path, names: tuple[str, str]) -> dict[str, float]:
    train, test = (
        [pictures(root / part / n) / np.float32(255) for n in names] for part in ("train", "test")
    )
    vgg, scores = nstjax.load_vgg().configured(tuned=False), {}
    encode = jax.jit(lambda vgg, x: vgg(x[None], ["relu3_1"])["relu3_1"].mean((0, 1, 2)))
    judges = {
        "colours": classifier(jax.jit(lambda x: hint_of(x[None])[0]), *train),
        "VGG": classifier(functools.partial(encode, vgg), *train),
    }
    for own, images in enumerate(test):
        way = model.redesigned(reverse=bool(own))
        results = [way.run(x, None, seed, tuned=False) for seed, x in enumerate(images)]
        for judge, share in judges.items():
            scores[f"{names[own]} taken for {names[1]}, by {judge}"] = share(images)
            scores[f"{names[own]}, translated, by {judge}"] = share(results)
    if model.has_codes:
        drawn = [model.run(test[0], None, seed, tuned=False) for seed in range(4)]
        gaps = [np.abs(a - b).mean() for a, b in itertools.combinations(drawn, 2)]
        scores["mean difference between seeds"] = float(np.mean(gaps))
        codes = np.stack([model.encode_style(x) for x in test[1]])
        guided = model.run(test[0], codes, tuned=False)
        light = (np.mean(x, (1, 2, 3)) for x in (guided, test[1]))
        scores["correlation of a result's brightness with its example's"] = np.corrcoef(*light)[
            0, 1
        ]
    return scores


def label_scores(model: Any, test: Path) -> dict[str, float]:
    paths = sorted((test / "day").iterdir())[::4]
    images = np.stack([Image.open(path).resize((160, 120)) for path in paths]) / np.float32(255)
    labels = [Image.open(test / "labels" / f"{path.stem}.png") for path in paths]
    truth = np.stack([x.resize((160, 120), Image.Resampling.NEAREST) for x in labels])
    segment = jax.jit(lambda x: model.network.apply(model.variables, x, 0, method="out_of")[1])
    found, known = np.asarray(segment(images)).argmax(-1), truth < model.design.classes
    commonest = np.bincount(truth[known]).max() / known.sum()
    return {"pixels labelled right": (found == truth)[known].mean(), "commonest class": commonest}


def coloring_scores(model: Any, test: Path) -> dict[str, float]:
    images = pictures(test) / np.float32(255)
    lines, codes = lines_of(images), np.stack([model.encode_style(x) for x in images])
    results = {
        "error of the bare lines": lines,
        "with another picture as reference": model.run(lines, np.roll(codes, 1, 0), tuned=False),
        "with its own": model.run(lines, codes, tuned=False),
    }
    return {name: np.abs(x - images).mean() for name, x in results.items()}


def scores_of(name: str, model: Any, sets: Path) -> dict[str, float]:
    if name == "munit":
        return domain_scores(model, sets / "yosemite", ("summer", "winter"))
    if name != "line-art":
        labelled = label_scores(model, sets / "camvid/test") if name == "auggan" else {}
        return domain_scores(model, sets / "webcams", ("day", "night")) | labelled
    return coloring_scores(model, sets / "clip/test")


def main(sets: Path, runs: Path, names: list[str], score_only: bool) -> None:
    for name in names or recipes(sets):
        if not score_only:
            method = name.removesuffix("-night")
            nstjax.train_model(method, run=runs / name, progress=True, **recipes(sets)[name])
        model = nstjax.load(runs / name)
        print(f"{name}, {model.parameter_count:,} parameters, {model.card['steps']} steps")
        for score, value in scores_of(name, model, sets).items():
            print(f"  {score}: {value:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("sets", "runs"):
        parser.add_argument(name, type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--score-only", action="store_true")
    main(**vars(parser.parse_args()))
