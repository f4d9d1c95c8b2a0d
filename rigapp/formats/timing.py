"""Tell a time or index column from a signal, and take the sample rate from it."""

import math
import re
from dataclasses import dataclass

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.recording import Volts

_FEW_ROWS = 20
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
    coarse = rounded and len(values) >= _FEW_ROWS and np.mean(odd >= 0.5 * step) > 0.02
    even = step > 0 and (regular or coarse)
    exact = even and rounded and (len(values) >= _FEW_ROWS or scatter < 0.02 * step)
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


def axis_columns(names: list[str], units: list[str], values: Volts) -> list[int]:
    """Return the columns that count time or samples, by their names or by the way they rise."""
    steps = np.diff(values[:5000], axis=0)
    up, down = ((sign * steps > 0).sum(axis=0) / max(len(steps), 1) for sign in (1, -1))
    found = [
        k
        for k, name in enumerate(names)
        if labels.names_time(name)
        or labels.names_index(name)
        or (name.casefold() in ("t", "") and labels.seconds_in(units[k]))
        or (up[k] > 10 * down[k] and (name.casefold() == "t" or labels.seconds_in(units[k])))
    ]
    others = [k for k in range(len(names)) if k not in found]
    if len(values) < 3 or len(others) < 2:
        return found
    stems = [re.sub(r"\d+", "0", name) for name in names]
    ramps = {
        k: fit_ramp(values[np.isfinite(values[:, k]), k])
        for k in others
        # One of x1, x2, ... is a channel, whatever it looks like.
        if up[k] > 0.02 and down[k] <= 0.02 * up[k] and not (stems[k] and stems.count(stems[k]) > 1)
        if not labels.volts_in(units[k])
    }
    climbing = [k for k in others if abs(up[k] - down[k]) > 0.5 and not (k in ramps and ramps[k].exact)]
    if len(values) < _FEW_ROWS:
        climbing = []
    are_phases = len(climbing) > (others[0] in climbing) or all(k in ramps for k in others)
    if not are_phases:
        first = [k for k in ramps if k == 0 and up[k] > 0.2 and len(values) >= _FEW_ROWS]
        return sorted({*found, *first, *(k for k, ramp in ramps.items() if ramp.exact)})
    if (
        found
        or 0 not in ramps
        or len({round(ramp.step / ramps[0].step, 9) for ramp in ramps.values()}) == 1 < len(ramps)
    ):
        return found
    return [0] if _is_time_beside_phases(values[:, 0], ramps[0]) else []


def _is_time_beside_phases(column: Volts, ramp: Ramp) -> bool:
    """Unwrapped phases rise too, and that of an oscillator with no input is as straight as time."""
    if not ramp.exact:
        steps = np.diff(column)
        odd = np.abs(steps / (np.median(steps) or 1.0) - 1)
        has_gaps = np.all((odd < 1e-6) | (odd > 0.5)) and np.mean(odd < 1e-6) > 0.9
        return bool(has_gaps and np.all(steps >= 0))
    per_unit = rate_of(ramp, len(column), 1.0)
    round_step = any(math.isclose(float(f"{x:.3g}"), x, rel_tol=1e-7) for x in (per_unit, ramp.step))
    from_zero = abs(math.remainder(ramp.start / ramp.step, 1)) < 1e-3
    if round_step != from_zero:
        raise RigappError(
            "Its first column rises evenly, and could be time or an unwrapped phase. "
            "Say which with --time-column 1 or --time-column none."
        )
    return round_step
