"""Trains the bundled StyleGAN on Fashion-MNIST, and puts it into the package in float16.

    python -m experiments.stylegan.bundled --runs runs [--data DIR]

DIR holds the original .gz files; by default, where Debian's dataset-fashion-mnist puts them. It
takes 80 minutes on one core, and the same command continues. The best checkpoint is bundled,
with a direction for each class.
"""

import argparse
from pathlib import Path

import nstjax
from experiments.stylegan import fashion
from nstjax.files.model import bundled_model
from nstjax.runtime.memory import reuse_freed_memory

RECIPE = {"grey": True, "augment": False, "score_samples": 1000, "extractor_size": 75}
TERMS = (
    "Apache-2.0. Trained on Fashion-MNIST (Xiao, Rasul and Vollgraf; copyright 2017 Zalando SE, "
    "MIT licence)."
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=fashion.DEBIAN)
    parser.add_argument("--runs", type=Path, required=True)
    arguments = parser.parse_args()

    reuse_freed_memory()
    run, pictures = (
        arguments.runs / "stylegan",
        fashion.unpack(arguments.data, arguments.runs / "fashion"),
    )
    nstjax.train_model(
        "stylegan", run=run, content=pictures, save_every=800, terms=TERMS, progress=True, **RECIPE
    )
    model = nstjax.find_directions(run / "best.safetensors", labels=pictures, progress=True)
    nstjax.save(model, bundled_model("stylegan"), half=True, overwrite=True)


if __name__ == "__main__":
    main()
