"""Part a table's rows into captures that follow each other, and channels that belong side by side."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.options import MAX_CHANNELS, refuse_if_too_large, refuse_if_too_wide
from rigapp.formats.series import Heading, InMemory, Series, present
from rigapp.formats.text.dialect import is_comment
from rigapp.formats.text.header import CAPTURE, Header, as_header
from rigapp.formats.text.rows import Body, first_word
from rigapp.formats.text.settings import channel_in, described
from rigapp.formats.time_columns import FEW_ROWS
from rigapp.model.recording import Volts

Rows = NDArray[np.intp]

_JUMP = 3
"""At a break, a column misses its course by this many times more than anywhere else."""
_LEAST_JUMP = 0.2
"""Of its standard deviation, as a time column is so straight that one lost row would be a break."""
_CHANNEL_TITLE = re.compile(
    r"(?i)(chan(nel)?|ch|sensor|signal|node|circuit)[ _]?(id|name)?|variable|name|kanal"
)


def find_captures(body: Body, header: Header) -> tuple[dict[int, list[str]], int | None]:
    """Return the lines that head each capture but the first, by its first line. Other text is a fault.

    Also return an empty line that may or may not part two captures.
    """
    kept, form = np.flatnonzero(body.is_row), header.form
    gaps = np.flatnonzero(np.diff(kept) > 1) + 1
    lengths = np.diff([0, *gaps, len(kept)])
    equal = lengths.min() == lengths.max() >= FEW_ROWS
    parted = long = np.minimum(lengths[:-1], lengths[1:]) >= FEW_ROWS / 2
    # Equal lengths show captures, but one stray line can fall in the middle by chance.
    if long.any() and not (equal and len(gaps) > 1):
        parted = long & _jumps(body.values[kept][:, header.axes or form.needed], gaps)
    above: dict[int, list[str]] = {start: [] for start in kept[gaps[parted]].tolist()}

    known, runs = set(map(first_word, header.lines)), defaultdict[int, dict[int, str]](dict)
    for row, line in body.words.items():
        if kept[0] < row < kept[-1]:
            runs[int(kept[np.searchsorted(kept, row)])][row] = line
    for start, run in runs.items():
        named = equal and any(header.names) and any(as_header(line, form) for line in run.values())
        if named or any(first_word(line) in known or CAPTURE.match(line) for line in run.values()):
            above[start] = list(run.values())
            continue
        for row in (row for row, line in run.items() if not is_comment(line)):
            body.is_row[row] = True
            above.pop(start, None)
            number = header.first_line + row + 1
            body.broken[row] = f"Line {number} is text among the numbers: {run[row][:60]!r}."
    # In a single column, an empty line can also be a lost sample, unless one follows each row.
    doubtful = gaps if len(form.needed) == 1 and len(gaps) < len(kept) / 2 else gaps[long]
    empty = [row for row in kept[doubtful].tolist() if row not in above and not body.is_row[row - 1]]
    return dict(sorted(above.items())), header.first_line + empty[0] if empty else None


def _jumps(values: Volts, gaps: Rows) -> NDArray[np.bool_]:
    """Whether, at each gap, some column breaks off from x[n+1] + x[n-1] = c x[n], as a sine obeys."""
    x = np.where(present(values), values, 0.0)
    x = x - x.mean(axis=0)
    middle, sides = x[1:-1], x[2:] + x[:-2]
    inside = np.isin(np.arange(1, len(x) - 1), [*gaps, *gaps - 1], invert=True)
    c = (middle * sides)[inside].sum(axis=0) / np.maximum((middle**2)[inside].sum(axis=0), 1e-300)
    errors = np.abs(sides - c * middle)
    least = np.maximum(_JUMP * errors[inside].max(axis=0), _LEAST_JUMP * x.std(axis=0))
    return np.asarray((errors[np.maximum(gaps - 2, 0)] > least).any(axis=1))


def headed_channels(series: Series, headers: Sequence[Header]) -> Series:
    """Captures whose headers name other channels are one capture, saved a channel at a time."""
    groups: dict[tuple[str, ...], list[Rows]] = defaultdict(list)
    headings, own = {}, headers[0].headings
    titled = len({channel_in(header.lines) for header in headers}) > 1
    for header, rows in zip(headers, np.split(np.arange(series.samples), list(series.breaks)), strict=True):
        own = list(header.headings if any(header.names) and len(header.names) == len(own) else own)
        *others, last = header.form.needed
        if titled and len(others) <= 1:
            channel = replace(own[last], name=channel_in(header.lines))
            own[last] = described(channel, header.lines, header.form.dialect)
        names = tuple(heading.name for heading in own)
        groups[names].append(rows)
        headings[names] = own
    if len(groups) == 1:
        return series
    channels = [name for names in groups for name in set(names) if name and not labels.names_axis(name)]
    if len(set(channels)) < len(channels) or not all(map(any, groups)):
        line = headers[1].first_line
        raise RigappError(f"Its captures do not all have the same columns. Split the file at line {line}.")
    parts = [(headings[names], np.concatenate(rows)) for names, rows in groups.items()]
    return _side_by_side(series, parts, list(range(len(own))))


def long_table(series: Series, header: Header) -> Series:
    """Where a column says which channel each row belongs to, as R's melt writes, give each its own."""
    form, headings, names, axes = header.form, header.headings, header.names, header.axes
    # Beside named columns, one without a name numbers the rows.
    values = [
        k for k in form.needed if k not in axes and (names[k] or k == form.needed[-1] or not any(names))
    ]

    def heading(k: int, label: str, rest: list[int]) -> Heading:
        name = f"{label} {names[k]}" if rest[1:] and any(names) else label if k == rest[-1] else ""
        return headings[k] if k in axes else Heading(name, headings[k].unit or labels.split_unit(names[k])[1])

    for key in range(form.width):
        rest, titled = [k for k in values if k != key], bool(_CHANNEL_TITLE.fullmatch(names[key]))
        seen = {"".join(cells[key : key + 1]) for cells in form.examples}
        in_words = key not in form.units and key not in form.comments and any(seen)
        numbered = titled and all(map(str.isdecimal, seen))
        could_label = numbered or (in_words and (titled or len(rest) <= 2 - any(names)))
        sure = in_words and (titled or not names[key])
        if rest and could_label and (groups := _rows_by_label(series, header, key, sure=sure)):
            kept = sorted(axes + rest)
            parts = [([heading(k, label, rest) for k in kept], rows) for label, rows in groups.items()]
            return _side_by_side(series, parts, kept)
    return series


def _rows_by_label(series: Series, header: Header, key: int, *, sure: bool) -> dict[str, Rows]:
    """Empty unless the labels in that column behave as channels do, and not as a state or a square wave."""
    found = defaultdict(list)
    for row in range(series.samples):
        found[series.cell(row, key) if series.cell else ""].append(row)
    groups = {label: np.array(rows) for label, rows in found.items()}
    counts = list(map(len, groups.values()))
    if not 1 < len(groups) <= MAX_CHANNELS or min(counts) < max(0.9 * max(counts) - 1, 5):
        return {}
    times = [series.source(0, series.samples)[rows, k] for k in header.axes[:1] for rows in groups.values()]
    together = not times or max(each[0] for each in times) <= min(each[-1] for each in times)
    in_turn = not any(np.ptp(np.diff(rows)) for rows in groups.values())
    return groups if together and (sure or in_turn) else {}


def _side_by_side(series: Series, parts: Sequence[tuple[list[Heading], Rows]], columns: list[int]) -> Series:
    """Give each set of rows its own copy of these columns, under its own headings."""
    values, width = series.source(0, series.samples)[:, columns], len(columns)
    longest, place = max(len(rows) for _, rows in parts), np.zeros(series.samples, int)
    refuse_if_too_wide(width * len(parts))
    refuse_if_too_large(8 * longest * width * len(parts))
    table = np.full((longest, width * len(parts)), np.nan)
    for k, (_, rows) in enumerate(parts):
        table[: len(rows), k * width : (k + 1) * width] = values[rows]
        place[rows] = range(len(rows))
    return replace(
        series,
        headings=[replace(each, length=len(rows)) for headings, rows in parts for each in headings],
        samples=longest,
        source=InMemory(table),
        breaks=[int(place[row]) for row in series.breaks],
        lines=None,
        broken_rows={int(place[row]): cause for row, cause in series.broken_rows.items()},
        cell=None,
    )
