"""The headers of a LabVIEW measurement file (.lvm): the file's own, and those of its segments."""

import math
import re
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.series import Series
from rigapp.formats.text.dialect import EITHER_MARK, Dialect, clock_s, trimmed

_END = r"\*\*\*End_of_Header\*\*\*"
_WORDED_LINES = re.compile(r'(?m)^(?:[ "]*(?!(?i:nan|inf)\b)[^\W\d].*\n|[ "]*\*\*\*.*\n|\W*\n)+')
_SPECIAL = re.compile(r"(?s)\*\*\*Start_Special\*\*\*.*?\*\*\*End_Special\*\*\*")
_number = EITHER_MARK.number


@dataclass(frozen=True)
class Segment:
    line: int
    """The line, counted from 1, after its header."""
    fields: dict[str, list[str]]
    """The cells of each line of the header, by its label. They stand over the columns that they describe."""
    columns: list[str]

    def field(self, label: str, column: int) -> str:
        """With a time column for each channel, a channel's fields stand over the column before its own."""
        cells = self.fields.get(label, [])
        own_times = self.columns.count("x_value") > 1
        place = [k for k, name in enumerate(self.columns) if name != "x_value"].index(column)
        return [*cells[2 * place if own_times else place :], ""][0]

    @property
    def channels(self) -> list[int]:
        return [k for k, name in enumerate(self.columns) if name not in ("x_value", "comment", "")]


def take_headers(text: str) -> tuple[str, list[Segment]]:
    """Return the text with empty lines for its headers, but for one line of names, and what they said."""
    if not re.search(rf"(?i){_END}|^\W*LabVIEW Measurement\W*Writer_Version", text[:20_000]):
        return text, []
    segments: list[Segment] = []
    line, position = 1, 0

    def take(match: re.Match[str]) -> str:
        nonlocal line, position
        line, position = line + text.count("\n", position, match.end()), match.end()
        header, ended, below = match[0].rpartition("***End_of_Header***")
        if not ended:
            return match[0]
        names = next((each for each in below.split("\n")[1:] if re.search(r"\w", each)), "")
        dialect = Dialect(next((each for each in "\t;," if each in names), "\t"))
        rows = [dialect.split(each) for each in header.split("\n")]
        fields = {cells[0].casefold(): cells[1:] for cells in rows if cells}
        columns = [name.casefold() for name in trimmed(dialect.split(names))]
        segments.append(Segment(line, fields, columns or (segments[0].columns if segments else [])))
        kept = names if len(segments) == 1 else ""
        return "\n" * (match[0].count("\n") - 1) + kept + "\n"

    text = _SPECIAL.sub(lambda match: "\n" * match[0].count("\n"), text)
    table = _WORDED_LINES.sub(take, text)
    if not segments:
        raise RigappError("It is cut off in its header. Copy or save it again.")
    for segment in segments:
        if segment.columns != segments[0].columns:
            raise RigappError(f"Its segment at line {segment.line} has other channels. Split the file there.")
    return table, segments


def with_headers(series: Series, segments: list[Segment]) -> Series:
    first = segments[0]
    channels = [k for k in first.channels if k < len(series.names)]
    units, rates_hz = list(series.units), {}
    for k in (k for k, name in enumerate(first.columns[: len(units)]) if name == "x_value"):
        units[k] = "s"
    for k in channels:
        units[k] = first.field("y_unit_label", k)
        dimension = first.field("x_dimension", k) or "Time"
        if dimension.casefold() != "time":
            raise RigappError(f"Its channel {series.names[k]} runs over {dimension}, and is no time series.")
        for rate_hz in labels.stated_rates_hz([("Delta_X", _number(first.field("delta_x", k)), "")]):
            rates_hz[k] = rate_hz
    if not channels or series.lines is None:
        return series

    starts = [*np.searchsorted(series.lines, [segment.line for segment in segments]).tolist(), series.samples]
    breaks = [
        starts[k + 1]
        for k, (before, after) in enumerate(pairwise(segments))
        if not _continues(before, after, starts[k + 1] - starts[k], channels[0])
    ]
    warnings = list(series.warnings)
    stated, found = _number(segments[-1].field("samples", channels[0])), starts[-1] - starts[-2]
    if found < stated:
        warnings.append(
            f"It may be cut off: its last segment has {found} of the {stated:.0f} samples stated."
        )
    # X0 counts from the channel's Time, unless both only say the same.
    x0_s = np.nan_to_num([_number(first.field("x0", k)) for k in channels])
    time_s = np.nan_to_num(
        [clock_s(first.field("time", k)) - clock_s(first.field("time", channels[0])) for k in channels]
    )
    starts_s = x0_s if np.allclose(x0_s - x0_s[0], time_s, rtol=0, atol=1e-6) else x0_s + time_s
    return replace(
        series,
        units=units,
        column_rates_hz=rates_hz,
        starts_s=dict(zip(channels, starts_s.tolist(), strict=True)),
        breaks=breaks,
        warnings=warnings,
    )


def _continues(before: Segment, after: Segment, rows: int, channel: int) -> bool:
    """Whether a segment starts one interval after the last sample of that before, by X0 or by the clock."""
    interval_s, next_interval_s = (_number(each.field("delta_x", channel)) for each in (before, after))
    if abs(next_interval_s - interval_s) > 1e-3 * interval_s:
        raise RigappError(f"Its sample rate changes in line {after.line}. Split the file there.")
    by_x0 = _number(after.field("x0", channel)) - _number(before.field("x0", channel))
    by_clock = clock_s(after.field("time", channel)) - clock_s(before.field("time", channel))
    # Delta_X can be rounded to a microsecond.
    allowed_s = interval_s / 2 + rows * (5e-7 if math.isclose(interval_s, round(interval_s, 6)) else 1e-11)
    return any(abs(elapsed_s - rows * interval_s) <= allowed_s for elapsed_s in (by_x0, by_clock))
