"""Read a text table: CSV and its relatives, and the exports of oscilloscopes.

LabVIEW files and serial logs are first rewritten as plain rows. A sample of lines then shows the dialect and
the usual row, the header is what stands above the first such row, and the rows are parted into captures.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats.options import MAX_CHANNELS, ReadOptions, refuse_if_too_large, refuse_if_too_wide
from rigapp.formats.series import Heading, InMemory, Series
from rigapp.formats.text import captures, labview, serial_logs
from rigapp.formats.text.dialect import Dialect, find_dialect, lines_of, read_text, sample, trimmed
from rigapp.formats.text.header import MAX_LINES_ABOVE, Header, find_header, read_header
from rigapp.formats.text.rows import Body, find_row_format, read_body
from rigapp.formats.text.settings import described, settings_in, take_side_settings

_WIDE = 128
"""More columns than this, and fewer rows, may be channels that run along the rows."""


def read(path: Path, options: ReadOptions) -> Series:
    text, segments = labview.take_headers(read_text(path))
    lines = text.split("\n")
    del text
    if segments:
        return labview.with_headers(read_table(lines, options), segments)
    lines, names = serial_logs.as_table(lines)
    return read_table(lines, options, names)


def read_table(lines: list[str], options: ReadOptions, names: Sequence[str] = ()) -> Series:
    dialect = find_dialect(lines, options.decimal)
    if _runs_along_rows(lines, dialect, options):
        lines, dialect = _transposed(lines, dialect)
    side = take_side_settings(lines, dialect)
    form = find_row_format(lines, dialect)
    refuse_if_too_wide(form.width)
    header = _with_side_settings(find_header(lines, form), side)
    if len(names) == len(header.names):
        header = replace(header, headings=list(map(Heading, names, (each.unit for each in header.headings))))
    form, first = header.form, header.first_line
    refuse_if_too_large(8 * form.width * (len(lines) - first))
    body = read_body(lines, first, form, header.lines)
    warnings = header.warnings + _drop_empty_ends(body, header)
    above, empty_line = captures.find_captures(body, header)
    later = [read_header(above[start], first + start, lines[first + start], form) for start in above]

    kept, row_of = np.flatnonzero(body.is_row), np.cumsum(body.is_row) - 1
    contiguous = kept[-1] - kept[0] == len(kept) - 1
    words = list(body.words.values())[:MAX_LINES_ABOVE]
    series = Series(
        headings=header.headings,
        samples=len(kept),
        source=InMemory(body.values[kept[0] : kept[-1] + 1] if contiguous else body.values[kept]),
        settings=header.settings + [each for line in words for each in settings_in(line, dialect)],
        breaks=[int(row_of[start]) for start in above],
        empty_line=empty_line,
        lines=kept + first + 1,
        broken_rows={int(row_of[row]): cause for row, cause in body.broken.items()},
        cell=lambda row, k: "".join(dialect.split(lines[first + kept[row]])[k : k + 1]),
        warnings=warnings + _losses(header, len(kept)),
    )
    return captures.long_table(captures.headed_channels(series, [header, *later]), header)


def _losses(header: Header, samples: int) -> list[str]:
    """Tell of samples that the header promises, and of numbers that are stuck to words."""
    form = header.form
    lengths = [n for label, n, _ in header.settings if label.strip().casefold() in ("record length", "size")]
    warnings = [
        f"It may be cut off: it has {samples} of {n:.0f} samples." for n in lengths[:1] if n > samples
    ]
    return warnings + [
        f"Column {k + 1} is left out, as it holds no plain numbers: {cell!r}."
        for k, cell in enumerate(form.examples[-1])
        if k not in (*form.needed, *form.comments) and header.names[k : k + 1] == [""]
        if re.search(r"^[-+]?\d+([.,]\d+)?\D+$|[^\w./-][-+]?\d+(\.\d+)?$", cell)
    ]


def _with_side_settings(header: Header, side: dict[int, list[str]]) -> Header:
    """Settings that name their source stand to the left of its time and its samples."""
    headings, settings = list(header.headings), list(header.settings)
    for start, lines in side.items():
        channel = described(Heading(), lines, replace(header.form.dialect, separator="\t"))
        settings += channel.settings
        columns = [k for k in header.form.needed if k > start][:2]
        if channel.name and len(columns) == 2 and not headings[columns[0]].name:
            headings[columns[0]], headings[columns[1]] = Heading("time", "s"), channel
    return replace(header, headings=headings, settings=settings)


def _drop_empty_ends(body: Body, header: Header) -> list[str]:
    """Keysight writes the times of the whole screen, also where the trace has not begun or has ended."""
    time, *signals = header.form.needed
    if not signals or header.names[time].casefold() != "x-axis":
        return []
    traced = np.flatnonzero(np.isfinite(body.values[:, signals]).any(axis=1) & body.is_row)
    ends = [*range(traced[0]), *range(traced[-1] + 1, len(body.is_row))] if len(traced) else []
    empty = [row for row in ends if body.is_row[row] and row not in body.broken]
    body.is_row[empty] = False
    return [f"{len(empty)} rows at its ends have a time but no samples, and are left out."] if empty else []


def _runs_along_rows(lines: list[str], dialect: Dialect, options: ReadOptions) -> bool:
    if options.channels_in or len(lines) > MAX_CHANNELS:
        return options.channels_in == "rows"
    width = max((len(trimmed(dialect.split(line))) for line in sample(lines)), default=0)
    if width <= max(_WIDE, len(lines)):
        return False
    top = dialect.split(lines[0])
    if sum(bool(cell) and math.isnan(dialect.number(cell)) for cell in top) > width / 2:
        return False
    if width > max(MAX_CHANNELS, 4 * len(lines)) or len(lines) <= _WIDE / 4:
        return True
    raise RigappError(
        f"It has {len(lines)} lines of {width} numbers, so either could be the channels. "
        "Say which with --channels-in columns or --channels-in rows."
    )


def _transposed(lines: list[str], dialect: Dialect) -> tuple[list[str], Dialect]:
    rows = [trimmed(dialect.split(line)) for line in lines]
    width = max(map(len, rows))
    first = next(k for k, cells in enumerate(rows) if len(cells) > width / 2)
    titles = [[" ".join(cells)] for cells in rows[:first]]
    columns = [cells for cells in rows[first:] if cells]
    refuse_if_too_wide(len(columns))
    turned = lines_of(titles + [list(row) for row in zip_longest(*columns, fillvalue="")])
    return turned, Dialect("\t", dialect.decimal_marks, dialect.thousands_mark)
