"""Make a recording of the columns that a reader found: steps, channels in volts, and a rate."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats import labels, timing
from rigapp.formats.options import ReadOptions, refuse_if_too_wide
from rigapp.formats.selection import Selection, listed, position_of_name, positions
from rigapp.formats.series import InMemory, Series, Source
from rigapp.recording import Recording, Step, Volts

log = logging.getLogger(__name__)

STEP_COLUMNS = ("step", "tap", "coupling")
_CELLS_CHECKED_AT_ONCE = 2**21
"""Of a file that stays on disk, this much is checked on opening and the rest as it is read."""
_OVERLOAD = 9e37
"""SCPI instruments write 9.9e37 for a reading out of range, and 9.91e37 for none."""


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
        values = np.take(self.source(start, stop), self.columns, axis=1)
        if not (present := _present(values)).all():
            row, column = np.argwhere(~present)[0]
            raise RigappError(
                f"{self.path}: Channel {self.names[column]} has a missing value in row {start + row + 1}. "
                "Leave the channel out with --channels, or read an unbroken stretch with --rows FIRST:LAST."
            )
        if (self.volts != 1).any():
            values *= self.volts
        return values


def assemble(path: Path, series: Series, options: ReadOptions) -> Recording:
    refuse_if_too_wide(len(series.names))
    if not series.samples or not series.names:
        raise RigappError("It holds no samples. Check that it is the right file, and was saved whole.")
    split = [labels.split_unit(name) for name in series.names]
    names = [name for name, _ in split]
    units = [unit or given for (_, unit), given in zip(split, series.units or [""] * len(names), strict=True)]
    rows = options.rows_of(series.samples)
    in_memory = isinstance(series.source, InMemory)
    seen = rows if in_memory else rows[: _CELLS_CHECKED_AT_ONCE // len(names)]
    values = series.source(seen.start, seen.stop)
    present = _present(values)

    marks = _step_columns(names, values) if len(seen) == len(rows) else {}
    starts = _step_starts(values[:, list(marks.values())])
    filled = present.any(axis=0) | (len(seen) < len(rows))
    columns = [k for k in range(len(names)) if filled[k] and k not in marks.values()]
    axes = _axes(names, units, values[: starts[1]], columns, options)
    signals = [k for k in columns if k not in axes]
    if not signals:
        raise RigappError("It has no column of signals. If its time column is one, add --time-column none.")
    if empty := [names[k] for k in np.flatnonzero(~filled) if names[k] and k not in marks.values()]:
        log.warning("%s: Left out, as they hold no numbers: %s.", path, listed(empty))
    all_channels = labels.distinct([names[k] for k in signals])
    chosen = positions(all_channels, options.channels)
    kept, channels = [signals[k] for k in chosen], [all_channels[k] for k in chosen]
    _refuse_holes(series, seen, rows, present[:, kept], dict(zip(kept, channels, strict=True)))

    clock = _clock(axes, names, units, values)
    stretches = list(pairwise(starts))
    found = _Timing(series.rate_hz, doubt=series.timing_doubt)
    if clock is not None:
        found = _timing(series, seen, values[:, clock], labels.seconds_in(units[clock]), stretches)
        if len(seen) < len(rows) and not found.doubt:
            found = _check_end(series, rows, values[:, clock], clock, found)
    stretches[-1] = (stretches[-1][0], len(rows))
    volts = np.array([labels.volts_in(units[k]) or 1.0 for k in kept])
    steps = []
    for start, stop in stretches:
        setting = {name: float(values[start, k]) for name, k in marks.items() if present[start, k]}
        first = rows.start + start
        # Each step holds only its own rows, so that sending it to a worker does not send the file.
        held = InMemory(values[start:stop]) if len(seen) == len(rows) else None
        steps.append(
            Step(
                tap=round(setting["tap"]) if "tap" in setting else None,
                coupling=setting.get("coupling"),
                samples=stop - start,
                source=_Channels(path, held or series.source, 0 if held else first, kept, channels, volts),
            )
        )
    recording = Recording(path=path, channels=channels, rate_hz=_rate(path, found, options), steps=steps)
    return recording if options.channels is None else Selection(**vars(recording), all_channels=all_channels)


def _present(values: Volts) -> np.typing.NDArray[np.bool_]:
    return (values < _OVERLOAD) & (values > -_OVERLOAD)


def _step_starts(marks: Volts) -> list[int]:
    changes = np.diff(np.nan_to_num(marks, nan=-1.0), axis=0).any(axis=1)
    return [0, *(np.flatnonzero(changes) + 1).tolist(), len(marks)]


def _step_columns(names: list[str], values: Volts) -> dict[str, int]:
    """The columns that part a tidy table into steps. A `step` that changes on every row is an index."""
    named = {name.casefold(): k for k, name in enumerate(names) if name.casefold() in STEP_COLUMNS}
    return {name: k for name, k in named.items() if len(_step_starts(values[:, [k]])) - 1 <= len(values) / 2}


def _axes(
    names: list[str], units: list[str], values: Volts, columns: list[int], options: ReadOptions
) -> list[int]:
    wanted = options.time_column
    if wanted is None:
        shown = values if len(columns) == len(names) else values[:, columns]
        found = timing.axis_columns([names[k] for k in columns], [units[k] for k in columns], shown)
        return [columns[k] for k in found]
    if str(wanted).casefold() == "none":
        return []
    named = position_of_name(labels.split_unit(wanted)[0], names) if isinstance(wanted, str) else None
    if named is None and str(wanted).isdecimal() and 1 <= int(wanted) <= len(columns):
        named = columns[int(wanted) - 1]
    if named not in columns:
        raise RigappError(
            f"There is no column {wanted!r}. Give --time-column a name, a position from 1 to "
            f"{len(columns)}, or none."
        )
    return [named]


def _clock(axes: list[int], names: list[str], units: list[str], values: Volts) -> int | None:
    """Of several time and index columns, the one likeliest to give a rate."""

    def merit(k: int) -> tuple[bool, ...]:
        head = values[:100, k]
        fractional = bool(np.any(head != head.round()))
        return (
            bool(np.ptp(head) > 0),
            bool(labels.seconds_in(units[k])),
            fractional,
            labels.names_time(names[k]),
        )

    return max(axes, key=merit, default=None)


def _refuse_holes(
    series: Series, seen: range, rows: range, present: np.typing.NDArray[np.bool_], channels: dict[int, str]
) -> None:
    broken = [row for row in series.broken_rows if row in rows]
    holes = [] if present.all() else (seen.start + np.flatnonzero(~present.all(axis=1))).tolist()
    if not broken and not holes:
        return
    bad = sorted({*broken, *holes})
    whole = _longest_stretch(bad, rows)
    remedies = [f"read the longest unbroken stretch with --rows {whole}"] if whole else []
    if broken:
        cause = series.broken_rows[min(broken)]
    else:
        place = int(np.argmin(present[bad[0] - seen.start]))
        column, name = list(channels.items())[place]
        text = series.unreadable.get((bad[0], column))
        cause = f"Channel {name} has a missing value in {series.place(bad[0])}"
        cause += f", where {text!r} is not a number" if text else ""
        cause += f" ({len(holes)} rows have missing values)." if len(holes) > 1 else "."
        if present.all(axis=0).any():
            remedies.append("leave the channel out with --channels")
    raise RigappError(f"{cause} {', or '.join(['Mend the file', *remedies])}.")


def _longest_stretch(bad: Iterable[int], rows: range) -> str | None:
    before, after = max(pairwise([rows.start - 1, *bad, rows.stop]), key=lambda pair: pair[1] - pair[0])
    return f"{before + 2}:{after}" if after - before > 1 else None


@dataclass(frozen=True)
class _Timing:
    rate_hz: float | None
    firm: bool = True
    """False where seconds are only assumed, so that --rate knows better."""
    doubt: str | None = None


def _timing(
    series: Series, seen: range, times: Volts, unit_s: float | None, stretches: list[tuple[int, int]]
) -> _Timing:
    if not (known := np.isfinite(times)).all():
        return _Timing(None, doubt=f"Its time is missing in {series.place(seen[int(known.argmin())])}.")
    ramps = {(a, b): timing.fit_ramp(times[a:b]) for a, b in stretches if b - a > 1}
    if not ramps:
        return _Timing(series.rate_hz)
    (start, stop), ramp = max(ramps.items(), key=lambda item: item[0][1] - item[0][0])
    for (a, b), other in ramps.items():
        if other.uneven_at is not None or abs(other.step - ramp.step) > 0.01 * ramp.step:
            row = a + (other.uneven_at or 1)
            usual = np.median(np.diff(times[start:stop]))
            return _Timing(
                None,
                doubt=f"Its time is uneven: it goes from {times[row - 1]:.10g} to {times[row]:.10g} in "
                f"{series.place(seen[row])}, where the usual step is {usual:.6g}. To read one side of that, "
                f"add --rows {seen[a] + 1}:{seen[row]} or --rows {seen[row] + 1}:{seen[b - 1] + 1}.",
            )
    rate_hz = timing.rate_of(ramp, stop - start, unit_s or 1.0)
    counts = unit_s is None and np.array_equal(times, times.round())
    if series.rate_hz is not None:
        agreement = abs(series.rate_hz / rate_hz - 1)
        if (
            counts
            or agreement < 1e-6
            or (unit_s is None and agreement > 0.05 and _is_prefix(series.rate_hz / rate_hz))
        ):
            return _Timing(series.rate_hz, doubt=series.timing_doubt)
        if agreement > 0.05:
            doubt = f"It states a rate of {series.rate_hz:g} Hz, but its time column gives {rate_hz:g} Hz."
            return _Timing(None, doubt=doubt)
    if counts:
        return _Timing(None, doubt=series.timing_doubt)
    return _Timing(rate_hz, firm=unit_s is not None or series.rate_hz is not None)


def _is_prefix(ratio: float) -> bool:
    """Whether a time column that names no unit could be in ms, us or ns."""
    return any(abs(ratio / factor - 1) < 0.05 for factor in (1e3, 1e6, 1e9))


def _check_end(series: Series, rows: range, times: Volts, clock: int, found: _Timing) -> _Timing:
    """Samples lost beyond the part that was checked show in the last time."""
    ramp = timing.fit_ramp(times)
    last = series.source(rows.stop - 1, rows.stop)[0, clock]
    allowed = 0.5 * ramp.step + 2 * ramp.scatter * len(rows) / len(times)
    if abs(last - ramp.start - ramp.step * (len(rows) - 1)) <= allowed:
        return found
    return replace(
        found, doubt=f"Its time is uneven: {len(rows)} steps of {ramp.step:.6g} do not end at {last:.10g}."
    )


def _rate(path: Path, found: _Timing, options: ReadOptions) -> float:
    given_hz = options.rate_hz
    if found.doubt:
        if given_hz is None:
            raise RigappError(f"{found.doubt} If the samples are evenly spaced after all, give --rate HZ.")
        if not options.force_rate:
            log.warning("%s: %s It is read as evenly sampled at %g Hz.", path, found.doubt, given_hz)
        return float(given_hz)
    if given_hz is None:
        if found.rate_hz is None:
            raise RigappError("It does not say its sample rate. Give it with --rate HZ (in Python, rate_hz).")
        return found.rate_hz
    # Files round their sample interval, so a rate that agrees with it is the more exact of the two.
    if found.rate_hz is None or not found.firm or abs(given_hz / found.rate_hz - 1) < 1e-3:
        return float(given_hz)
    return own_or_forced_rate(path, found.rate_hz, options)


def own_or_forced_rate(path: Path, rate_hz: float, options: ReadOptions) -> float:
    """One --rate can serve a batch in which only some files lack a rate, so a file's own rate stands."""
    if options.rate_hz is not None and options.force_rate:
        return float(options.rate_hz)
    if options.rate_hz is not None and abs(options.rate_hz / rate_hz - 1) >= 1e-3:
        log.warning(
            "%s: Its own rate of %g Hz is used, not --rate %g. Add --force-rate to overrule the file.",
            *(path, rate_hz, options.rate_hz),
        )
    return rate_hz
