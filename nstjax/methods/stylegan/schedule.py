"""When each size fades in, with which batch and rate. Everything follows from the step."""

import math
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from nstjax.methods.stylegan.options import GanOptions

_RATE_FACTORS = {128: 1.5, 256: 2.0, 512: 3.0, 1024: 3.0}


class Period(NamedTuple):
    """It starts at a step, after `seen` pictures. Its first `fade_steps` fade its size in."""

    start: int
    seen: int
    size: int
    fade_steps: int
    batches: int
    rate_factor: float


def periods(options: "GanOptions") -> list[Period]:
    """One for each size. The last has no end."""
    sizes = [s for s in options.shape.sizes if options.grow and s >= options.first_size]
    found, start, seen = list[Period](), 0, 0
    for size in sizes or [options.size]:
        batches = max(min(options.double_below, options.size) // size, 1)
        steps = math.ceil(options.period / (batches * options.batch))
        factor = min(_RATE_FACTORS.get(size, 1.0), options.rate_boost)
        found.append(Period(start, seen, size, steps if found else 0, batches, factor))
        length = found[-1].fade_steps + steps
        start, seen = start + length, seen + length * batches * options.batch
    return found


def period_at(options: "GanOptions", step: int) -> Period:
    return next(period for period in reversed(periods(options)) if period.start <= step)


def level_after(options: "GanOptions", steps: int) -> float:
    """Log2 of the size in the last of those steps, with a fraction during a fade."""
    step = max(steps - 1, 0)
    period = period_at(options, step)
    left = 1 - (step - period.start) / period.fade_steps if period.fade_steps else 0
    return math.log2(period.size) - max(left, 0)


def pictures_after(options: "GanOptions", steps: int) -> int:
    period = period_at(options, steps)
    return period.seen + (steps - period.start) * period.batches * options.batch


def steps_for(options: "GanOptions", pictures: int) -> int:
    period = next(period for period in reversed(periods(options)) if period.seen <= pictures)
    return period.start + math.ceil((pictures - period.seen) / (period.batches * options.batch))
