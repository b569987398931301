"""The other commands: as a whole process, cold and warm, and again inside a running Python."""

import functools
import itertools
import json
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

import nstjax
from experiments.benchmark.rows import PAINTING, PHOTO, Job, Row, Setup, fitted
from experiments.benchmark.sides import command, start_side

_VIDEO, _FRAMES = (640, 360), 100
_VIDEO_SHARE, _SWEEP_RATIO = 0.7, 2.0
_TRAIN = "--run OUT --content photos --steps 12 --log-every 4 -q"


class Feature(NamedTuple):
    """OUT stands for a new name each time. `inputs` write what the command reads.

    One that `repeats` is timed in a running Python too.
    """

    words: str
    inputs: tuple[Callable[[Path], object], ...] = ()
    on_gpu: bool = False
    repeats: bool = True


def _photos(folder: Path, count: int = 12) -> None:
    """Of many sizes."""
    (folder / "photos").mkdir()
    for index, size in enumerate(np.random.default_rng(0).integers(130, 500, (count, 2))):
        Image.fromarray(fitted(PHOTO, tuple(size))).save(folder / f"photos/{index}.jpg")


def _clip(folder: Path, count: int = _FRAMES) -> None:
    """A pan, forwards and backwards."""
    import av

    wide = fitted(PHOTO, (_VIDEO[0] + 100, _VIDEO[1]))
    with av.open(folder / "clip.mp4", "w") as file:
        stream = file.add_stream("libx264", 30, {"preset": "veryfast"})
        stream.cctx.width, stream.cctx.height = _VIDEO
        for index in range(count):
            frame = np.ascontiguousarray(wide[:, abs(index % 200 - 100) :][:, : _VIDEO[0]])
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        file.mux(stream.encode(None))


def _result(folder: Path) -> None:
    command(
        ["stylize", PHOTO, PAINTING, "-o", folder / "result.png", "-q"], folder / "photos", False
    )


def _classes(folder: Path) -> None:
    """Small crops of each example picture."""
    for path in (PHOTO, PAINTING):
        (own := folder / "classes" / path.stem).mkdir(parents=True)
        for index, crop in enumerate(np.split(fitted(path, (32 * 20, 32)), 20, 1)):
            Image.fromarray(crop).save(own / f"{index}.png")


def _search(folder: Path) -> None:
    top = {"method": "johnson", "preset": "tiny", "content": "photos", "style": str(PAINTING)}
    grid = {"grid.seed": [0, 1], "grid.learning_rate": [1e-3, 3e-3], "grid.content_weight": [1, 2]}
    lines = (f"{key} = {json.dumps(value)}" for key, value in (top | grid).items())
    (folder / "sweep.toml").write_text("\n".join(lines))


FEATURES = {
    "help": Feature("stylize --help", repeats=False),
    "encode": Feature("encode STYLE -o OUT.safetensors"),
    "export": Feature("export fast -o OUT"),
    "replay": Feature("replay result.png --inputs PHOTO STYLE -o OUT.png -q", (_photos, _result)),
    "folder": Feature("stylize photos STYLE -o OUT -q", (functools.partial(_photos, count=100),)),
    "video": Feature("stylize clip.mp4 STYLE -o OUT.mp4 -q", (_clip,)),
    "generate": Feature("generate --seeds 0-7 -o OUT -q", on_gpu=True),
    "generate-many": Feature("generate --seeds 0-999 -o OUT -q"),
    "project": Feature("project PHOTO --steps 100 -o OUT.png -q"),
    "evaluate": Feature(
        "evaluate --content classes --metrics fid --samples 40 -q", (_classes,), repeats=False
    ),
    "directions": Feature(
        "directions --labels classes --classifier-steps 20 --samples 200 -o OUT.safetensors -q",
        (_classes,),
        repeats=False,
    ),
    "train-johnson": Feature(
        f"train johnson --style STYLE {_TRAIN}", (_photos,), on_gpu=True, repeats=False
    ),
    "train-fast": Feature(f"train fast --style photos {_TRAIN}", (_photos,), repeats=False),
    "compare": Feature("compare fast adain --content PHOTO --style STYLE -o OUT -q", repeats=False),
    "sweep": Feature("sweep sweep.toml --out OUT -q", (_photos, _search), repeats=False),
}


def jobs(setup: Setup) -> dict[str, Callable[[Path], Job]]:
    chosen = {name: one for name, one in FEATURES.items() if one.on_gpu or not setup.gpu}
    found = {name: functools.partial(_run, name, one, setup) for name, one in chosen.items()}
    return found | {"loader": functools.partial(_loader, setup)}


def _run(name: str, feature: Feature, setup: Setup, folder: Path) -> Job:
    numbers, names = itertools.count(), {"PHOTO": PHOTO, "STYLE": PAINTING}

    def words() -> list:
        text = feature.words.replace("OUT", f"out{next(numbers)}")
        return [names.get(word, word) for word in text.split()]

    for write in feature.inputs:
        write(folder)
    (cold, _), (warm, gigabytes) = (command(words(), folder, setup.gpu) for _ in range(2))
    cells: dict[str, Any] = {"Feature": name, "Cold, s": cold, "Warm, s": warm, "GB": gigabytes}
    with start_side(sys.executable, "user", folder, setup.gpu) as ask:
        if feature.repeats:
            ask("run", words=words())
        yield None

        standing = None
        if feature.repeats:
            cells["Python, s"] = ask("run", words=words())["seconds"]
        if name == "video":
            share = ask("time_frames", size=_VIDEO, count=_FRAMES)["seconds"] / cells["Python, s"]
            cells["Also"], standing = f"{share:.0%} of the bare model's rate", share / _VIDEO_SHARE
        if name.startswith("train"):
            *_, before, last = map(json.loads, (folder / "out1/metrics.jsonl").open())
            step = (last["seconds"] - before["seconds"]) / (last["step"] - before["step"])
            cells["Also"] = f"{1000 * step:.0f} ms a step"
        if name == "sweep":
            trials = nstjax.sweep(folder / "sweep.toml", output=folder / "alone", dry_run=True)
            each = ([*shlex.split(trial["command"])[1:], "-q"] for trial in trials[:3])
            alone = len(trials) * min(command(one, folder, setup.gpu)[0] for one in each)
            cells["Also"] = f"{alone / warm:.1f} times as fast as {len(trials)} warm commands"
            standing = alone / warm / _SWEEP_RATIO
        yield Row(cells, standing)


def _loader(setup: Setup, folder: Path) -> Job:
    """A thousand crops of 256 px, from JPEGs of COCO's usual size."""
    (photos := folder / "photos").mkdir()
    Image.fromarray(fitted(PHOTO, (640, 480))).save(photos / "0.jpg", quality=95)
    for index in range(1, 1000):
        (photos / f"{index}.jpg").hardlink_to(photos / "0.jpg")
    with start_side(sys.executable, "user", folder, setup.gpu) as ask:
        yield None
        taken = ask("time_loader", folder=photos, batches=100)["seconds"]
        yield Row({"Feature": "loader", "Python, s": taken, "Also": f"{1000 / taken:.0f} a second"})
