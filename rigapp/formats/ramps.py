"""How evenly a column rises, and the sample rate that follows from it."""

import math
from dataclasses import dataclass

import numpy as np

from rigapp.model.recording import Volts

FEW_ROWS = 20
"""In fewer rows than this, a signal can rise all the way by chance."""


@dataclass(frozen=True)
class Ramp:
    """The straight line through a column."""

    start: float
    step: float
    scatter: float
    """The largest distance of a value from the line."""
    exact: bool
    """The column lies on the line as well as its digits allow."""
    uneven_at: int | None
    """The row after the worst step, if the steps differ by more than rounding or a little jitter."""


def fit_ramp(values: Volts) -> Ramp:
    rows = np.arange(len(values)) - (len(values) - 1) / 2
    centred = values - values[0]
    centred -= centred.mean()
    step = float(rows @ centred / (rows @ rows))
    scatter = float(np.abs(centred - step * rows).max())
    steps = np.diff(values)
    odd = np.abs(steps - np.median(steps))
    rounded = step > 0 and scatter <= 0.75 * _last_digit(values)
    regular = scatter <= 0.3 * step and odd.max() < 0.5 * step
    # Coarse digits make many steps odd, and lost samples only a few.
    coarse = rounded and len(values) >= FEW_ROWS and np.mean(odd >= 0.5 * step) > 0.02
    even = step > 0 and (regular or coarse)
    exact = even and rounded and (len(values) >= FEW_ROWS or scatter < 0.02 * step)
    return Ramp(float(values[0]), step, scatter, bool(exact), None if even else int(odd.argmax()) + 1)


def _last_digit(values: Volts) -> float:
    """The unit to which the largest values were rounded, in decimal text or in binary."""
    largest = values[-200:] if abs(values[-1]) >= abs(values[0]) else values[:200]
    size = float(np.abs(largest).max()) or 1.0
    # Oscilloscopes print single-precision times with more digits than they have.
    floor = min(size * 2**-22, 0.2 * abs(float(values[-1] - values[0])) / len(values))
    if np.array_equal(largest, largest.astype(np.float32)):
        floor = size * 2**-22
    for power in range(math.floor(math.log10(size)), math.floor(math.log10(size)) - 14, -1):
        units = largest / 10.0**power
        if np.abs(units - units.round()).max() < 0.02:
            return max(10.0**power, floor)
    return floor


def rate_of(ramp: Ramp, samples: int, unit_s: float) -> float:
    """Return the roundest rate that the column allows, so that rounded times at 30 kHz give 30000."""
    rate_hz = 1 / (ramp.step * unit_s)
    doubt = 2 * ramp.scatter / (ramp.step * (samples - 1)) + 2e-15
    rounded = (float(f"{rate_hz:.{digits}g}") for digits in range(1, 18))
    return next(rate for rate in rounded if abs(rate - rate_hz) <= doubt * rate_hz)
