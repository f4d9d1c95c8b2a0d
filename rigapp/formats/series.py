"""What every reader finds in a file, before time is told from signals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rigapp.recording import Volts

Source = Callable[[int, int], Volts]


@dataclass(frozen=True)
class InMemory:
    values: NDArray[np.generic]

    def __call__(self, start: int, stop: int) -> Volts:
        return np.asarray(self.values[start:stop], dtype=np.float64)


@dataclass(frozen=True, kw_only=True)
class Series:
    """Columns of numbers, with NaN for each cell that holds none."""

    names: list[str]
    """Empty for a column that has none. A name may still carry its unit."""
    units: list[str] | None = None
    samples: int
    source: Source
    rate_hz: float | None = None
    """The rate that the file states apart from any time column."""
    timing_doubt: str | None = None
    """Why the samples may not be evenly spaced, where the reader knows of a reason."""
    lines: NDArray[np.int64] | None = None
    """The line of the file that each row came from."""
    broken_rows: Mapping[int, str] = field(default_factory=dict)
    """Rows that cannot be trusted in any column, each with the cause."""
    unreadable: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """The text that stood in place of a number, by row and column."""

    def place(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
