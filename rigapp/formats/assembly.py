"""Make a recording of the columns that a reader found: steps, channels in volts, and a rate."""

import logging
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rigapp.errors import RigappError
from rigapp.formats import labels, timing
from rigapp.formats.axes import Column, find_axes
from rigapp.formats.errors import naming
from rigapp.formats.holes import refuse_holes
from rigapp.formats.options import ReadOptions, refuse_if_too_wide
from rigapp.formats.selection import Selection, listed, positions
from rigapp.formats.series import InMemory, Series, Source, present, taken
from rigapp.model.recording import Recording, Step, Volts

log = logging.getLogger(__name__)

_CELLS_CHECKED_AT_ONCE = 2**21
"""Of a file that stays on disk, this much is checked on opening and the rest as it is read."""


@dataclass(frozen=True)
class _Channels:
    """The chosen columns of a file, in volts."""

    path: Path
    source: Source
    first_row: int
    columns: list[int]
    names: list[str]
    volts: Volts

    def __call__(self, start: int, stop: int) -> Volts:
        start, stop = start + self.first_row, stop + self.first_row
        with naming(self.path):
            values = taken(self.source(start, stop), self.columns)
            if not isinstance(self.source, InMemory) and not (there := present(values)).all():
                row, column = np.argwhere(~there)[0]
                raise RigappError(
                    f"Channel {self.names[column]} has a missing value in row {start + row + 1}. Leave the "
                    "channel out with --channels, or read an unbroken stretch with --rows FIRST:LAST."
                )
        if (self.volts != 1).any():
            values *= self.volts
        return values


def assemble(path: Path, series: Series, options: ReadOptions) -> Recording:
    refuse_if_too_wide(len(series.names))
    if not series.samples or not series.names:
        raise RigappError("It holds no samples. Check that it is the right file, and was saved whole.")
    for warning in series.warnings:
        log.warning("%s: %s", path, warning)
    rows = options.rows_of(series.samples)
    seen = (
        rows if isinstance(series.source, InMemory) else rows[: _CELLS_CHECKED_AT_ONCE // len(series.names)]
    )
    values = series.source(seen.start, seen.stop)
    there = present(values)
    whole = len(seen) == len(rows)

    columns = _columns(path, series, values, np.logical_or(there.any(axis=0), not whole))
    marks = _marks(columns) if whole else {}
    stretches = _stretches(marks, [row - rows.start for row in series.breaks if row in rows], len(values))
    marked = {column.index for column in marks.values()}
    others = [column for column in columns if column.index not in marked]
    axes = find_axes(others, options.time_column)
    timed = {column.index for column in axes}
    signals = [column for column in others if column.index not in timed]
    if not signals:
        raise RigappError("It has no column of signals. If its time column is one, add --time-column none.")
    all_channels = labels.distinct([column.name for column in signals])
    chosen = positions(all_channels, options.channels)
    channels = {signals[k].index: all_channels[k] for k in chosen}

    found = timing.stated_timing(series, channels)
    needed = {index: f"Channel {name}" for index, name in channels.items()}
    refuse_holes(series, rows, there, {axis.index: "The time column" for axis in axes[:1]} | needed)
    if axes:
        found = timing.clock_timing(series, rows, axes, stretches, found)

    kept, names = list(channels), list(channels.values())
    volts = np.array([labels.volts_in(signals[k].unit) or 1.0 for k in chosen])
    steps = []
    for stretch in stretches if whole else [range(len(rows))]:
        # Each step holds only its own rows, so that sending it to a worker does not send the file.
        source = InMemory(values[stretch.start : stretch.stop]) if whole else series.source
        tap = _value(marks, "tap", stretch.start)
        steps.append(
            Step(
                tap=None if tap is None else round(tap),
                coupling=_value(marks, "coupling", stretch.start),
                samples=len(stretch),
                source=_Channels(path, source, 0 if whole else rows.start, kept, names, volts),
            )
        )
    skew_s, simulated = (_value(marks, name, 0) for name in labels.RUN_COLUMNS)
    recording = Recording(
        path=path,
        channels=names,
        rate_hz=timing.settled_rate_hz(path, found, options),
        steps=steps,
        delays_s=None if skew_s is None else tuple(k * skew_s for k in chosen),
        simulated=None if simulated is None else bool(simulated),
    )
    return recording if options.channels is None else Selection(**vars(recording), all_channels=all_channels)


def _columns(path: Path, series: Series, values: Volts, filled: NDArray[np.bool_]) -> list[Column]:
    """The columns that hold numbers."""
    columns, empty = [], []
    for k, (label, given_unit) in enumerate(zip(series.names, series.units, strict=True)):
        name, unit = labels.split_unit(label)
        if filled[k]:
            columns.append(Column(k, name, unit or given_unit, values[:, k]))
        elif name and name.casefold() not in labels.STEP_COLUMNS and not labels.names_time(name):
            empty.append(name)
    if empty:
        log.warning("%s: Left out, as they hold no numbers: %s.", path, listed(empty))
    return columns


def _changes(column: Column) -> list[int]:
    changed: list[int] = (np.flatnonzero(np.diff(np.nan_to_num(column.values, nan=-1.0))) + 1).tolist()
    return changed


def _marks(columns: list[Column]) -> dict[str, Column]:
    """The columns of a tidy table that describe its steps. A `step` that changes on every row is an index."""
    return {
        column.name.casefold(): column
        for column in columns
        if column.name.casefold() in labels.STEP_COLUMNS + labels.RUN_COLUMNS
        and not labels.volts_in(column.unit)
        and len(_changes(column)) < len(column.values) / 2
    }


def _stretches(marks: dict[str, Column], breaks: list[int], rows: int) -> list[range]:
    starts = {0, *breaks, *(row for column in marks.values() for row in _changes(column))}
    return [range(start, stop) for start, stop in pairwise([*sorted(starts), rows])]


def _value(marks: dict[str, Column], name: str, row: int) -> float | None:
    known = name in marks and np.isfinite(marks[name].values[row])
    return float(marks[name].values[row]) if known else None
