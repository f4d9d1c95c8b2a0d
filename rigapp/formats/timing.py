"""Settle the sample rate among a file's time columns, its settings and the user's word."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.axes import Column
from rigapp.formats.errors import MissingRateError
from rigapp.formats.options import ReadOptions
from rigapp.formats.ramps import fit_ramp, rate_of
from rigapp.formats.series import Series

log = logging.getLogger(__name__)

_SAME = 1e-3
"""Files round their sample interval, so rates that differ by less than this are one rate."""


@dataclass(frozen=True)
class Timing:
    rate_hz: float | None = None
    firm: bool = True
    """False where seconds are only assumed, so that --rate knows better."""
    doubt: str | None = None


def stated_timing(series: Series, channels: Mapping[int, str]) -> Timing:
    """What the file's settings say of these columns."""
    own = {channels[k]: rate_hz for k, rate_hz in series.column_rates_hz.items() if k in channels}
    if own and not math.isclose(min(own.values()), max(own.values()), rel_tol=_SAME):
        slow, fast = min(own, key=own.__getitem__), max(own, key=own.__getitem__)
        raise RigappError(
            f"Channel {slow} is sampled at {own[slow]:g} Hz and {fast} at {own[fast]:g} Hz. "
            "Choose channels of one rate with --channels."
        )
    rates_hz = list(own.values()) or series.rates_hz
    if rates_hz and max(rates_hz) > 1.02 * min(rates_hz):
        return Timing(doubt=f"It states two rates, {min(rates_hz):g} Hz and {max(rates_hz):g} Hz.")
    return Timing(min(rates_hz, key=lambda rate_hz: len(f"{rate_hz:.12g}"), default=None))


def clock_timing(
    series: Series, rows: range, axes: Sequence[Column], stretches: Sequence[range], stated: Timing
) -> Timing:
    """What the first of `axes` says, if it agrees with the rest. Its values may cover only the first rows."""
    clock = axes[0]
    stretches = [stretch for stretch in stretches if len(stretch) > 1]
    if not stretches:
        return stated
    longest = max(stretches, key=len)
    if len(longest) > 2 and np.all(np.diff(clock.values[longest.start : longest.stop]) < 0):
        raise RigappError(
            f"Its time, in column {clock.index + 1}, runs backwards. Sort the rows with the oldest first, or "
            "if that column is a signal, add --time-column none."
        )
    doubt = _unevenness(series, rows, clock, stretches, longest) or _disagreement(axes)
    if doubt := doubt or _wrong_end(series, rows, clock):
        return Timing(doubt=doubt)
    unit_s = labels.seconds_in(clock.unit)
    if unit_s is None and (clock.whole_numbers or clock.unit):
        return stated
    rate_hz = rate_of(fit_ramp(clock.values[longest.start : longest.stop]), len(longest), unit_s or 1.0)
    if stated.rate_hz is None and unit_s is None and _could_be_days(clock.values[0]):
        return Timing(
            doubt=f"Its time starts at {clock.values[0]:.10g} and names no unit. In seconds it gives "
            f"{rate_hz:g} Hz, and as a date in days {rate_hz / 86400:g} Hz."
        )
    if stated.rate_hz is None:
        return Timing(rate_hz, firm=unit_s is not None)
    # A time column that names no unit may be in ms, us or ns.
    ratios = [stated.rate_hz / rate_hz / factor for factor in ((1,) if unit_s else (1, 1e3, 1e6, 1e9))]
    if not any(math.isclose(ratio, 1, rel_tol=0.05) for ratio in ratios):
        return Timing(
            doubt=f"It states a rate of {stated.rate_hz:g} Hz, but its time column gives {rate_hz:g} Hz."
        )
    # A stated interval has few digits, and a long time column many.
    return Timing(rate_hz) if 1e-6 < abs(ratios[0] - 1) < 0.06 else stated


def _could_be_days(start: float) -> bool:
    """Whether it is a date from 1990 to 2100, as spreadsheets or MATLAB count them."""
    return 32_874 < start < 73_051 or 726_834 < start < 767_011


def _unevenness(
    series: Series, rows: range, clock: Column, stretches: Sequence[range], longest: range
) -> str | None:
    times = clock.values
    usual = float(np.median(np.diff(times[longest.start : longest.stop])))
    ramps = {stretch: fit_ramp(times[stretch.start : stretch.stop]) for stretch in stretches}
    for stretch, ramp in ramps.items():
        if ramp.uneven_at is not None or not math.isclose(ramp.step, ramps[longest].step, rel_tol=0.01):
            at = stretch.start + (ramp.uneven_at or 1)
            sides = [range(stretch.start, at), range(at, stretch.stop)]
            even = [s for s in sides if len(s) > 2 and fit_ramp(times[s.start : s.stop]).uneven_at is None]
            offers = " or ".join(f"--rows {rows[side[0]] + 1}:{rows[side[-1]] + 1}" for side in even)
            return (
                f"Its time is uneven: it goes from {times[at - 1]:.12g} to {times[at]:.12g} in "
                f"{series.place(rows[at])}, where the usual step is {usual:.6g}. "
                f"Read an even stretch with {offers or '--rows FIRST:LAST'}."
            )
    return None


def _disagreement(axes: Sequence[Column]) -> str | None:
    """Some files give each channel a time column of its own."""
    clock = axes[0]
    for other in axes[1:]:
        alike = other.unit == clock.unit and not (other.whole_numbers or clock.whole_numbers)
        if alike and len(other.known) > 1 and clock.ramp.step > 0 and other.ramp.step > 0:
            decades = math.log10(other.ramp.step / clock.ramp.step)
            if abs(math.remainder(decades, 3)) > 0.005:
                return (
                    f"Its time columns disagree: column {clock.index + 1} steps by {clock.ramp.step:.6g} "
                    f"and column {other.index + 1} by {other.ramp.step:.6g}."
                )
    return None


def _wrong_end(series: Series, rows: range, clock: Column) -> str | None:
    """Samples lost beyond the part that was checked show in the last time."""
    if len(clock.values) == len(rows):
        return None
    ramp = clock.ramp
    last = series.source(rows.stop - 1, rows.stop)[0, clock.index]
    allowed = 0.5 * ramp.step + 2 * ramp.scatter * len(rows) / len(clock.values)
    if abs(last - ramp.start - ramp.step * (len(rows) - 1)) <= allowed:
        return None
    return (
        f"Its time is uneven: {len(rows)} steps of {ramp.step:.6g} do not end at {last:.12g}. "
        "Read an unbroken stretch with --rows FIRST:LAST."
    )


def settled_rate_hz(path: Path, found: Timing, options: ReadOptions) -> float:
    """One --rate can serve a batch in which only some files lack a rate, so a file's own rate stands."""
    given_hz = options.rate_hz
    if given_hz is None:
        if found.doubt:
            raise RigappError(f"{found.doubt} If the samples are evenly spaced after all, give --rate HZ.")
        if found.rate_hz is None:
            raise MissingRateError(
                f"{path}: It does not say its sample rate. Give it with --rate HZ (in Python, rate_hz)."
            )
        return found.rate_hz
    if options.force_rate:
        return float(given_hz)
    if found.doubt:
        log.warning("%s: %s It is read as evenly sampled at %g Hz.", path, found.doubt, given_hz)
    if found.rate_hz is None or math.isclose(given_hz, found.rate_hz, rel_tol=_SAME):
        return float(given_hz)
    if not found.firm:
        log.warning(
            "%s: --rate %g is used. Its time column names no unit, and in seconds would give %g Hz.",
            *(path, given_hz, found.rate_hz),
        )
        return float(given_hz)
    log.warning(
        "%s: Its own rate of %g Hz is used, not --rate %g. Add --force-rate to overrule the file.",
        *(path, found.rate_hz, given_hz),
    )
    return found.rate_hz
