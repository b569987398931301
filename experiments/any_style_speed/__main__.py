"""Times `paper` AdaIN and WCT, and `fast`, in nstjax and in their peers on the CPU. Linux only.

    python -m experiments.any_style_speed adain wct training [--peer-python PYTHON]
    python -m experiments.any_style_speed fast --microast CHECKOUT --sizes 512x512 1920x1080

CHECKOUT is a clone of EndyWon/MicroAST, whose code is run. The peers need PyTorch, onnx,
onnxruntime, safetensors and a C++ compiler. docs/speed.md has the targets and the current results.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from experiments.race import EAGER, PEERS, fitted, race

# WCT drops eigenvalues by their size, and ONNX has no eigendecomposition.
TASKS = {"adain": PEERS, "wct": (*EAGER, "compile"), "training": EAGER, "fast": PEERS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--sizes", nargs="+", default=["512x512"])
    parser.add_argument("--batch", type=int, default=8, help="of training")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", nargs="+", choices=PEERS, help="in place of all that apply")
    parser.add_argument("--microast", type=Path)
    parser.add_argument("--peer-python", default=sys.executable, help="one that has the peers")
    arguments = parser.parse_args()
    if "fast" in arguments.tasks and not arguments.microast:
        parser.error("fast needs --microast")

    for task in arguments.tasks:
        sizes = {size: tuple(map(int, size.split("x"))) for size in arguments.sizes}
        inputs = {label: fitted("rocket.jpg", size)[None] for label, size in sizes.items()}
        style = fitted("starry_night.jpg", (512, 512))[None]
        if task == "training":
            photos, style = (
                np.stack([np.rot90(fitted(name, (256, 256)), n) for n in range(arguments.batch)])
                for name in ("rocket.jpg", "starry_night.jpg")
            )
            inputs = {f"{arguments.batch} x 256 px": photos}
        with tempfile.TemporaryDirectory() as name:
            np.save(Path(name, "style.npy"), style)
            if task == "fast":
                Path(name, "microast").symlink_to(arguments.microast.resolve())
            peers = dict.fromkeys(arguments.peers or TASKS[task], arguments.peer_python)
            race(f"{__package__}.workers", task, peers, inputs, Path(name), arguments.rounds)


main()
