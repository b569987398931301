"""Times `paper` StyleGAN in nstjax and in its peers on the CPU, in one run. Linux only.

    python -m experiments.stylegan_speed [--peer-python PYTHON]

The peers need PyTorch, onnx, onnxruntime, safetensors and a C++ compiler. It takes about ten
minutes on two cores. docs/speed.md has the targets and the current results. In training each side
draws its own latents, so the losses differ; the tests compare the gradients.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from experiments.race import EAGER, PEERS, fitted, race
from experiments.stylegan_speed.seeded import save_critic, save_generator


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="*", type=int, default=[256, 1024])
    parser.add_argument("--seeds", type=int, default=1, help="pictures in a call")
    parser.add_argument("--training", nargs="*", default=["training", "penalised"])
    parser.add_argument("--batch", type=int, default=8, help="of a training step")
    parser.add_argument(
        "--fused-from", type=int, default=128, help="128 as published, or 8 for all"
    )
    parser.add_argument("--peers", nargs="+", default=PEERS, help="of inference; eager first")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peer-python", default=sys.executable, help="one that has the peers")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(task: str, peers: tuple[str, ...], label: str, inputs: np.ndarray) -> None:
            pythons = dict.fromkeys(peers, arguments.peer_python)
            race(f"{__package__}.workers", task, pythons, {label: inputs}, folder, arguments.rounds)

        for size in arguments.sizes:
            model = save_generator(folder, size, arguments.fused_from)
            run("inference", arguments.peers, f"{size} px", model.latents(range(arguments.seeds)))
        if arguments.training:
            save_generator(folder, 64, arguments.fused_from)
            save_critic(folder, 64)
        for task in arguments.training:
            photos = np.stack(
                [np.roll(fitted("rocket.jpg", (64, 64)), 5 * n, 1) for n in range(arguments.batch)]
            )
            run(task, EAGER, f"{arguments.batch} x 64 px", photos)


main()
