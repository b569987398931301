"""Makes docs/pictures/GROUP.webp from the cases in this folder's GROUP.py.

    python -m experiments.applications.pictures DATA WORK GROUP [METHOD ...]

DATA has showcase/, as docs/pictures/README.md credits it. Single results are kept in WORK, and made
again only for the methods named.
"""

import argparse
import importlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import nstjax
from experiments.gallery import cell, save


def main(data: Path, work: Path, group: str, methods: list[str]) -> None:
    module, cells = importlib.import_module(f"{__package__}.{group}"), []
    for number, case in enumerate(module.cases(data, work)):
        path = work / f"{group}-{number}.png"
        if case.method in methods or not path.exists():
            saving = {"output": path, "overwrite": True, **case.options}
            nstjax.stylize(case.content, list(case.styles), method=case.method, **saving)
        result = ImageOps.pad(Image.open(path).convert("RGB"), module.CELL, color="white")
        cells.append(
            cell(np.asarray(result) / 255, module.CELL, case.shown, case.label or case.method)
        )
    save(group, cells, module.COLUMNS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in (("data", Path), ("work", Path), ("group", str)):
        parser.add_argument(name, type=kind)
    parser.add_argument("methods", nargs="*")
    main(**vars(parser.parse_args()))
