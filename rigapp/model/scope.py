"""Which steps and spans of a recording a study reads. It imports no numerical library."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from analysis.signals.numbering import ranges
from rigapp.errors import RigappError

MAX_STEPS = 1_000_000


@dataclass(frozen=True)
class Span:
    """A stretch of time, counted from the start of a step."""

    start_s: float
    stop_s: float
    step: int | None = None
    """A position in `recording.steps`, or None for every step."""

    def __post_init__(self) -> None:
        if not 0 <= self.start_s < self.stop_s:
            raise RigappError(
                f"A span runs from 0 s or later to a later time, not from {self.start_s} to {self.stop_s} s."
            )

    @classmethod
    def parse(cls, text: str) -> "Span":
        """Read "0.5:2", or "0.5:2@3" for the third step only. An end that is left open is the step's own."""
        times, _, step = text.partition("@")
        try:
            start, stop = times.split(":")
            return cls(float(start or 0), float(stop or "inf"), int(step) - 1 if step else None)
        except ValueError:
            raise RigappError(
                f"--leave-out takes seconds as FROM:TO, or FROM:TO@STEP, such as 0.5:2@3, not {text!r}."
            ) from None

    def __str__(self) -> str:
        return f"{self.start_s}:{self.stop_s}" + ("" if self.step is None else f"@{self.step + 1}")


@dataclass(frozen=True, kw_only=True)
class Scope:
    """The part of a recording to analyse."""

    steps: Sequence[int] | None = None
    """Positions in `recording.steps`, or None for all."""
    leave_out: Sequence[Span] = ()
    block_s: float | None = None
    """The longest stretch that is analysed at once. By default, what takes about 32 MB."""

    def __post_init__(self) -> None:
        if self.steps is not None and not len(self.steps):
            raise RigappError("Every step is left out. Choose at least one.")
        if self.block_s is not None and not 0 < self.block_s < math.inf:
            raise RigappError(f"A block lasts more than 0 s, not {self.block_s}.")

    def positions(self, count: int) -> list[int]:
        """Return the chosen ones of `count` steps, in the order in which they were recorded."""
        chosen = range(count) if self.steps is None else sorted(set(self.steps))
        for position in (*chosen, *(span.step for span in self.leave_out if span.step is not None)):
            if position not in range(count):
                raise RigappError(f"There is no step {position + 1}: the steps run from 1 to {count}.")
        return list(chosen)


WHOLE = Scope()


def parse_steps(text: str) -> tuple[int, ...]:
    """Return the positions, from 0, of steps that are given from 1 as in "1,2,5-8"."""
    positions: list[int] = []
    for word in text.split(","):
        span = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", word.strip())
        if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= MAX_STEPS:
            raise RigappError(f"--steps takes numbers from 1 and ranges, such as 1,2,5-8, not {text!r}.")
        positions += range(int(span[1]) - 1, int(span[2] or span[1]))
    return tuple(positions)


def step_ranges(positions: Iterable[int]) -> str:
    """The inverse of `parse_steps`."""
    return ranges(position + 1 for position in positions)
