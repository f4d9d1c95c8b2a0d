"""Settle the sample rate among a file's time columns, its settings and the user's word."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.errors import MissingRateError
from rigapp.formats.options import ReadOptions
from rigapp.formats.series import Series
from rigapp.formats.time_columns import FEW_ROWS, Column, fit_ramp, rate_of

log = logging.getLogger(__name__)

SECONDS_ASSUMED = "The time column names no unit, and is taken as seconds."
_IF_EVEN = " If the samples are evenly spaced after all, give --rate HZ."
_SAME = 1e-3
"""Files round their sample interval, so rates that differ by less than this are one rate."""


@dataclass(frozen=True)
class Timing:
    rate_hz: float | None = None
    assumption: str | None = None
    firm: bool = True
    """False where a time column is only assumed to be in seconds, so that --rate knows better."""
    doubt: str | None = None
    """Why the rate cannot be trusted, with the remedies."""
    could_be_even: bool = True
    lack: str = "It does not say its sample rate."
    """Why there is no rate, if there is none."""


def stated_timing(series: Series, signals: Sequence[Column]) -> Timing:
    """What the file's settings say of these columns."""
    each_hz = {signal.name: set(labels.stated_rates_hz(signal.heading.settings)) for signal in signals}
    own = {name: rates_hz.pop() for name, rates_hz in each_hz.items() if len(rates_hz) == 1}
    if own and not math.isclose(min(own.values()), max(own.values()), rel_tol=_SAME):
        slow, fast = min(own, key=own.__getitem__), max(own, key=own.__getitem__)
        raise RigappError(
            f"Channel {slow} is sampled at {own[slow]:g} Hz and {fast} at {own[fast]:g} Hz. "
            "Choose channels of one rate with --channels."
        )
    rates_hz = list(own.values())
    # Where channels differ in rate, the file's settings may speak of others than the chosen.
    if not own or len({hz for each in series.headings for hz in labels.stated_rates_hz(each.settings)}) == 1:
        rates_hz += labels.stated_rates_hz(series.settings)
    if rates_hz and max(rates_hz) > 1.02 * min(rates_hz):
        return Timing(doubt=f"It states two rates, {min(rates_hz):g} Hz and {max(rates_hz):g} Hz.")
    if rates_hz:
        sources = [setting for setting in series.settings if labels.stated_rates_hz([setting])]
        rate_hz = min(rates_hz, key=lambda each_hz: len(f"{each_hz:.12g}"))
        if not sources or not all(map(labels.assumes_seconds, sources)):
            return Timing(rate_hz)
        label, value, _ = sources[0]
        return Timing(rate_hz, f"The interval {label} = {value:g} names no unit, and is taken as seconds.")
    for label, value, unit in series.settings:
        if maybe_hz := labels.possible_rate_hz((label, value, unit)):
            stated = f"{label} {value:g} {unit}".strip()
            return Timing(lack=f"It states {stated!r}, which may or may not mean a rate of {maybe_hz:g} Hz.")
    return Timing()


def clock_timing(
    series: Series, rows: range, clock: Column, stretches: Sequence[range], stated: Timing
) -> Timing:
    """What the time column says, if it agrees with the rest. Its values may cover only the first rows."""
    stretches = [stretch for stretch in stretches if len(stretch) > 1]
    if not stretches:
        return stated
    longest = max(stretches, key=len)
    if len(longest) > 2 and np.all(np.diff(clock.values[longest.start : longest.stop]) < 0):
        raise RigappError(
            f"Its time, in column {clock.index + 1}, runs backwards. Sort the rows with the oldest first, or "
            "if that column is a signal, add --time-column none."
        )
    if doubt := _unevenness(series, rows, clock, stretches, longest) or _wrong_end(series, rows, clock):
        # No jitter makes one step a hundred times another.
        steps = np.diff(clock.values[longest.start : longest.stop])
        return Timing(doubt=doubt, could_be_even=not 0 < 100 * steps.min() < np.median(steps))
    unit_s = labels.seconds_in(clock.unit)
    if unit_s is None and (clock.whole_numbers or clock.unit):
        lack = f"Its time column steps by {clock.usual_step:g}, in no unit of time that is known."
        return replace(stated, lack=lack) if labels.names_time(clock.name) else stated
    rate_hz = rate_of(fit_ramp(clock.values[longest.start : longest.stop]), len(longest), unit_s or 1.0)
    if stated.rate_hz is None and unit_s is None and _could_be_days(clock.values[0]):
        return Timing(
            doubt=f"Its time starts at {clock.values[0]:.10g} and names no unit. In seconds it gives "
            f"{rate_hz:g} Hz, and as a date in days {rate_hz / 86400:g} Hz."
        )
    if stated.rate_hz is None:
        return Timing(rate_hz) if unit_s else Timing(rate_hz, SECONDS_ASSUMED, firm=False)
    # A time column that names no unit may be in ms, us or ns.
    ratios = [stated.rate_hz / rate_hz / factor for factor in ((1,) if unit_s else (1, 1e3, 1e6, 1e9))]
    if not any(math.isclose(ratio, 1, rel_tol=0.05) for ratio in ratios):
        return Timing(
            doubt=f"It states a rate of {stated.rate_hz:g} Hz, but its time column gives {rate_hz:g} Hz."
        )
    # A stated interval has few digits, and a long time column many.
    best_hz = rate_hz if 1e-6 < abs(ratios[0] - 1) < 0.06 else stated.rate_hz
    return Timing(best_hz, None if unit_s else stated.assumption)


def _could_be_days(start: float) -> bool:
    """Whether it is a date from 1990 to 2100, as spreadsheets or MATLAB count them."""
    return 32_874 < start < 73_051 or 726_834 < start < 767_011


def _unevenness(
    series: Series, rows: range, clock: Column, stretches: Sequence[range], longest: range
) -> str | None:
    times = clock.values
    steps = np.diff(times[longest.start : longest.stop])
    if len(steps) > 2 and not steps[::2].any() and steps[1::2].all():
        return (
            "Each time occurs twice, as when an oscilloscope in peak detection saves a minimum and "
            "a maximum. Record again in sample mode."
        )
    usual = float(np.median(steps))
    ramps = {stretch: fit_ramp(times[stretch.start : stretch.stop]) for stretch in stretches}
    for stretch, ramp in ramps.items():
        if ramp.uneven_at is None and math.isclose(ramp.step, ramps[longest].step, rel_tol=0.01):
            continue
        at = stretch.start + (ramp.uneven_at or 1)
        resample = f"--resample {float(f'{1 / (usual * clock.unit_s):.3g}'):.12g}" if usual > 0 else ""
        # Lost samples leave whole multiples of the usual step, and a solver any step.
        odd = usual > 0 and np.abs(steps / usual - np.maximum((steps / usual).round(), 1)) > 0.2
        if steps.min() >= 0 and np.mean(odd) > 0.05:
            return (
                f"Its time is uneven: the step varies from {steps.min():.3g} to {steps.max():.3g}. "
                f"Interpolate it to an even rate with {resample}."
            )
        sides = [range(stretch.start, at), range(at, stretch.stop)]
        # In a few rows, time is known only by its name.
        fewest = 3 if labels.names_axis(clock.name) else FEW_ROWS
        even = [s for s in sides if len(s) >= fewest and fit_ramp(times[s.start : s.stop]).uneven_at is None]
        offers = [f"read an even stretch with --rows {rows[s[0]] + 1}:{rows[s[-1]] + 1}" for s in even]
        if resample and np.diff(times[stretch.start : stretch.stop]).min() >= 0:
            offers.append(f"interpolate with {resample}")
        return (
            f"Its time, in column {clock.index + 1}, is uneven: it jumps from {times[at - 1]:.12g} to "
            f"{times[at]:.12g} in {series.place(rows[at])}, where the usual step is {usual:.6g}. "
            f"{', or '.join(['Mend the file', *offers])}."
        )
    return None


def _wrong_end(series: Series, rows: range, clock: Column) -> str | None:
    """Samples lost beyond the part that was checked show in the last time."""
    if len(clock.values) == len(rows) or series.breaks:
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


def settled(path: Path, found: Timing, options: ReadOptions) -> tuple[float, str | None]:
    """Return the rate and what it assumes. A file's own stands, so that one --rate serves a mixed batch."""
    given_hz = options.rate_hz
    if given_hz is None:
        if found.doubt:
            raise RigappError(found.doubt + _IF_EVEN * found.could_be_even)
        if found.rate_hz is None:
            raise MissingRateError(f"{path}: {found.lack} Give the rate with --rate HZ (in Python, rate_hz).")
        return found.rate_hz, found.assumption
    if options.force_rate:
        return float(given_hz), None
    if found.doubt:
        log.warning("%s: %s It is read as evenly sampled at %g Hz.", path, found.doubt, given_hz)
    if found.rate_hz is None or math.isclose(given_hz, found.rate_hz, rel_tol=_SAME):
        return float(given_hz), None
    if not found.firm:
        told = "%s: --rate %g is used. Its time column names no unit, and in seconds would give %g Hz."
        log.warning(told, path, given_hz, found.rate_hz)
        return float(given_hz), None
    told = "%s: Its own rate of %g Hz is used, not --rate %g. Add --force-rate to overrule the file."
    log.warning(told, path, found.rate_hz, given_hz)
    return found.rate_hz, found.assumption
