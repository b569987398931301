"""The linear transform is faster than WCT (Li, Liu, Kautz and Yang, 2019).

    python -m experiments.claims.linear [--paper]

Both have their published architecture, on VGG-19, and encode the style each time. Their weights
are random, which changes no time but that of the eigendecompositions. WCT at the linear
transform's one level shows how much is the transform's doing.

Cost: 256 px, under a minute on two cores. With --paper, 512 and 1024 px: 20 times the work.
Expected: over twice as fast as WCT's five levels.
"""

import functools
from typing import Any

import jax

import nstjax
from experiments.claims import frame
from nstjax.runtime.devices import single_threaded_lapack


def paint(model: Any, photo: jax.Array, style: jax.Array) -> jax.Array:
    return model(photo, model.encode_style(style))


def main() -> None:
    given, ratios = frame.arguments(__doc__), []
    for size in (512, 1024) if given.paper else (256,):
        linear, wct = (nstjax.init(name, "paper", view_size=size) for name in ("linear", "wct"))
        single = nstjax.init("wct", "paper", view_size=size, decoders=[4], levels=[4])
        pictures = [subject.rgb for subject in frame.pairs_of(given, size)[0]]
        with single_threaded_lapack():
            times = [
                frame.seconds(functools.partial(paint, x, *pictures)) for x in (linear, wct, single)
            ]
        ratios.append(times[1] / times[0])
        print(
            f"{size} px: linear {times[0]:.3f} s; WCT {times[1]:.3f} s, {ratios[-1]:.1f} times as "
            f"long; WCT at relu4_1 alone {times[2]:.3f} s, {times[2] / times[0]:.1f} times"
        )
    frame.verdict("the linear transform is faster than WCT", min(ratios) > 2)


main()
