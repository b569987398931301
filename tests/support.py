import contextlib
import json
import sys
import time
from pathlib import Path

import jax
import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
EXAMPLES = ROOT / "docs" / "examples"
COMMAND = [sys.executable, "-m", "nstjax"]


def assert_close(actual, expected, tolerance=1e-4):
    """Every array of two trees agrees, relative to the largest expected value."""
    for ours, theirs in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert np.shape(ours) == np.shape(theirs)
        error, scale = np.abs(np.asarray(ours) - theirs).max(), np.abs(theirs).max()
        assert error <= tolerance * scale, f"off by {error} in {scale}, shape {np.shape(ours)}"


def picture(seed, height=48, width=56):
    """Coloured blobs with some grain, as uint8. Each seed has its own cast."""
    rng = np.random.default_rng(seed)
    blobs = np.uint8(rng.random((5, 5, 3)) * 110 + rng.random(3) * 110)
    smooth = Image.fromarray(blobs).resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(smooth) + rng.integers(0, 30, (height, width, 3), np.uint8)


def save_picture(path, seed=0, size=(48, 56), **settings):
    Image.fromarray(picture(seed, *size)).save(path, **settings)
    return path


def seeded_vgg(depth):
    """Random weights under torchvision's names."""
    indices = {
        16: (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28),
        19: (0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28, 30, 32, 34),
    }[depth]
    widths = [64, 64, 128, 128] + [256] * (3 if depth == 16 else 4) + [512] * 8
    rng, tensors = np.random.default_rng(depth), {}
    for index, inputs, outputs in zip(indices, [3, *widths], widths, strict=False):
        kernel = rng.standard_normal((outputs, inputs, 3, 3), np.float32)
        tensors[f"features.{index}.weight"] = kernel * np.float32((2 / 9 / inputs) ** 0.5)
        tensors[f"features.{index}.bias"] = rng.standard_normal(outputs, np.float32) / 10
    return tensors


def metrics(run, name=None):
    rows = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    return np.array([row[name] for row in rows]) if name else rows


def wait_for(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.002)


def flags(options):
    """Python's options as the command's."""
    words = []
    for name, value in options.items():
        values = value if isinstance(value, list) else [value]
        words += ["--" + name.replace("_", "-"), *map(str, values)]
    return words


@contextlib.contextmanager
def compilations():
    """A list that gets an entry for each program that is compiled, or fetched from the cache."""
    events = []

    def note(event, *_, **__):
        if event.endswith("backend_compile_duration"):
            events.append(event)

    jax.monitoring.register_event_duration_secs_listener(note)
    try:
        yield events
    finally:
        jax.monitoring.unregister_event_duration_listener(note)
