"""What a usual row of a table looks like, and the numbers in all its rows."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from rigapp.errors import RigappError
from rigapp.formats.text.dialect import CLOCK, SPACES, Dialect, is_comment, is_missing, sample, trimmed
from rigapp.model.recording import Volts

_DAY_S = 86_400
_LINES_AT_ONCE = 500
"""One line that NumPy refuses has this many examined cell by cell."""


@dataclass(frozen=True)
class RowFormat:
    dialect: Dialect
    units: Mapping[int, str]
    """For each column of numbers, the unit written in its cells: "" for none, and `CLOCK` for time stamps."""
    width: int
    examples: Sequence[list[str]]
    comments: frozenset[int] = frozenset()

    @cached_property
    def needed(self) -> list[int]:
        return [k for k in self.units if k not in self.comments]

    @cached_property
    def numbers(self) -> list[int]:
        return [k for k in self.needed if self.units[k] != CLOCK]

    def read(self, column: int, cell: str) -> float:
        if not (unit := self.units.get(column)):
            return self.dialect.number(cell)
        value, found = self.dialect.reading(cell.strip())
        return value if found == unit or value == 0 else math.nan

    def value(self, cells: Sequence[str], column: int) -> float:
        return self.read(column, cells[column]) if column < len(cells) else math.nan

    def found_in(self, cells: Sequence[str]) -> int:
        return sum(not math.isnan(self.value(cells, column)) for column in self.needed)


def find_row_format(lines: list[str], dialect: Dialect) -> RowFormat:
    rows = [trimmed(dialect.split(line)) for line in sample(lines)]
    readings = [list(map(dialect.reading, cells)) for cells in rows]
    kinds = [tuple((k, unit) for k, (x, unit) in enumerate(row) if not math.isnan(x)) for row in readings]
    # Prose has a number here and there.
    counts = Counter(
        kind
        for kind, cells in zip(kinds[::-1], rows[::-1], strict=True)
        if sum(unit != CLOCK for _, unit in kind)
        > max((len(cells) - 2) / 3, 0) * (dialect.separator == SPACES)
    )
    if not counts:
        raise RigappError(
            "It holds no rows of numbers. Check that it is the right file, and that it was saved whole."
        )
    usual = max(counts, key=lambda kind: counts[kind] * len(kind))
    examples = [cells for cells, kind in zip(rows, kinds, strict=True) if kind == usual]
    return RowFormat(dialect, dict(usual), min(map(len, examples)), examples)


@dataclass
class Body:
    """Everything is by line, from the first line of data on."""

    values: Volts
    is_row: NDArray[np.bool_]
    """False for empty lines, comments and words."""
    words: dict[int, str] = field(default_factory=dict)
    """The lines that say something, but hold no samples."""
    broken: dict[int, str] = field(default_factory=dict)


def first_word(line: str) -> str:
    """By which a line above the table is known when it comes again."""
    return match[1].casefold() if (match := re.match(r"\W*([^\W\d]+)", line)) else line.strip()


def read_body(lines: list[str], first: int, form: RowFormat, above: Sequence[str]) -> Body:
    count, headings = len(lines) - first, set(map(first_word, above))
    body = Body(np.full((count, form.width), np.nan), np.zeros(count, dtype=bool))

    def read_at_once(rows: list[int]) -> bool:
        block = [lines[first + row] for row in rows]
        # A header that counts the columns would pass for a row.
        if not headings.isdisjoint(block) or (table := _whole_rows(block, form)) is None:
            return False
        body.values[rows, : table.shape[1]], body.is_row[rows] = table, True
        return True

    def heads_capture(line: str) -> bool:
        return is_comment(line) or first_word(line) in headings

    for start in range(0, count, _LINES_AT_ONCE):
        rows = [row for row in range(start, min(start + _LINES_AT_ONCE, count)) if lines[first + row]]
        if not read_at_once(rows):
            read_at_once([row for row in rows if not heads_capture(lines[first + row])])
            for row in (row for row in rows if not body.is_row[row]):
                _read_line(lines[first + row], first + row, row, form, body, headings)
    if body.is_row[-1] and _ends_in_a_number(lines[max(first, len(lines) - 40) :], form):
        body.broken[count - 1] = f"It is cut off in the middle of a number, in line {len(lines)}."
    elif count - 1 in body.broken:
        body.broken[count - 1] += " The file seems to be cut off."
    body.values[:, list(form.comments)] = np.nan
    for column in (k for k in form.needed if form.units[k] == CLOCK):
        known = np.isfinite(body.values[:, column])
        body.values[known, column] = np.unwrap(body.values[known, column], period=_DAY_S)
    return body


def _whole_rows(block: list[str], form: RowFormat) -> Volts | None:
    """None unless every line is a whole row."""
    dialect = form.dialect
    width = len(dialect.split(block[0])) if block else 0
    if width <= form.needed[-1] or dialect.paired:
        return None
    if "," in dialect.decimal_marks and dialect.separator != ",":
        point = "." if "." in dialect.decimal_marks else "?"
        block = [line.replace(".", point).replace(",", ".") for line in block]
    others: dict[int | str, Callable[[str], float]] = {
        k: partial(form.read, k) for k in range(width) if form.units.get(k) != ""
    }
    separator = None if dialect.separator == SPACES else dialect.separator
    try:
        table = np.loadtxt(
            block, delimiter=separator, converters=others, comments=None, quotechar='"', ndmin=2
        )
    except ValueError:
        return None
    spare = [k for k in range(width) if k not in form.needed and k not in form.comments]
    whole = table.shape == (len(block), width) and np.isfinite(table[:, form.needed]).all()
    return table[:, : form.width] if whole and np.isnan(table[:, spare]).all() else None


def _read_line(line: str, number: int, row: int, form: RowFormat, body: Body, headings: set[str]) -> None:
    """Read a line that may be no row, or a faulty one, and note what is wrong with it."""
    cells = form.dialect.split(line)
    if not any(cell for k, cell in enumerate(cells) if k not in form.comments):
        return
    values = [form.value(cells, k) for k in range(form.width)]
    holes = [k for k in form.needed if not math.isfinite(values[k])]
    empty = len(holes) == len(form.needed) and not any(k < len(cells) and is_missing(cells[k]) for k in holes)
    if empty or is_comment(line) or line.strip() in headings or (holes and first_word(line) in headings):
        body.words[row] = line
        return
    body.values[row], body.is_row[row], filled = values, True, trimmed(cells)
    if len(cells) <= form.needed[-1] or _overflows(filled, values, form):
        body.broken[row] = (
            f"Line {number + 1} has {len(filled)} cells, where the others have {len(form.examples[0])}."
        )


def _overflows(cells: list[str], values: list[float], form: RowFormat) -> bool:
    """Whether a row has numbers too many. A remark beside it is no fault."""
    beyond, last = cells[form.width :], form.width - 1
    if not beyond or not beyond[0] or last in form.comments or is_comment(beyond[0]):
        return False
    pushed_along = last not in form.needed and not math.isnan(values[last])
    return pushed_along or not math.isnan(form.dialect.number(beyond[0]))


def _ends_in_a_number(lines: list[str], form: RowFormat) -> bool:
    """Whether the last number is shorter than a fixed format, which those above it share, would make it."""
    column, rows = form.needed[-1], list(map(form.dialect.split, lines))
    if len(rows[-1]) != column + 1:
        return False
    *above, last = (
        re.sub(r"\d", "0", re.sub(r"^[-+]?\d*|[-+]", "", row[column])) for row in rows if row[column:]
    )
    return len(above) >= 5 and len(set(above)) == 1 and above[0].startswith(last) and above[0] != last
