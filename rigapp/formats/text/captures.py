"""Part a table's rows into captures that follow each other, and channels that belong side by side."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.options import MAX_CHANNELS, refuse_if_too_large, refuse_if_too_wide
from rigapp.formats.series import InMemory, Series
from rigapp.formats.text.dialect import is_comment
from rigapp.formats.text.header import CAPTURE, Header, as_header
from rigapp.formats.text.rows import Body, first_word
from rigapp.formats.time_columns import FEW_ROWS

Rows = NDArray[np.intp]

_CHANNEL_LINE = re.compile(r"(?i)\W*(?:(?:channel|kanal|source)\W+|(?=ch\d))(\w+)\W*")
_CHANNEL_TITLE = re.compile(
    r"(?i)(chan(nel)?|ch|sensor|signal|node|circuit)[ _]?(id|name)?|variable|name|kanal"
)


def find_headings(body: Body, header: Header) -> dict[int, list[str]]:
    """Return the lines that head each capture but the first, by its first line. Other text is a fault."""
    kept = np.flatnonzero(body.is_row)
    runs: dict[int, dict[int, str]] = defaultdict(dict)
    for row, line in body.words.items():
        if kept[0] < row < kept[-1]:
            runs[int(kept[np.searchsorted(kept, row)])][row] = line
    gaps = np.flatnonzero(np.diff(kept) > 1) + 1
    lengths = set(np.diff([0, *gaps, len(kept)]).tolist())
    regular = len(lengths) == 1 and min(lengths) >= FEW_ROWS
    known = set(map(first_word, header.lines))
    headings: dict[int, list[str]] = {int(start): [] for start in kept[gaps]} if regular else {}
    for start, run in runs.items():
        text = {row: line for row, line in run.items() if not is_comment(line)}
        named = regular and any(header.names) and any(as_header(line, header.form) for line in run.values())
        if named or any(first_word(line) in known or CAPTURE.match(line) for line in run.values()):
            headings[start] = list(run.values())
            continue
        for row, line in text.items():
            body.is_row[row] = True
            body.broken[row] = f"Line {header.first_line + row + 1} is text among the numbers: {line[:60]!r}."
    return headings


def headed_channels(series: Series, headers: Sequence[Header]) -> Series:
    """Captures whose headers name other channels are one capture, saved a channel at a time."""
    groups: dict[tuple[str, ...], list[Rows]] = defaultdict(list)
    units, named = {}, headers[0]
    titles = [
        next((m[1] for line in each.lines if (m := _CHANNEL_LINE.fullmatch(line))), "") for each in headers
    ]
    parts = np.split(np.arange(series.samples), list(series.breaks))
    for header, title, rows in zip(headers, titles, parts, strict=True):
        if any(header.names) and len(header.names) == len(named.names):
            named = header
        names = list(named.names)
        if len(set(titles)) > 1 and len(header.form.needed) <= 2:
            names[header.form.needed[-1]] = title
        groups[tuple(names)].append(rows)
        units[tuple(names)] = named.units
    if len(groups) == 1:
        return series
    channels = [name for names in groups for name in set(names) if name and not labels.names_axis(name)]
    if len(set(channels)) < len(channels) or not all(map(any, groups)):
        raise RigappError(
            f"Its captures do not all have the same columns. Split the file at line {headers[1].first_line}."
        )
    joined = _side_by_side(series, {names: np.concatenate(rows) for names, rows in groups.items()})
    return replace(joined, units=[unit for each in units.values() for unit in each])


def long_table(series: Series, lines: list[str], header: Header) -> Series:
    """Where a column says which channel each row belongs to, as R's melt writes, give each its own."""
    form, names = header.form, series.names
    axes = [k for k in form.needed if labels.names_axis(names[k]) or labels.seconds_in(series.units[k])]
    # Beside named columns, one without a name numbers the rows.
    values = [
        k for k in form.needed if k not in axes and (names[k] or k == form.needed[-1] or not any(names))
    ]
    for key in range(form.width):
        rest, titled = [k for k in values if k != key], _CHANNEL_TITLE.fullmatch(names[key])
        seen = {"".join(cells[key : key + 1]) for cells in form.examples}
        in_words = key not in form.units and key not in form.comments and any(seen)
        if not rest or not (
            (titled and all(map(str.isdecimal, seen)))
            or (in_words and (titled or len(rest) <= 2 - any(names)))
        ):
            continue
        groups = _rows_by_label(
            series, lines, header, key, axes, sure=in_words and bool(titled or not names[key])
        )
        if not groups:
            continue
        kept, named = sorted(axes + rest), {}
        for label, rows in groups.items():
            own = {k: f"{label} {names[k]}" for k in rest} if rest[1:] and any(names) else {rest[-1]: label}
            named[tuple(own.get(k, names[k]) for k in kept)] = rows
        units = [series.units[k] or labels.split_unit(names[k])[1] for k in kept]
        narrow = replace(series, units=units, source=InMemory(series.source(0, series.samples)[:, kept]))
        return _side_by_side(narrow, named)
    return series


def _rows_by_label(
    series: Series, lines: list[str], header: Header, key: int, axes: list[int], *, sure: bool
) -> dict[str, Rows]:
    """Empty unless the labels in that column behave as channels do, and not as a state or a square wave."""
    found = defaultdict(list)
    for row, number in enumerate([] if series.lines is None else series.lines.tolist()):
        found["".join(header.form.dialect.split(lines[number - 1])[key : key + 1])].append(row)
    groups = {label: np.array(rows) for label, rows in found.items()}
    counts = list(map(len, groups.values()))
    if not 1 < len(groups) <= MAX_CHANNELS or min(counts) < max(0.9 * max(counts) - 1, 5):
        return {}
    times = [series.source(0, series.samples)[rows, k] for k in axes[:1] for rows in groups.values()]
    together = not times or max(each[0] for each in times) <= min(each[-1] for each in times)
    in_turn = not any(np.ptp(np.diff(rows)) for rows in groups.values())
    return groups if together and (sure or in_turn) else {}


def _side_by_side(series: Series, groups: Mapping[tuple[str, ...], Rows]) -> Series:
    values, width = series.source(0, series.samples), len(series.units)
    longest, place = max(map(len, groups.values())), np.zeros(series.samples, int)
    refuse_if_too_wide(width * len(groups))
    refuse_if_too_large(8 * longest * width * len(groups))
    table = np.full((longest, width * len(groups)), np.nan)
    lengths: dict[int, int] = {}
    for k, rows in enumerate(groups.values()):
        table[: len(rows), k * width : (k + 1) * width] = values[rows]
        place[rows] = range(len(rows))
        lengths |= dict.fromkeys(range(k * width, (k + 1) * width), len(rows)) if len(rows) < longest else {}
    return replace(
        series,
        names=[name for names in groups for name in names],
        units=series.units * len(groups),
        samples=longest,
        source=InMemory(table),
        lengths=lengths,
        breaks=[int(place[row]) for row in series.breaks],
        lines=None,
        broken_rows={int(place[row]): cause for row, cause in series.broken_rows.items()},
        unreadable={},
    )
