"""Times `paper` StyleGAN in nstjax and in its peers on the CPU, in one run. Linux only.

    python -m experiments.stylegan_speed [--peer-python PYTHON]

The peers need PyTorch, onnx, onnxruntime, safetensors and a C++ compiler. It takes about ten
minutes on two cores. docs/speed.md has the targets and the current results. In training each side
draws its own latents, so the losses differ; the tests compare the gradients.
"""

import argparse
import dataclasses
import json
import sys
import tempfile
from pathlib import Path

import jax
import numpy as np
import safetensors.numpy
from flax import traverse_util

import nstjax
from experiments.race import EAGER, PEERS, fitted, race
from nstjax.methods.stylegan.model import GanModel


def seeded(size: int) -> GanModel:
    """With noise and biases that are not zero, so that they count in the comparison."""
    model, rng = nstjax.init("stylegan", "paper", size=size), np.random.default_rng(0)
    params = jax.tree.map(
        lambda x: x + 0.1 * rng.standard_normal(x.shape, np.float32), model.params
    )
    return dataclasses.replace(model, params=params)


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
        (folder / "settings.json").write_text(json.dumps({"fused_from": arguments.fused_from}))

        def run(task: str, peers: tuple[str, ...], label: str, inputs: np.ndarray) -> None:
            pythons = dict.fromkeys(peers, arguments.peer_python)
            race(f"{__package__}.workers", task, pythons, {label: inputs}, folder, arguments.rounds)

        for size in arguments.sizes:
            nstjax.save(model := seeded(size), folder / "model.safetensors", overwrite=True)
            run("inference", arguments.peers, f"{size} px", model.latents(range(arguments.seeds)))
        if arguments.training:
            nstjax.save(seeded(64), folder / "model.safetensors", overwrite=True)
            plan, _ = nstjax.make_plan("stylegan", preset="paper", size=64)
            critic = jax.jit(plan.init)(jax.random.key(0, impl="rbg"), {})[0]["critic"]
            flat = traverse_util.flatten_dict(jax.device_get(critic), sep="/")
            safetensors.numpy.save_file(flat, folder / "critic.safetensors")
        for task in arguments.training:
            photos = np.stack(
                [np.roll(fitted("rocket.jpg", (64, 64)), 5 * n, 1) for n in range(arguments.batch)]
            )
            run(task, EAGER, f"{arguments.batch} x 64 px", photos)


main()
