"""Makes new codes out of others, and names a code's arrays for its file."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import numpy as np
from flax import traverse_util

from nstjax.errors import InputError
from nstjax.methods.feedforward.model import normalised_shares
from nstjax.modules.any_style import StyleCode


def blend(codes: Sequence[StyleCode], shares: Sequence[float] | None = None) -> StyleCode:
    weights = normalised_shares(np.ones(len(codes)) if shares is None else shares)
    if len(weights) != len(codes):
        raise InputError(f"style: {len(weights)} shares are given for {len(codes)} styles")
    return StyleCode(
        _combined([code.statistics for code in codes], weights),
        tuple(exemplar for code in codes for exemplar in code.exemplars),
        np.concatenate([w * np.asarray(c.shares) for w, c in zip(weights, codes, strict=True)]),
        _combined([code.strength for code in codes], weights),
    )


def invent(codes: Sequence[StyleCode], seed: int) -> StyleCode:
    """Statistics drawn from the Gaussian that fits the codes'; any patches are one code's."""
    if len(codes) < 2:
        raise InputError("style: inventing one takes at least two to learn from, or a folder")
    if not codes[0].statistics:
        raise InputError("style: this method's codes are only patches, so it cannot invent one")
    rng, count = np.random.default_rng(seed), len(codes)
    draws = rng.standard_normal(count)
    weights = np.float32(1 / count + (draws - draws.mean()) / count**0.5)
    statistics = _combined([code.statistics for code in codes], weights)
    return codes[int(rng.integers(count))]._replace(statistics=statistics)


def flattened(code: StyleCode) -> dict[str, Any]:
    exemplars = {str(index): exemplar for index, exemplar in enumerate(code.exemplars)}
    return traverse_util.flatten_dict(code._asdict() | {"exemplars": exemplars}, sep="/")


def unflattened(arrays: Mapping[str, Any]) -> StyleCode:
    tree = traverse_util.unflatten_dict(dict(arrays), sep="/")
    exemplars = tuple(tree["exemplars"][str(index)] for index in range(len(tree["shares"])))
    return StyleCode(tree.get("statistics", {}), exemplars, tree["shares"], tree["strength"])


def _combined(trees: Sequence[Any], weights: Any) -> Any:
    return jax.tree.map(lambda *leaves: np.tensordot(weights, np.stack(leaves), 1), *trees)
