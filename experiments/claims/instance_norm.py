"""Instance norm converges sooner than batch norm (Ulyanov, Vedaldi and Lempitsky, 2017).

    python -m experiments.claims.instance_norm --content PHOTOS --style PAINTING \\
        --held-out OTHER_PHOTOS --out runs/norms [--paper]

It sweeps the norm of `texture-net-v2` and three seeds. Both norms see the same examples.

Cost: six runs of 200 steps at 64 px, about 3 minutes on two cores. With --paper, six of 50,000
steps at 512 px, for GPUs.
Expected: instance norm reaches batch norm's last loss in under two thirds of the steps.
"""

import numpy as np

import nstjax
from experiments.claims import frame
from nstjax.metrics.intervals import estimate
from nstjax.train.journal import read_metrics

_CPU = {"steps": 200, "size": 64, "batch": 4, "width": 8, "blocks": 3, "style_size": 256}
# As published: Adam, and no term for diversity.
_CPU |= {"optimizer": "adam", "learning_rate": 0.01, "noise": 0, "diversity": 0, "log_every": 10}
_SEEDS = 0, 1, 2


def main() -> None:
    given = frame.arguments(__doc__, trains=True)
    data = {"content": given.content, "style": given.style[:1], "held_out": given.held_out}
    size = {"preset": "paper"} if given.paper else _CPU
    grid = {"norm": ["instance", "batch"], "seed": _SEEDS}
    rows = nstjax.sweep(
        {"method": "texture-net-v2", **data, **size, "grid": grid}, output=given.out
    )
    trials = {(row["norm"], row["seed"]): row for row in rows}

    shares = []
    for seed in _SEEDS:
        own = [trials[norm, seed] for norm in grid["norm"]]
        steps = [row["step"] for row in read_metrics(given.out / own[0]["name"])]
        instance, batch = ([x["loss"] for x in read_metrics(given.out / r["name"])] for r in own)
        # A row is noisy, so each is set beside batch norm's last tenth as part of such a window.
        window = max(len(steps) // 10, 1)
        smooth = np.convolve(instance, np.ones(window) / window, "valid")
        reached = np.flatnonzero(smooth <= (goal := np.mean(batch[-window:])))
        shares.append(steps[reached[0] + window - 1] / steps[-1] if len(reached) else 1.0)
        print(
            f"seed {seed}: last loss {smooth[-1]:.3f} against {goal:.3f}, which takes "
            f"{shares[-1]:.0%} of the steps; held-out overall_vgg "
            + " against ".join(f"{row['overall_vgg']:.3f}" for row in own)
        )
    share = estimate(shares, [(seed,) for seed in _SEEDS])
    print(f"share of the steps: {frame.shown(share)}")
    frame.verdict("instance norm converges sooner than batch norm", max(shares) < 2 / 3)


main()
