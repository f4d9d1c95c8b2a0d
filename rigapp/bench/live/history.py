"""The recent past of a stream of samples. One thread adds to it, and any may look."""

import copy
import dataclasses
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rigapp.model.controls.control import Positions
from rigapp.model.log import now
from rigapp.model.recording import Step, Volts

KEPT_S = 40.0
_FEWEST_ROWS = 50_000
_MOST_VALUES = 60_000_000


@dataclass(frozen=True)
class Stretch:
    """Rows of the history with no gap among them, all at the same positions or all at unknown ones."""

    start: int
    stop: int
    positions: Positions | None
    first_sample: int
    """The source's number for the row `start`."""
    started: datetime


class History:
    """Rows are numbered from the first that was ever added. Those from `oldest` up to `end` are held."""

    def __init__(
        self, channels: int, rate_hz: float, dtype: DTypeLike, to_volts: Callable[[NDArray[Any]], Volts]
    ) -> None:
        self.rate_hz, self.end = rate_hz, 0
        self.capacity = min(max(round(KEPT_S * rate_hz), _FEWEST_ROWS), _MOST_VALUES // channels)
        self._rows = np.zeros((self.capacity, channels), dtype)
        self._to_volts = to_volts
        self._stretches: deque[Stretch] = deque()
        self._lock = threading.RLock()

    @property
    def oldest(self) -> int:
        return max(0, self.end - self.capacity)

    def add(self, first_sample: int, rows: NDArray[Any], positions: Positions | None) -> None:
        with self._lock:
            at = self.end % self.capacity
            fitting = min(len(rows), self.capacity - at)
            self._rows[at : at + fitting], self._rows[: len(rows) - fitting] = rows[:fitting], rows[fitting:]
            start, self.end = self.end, self.end + len(rows)
            last = self._stretches[-1] if self._stretches else None
            if (
                last
                and last.positions == positions
                and last.first_sample + start - last.start == first_sample
            ):
                self._stretches[-1] = dataclasses.replace(last, stop=self.end)
            else:
                self._stretches.append(Stretch(start, self.end, positions, first_sample, now()))
            while self._stretches[0].stop <= self.oldest:
                self._stretches.popleft()

    def raw(self, start: int, stop: int) -> NDArray[Any]:
        """A copy of the rows as they were added, short of any that are no longer held."""
        with self._lock:
            rows = np.arange(max(start, self.oldest), min(stop, self.end))
            return self._rows.take(rows % self.capacity, axis=0)

    def volts(self, start: int, stop: int) -> Volts:
        return self._to_volts(self.raw(start, stop))

    def as_step(self) -> Step:
        return Step(samples=self.end, source=self.volts)

    def stretches(self) -> list[Stretch]:
        with self._lock:
            return list(self._stretches)

    def steady(self, samples: int) -> Volts:
        """Return the latest rows, up to `samples` of them, that share a stretch."""
        with self._lock:
            last = self._stretches[-1] if self._stretches else None
            rows = self.raw(max(last.start if last else 0, self.end - samples), self.end)
        return self._to_volts(rows)

    def frozen(self) -> "History":
        """A copy that nothing is added to."""
        with self._lock:
            still = copy.copy(self)
            still._rows, still._stretches = self._rows.copy(), self._stretches.copy()
        still._lock = threading.RLock()
        return still
