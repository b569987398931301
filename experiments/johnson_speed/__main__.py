"""Times `paper` Johnson in nstjax and in its peers on the CPU, in one run. Linux only.

    python -m experiments.johnson_speed [--peer-python PYTHON]

The peers need PyTorch, onnx, onnxruntime, safetensors and a C++ compiler. It takes about ten
minutes on two cores. docs/speed.md has the targets and the current results.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from experiments.race import EAGER, PEERS, fitted, race
from nstjax.files import hub
from nstjax.files.vgg import PRETRAINED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", default=["256x256", "512x512", "1920x1080"])
    parser.add_argument("--no-training", action="store_true")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peer-python", default=sys.executable, help="one that has the peers")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(task: str, peers: tuple[str, ...], inputs: dict[str, np.ndarray]) -> None:
            pythons = dict.fromkeys(peers, arguments.peer_python)
            race(f"{__package__}.workers", task, pythons, inputs, folder, arguments.rounds)

        if sizes := {size: tuple(map(int, size.split("x"))) for size in arguments.sizes}:
            run("inference", PEERS, {k: fitted("rocket.jpg", v)[None] for k, v in sizes.items()})
        if not arguments.no_training:
            np.savez(folder / "vgg.npz", **hub.fetch(PRETRAINED["vgg16"], "Connect once"))
            np.save(folder / "style.npy", fitted("starry_night.jpg", (256, 256)))
            photo = fitted("rocket.jpg", (256, 256))
            run("training", EAGER, {"4 x 256 px": np.stack([np.rot90(photo, n) for n in range(4)])})


main()
