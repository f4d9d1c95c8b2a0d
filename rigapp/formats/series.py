"""What every reader finds in a file, before time is told from signals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from rigapp.formats.labels import Setting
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


@dataclass(frozen=True, kw_only=True)
class Series:
    """Columns of numbers, with NaN for each cell that holds none."""

    names: list[str]
    """Empty for a column that has none. A name may still carry its unit."""
    units: list[str]
    samples: int
    source: Source
    settings: Sequence[Setting] = ()
    """What the file states for all its columns."""
    column_rates_hz: Mapping[int, float] = field(default_factory=dict)
    starts_s: Mapping[int, float] = field(default_factory=dict)
    """When the file says that each column began, on any one clock."""
    origin: datetime | None = None
    """The date at which that clock read 0, if it is known."""
    lengths: Mapping[int, int] = field(default_factory=dict)
    """Of the columns that end early."""
    breaks: Sequence[int] = ()
    """The rows at which the file says that a new acquisition begins."""
    trials: bool = False
    """True if these are separate even where time runs on."""
    lines: NDArray[np.int64] | None = None
    """The line of the file that each row came from."""
    broken_rows: Mapping[int, str] = field(default_factory=dict)
    """Rows that cannot be trusted in any column, each with the cause."""
    unreadable: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """The text that stood in place of a number, by row and column."""
    warnings: Sequence[str] = ()

    def place(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
