"""Cutting steps into blocks that fit in memory, around the spans that the user leaves out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TypeVar

from analysis.errors import AnalysisError
from analysis.signals import Progress
from rigapp.errors import RigappError
from rigapp.recording import Recording
from rigapp.studies.batch import Failure, Task, Workers, workers_or_default

Result = TypeVar("Result")

BLOCK_VALUES = 4_000_000
"""Samples x channels in one block: 32 MB, or 17 s of 12 circuits at 20 kS/s."""
SHORTEST_BLOCK = 60_000
"""In samples. Many channels need more samples, not fewer."""
MAX_BLOCKS = 1_000_000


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


def stretches(
    recording: Recording, step: int, leave_out: Sequence[Span] = (), block_s: float | None = None
) -> list[tuple[int, int]]:
    """Return the start and stop of each block of a step. No block reaches across a span that is left out."""
    samples, rate_hz = recording.steps[step].samples, recording.rate_hz
    longest = (
        max(SHORTEST_BLOCK, BLOCK_VALUES // max(len(recording.channels), 1))
        if block_s is None
        else block_s * rate_hz
    )
    if not (longest >= 2 and samples / longest <= MAX_BLOCKS):
        raise RigappError(f"Blocks of {block_s} s are too short to analyse. Give some hundreds of cycles.")
    cuts = sorted(
        (math.floor(min(span.start_s * rate_hz, samples)), math.ceil(min(span.stop_s * rate_hz, samples)))
        for span in leave_out
        if span.step in (None, step)
    )
    blocks: list[tuple[int, int]] = []
    start = 0
    for stop, resume in [*cuts, (samples, samples)]:
        if stop > start:
            count = max(1, math.ceil((stop - start) / longest))
            blocks += pairwise(start + (stop - start) * k // count for k in range(count + 1))
        start = max(start, resume)
    return blocks


def over_blocks(
    recording: Recording,
    analyse: Callable[..., Result],
    *,
    leave_out: Sequence[Span] = (),
    block_s: float | None = None,
    workers: Workers | None,
    progress: Progress,
) -> list[list[Result] | Failure]:
    """Return for each step the results of its blocks, or why none could be analysed.

    Where that is so of every step, the first step's error is raised.
    """
    if not recording.steps:
        raise RigappError(f"{recording.path} has no finished step. Wait for one, or resume the sweep.")
    for span in leave_out:
        if span.step is not None and span.step not in range(len(recording.steps)):
            raise RigappError(
                f"A span names a step that {recording.path} lacks: it has {len(recording.steps)}."
            )
    blocks = [stretches(recording, k, leave_out, block_s) for k in range(len(recording.steps))]
    tasks = [
        Task(analyse, step, *block)
        for step, own in zip(recording.steps, blocks, strict=True)
        for block in own
    ]
    with workers_or_default(workers) as pool:
        outcomes = iter(pool.map(tasks, progress))
    steps = [_usable(list(islice(outcomes, len(own)))) for own in blocks]
    failures = [step for step in steps if isinstance(step, Failure)]
    if len(failures) == len(steps):
        raise failures[0].error
    return steps


def _usable(outcomes: list[Result | Failure]) -> list[Result] | Failure:
    failures = [each for each in outcomes if isinstance(each, Failure)]
    results = [each for each in outcomes if not isinstance(each, Failure)]
    # A sliver between two spans may be too short to analyse, but samples that cannot be read are a fault.
    if unread := [each for each in failures if not isinstance(each.error, AnalysisError)]:
        return unread[0]
    if results:
        return results
    return (
        failures[0] if failures else Failure(RigappError("No samples are left to analyse. Leave out less."))
    )
