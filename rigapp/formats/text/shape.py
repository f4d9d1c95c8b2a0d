"""What a usual row of a table looks like, from a sample of its lines."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rigapp.errors import RigappError
from rigapp.formats.text.dialect import SPACES, Dialect, clock_s, is_comment, trimmed
from rigapp.formats.text.lines import Lines


@dataclass(frozen=True)
class Shape:
    """What a usual row of data looks like."""

    dialect: Dialect
    numbers: tuple[int, ...]
    clocks: tuple[int, ...]
    """The columns of time stamps."""
    width: int
    ignored: frozenset[int]
    """Columns that hold settings or comments, and never samples."""
    examples: Sequence[list[str]]

    @cached_property
    def needed(self) -> tuple[int, ...]:
        return tuple(sorted(self.numbers + self.clocks))

    def value(self, cells: Sequence[str], column: int) -> float:
        cell = cells[column] if column < len(cells) else ""
        return clock_s(cell) if column in self.clocks else self.dialect.number(cell)

    def found_in(self, cells: Sequence[str]) -> int:
        return sum(not math.isnan(self.value(cells, column)) for column in self.needed)


def find_shape(lines: Lines, dialect: Dialect, ignored: frozenset[int] = frozenset()) -> Shape:
    def kinds(cells: list[str]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        used = [(k, cell) for k, cell in enumerate(cells) if k not in ignored]
        numbers = tuple(k for k, cell in used if not math.isnan(dialect.number(cell)))
        return numbers, tuple(k for k, cell in used if ":" in cell and not math.isnan(clock_s(cell)))

    rows = [trimmed(dialect.split(line)) for line in lines.sample() if not is_comment(line)]
    found = [kinds(cells) for cells in rows]
    # Prose has a number here and there.
    fewest = [(len(cells) - 2) / 3 if dialect.separator == SPACES else 0 for cells in rows]
    counts = Counter(
        [kind for kind, least in zip(found, fewest, strict=True) if len(kind[0]) > max(least, 0)][::-1]
    )
    if not counts:
        raise RigappError(
            "It holds no rows of numbers. Check that it is the right file, and that it was saved whole."
        )
    usual = max(counts, key=lambda kind: counts[kind] * len(kind[0] + kind[1]))
    examples = [cells for cells, kind in zip(rows, found, strict=True) if kind == usual]
    return Shape(dialect, *usual, min(map(len, examples)), ignored, examples)
