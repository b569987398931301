"""One network of many styles matches a network for each (Dumoulin, Shlens and Kudlur, 2017).

    python -m experiments.claims.cin --content PHOTOS --style A.jpg B.jpg C.jpg \\
        --held-out OTHER_PHOTOS --out runs/cin [--paper]

It sweeps `cin` over all the styles together, and over each alone, for the same number of steps.

Cost: one more run than styles, of 400 steps at 64 px; about 3 minutes on two cores for three. With
--paper, runs of 40,000 steps at 256 px, for GPUs; the paper has ten styles.
Expected: held-out losses within a tenth of each other, with under 1% of the parameters in a style.
"""

from pathlib import Path

import numpy as np
from flax import traverse_util

import nstjax
from experiments.claims import frame
from nstjax.modules.generator import is_per_style

_CPU = {"steps": 400, "size": 64, "batch": 3, "width": 12, "blocks": 3, "style_size": 256}


def main() -> None:
    given = frame.arguments(__doc__, trains=True)
    data = {"content": given.content, "held_out": given.held_out}
    size = {"preset": "paper"} if given.paper else _CPU
    grid = {"style": [given.style, *given.style]}
    rows = nstjax.sweep({"method": "cin", **data, **size, "grid": grid}, output=given.out)
    models = {model.styles: model for model in (nstjax.load(given.out / x["name"]) for x in rows)}
    together, ratios = models[tuple(Path(style).stem for style in given.style)], []
    for style in together.styles:
        shared, alone = (x.card["held_out"]["losses"][style] for x in (together, models[style,]))
        ratios.append(shared["total"] / alone["total"])
        parts = (f"{kind} {shared[kind]:.3g} against {alone[kind]:.3g}" for kind in shared)
        print(f"{style}, together against alone: {', '.join(parts)}")
    params = traverse_util.flatten_dict(together.params)
    own = sum(x[0].size for path, x in params.items() if is_per_style(path))
    share = own / models[together.styles[:1]].parameter_count
    print(f"loss: {np.mean(ratios):.3f} times as high; a style has {own:,} parameters, {share:.2%}")
    frame.verdict("it matches the networks of one style", np.mean(ratios) < 1.1)
    frame.verdict("a style is a tiny share of the parameters", share < 0.01)


main()
