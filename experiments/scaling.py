"""Estimates how a data-parallel step of each `paper` preset scales. It runs no step.

    python -m experiments.scaling [--teraflops N] [--inside N] [--between N]

Operations are counted by XLA in the lowered step, and bytes from the parameters that it trains.
The rates are assumptions. docs/devices.md has the table.
"""

import argparse
import functools

import jax
import numpy as np

import nstjax
from experiments import ROOT
from nstjax.modules import untuned
from nstjax.train.plan import Paintings
from nstjax.train.step import Examples, init_state, train_step

# Each device's batch, and further options.
RUNS = {
    "johnson": (4, {}),
    "adain": (8, {"backbone": "random"}),
    "fast": (16, {}),
    "stylegan": (4, {"size": 1024}),
}
DEVICES, PER_HOST, SECONDS_PER_HOP = (8, 64), 8, 5e-6


def counted(method: str, batch: int, options: dict) -> tuple[float, int]:
    """One device's operations in a last-stage step, and the bytes of that step's gradients."""
    style = [] if method == "stylegan" else [ROOT / "docs/examples/starry_night.jpg"]
    plan, chosen = nstjax.make_plan(method, style, "paper", **options)
    state = jax.eval_shape(lambda c: init_state(plan, c, jax.random.key(0)), plan.constants)
    step = plan.stages[-1].start + 1
    images, numbers = np.zeros((batch, *[chosen.size] * 2, 3), np.uint8), np.arange(batch)
    examples = Examples(
        images, numbers, Paintings(images, numbers) if chosen.draws_styles else None
    )
    with untuned():
        function = jax.jit(functools.partial(train_step, plan, plan.phases_at(step)))
        operations = function.lower(state, plan.constants, examples).cost_analysis()["flops"]
    trained = [state.params[group] for phase in plan.phases_at(step) for group in phase.groups]
    return operations, sum(4 * leaf.size for leaf in jax.tree.leaves(trained))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teraflops", type=float, default=100, help="that a device sustains")
    parser.add_argument("--inside", type=float, default=300, help="GB/s of a link in a host")
    parser.add_argument("--between", type=float, default=50, help="GB/s of one between hosts")
    given = parser.parse_args()
    for method, (batch, options) in RUNS.items():
        operations, size = counted(method, batch, options)
        work = operations / given.teraflops / 1e12
        cells = [f"`{method}`", batch, f"{operations / 1e9:,.0f}", f"{size / 1e6:.1f}"]
        cells.append(f"{1000 * work:.0f}")
        for count in DEVICES:  # A ring, which does not overlap with the work.
            rate = 1e9 * (given.inside if count <= PER_HOST else given.between)
            exchange = 2 * (count - 1) * (size / count / rate + SECONDS_PER_HOP)
            cells.append(f"{count * work / (work + exchange):.1f}x")
        print("|", " | ".join(map(str, [*cells, f"{batch / work:,.0f}"])), "|", flush=True)


if __name__ == "__main__":
    main()
