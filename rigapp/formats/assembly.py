"""Make a recording of the columns that a reader found: steps, channels in volts, and a rate."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats import alignment, labels, timing
from rigapp.formats.errors import FileError
from rigapp.formats.options import ReadOptions, refuse_if_too_large, refuse_if_too_wide
from rigapp.formats.selection import Selection, listed, positions
from rigapp.formats.series import InMemory, Series, Source, present, taken
from rigapp.formats.time_columns import Column, find_axes, own_clocks
from rigapp.model.recording import Recording, Step, Volts

log = logging.getLogger(__name__)

_CELLS_CHECKED_AT_ONCE = 2**21
"""Of a file that stays on disk, this much is checked on opening and the rest as it is read."""
_EMPTY_LINES = (
    "Its rows are joined across empty lines, such as line {}. These may stand for lost samples, "
    "or part captures. If they part captures, write '# capture' in each."
)


@dataclass(frozen=True)
class _Channels:
    """The chosen columns of a file, in volts."""

    path: Path
    source: Source
    first_row: int
    skipped: list[int]
    """The rows that each channel has before the others begin."""
    columns: list[int]
    names: list[str]
    volts: Volts

    def __call__(self, start: int, stop: int) -> Volts:
        start, stop = start + self.first_row, stop + self.first_row
        values = taken(self.source(start, stop), self.columns)
        for skip in set(self.skipped) - {0}:
            early = np.flatnonzero(np.equal(self.skipped, skip))
            values[:, early] = self.source(start + skip, stop + skip)[:, np.take(self.columns, early)]
        if not isinstance(self.source, InMemory) and not (there := present(values)).all():
            row, column = np.argwhere(~there)[0]
            raise FileError(
                f"{self.path}: Channel {self.names[column]} has a missing value in row "
                f"{start + self.skipped[column] + row + 1}. Leave the channel out with --channels, or "
                "read an unbroken stretch with --rows FIRST:LAST."
            )
        if (self.volts != 1).any():
            values *= self.volts
        return values


@dataclass(frozen=True)
class _Table:
    """The chosen rows of a series, with each column in its role."""

    series: Series
    rows: range
    values: Volts
    """Of a large file on disk, only the first of the rows."""
    signals: list[Column]
    clock: Column | None
    own_clocks: dict[int, Column]
    stretches: list[range]
    """The rows of each step, counted from the first of `rows`."""

    @property
    def volts(self) -> Volts:
        return np.array([labels.volts_in(column.unit) or 1.0 for column in self.signals])


def assemble(path: Path, series: Series, options: ReadOptions) -> Recording:
    refuse_if_too_wide(len(series.headings))
    if not series.samples or not series.headings:
        raise RigappError("It holds no samples. Check that it is the right file, and was saved whole.")
    for warning in series.warnings:
        log.warning("%s: %s", path, warning)
    rows = options.rows_of(series.samples)
    at_once = isinstance(series.source, InMemory) or options.resample_hz
    seen = rows if at_once else rows[: _CELLS_CHECKED_AT_ONCE // len(series.headings)]
    refuse_if_too_large(8 * len(seen) * len(series.headings))
    values = series.source(seen.start, seen.stop)
    whole = len(seen) == len(rows)

    columns = _columns(path, series, values, whole=whole)
    marks = _marks(columns) if whole else {}
    others = [column for column in columns if column not in marks.values()]
    axes = find_axes(others, options.time_column)
    signals = [column for column in others if column not in axes]
    if not signals:
        raise RigappError("It has no column of signals. If its time column is one, add --time-column none.")
    all_channels = labels.distinct([column.name for column in signals])
    chosen = positions(all_channels, options.channels)
    clocks = {} if options.time_column else own_clocks(axes, signals)
    signals = [replace(signals[k], name=all_channels[k]) for k in chosen]
    clock = clocks.get(signals[0].index, axes[0] if axes else None)
    stretches = _stretches(series, rows, marks, clock if whole else None)
    if series.empty_line and not clock:
        log.warning("%s: %s", path, _EMPTY_LINES.format(series.empty_line))
    if len(stretches) > 1 and not marks and not series.trials:
        log.warning("%s: It holds %d separate captures, which are read as steps.", path, len(stretches))

    table = _Table(series, rows, values, signals, clock, clocks, stretches)
    rate_hz = options.resample_hz
    bare = _resampled(path, table, rate_hz) if rate_hz else _as_sampled(path, table, options)

    skew_s, simulated = (_value(marks, name, 0) for name in labels.RUN_COLUMNS)
    recording = replace(
        bare,
        steps=[_marked(step, marks, each.start) for step, each in zip(bare.steps, stretches, strict=True)],
        delays_s=bare.delays_s if skew_s is None else tuple(k * skew_s for k in chosen),
        simulated=None if simulated is None else bool(simulated),
    )
    return recording if options.channels is None else Selection(**vars(recording), all_channels=all_channels)


def _resampled(path: Path, table: _Table, rate_hz: float) -> Recording:
    if not (clock := table.clock):
        raise RigappError("It has no time column to resample by. Leave out --resample.")
    _refuse_holes(table, {})
    clocks = [table.own_clocks.get(column.index, clock) for column in table.signals]
    parts = [
        table.volts * alignment.resampled(table.signals, clocks, each, rate_hz) for each in table.stretches
    ]
    return Recording(
        path=path,
        channels=[column.name for column in table.signals],
        rate_hz=rate_hz,
        rate_assumption=None if labels.seconds_in(clock.unit) else timing.SECONDS_ASSUMED,
        steps=[Step(samples=len(part), source=InMemory(part)) for part in parts],
    )


def _as_sampled(path: Path, table: _Table, options: ReadOptions) -> Recording:
    series, rows, clock, seen = table.series, table.rows, table.clock, len(table.values)
    kept, names = [column.index for column in table.signals], [column.name for column in table.signals]
    found = timing.stated_timing(series, table.signals)
    # Channels that begin at different times may end in different rows.
    staggered = table.own_clocks or len({column.heading.start_s for column in table.signals}) > 1
    ends = [_end(column, rows) if staggered else len(rows) for column in table.signals]
    _refuse_holes(table, ({clock: ends[0]} if clock else {}) | dict(zip(table.signals, ends, strict=True)))
    if clock:
        timed = [range(each.start, min(each.stop, seen, ends[0])) for each in table.stretches]
        found = timing.clock_timing(series, rows, clock, timed, found)
    rate_hz, assumption = timing.settled(path, found, options)

    steps, delays = [], np.zeros(len(kept))
    for stretch in table.stretches:
        clocks = table.own_clocks if stretch.start < seen else {}
        skipped, delays = alignment.align(table.signals, clocks, stretch, rate_hz)
        samples = int((np.minimum(ends, stretch.stop) - skipped).min()) - stretch.start
        # Each step holds only its own rows, so that sending it to a worker does not send the file.
        held = InMemory(table.values[stretch.start : stretch.stop])
        source, first_row = (held, 0) if seen == len(rows) else (series.source, rows.start + stretch.start)
        channels = _Channels(path, source, first_row, skipped, kept, names, table.volts)
        start_s = table.signals[0].heading.start_s + (rows.start + stretch.start + skipped[0]) / rate_hz
        started = series.origin and series.origin + timedelta(seconds=start_s)
        steps.append(Step(samples=max(samples, 0), source=channels, started=started))
    if (shared := sum(step.samples for step in steps)) < len(rows):
        log.warning("%s: Its channels are aligned in time, on the %d samples that all have.", path, shared)
    delays_s = tuple((delays / rate_hz).tolist()) if delays.any() else None
    return Recording(
        path=path, channels=names, rate_hz=rate_hz, rate_assumption=assumption, steps=steps, delays_s=delays_s
    )


def _marked(step: Step, marks: dict[str, Column], row: int) -> Step:
    tap = _value(marks, "tap", row)
    settings = {
        column.name.removeprefix(labels.SETTING_PREFIX): value
        for name, column in marks.items()
        if name.startswith(labels.SETTING_PREFIX) and (value := _value(marks, name, row)) is not None
    }
    tap = None if tap is None else round(tap)
    return replace(step, tap=tap, coupling=_value(marks, "coupling", row), settings=settings)


def _columns(path: Path, series: Series, values: Volts, *, whole: bool) -> list[Column]:
    """The columns that hold numbers, or that may do so beyond the rows that were seen."""
    columns, empty, filled = [], [], np.atleast_1d(present(values).any(axis=0))
    for k, heading in enumerate(series.headings):
        is_mark = labels.marks_steps(heading.name) and not heading.name.endswith(" (V)")
        name, unit = (heading.name, "") if is_mark else labels.split_unit(heading.name)
        if filled[k] or not whole:
            columns.append(Column(k, name, unit or heading.unit, values[:, k], heading))
        elif name and not labels.marks_steps(name) and not labels.names_time(name):
            empty.append(name)
    if empty:
        log.warning("%s: Left out, as they hold no numbers: %s.", path, listed(empty))
    return columns


def _changes(column: Column) -> list[int]:
    return list((np.flatnonzero(np.diff(np.nan_to_num(column.values, nan=-1.0))) + 1).tolist())


def _marks(columns: list[Column]) -> dict[str, Column]:
    """The columns of a tidy table that describe its steps. A `step` that changes on every row is an index."""
    return {
        column.name.casefold(): column
        for column in columns
        if labels.marks_steps(column.name)
        and not labels.volts_in(column.unit)
        and len(_changes(column)) < len(column.values) / 2
    }


def _stretches(series: Series, rows: range, marks: dict[str, Column], clock: Column | None) -> list[range]:
    """A step begins where a setting changes, time starts again, or a header breaks into time."""
    breaks = [row - rows.start for row in series.breaks if row in rows[1:]]
    if clock and breaks and not series.trials:
        steps = np.diff(clock.values) / (clock.usual_step or 1)
        breaks = [row for row in breaks if not 0.5 < steps[row - 1] < 1.5]
    restarts = clock.restarts() if clock else []
    starts = {0, *breaks, *restarts, *(row for column in marks.values() for row in _changes(column))}
    return [range(start, stop) for start, stop in pairwise([*sorted(starts), len(rows)])]


def _value(marks: dict[str, Column], name: str, row: int) -> float | None:
    known = name in marks and np.isfinite(marks[name].values[row])
    return float(marks[name].values[row]) if known else None


def _end(column: Column, rows: range) -> int:
    """How many of the rows come before the end of a column."""
    if len(column.values) == len(rows):
        return len(rows) - int(present(column.values[::-1]).argmax())
    return min(column.heading.length or rows.stop, rows.stop) - rows.start


def _refuse_holes(table: _Table, needed: Mapping[Column, int]) -> None:
    """Refuse a broken row, or a column that lacks a value in as many rows as are needed of it."""
    series, rows, missing = table.series, table.rows, ~present(table.values)
    words = {each: "The time column" if each is table.clock else f"Channel {each.name}" for each in needed}
    broken = sorted(row for row in series.broken_rows if row in rows)
    for column, end in sorted(needed.items(), key=lambda each: each[0].heading.length or 0):
        missing[end:, column.index] = False
        if not broken and (length := column.heading.length) and length < rows.start + end:
            raise RigappError(
                f"{words[column]} has {length} samples, where others have {series.samples}. The file may "
                f"be cut off. Read what all have with --rows 1:{length}, or choose with --channels."
            )
    holed = [each for each in needed if missing[:, each.index].any()] if missing.any() else []
    if not broken and not holed:
        return
    holes = (rows.start + np.flatnonzero(missing[:, [each.index for each in holed]].any(axis=1))).tolist()
    bounds = pairwise([rows.start - 1, *sorted({*broken, *holes}), rows.stop])
    before, after = max(bounds, key=lambda pair: pair[1] - pair[0])
    remedies = ["Mend the file"]
    if after - before > 1:
        remedies.append(f"read the longest unbroken stretch with --rows {before + 2}:{after}")
    if broken:
        raise RigappError(f"{series.broken_rows[broken[0]]} {', or '.join(remedies)}.")
    column = next(each for each in holed if missing[holes[0] - rows.start, each.index])
    text = series.cell(holes[0], column.index)[:40] if series.cell else ""
    cause = f"{words[column]} has a missing value in {series.place(holes[0])}"
    cause += f", where {text!r} is not a finite number" if text else ""
    cause += f" ({len(holes)} rows have missing values)" if len(holes) > 1 else ""
    if table.clock not in holed and len(holed) < len(table.signals):
        remedies.append("leave the channel out with --channels")
    if "," in text or text.count(".") > 1:
        remedies.append("give the decimal mark with --decimal")
    raise RigappError(f"{cause}. {', or '.join(remedies)}.")
