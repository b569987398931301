"""Confidence intervals for a mean over crossed factors, such as photos, styles and seeds."""

import collections
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

LEVEL = 0.95


class Estimate(NamedTuple):
    """The interval is the mean, give or take the margin. A single value has none."""

    mean: float
    margin: float | None = None


def estimate(values: Sequence[float], levels: Sequence[tuple[Hashable, ...]]) -> Estimate:
    """`levels` has each value's level of every factor.

    Pictures of one photo are not independent, so each factor adds the variance of its levels'
    means. That errs on the wide side, and is Student's interval if only one factor varies.
    """
    parts, counted = [], set()
    for factor in zip(*levels, strict=True):
        members = collections.defaultdict(list)
        for index, level in enumerate(factor):
            members[level].append(index)
        # Where each photo has a style of its own, the two are one factor.
        if len(members) > 1 and (groups := tuple(map(tuple, members.values()))) not in counted:
            counted.add(groups)
            means = [np.mean([values[index] for index in group]) for group in groups]
            parts.append((np.var(means, ddof=1) / len(means), len(means) - 1))
    mean, variance = float(np.mean(values)), sum(part for part, _ in parts)
    if not variance:
        return Estimate(mean, 0.0 if parts else None)
    freedom = 1 / sum((part / variance) ** 2 / count for part, count in parts)  # Satterthwaite's.
    return Estimate(mean, float(stdtrit(freedom, (1 + LEVEL) / 2) * np.sqrt(variance)))


def jackknife(whole: float, without_each: Sequence[float]) -> Estimate:
    """Of a score of a whole set, from the scores with each of its parts left out in turn."""
    count = len(without_each)
    pseudo = [count * whole - (count - 1) * value for value in without_each]
    return Estimate(whole, estimate(pseudo, [(n,) for n in range(count)]).margin if count else None)
