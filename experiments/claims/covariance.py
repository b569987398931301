"""WCT gives features the style's covariance, and AdaIN only its variances (Li et al., 2017).

    python -m experiments.claims.covariance [--content PHOTOS] [--style PAINTINGS] [--paper]

Both transforms act on the same features of the pretrained VGG-16. Then the bundled models paint,
and their pictures' features are measured. An error is the norm of the difference to the style's
covariance, over that covariance's norm.

Cost: relu1_1 to relu4_1 at 256 px, under a minute on two cores. With --paper, up to relu5_1 at
512 px, a few minutes.
Expected: under 5% for WCT at every level, and over five times as much for AdaIN. After decoding
WCT stays the closer, by less.
"""

import collections

import jax
import numpy as np

import nstjax
from experiments.claims import frame
from nstjax.metrics.distances import moments_of
from nstjax.modules import adain
from nstjax.modules.frame import measure
from nstjax.ops.statistics import matmul
from nstjax.ops.whitening import affine, truncated_power
from nstjax.vgg_layout import tap


@jax.jit
def whitened_and_coloured(x: jax.Array, style: jax.Array) -> jax.Array:
    own, wanted = (measure(y, covariance=True) for y in (x, style))
    matrix = matmul(truncated_power(own.unbiased, -0.5), truncated_power(wanted.unbiased, 0.5))
    return affine(x, own.mean, matrix, wanted.mean)


def error(x: jax.Array, style: jax.Array) -> float:
    own, wanted = (moments_of(np.asarray(y).reshape(-1, y.shape[-1]))[1] for y in (x, style))
    return float(np.linalg.norm(own - wanted) / np.linalg.norm(wanted))


def main() -> None:
    given = frame.arguments(__doc__)
    size, layers = (512, 5) if given.paper else (256, 4)
    taps = [tap(level + 1) for level in range(layers)]
    vgg, encode = nstjax.load_vgg().frozen(taps), jax.jit(lambda vgg, x: vgg(x[None], taps))
    models = {name: nstjax.load(name) for name in ("adain", "wct")}
    found = collections.defaultdict(list)
    for photo, style in frame.pairs_of(given, size):
        own, wanted = encode(vgg, photo.rgb), encode(vgg, style.rgb)
        rows = {
            "photo": own,
            "adain": {n: adain.transformed(own[n], adain.code_of(wanted[n])) for n in taps},
            "wct": {n: whitened_and_coloured(own[n], wanted[n]) for n in taps},
        }
        for name, model in models.items():
            rows[f"{name}'s picture"] = encode(vgg, model(photo.rgb, model.encode_style(style.rgb)))
        for name, maps in rows.items():
            found[name].append([error(maps[n], wanted[n]) for n in taps])
    means = {name: np.mean(errors, 0) for name, errors in found.items()}
    print(f"{'':16}", *taps)
    for name, errors in means.items():
        print(f"{name:16}", *(f"{value:7.3f}" for value in errors))
    held = (means["wct"] < 0.05).all() and (means["adain"] > 5 * means["wct"]).all()
    frame.verdict("WCT matches covariances that AdaIN does not", held)
    closer = means["wct's picture"] < means["adain's picture"]
    frame.verdict("its pictures are the closer at every level", closer.all())


main()
