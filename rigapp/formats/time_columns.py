"""Tell the columns that count time or samples from those that hold signals, and how evenly they rise."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.selection import position_of_name
from rigapp.formats.series import Heading
from rigapp.model.recording import Volts

FEW_ROWS = 20
"""In fewer rows than this, a signal can rise all the way by chance."""
_ROWS_GLANCED_AT = 1000
_SETTLE = "Say which with --time-column {} or --time-column none."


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


@dataclass(frozen=True, eq=False)
class Column:
    index: int
    """Its place among all the columns of the file."""
    name: str
    unit: str
    values: Volts
    heading: Heading = field(default_factory=Heading)

    @property
    def unit_s(self) -> float:
        """As time, it is in seconds unless it says otherwise."""
        return labels.seconds_in(self.unit) or 1.0

    @cached_property
    def known(self) -> Volts:
        return self.values[np.isfinite(self.values)]

    @cached_property
    def ramp(self) -> Ramp:
        return fit_ramp(self.known)

    @cached_property
    def _glance(self) -> tuple[int, int, int]:
        """Of the first steps, how many go up, how many down, and how many there are."""
        steps = np.diff(self.values[:_ROWS_GLANCED_AT])
        return int(np.count_nonzero(steps > 0)), int(np.count_nonzero(steps < 0)), len(steps)

    @cached_property
    def rises(self) -> bool:
        """It goes up, and never or hardly ever down. A glance rules out most signals."""
        if self._glance[1] > 1 + 0.02 * self._glance[2]:
            return False
        steps = np.diff(self.known)
        up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        return bool(up > max(1, 0.02 * len(steps)) and down <= 0.02 * up + (up >= FEW_ROWS))

    @cached_property
    def climbs(self) -> bool:
        """It nearly always moves the same way, as a phase does, wrapped or not."""
        up, down, steps = self._glance
        return abs(up - down) > 0.5 * steps >= FEW_ROWS / 2

    @property
    def swings(self) -> bool:
        up, down, steps = self._glance
        restarts = int(np.count_nonzero(self.values[1:_ROWS_GLANCED_AT] == self.values[0]))
        return min(up, down - restarts) > max(3, 0.2 * steps)

    @property
    def whole_numbers(self) -> bool:
        return np.array_equal(self.known, self.known.round())

    @property
    def counts_rows(self) -> bool:
        return self.rises and self.whole_numbers and bool(np.mean(np.diff(self.known) == 1) > 0.9)

    @cached_property
    def usual_step(self) -> float:
        return self.ramp.step if self.ramp.uneven_at is None else float(np.median(np.diff(self.known)))

    def restarts(self) -> list[int]:
        """The rows at which time goes back by more than a swap of two rows could explain."""
        steps = np.diff(self.values)
        if len(steps) < 2 or not (steps > 0).any():
            return []
        # After one spoilt time, it would leap forward again.
        leap = 2.5 * np.median(steps[steps > 0])
        back = (steps[:-1] < -leap) & (steps[1:] < leap) & np.append(True, steps[:-2] < leap)
        # A sawtooth or a wrapped phase goes back too. Time has a name, or comes first and repeats exactly.
        if not _is_named(self):
            back &= (self.values[1:-1] == self.values[0]) & (self.index == 0)
        return [int(row) + 1 for row in np.flatnonzero(back)]

    def ticks(self, tolerance: float) -> bool:
        """It is a straight line but for a few jumps."""
        steps = np.diff(self.known)
        odd = np.abs(steps / (np.median(steps) or 1.0) - 1)
        return bool(np.all((odd < tolerance) | (odd > 0.5)) and np.mean(odd < tolerance) > 0.9)


def find_axes(columns: list[Column], time_column: str | int | None) -> list[Column]:
    """Return the time and index columns, with the one likeliest to give the rate first."""
    if isinstance(time_column, str) and time_column.casefold() == "none":
        return []
    if time_column is not None:
        chosen = _chosen(columns, time_column)
        return [chosen, *(c for c in columns if c is not chosen and (_is_named(c) and not c.swings))]
    named = [column for column in columns if _is_named(column)]
    for column in named:
        if column.swings:
            raise RigappError(
                f"Its column {column.name} is named like time or an index, but goes up and down like a "
                f"signal. {_SETTLE.format('NAME')}"
            )
    taken = {column.index for column in named}
    found = named + _by_shape([column for column in columns if column.index not in taken], named)
    return sorted(found, key=_merit, reverse=True)


def own_clocks(axes: list[Column], signals: list[Column]) -> dict[int, Column]:
    """The time column of each signal, by the signal's index, if they do not all share one."""
    clocks = [axis for axis in axes if not axis.counts_rows or axis.unit or labels.names_time(axis.name)]
    clocks = sorted((clock for clock in clocks if len(clock.known) > 1), key=lambda clock: clock.index)
    if len(clocks) < 2:
        return {}
    # Names such as t1 and t2, or time_a and time_b, pair with the signals wherever they stand.
    pairs = list(zip(clocks, signals, strict=False))
    alike = {
        re.sub(rf"{re.escape(signal.name)}$|^{re.escape(signal.name)}|\d+", "", clock.name)
        for clock, signal in pairs
    }
    if len(clocks) == len(signals) and len(alike) == 1:
        return {signal.index: clock for clock, signal in pairs}
    after = signals[0].index < clocks[0].index and signals[-1].index < clocks[-1].index
    order = clocks if after else clocks[::-1]
    own = {s.index: next((c for c in order if (c.index > s.index) == after), clocks[0]) for s in signals}
    return own if len(set(own.values())) > 1 else {}


def _chosen(columns: list[Column], wanted: str | int) -> Column:
    names = [column.name for column in columns]
    place = position_of_name(labels.split_unit(wanted)[0], names) if isinstance(wanted, str) else None
    if place is None and str(wanted).isdecimal() and 1 <= int(wanted) <= len(columns):
        place = int(wanted) - 1
    if place is None:
        raise RigappError(
            f"There is no column {wanted!r}. Give --time-column a name, a position from 1 to "
            f"{len(columns)}, or none."
        )
    return columns[place]


def _is_named(column: Column) -> bool:
    name, in_seconds = column.name.casefold(), labels.seconds_in(column.unit)
    if labels.volts_in(column.unit):
        return False
    if labels.names_time(name) or labels.names_index(name) or (in_seconds and name in ("t", "x", "")):
        return True
    timed = name == "t" or (in_seconds and (column.index == 0 or len(column.known) >= FEW_ROWS))
    return bool(timed) and (column.rises or (column.climbs and column.values[0] in column.values[3:]))


def _by_shape(others: list[Column], named: list[Column]) -> list[Column]:
    """The time and index columns that no name gives away: they rise, where signals swing."""
    unitless = [column for column in others if not labels.volts_in(column.unit)]
    rising = [column for column in unitless if column.rises]
    climbing = [column for column in unitless if column.climbs]
    if len(climbing) == 1 < len(others) and fit_ramp(-climbing[0].known).exact:
        # A countdown, or a table that is sorted newest first.
        return climbing + [column for column in rising if column.counts_rows]
    if not rising or len(others) < 2:
        return []
    counters = [column for column in rising if column.counts_rows]
    if len(counters) == len(others):
        return []
    rest = [column for column in others if not column.counts_rows]
    rising = [column for column in rising if not column.counts_rows]
    leader = rest[0]
    straight = [column for column in rising if column.ramp.exact]
    even = straight + [column for column in rising if column.ticks(1e-3)]
    bent = [column for column in rest[1:] if column.climbs and column not in even]
    if len(rising) < len(rest) and len(bent) < len(rest) / 2 - 0.5:
        # Among signals that swing, a column that only rises is time, however uneven.
        uneven = [
            column
            for column in rising
            if len(column.known) >= FEW_ROWS and not column.ramp.exact
            if column.ticks(0.2) or (column is leader and not any(c.rises for c in named))
        ]
        return counters + straight + uneven
    timed = any(not column.counts_rows for column in named)
    if timed or len(rest) < 2 or not leader.rises or not _is_time_beside_phases(leader, rest):
        return counters
    return [*counters, leader]


def _is_time_beside_phases(first: Column, columns: list[Column]) -> bool:
    """Unwrapped phases rise too, and that of an oscillator with no input is as straight as time."""
    same_kind = first.name.rstrip("0123456789") == columns[1].name.rstrip("0123456789")
    if same_kind and not labels.is_placeholder(first.name):
        return False
    ramp = first.ramp
    if not ramp.exact:
        return first.ticks(1e-6) and bool(np.all(np.diff(first.known) >= 0))
    per_unit = rate_of(ramp, len(first.known), 1.0)
    round_step = any(math.isclose(float(f"{x:.3g}"), x, rel_tol=1e-7) for x in (per_unit, ramp.step))
    from_zero = abs(math.remainder(ramp.start / ramp.step, 1)) < 1e-3
    if round_step != from_zero:
        raise RigappError(
            f"Its first column rises evenly, and could be time or an unwrapped phase. {_SETTLE.format(1)}"
        )
    return round_step


def _merit(column: Column) -> tuple[bool, ...]:
    return (
        len(column.known) > 1 and bool(np.ptp(column.known) > 0),
        bool(labels.seconds_in(column.unit)),
        not column.whole_numbers,
        labels.names_time(column.name),
    )
