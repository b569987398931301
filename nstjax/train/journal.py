"""What a run shows of itself: a progress bar, metrics.jsonl, TensorBoard curves and samples."""

import contextlib
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from tensorboardX import summary
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tqdm import tqdm

from nstjax.files.atomic import write_atomically, writing_to
from nstjax.files.writing import Output
from nstjax.train.run_folder import METRICS, SAMPLES, TENSORBOARD

_SECONDS_BETWEEN_FLUSHES = 30


class Journal:
    """Forgets whatever was logged after `step`, where the run goes on."""

    def __init__(self, folder: Path, step: int, steps: int, progress: bool) -> None:
        self._folder = folder
        with writing_to(folder):
            (folder / SAMPLES).mkdir(parents=True, exist_ok=True)
        kept = (json.dumps(row) + "\n" for row in read_metrics(folder) if row["step"] <= step)
        write_atomically(folder / METRICS, "".join(kept).encode())
        self._board = _Board(folder.resolve() / TENSORBOARD, step + 1)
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
        with writing_to(path := self._folder / METRICS), path.open("a") as file:
            print(json.dumps({"step": step, "seconds": round(seconds, 3), **values}), file=file)
        for name, value in values.items():
            self._board.add(step, summary=summary.scalar(name.replace(" ", "_"), value))
        self._bar.set_postfix(loss=f"{values['loss']:.4g}", refresh=False)

    def show(self, step: int, picture: np.ndarray) -> None:
        Output(self._folder / SAMPLES / f"{step:07}.jpg", overwrite=True).write(picture, "")
        self._board.add(step, summary=summary.image("samples", picture, dataformats="HWC"))
        self._board.flush()

    def close(self) -> None:
        self._bar.close()
        self._board.close()


class _Board:
    """On a full disk `SummaryWriter`'s thread dies, and the run then waits for it for ever."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self._folder, self._flushed = folder, time.monotonic()
        with writing_to(folder):
            folder.mkdir(exist_ok=True)
            self._file = EventsWriter(str(folder / "events"))
        # TensorBoard then forgets what earlier files hold from this step on.
        self.add(first_step, session_log=SessionLog(status=SessionLog.START))

    def add(self, step: int, **fields: Any) -> None:
        with writing_to(self._folder):
            self._file.write_event(Event(wall_time=time.time(), step=step, **fields))
        if time.monotonic() - self._flushed > _SECONDS_BETWEEN_FLUSHES:
            self.flush()

    def flush(self) -> None:
        with writing_to(self._folder):
            self._file.flush()
        self._flushed = time.monotonic()

    def close(self) -> None:
        with writing_to(self._folder):
            self._file.close()


def read_metrics(folder: Path) -> list[dict[str, Any]]:
    rows, path = [], folder / METRICS
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with contextlib.suppress(ValueError):  # A kill can cut the last line short.
            rows.append(json.loads(line))
    return rows
