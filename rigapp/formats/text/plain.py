"""Give the rows that hold only numbers to the reader that is done with them soonest.

The compiled reader is the fastest, but loading it takes as long as NumPy needs for 50 MB. So the
others serve until they have used that time, which keeps any sequence of files within twice its best.
"""

import io
from collections.abc import Sequence

import numpy as np

from rigapp.formats.text.dialect import SPACES
from rigapp.formats.text.lines import Lines
from rigapp.formats.text.shape import Shape
from rigapp.model.recording import Volts

BULK_FROM_BYTES = 200_000
"""Less is read cell by cell in a few hundredths of a second."""
COMPILED_AFTER_S = 0.6
_NUMPY_BYTES_PER_S = 80e6
_CELLS_PER_S = 1e6
_CLOSING_LINES = 10
"""Empty lines, closing words or a cut at the end would make NumPy refuse the whole table."""

_spent_s = 0.0


def fill_plain_rows(lines: Lines, first_line: int, shape: Shape, values: Volts) -> Sequence[int]:
    """Fill what can be read in bulk, and return the rows that are left to be read cell by cell."""
    rows, dialect = range(len(values)), shape.dialect
    if len(lines.data) < BULK_FROM_BYTES or shape.clocks or dialect.paired:
        return rows
    starts, opening = lines.starts[first_line:], max(len(rows) - _CLOSING_LINES, 0)
    all_numbers = len(shape.numbers) == shape.width and "." in dialect.decimal_marks
    if all_numbers and opening and _can_spend(len(lines.data) / _NUMPY_BYTES_PER_S):
        text = lines.data[starts[0] : starts[opening]]
        if fill_by_numpy(text, dialect.separator, values[:opening]):
            return rows[opening:]
    if _can_spend(values.size / _CELLS_PER_S):
        return rows
    from rigapp.formats.text.bulk import read_plain_rows

    return read_plain_rows(
        lines.data, starts, dialect.separator, dialect.decimal_marks, shape.numbers, values
    )


def fill_by_numpy(text: bytes, separator: str, values: Volts) -> bool:
    """Fill all of `values`, or nothing unless every line is a whole row of finite numbers."""
    if text.isspace():
        return False
    try:
        table = np.loadtxt(
            io.BytesIO(text), delimiter=None if separator == SPACES else separator, comments=None, ndmin=2
        )
    except ValueError:
        return False
    if table.shape != values.shape or not np.isfinite(table).all():
        return False
    values[:] = table
    return True


def _can_spend(seconds: float) -> bool:
    global _spent_s
    _spent_s += seconds
    return _spent_s < COMPILED_AFTER_S
