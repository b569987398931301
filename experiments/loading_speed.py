"""Measures how many training examples a second the loader makes, on one core and on all.

    python -m experiments.loading_speed [FOLDER | tfds:NAME]

Without an argument it makes JPEGs of COCO's usual size and of a camera's. Linux only.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from experiments.sides import ROOT
from nstjax.train.data import Sampler
from nstjax.train.options import TrainOptions
from nstjax.train.sources import open_source

OPTIONS = TrainOptions(batch=16, size=256)
SECONDS = 4
COPIES = 1000  # Grain shuffles a handful of files far more slowly than a data set.


def measure(content: str | Path, cores: set[int]) -> float:
    os.sched_setaffinity(0, cores)  # The loader's threads start later, and inherit it.
    sampler, began = Sampler(open_source(content), OPTIONS), time.perf_counter()
    rows = np.arange(OPTIONS.batch)
    with sampler.batches(
        range(10**6), lambda _: OPTIONS.size, lambda n: n * len(rows) + rows
    ) as batches:
        for count, _ in enumerate(batches, 1):
            if (elapsed := time.perf_counter() - began) > SECONDS:
                rate = count * OPTIONS.batch / elapsed
                break
    time.sleep(2)  # The threads finish the batches that they have begun.
    return rate


def report(label: str, content: str | Path) -> None:
    cores = os.sched_getaffinity(0)
    one, every = measure(content, {min(cores)}), measure(content, cores)
    print(f"{label}: {one:.0f} a second on one core, {every:.0f} on {len(cores)}")


def main() -> None:
    if len(sys.argv) > 1:
        return report(sys.argv[1], sys.argv[1])
    for size in ((640, 480), (4000, 3000)):
        with tempfile.TemporaryDirectory() as folder:
            for path in (ROOT / "docs/examples").glob("*.jpg"):
                Image.open(path).resize(size).save(Path(folder, path.name), quality=95)
                for copy in range(COPIES):
                    Path(folder, f"{copy}{path.name}").hardlink_to(Path(folder, path.name))
            report("{}x{} JPEG".format(*size), folder)


main()
