"""What was really so while each sample was taken, for tests to hold a recording's labels against."""

import dataclasses
from collections import deque

from hardware_sim.control import Truth

# Each pulse is an entry. This many cover some hundred homings, and keep a long run's memory flat.
_ENTRIES = 20_000


class History:
    def __init__(self) -> None:
        self._entries: deque[tuple[int, Truth]] = deque(maxlen=_ENTRIES)
        self._delivered = 0

    def add(self, truth: Truth, samples: int) -> None:
        """Note that a client has got so many more samples, all taken in this state."""
        if not self._entries or truth != self._entries[-1][1]:
            self._entries.append((self._delivered, truth))
        self._delivered += samples

    def during(self, first: int, stop: int) -> list[Truth]:
        ends = [*(start for start, _ in self._entries), self._delivered][1:]
        return [
            dataclasses.replace(truth, first_sample=start)
            for (start, truth), end in zip(self._entries, ends, strict=False)
            if start < stop and end > first
        ]
