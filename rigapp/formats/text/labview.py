"""The headers of a LabVIEW measurement file (.lvm): the file's own, and those of its segments."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from operator import itemgetter

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats.series import Heading, Series
from rigapp.formats.text.dialect import EITHER_MARK, Dialect, clock_s, trimmed
from rigapp.model.recording import Volts

_END = r"\*\*\*End_of_Header\*\*\*"
_WORDED_LINES = re.compile(r'(?m)^(?:[ "]*(?!(?i:nan|inf)\b)[^\W\d].*\n|[ "]*\*\*\*.*\n|\W*\n)+')
_SPECIAL = re.compile(r"(?s)\*\*\*Start_Special\*\*\*.*?\*\*\*End_Special\*\*\*")
_number = EITHER_MARK.number


@dataclass(frozen=True)
class Segment:
    line: int
    """The line, counted from 1, after its header."""
    columns: list[str]
    channels: dict[int, dict[str, str]]
    """For each channel's column, what the header says of it, by label."""

    @cached_property
    def starts_s(self) -> Volts:
        """After the first channel's. X0 counts from a channel's Time, unless both only say the same."""
        stated = np.array([(_number(each["x0"]), clock_s(each["time"])) for each in self.channels.values()])
        x0_s, time_s = np.nan_to_num(stated - stated[0]).T
        return np.array(x0_s if np.abs(x0_s - time_s).max() < 1e-6 else x0_s + time_s)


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
        columns = trimmed(dialect.split(names.casefold())) or (segments[0].columns if segments else [])
        segments.append(Segment(line, columns, _channels(header, dialect, columns)))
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


def _channels(header: str, dialect: Dialect, columns: list[str]) -> dict[int, dict[str, str]]:
    """With a time column for each channel, a channel's fields stand in every second cell."""
    stride = 2 if columns.count("x_value") > 1 else 1
    signals = [k for k, name in enumerate(columns) if name != "x_value"]
    channels: dict[int, dict[str, str]] = {k: defaultdict(str) for k in signals}
    for label, *cells in filter(None, map(dialect.split, header.split("\n"))):
        for k, cell in zip(signals, cells[::stride], strict=False):
            channels[k][label.casefold()] = cell
    return {k: fields for k, fields in channels.items() if columns[k] not in ("comment", "")}


def with_headers(series: Series, segments: list[Segment]) -> Series:
    headings = [Heading(each.name, "s") if each.name == "X_Value" else each for each in series.headings]
    channels = {k: fields for k, fields in segments[0].channels.items() if k < len(headings)}
    if not channels or series.lines is None:
        return series
    lead = min(channels)
    for (k, fields), start_s in zip(channels.items(), segments[0].starts_s.tolist(), strict=False):
        if (dimension := fields["x_dimension"]).casefold() not in ("time", ""):
            raise RigappError(f"Its channel {headings[k].name} runs over {dimension}, and is no time series.")
        settings = [("Delta_X", _number(fields["delta_x"]), ""), ("t0", start_s, "s")]
        headings[k] = Heading(headings[k].name, fields["y_unit_label"], settings)

    starts = [*np.searchsorted(series.lines, [segment.line for segment in segments]).tolist(), series.samples]
    breaks = [
        starts[k + 1]
        for k, (before, after) in enumerate(pairwise(segments))
        if not _continues(before, after, starts[k + 1] - starts[k], lead)
    ]
    stated, found = _number(segments[-1].channels[lead]["samples"]), starts[-1] - starts[-2]
    short = f"It may be cut off: its last segment has {found} of the {stated:.0f} samples stated."
    warnings = [*series.warnings, short] if found < stated else series.warnings
    return replace(series, headings=headings, breaks=breaks, empty_line=None, warnings=warnings)


def _continues(before: Segment, after: Segment, rows: int, channel: int) -> bool:
    """Whether a segment starts one interval after the last sample of that before, by X0 or by the clock."""
    old, new = before.channels[channel], after.channels[channel]
    interval_s = _number(old["delta_x"])
    if abs(_number(new["delta_x"]) - interval_s) > 1e-3 * interval_s:
        raise RigappError(f"Its sample rate changes in line {after.line}. Split the file there.")
    # Channels of other rates, or with no samples, shift from segment to segment.
    timing = itemgetter("delta_x", "samples")
    alike = [timing(each) == timing(new) for each in after.channels.values()]
    if np.ptp((after.starts_s - before.starts_s)[alike]) > interval_s / 2:
        raise RigappError(f"Its channels shift in time in line {after.line}. Split the file there.")
    elapsed_s = _number(new["x0"]) - _number(old["x0"]), clock_s(new["time"]) - clock_s(old["time"])
    # Delta_X can be rounded to a microsecond.
    allowed_s = interval_s / 2 + rows * (5e-7 if math.isclose(interval_s, round(interval_s, 6)) else 1e-11)
    return any(abs(each_s - rows * interval_s) <= allowed_s for each_s in elapsed_s)
