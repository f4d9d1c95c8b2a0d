"""Read the rows of a table: the plain ones in bulk, and the rest cell by cell."""

import math
import re
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rigapp.formats.text.dialect import is_comment, is_missing, trimmed
from rigapp.formats.text.lines import Lines
from rigapp.formats.text.plain import fill_plain_rows
from rigapp.formats.text.shape import Shape
from rigapp.model.recording import Volts

_FAULTS_KEPT = 100_000
_DAY_S = 86_400


@dataclass
class Body:
    """Everything is by line, from the first line of data on."""

    values: Volts
    is_row: NDArray[np.bool_]
    """False for empty lines, comments and closing words."""
    broken: dict[int, str] = field(default_factory=dict)
    unreadable: dict[tuple[int, int], str] = field(default_factory=dict)


def read_body(lines: Lines, first_line: int, shape: Shape) -> Body:
    count = len(lines) - first_line
    body = Body(np.full((count, shape.width), np.nan), np.ones(count, dtype=bool))
    left = fill_plain_rows(lines, first_line, shape, body.values)
    worded = [
        row for row in left if not _read_line(lines[first_line + row], first_line + row, row, shape, body)
    ]
    body.is_row[worded] = False
    last_row = int(np.flatnonzero(body.is_row)[-1])
    for row in (row for row in worded if row < last_row):
        body.is_row[row] = True
        body.broken[row] = (
            f"Line {first_line + row + 1} is text among the numbers: {lines[first_line + row][:60]!r}."
        )
    if not lines.ended and last_row == count - 1 and _ends_in_a_number(lines, first_line, shape):
        body.broken[last_row] = f"It is cut off in the middle of a number, in line {len(lines)}."
    elif last_row == count - 1 and last_row in body.broken and not lines.ended:
        body.broken[last_row] += " The file seems to be cut off."
    body.values[:, [k for k in shape.ignored if k < shape.width]] = np.nan
    for column in shape.clocks:
        known = np.isfinite(body.values[:, column])
        body.values[known, column] = np.unwrap(body.values[known, column], period=_DAY_S)
    return body


def _read_line(line: str, number: int, row: int, shape: Shape, body: Body) -> bool:
    """Fill one row. Return False if the line has only words, which after the last row do no harm."""
    cells = shape.dialect.split(line)
    filled = trimmed(cells)
    if not filled or is_comment(line):
        body.is_row[row] = False
        return True
    values = [shape.value(cells, k) for k in range(shape.width)]
    body.values[row] = values
    holes = [k for k in shape.needed if not math.isfinite(values[k])]
    if len(holes) == len(shape.needed) and not any(k < len(cells) and is_missing(cells[k]) for k in holes):
        body.is_row[row] = any(cell for k, cell in enumerate(cells) if k not in shape.ignored)
        return not body.is_row[row]
    if len(cells) <= shape.needed[-1] or _overflows(filled, values, shape):
        body.broken[row] = (
            f"Line {number + 1} has {len(filled)} cells, where the others have {len(shape.examples[0])}."
        )
    elif len(body.unreadable) < _FAULTS_KEPT:
        body.unreadable |= {(row, k): cells[k][:40] for k in holes}
    return True


def _overflows(cells: list[str], values: list[float], shape: Shape) -> bool:
    """Whether a row has numbers too many. A remark beside it is no fault."""
    beyond, last = cells[shape.width :], shape.width - 1
    if not beyond or not beyond[0] or last in shape.ignored or is_comment(beyond[0]):
        return False
    pushed_along = last not in shape.needed and not math.isnan(values[last])
    return pushed_along or not math.isnan(shape.dialect.number(beyond[0]))


def _ends_in_a_number(lines: Lines, first_line: int, shape: Shape) -> bool:
    """Whether the last number is shorter than a fixed format, which those above it share, would make it."""
    column = shape.needed[-1]
    rows = [shape.dialect.split(lines[k]) for k in range(max(first_line, len(lines) - 40), len(lines))]
    if len(rows[-1]) != column + 1:
        return False
    *above, last = (
        re.sub(r"\d", "0", re.sub(r"^[-+]?\d*|[-+]", "", row[column])) for row in rows if row[column:]
    )
    return len(above) >= 5 and len(set(above)) == 1 and above[0].startswith(last) and above[0] != last
