"""Trains the bundled models, and puts them into the package in float16.

    python -m experiments.bundled_weights --data DATA --runs runs [--minutes N] [--only METHOD ...]

DATA holds photos/, paintings/, showcase/styles/ and showcase/content/. Each model takes its
recipe's steps or, with --minutes, its share of that time. The same command continues. Further flags
go to `nstjax train`: with no network give `--encoder FILE`; on a GPU `--batch 16 --size 256`.
The other methods of any style but `fast` and `photo` start from the bundled `wct`. `zmnet` needs
the extra `words`, unless titles.safetensors is in the folder of runs already.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import jax

import nstjax
from nstjax.files.model import bundled_model

TERMS = (
    "Apache-2.0. Trained on public-domain paintings and on photos from the NIPS 2017 adversarial "
    "development set (Flickr, CC BY 2.0), Cloudinary's CID22 and Celebi and Perez-Delgado's CQ100 "
    "(CC BY-SA 4.0), CLIC 2025 (Unsplash License) and the Kodak suite."
)
PAINTINGS = (
    "The paintings' scans are mostly WikiArt's, which offers them for non-commercial research, and "
    "the Art Institute of Chicago's (CC0)."
)


class Recipe(NamedTuple):
    """Styles go by the start of their file's name; none are all the paintings.

    `share` is of a time budget.
    """

    styles: tuple[str, ...]
    steps: int
    share: int = 1
    flags: str = ""


RECIPES = {
    "fast": Recipe((), 5000, 8, "--save-every 500"),
    "wct": Recipe((), 1500, 2, "--distil-steps 4000"),
    "adain": Recipe((), 2000),
    "style-swap": Recipe((), 800),
    "avatar": Recipe((), 1000),
    "din": Recipe((), 2000),
    "meta": Recipe((), 1000),
    "zmnet": Recipe((), 2000, 1, "--embedding 384"),
    "linear": Recipe((), 1500),
    "mccnet": Recipe((), 6000, 2, "--save-every 500"),
    "photo": Recipe((), 1500, 2, "--save-every 250 --log-every 25"),
    "cin": Recipe(
        ("",), 16_500, 8, "--decay-steps 600 --small-size 96 --small-steps 14000 --size 160"
    ),
    "johnson": Recipe(("van-gogh",), 2400),
    "texture-net": Recipe(("kandinsky",), 1200),
    "texture-net-v2": Recipe(("hokusai",), 1600),
    "mgan": Recipe(("picabia",), 2500),
    "stylebank": Recipe(("munch", "picabia", "piranesi"), 2000),
    "diversified": Recipe(("hokusai", "kandinsky", "van-gogh"), 2500),
    "msgnet": Recipe(("munch", "picabia", "van-gogh"), 4000),
}

# A second run, from the float16 model of the first.
FURTHER = {
    "style-swap": "--steps 3000",
    "avatar": "--steps 2500",
    "diversified": "--steps 4000",
    "texture-net": "--steps 2000 --content-weight 1.2 --tone-weight 0.8",
}


def command(method: str, data: Path, run: Path) -> list[str]:
    recipe, showcase = RECIPES[method], data / "showcase"
    styles = [path for name in recipe.styles for path in sorted(showcase.glob(f"styles/{name}*"))]
    styles, terms = (styles, TERMS) if styles else ([data / "paintings"], f"{TERMS} {PAINTINGS}")
    if method == "photo":
        styles = [path for path in sorted(data.glob("photos/*.jpg")) if not path.match("coco_*")]
        terms = TERMS.replace("public-domain paintings and on ", "")
    words = [
        *("train", method, "--run", run, "--steps", recipe.steps, "--terms", terms),
        *("--content", data / "photos", "--exclude", "coco_*", "--held-out", showcase / "content"),
        *("--style", *styles, *recipe.flags.split()),
    ]
    if method == "zmnet":
        if not (titles := run.parent / "titles.safetensors").exists():
            from experiments.title_embeddings import save_titles

            run.parent.mkdir(parents=True, exist_ok=True)
            save_titles(data / "paintings", titles)
        words += ["--embeddings", titles]
    return [sys.executable, "-m", "nstjax", *map(str, words)]


def trained(method: str, data: Path, run: Path, flags: list[str]) -> Any:
    if status := subprocess.call([*command(method, data, run), *flags]):
        sys.exit(status)
    return nstjax.load(run)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=Path, required=True)
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--out", type=Path, help="a folder for the models, in place of the package")
    arguments, flags = parser.parse_known_args()

    jax.config.update("jax_platforms", "cpu")  # The accelerator is left to the training.
    began, methods = time.monotonic(), arguments.only
    for index, method in enumerate(methods):
        budget = []
        if arguments.minutes:
            left = arguments.minutes - (time.monotonic() - began) / 60
            share = RECIPES[method].share / sum(RECIPES[m].share for m in methods[index:])
            budget = ["--steps", str(10**8), "--minutes", str(max(left * share, 0.01))]
        run = arguments.runs / method
        model = trained(method, arguments.data, run, [*budget, *flags])
        if method in FURTHER and not budget:
            nstjax.save(model, start := run / "half.safetensors", half=True, overwrite=True)
            further = ["--weights", str(start), "--seed", "1", *FURTHER[method].split(), *flags]
            model = trained(method, arguments.data, run.with_name(f"{method}-further"), further)
        target = bundled_model(method)
        target = arguments.out / target.name if arguments.out else target
        target.parent.mkdir(parents=True, exist_ok=True)
        nstjax.save(model, target, half=True, overwrite=True)


if __name__ == "__main__":
    main()
