"""What a run shows of itself: a progress bar, metrics.jsonl, TensorBoard curves and samples."""

import contextlib
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from tensorboardX import SummaryWriter
from tqdm import tqdm

from nstjax.files.atomic import write_atomically
from nstjax.files.writing import Output
from nstjax.train.run_folder import METRICS, SAMPLES, TENSORBOARD


class Journal:
    """Forgets whatever was logged after `step`, where the run goes on."""

    def __init__(self, folder: Path, step: int, steps: int, progress: bool) -> None:
        self._folder = folder
        (folder / SAMPLES).mkdir(parents=True, exist_ok=True)
        kept = (json.dumps(row) + "\n" for row in read_metrics(folder) if row["step"] <= step)
        write_atomically(folder / METRICS, "".join(kept).encode())
        self._board = SummaryWriter(str(folder.resolve() / TENSORBOARD), purge_step=step + 1)
        self._bar = tqdm(
            total=steps,
            initial=step,
            unit="step",
            disable=not progress,
            mininterval=0.2 if sys.stderr.isatty() else 30,
            leave=False,
        )

    def advance(self) -> None:
        self._bar.update()

    def log(self, step: int, seconds: float, values: dict[str, float]) -> None:
        with (self._folder / METRICS).open("a") as file:
            print(json.dumps({"step": step, "seconds": round(seconds, 3), **values}), file=file)
        for name, value in values.items():
            self._board.add_scalar(name.replace(" ", "_"), value, step)
        self._bar.set_postfix(loss=f"{values['loss']:.4g}", refresh=False)

    def show(self, step: int, picture: np.ndarray) -> None:
        Output(self._folder / SAMPLES / f"{step:07}.jpg", overwrite=True).write(picture, "")
        self._board.add_image("samples", picture, step, dataformats="HWC")
        self._board.flush()

    def close(self) -> None:
        self._bar.close()
        self._board.close()


def read_metrics(folder: Path) -> list[dict[str, Any]]:
    rows, path = [], folder / METRICS
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with contextlib.suppress(ValueError):  # A kill can cut the last line short.
            rows.append(json.loads(line))
    return rows
