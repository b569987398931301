"""Shows and scores a model on a few photos."""

from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from nstjax.errors import DivergenceError
from nstjax.methods.feedforward.lesson import degraded
from nstjax.methods.feedforward.model import Model
from nstjax.methods.feedforward.objective import Perceptual
from nstjax.ops import resample

_MOST_SHOWN = 4, 10  # Photos and styles.


def contact_sheet(model: Model, photos: np.ndarray, codes: Mapping[str, Any]) -> np.ndarray:
    """A row for each photo: as it is given, then with each code."""
    photos = photos[: _MOST_SHOWN[0] if model.design.needs_content else 1]
    columns = [_unpainted(model, photos)] if model.design.needs_content else []
    columns += [_painted(model, photos, code) for code in list(codes.values())[: _MOST_SHOWN[1]]]
    sheet = np.concatenate(np.concatenate(columns, 2))
    if not np.isfinite(sheet).all():
        raise DivergenceError("the model's pictures are not finite")
    return sheet


def held_out_losses(
    model: Model, photos: np.ndarray, perceptual: Perceptual, codes: Mapping[str, Any]
) -> dict[str, dict[str, float]]:
    """For each style, the training terms summed by kind, and their total for the plain photos."""
    perceptual = perceptual.replace(encoder=perceptual.encoder.configured(tuned=False))  # type: ignore[attr-defined]
    scores = {}
    for index, (name, code) in enumerate(codes.items()):
        chosen = np.full(len(photos), index)
        terms = _terms(perceptual, _painted(model, photos, code), photos, chosen)
        plain = _terms(perceptual, _unpainted(model, photos), photos, chosen)
        sums = {"content": 0.0, "style": 0.0, "total": sum(terms.values())}
        for term, value in terms.items():
            if (kind := term.split()[0]) in ("content", "style"):
                sums[kind] += value
        sums["unpainted total"] = sum(plain.values())
        scores[name] = {kind: float(f"{value:.4g}") for kind, value in sums.items()}
    return scores


@jax.jit
def _terms(
    perceptual: Perceptual, painted: jax.Array, photos: jax.Array, chosen: jax.Array
) -> dict:
    return perceptual.terms(painted, photos, chosen)[0]


def _painted(model: Model, photos: np.ndarray, code: Any) -> np.ndarray:
    return np.asarray(model.run(degraded(photos, model.network.upscale), code, tuned=False))  # type: ignore[arg-type]


def _unpainted(model: Model, photos: np.ndarray) -> np.ndarray:
    small = degraded(photos, model.network.upscale)  # type: ignore[arg-type]
    return np.asarray(resample.resize(small, photos.shape[1:3], "cubic")).clip(0, 1)
