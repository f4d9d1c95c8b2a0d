"""Read a text table: CSV and its relatives, and the exports of oscilloscopes."""

import math
import re
from itertools import zip_longest
from pathlib import Path

import numpy as np

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.options import MAX_CHANNELS, ReadOptions, refuse_if_too_large, refuse_if_too_wide
from rigapp.formats.series import InMemory, Series
from rigapp.formats.text import labview
from rigapp.formats.text.body import Body, read_body
from rigapp.formats.text.dialect import Dialect, find_dialect, trimmed
from rigapp.formats.text.layout import Layout, find_layout
from rigapp.formats.text.lines import Lines, read_as_utf8
from rigapp.formats.text.settings import side_settings
from rigapp.formats.text.shape import find_shape

_WIDE = 128
"""More columns than this, and fewer rows, may be channels that run along the rows."""


def read(path: Path, options: ReadOptions) -> Series:
    text = read_as_utf8(path)
    if not labview.has_header(text):
        lines = Lines(text)
        del text
        return read_table(lines, options)
    table, segments = labview.take_headers(text.decode())
    return labview.with_headers(read_table(Lines(table.encode()), options), segments)


def read_table(lines: Lines, options: ReadOptions) -> Series:
    dialect = find_dialect(lines, options.decimal)
    if _runs_along_rows(lines, dialect, options):
        lines, dialect = _transposed(lines, dialect)
    side = side_settings(lines, dialect)
    shape = find_shape(lines, dialect, side.ignored)
    refuse_if_too_wide(shape.width)
    layout = find_layout(lines, shape)
    shape = layout.shape
    refuse_if_too_large(8 * shape.width * (len(lines) - layout.first_line))
    body = read_body(lines, layout.first_line, shape)
    warnings = layout.warnings + _drop_empty_ends(body, layout)
    settings = layout.settings + side.settings

    kept = np.flatnonzero(body.is_row)
    contiguous = len(kept) and kept[-1] - kept[0] == len(kept) - 1
    values = body.values[kept[0] : kept[-1] + 1] if contiguous else body.values[kept]
    row_of = np.cumsum(body.is_row) - 1
    if len(shape.needed) == 1 and not contiguous and kept[-1] - kept[0] < 1.5 * len(kept):
        warnings.append("Its one column has empty lines. They are left out, though they may be lost samples.")
    for label, length, _ in settings:
        if label.strip().casefold() == "record length" and length > len(kept):
            warnings.append(
                f"It may be cut off: it has {len(kept)} of the {length:.0f} samples that it states."
            )
            break
    warnings += [
        f"Column {k + 1} is left out, as it holds no plain numbers: {cell!r}."
        for k, cell in enumerate(shape.examples[-1])
        if k not in (*shape.needed, *shape.ignored) and layout.names[k : k + 1] == [""]
        if re.fullmatch(r"[-+]?\d+([.,]\d+)?\D+", cell)
    ]
    return Series(
        names=[side.names.get(k, "" if k in shape.ignored else name) for k, name in enumerate(layout.names)],
        units=["s" if k in shape.clocks else unit for k, unit in enumerate(_known_units(layout))],
        samples=len(kept),
        source=InMemory(values),
        rates_hz=labels.stated_rates_hz(settings),
        lines=kept + layout.first_line + 1,
        broken_rows={int(row_of[row]): cause for row, cause in body.broken.items()},
        unreadable={(int(row_of[row]), k): text for (row, k), text in body.unreadable.items()},
        warnings=warnings,
    )


def _known_units(layout: Layout) -> list[str]:
    return ["" if unit.strip("()[]-") in ("", "unit", "units") else unit for unit in layout.units]


def _drop_empty_ends(body: Body, layout: Layout) -> list[str]:
    """Keysight writes the times of the whole screen, also where the trace has not begun or has ended."""
    time, *signals = layout.shape.needed
    if not signals or not labels.seconds_in(layout.units[time]) or layout.names[time].casefold() != "x-axis":
        return []
    traced = np.flatnonzero(np.isfinite(body.values[:, signals]).any(axis=1) & body.is_row)
    ends = [*range(traced[0]), *range(traced[-1] + 1, len(body.is_row))] if len(traced) else []
    empty = [row for row in ends if body.is_row[row] and row not in body.broken]
    body.is_row[empty] = False
    return [f"{len(empty)} rows at its ends have a time but no samples, and are left out."] if empty else []


def _runs_along_rows(lines: Lines, dialect: Dialect, options: ReadOptions) -> bool:
    if options.channels_in or len(lines) > MAX_CHANNELS:
        return options.channels_in == "rows"
    width = max((len(trimmed(dialect.split(line))) for line in lines.sample()), default=0)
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


def _transposed(lines: Lines, dialect: Dialect) -> tuple[Lines, Dialect]:
    rows = [trimmed(dialect.split(line)) for line in lines]
    width = max(map(len, rows))
    first = next(k for k, cells in enumerate(rows) if len(cells) > width / 2)
    titles = [[" ".join(cells)] for cells in rows[:first]]
    columns = [cells for cells in rows[first:] if cells]
    refuse_if_too_wide(len(columns))
    turned = Lines.of_rows(titles + [list(row) for row in zip_longest(*columns, fillvalue="")])
    return turned, Dialect("\t", dialect.decimal_marks, dialect.thousands_mark)
