"""What every reader finds in a file, before time is told from signals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from rigapp.formats import labels
from rigapp.model.recording import Volts

Source = Callable[[int, int], Volts]

_OVERLOAD = 9e37
"""SCPI instruments write 9.9e37 for a reading out of range, and 9.91e37 for none."""


def present(values: Volts) -> NDArray[np.bool_]:
    return (values < _OVERLOAD) & (values > -_OVERLOAD)


def taken(values: Volts, columns: list[int]) -> Volts:
    """A copy of these columns, row by row in memory. A slice is several times faster than a list."""
    in_turn = columns == list(range(columns[0], columns[-1] + 1))
    return np.array(values[:, columns[0] : columns[-1] + 1] if in_turn else values[:, columns], order="C")


@dataclass(frozen=True)
class InMemory:
    values: Volts

    def __call__(self, start: int, stop: int) -> Volts:
        return self.values[start:stop]


@dataclass(frozen=True)
class Heading:
    """What a file says of one column."""

    name: str = ""
    """It may still carry its unit."""
    unit: str = ""
    settings: Sequence[labels.Setting] = ()
    """Its own, such as its rate and when it began."""
    length: int | None = None
    """Given where it may end before the others."""

    @property
    def start_s(self) -> float:
        return sum(map(labels.start_s, self.settings))


@dataclass(frozen=True, kw_only=True)
class Series:
    """Columns of numbers, with NaN for each cell that holds none."""

    headings: list[Heading]
    samples: int
    source: Source
    settings: Sequence[labels.Setting] = ()
    """What the file states for all its columns."""
    origin: datetime | None = None
    """The date from which the columns' starts count, if it is known."""
    breaks: Sequence[int] = ()
    """The rows at which the file says that a new acquisition begins."""
    trials: bool = False
    """True if these are separate even where time runs on."""
    empty_line: int | None = None
    """The first of those among the rows that are not taken for breaks."""
    lines: NDArray[np.int64] | None = None
    """The line of the file that each row came from."""
    broken_rows: Mapping[int, str] = field(default_factory=dict)
    """Rows that cannot be trusted in any column, each with the cause."""
    cell: Callable[[int, int], str] | None = None
    """Gives the text in a row and column."""
    warnings: Sequence[str] = ()

    def place(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
