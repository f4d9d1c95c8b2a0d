"""Cutting steps into blocks that fit in memory, around the spans that the user leaves out."""

import math
from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from typing import TypeVar

from analysis.errors import AnalysisError
from analysis.signals.sampling import Progress
from rigapp.compute.batch import Failure, Task, Workers, workers_or_default
from rigapp.errors import RigappError
from rigapp.model.recording import Recording
from rigapp.model.scope import Scope, Span

Result = TypeVar("Result")
Stretch = tuple[int, int]
"""The first sample, and the one after the last."""

BLOCK_VALUES = 4_000_000
"""Samples x channels in one block: 32 MB, or 17 s of 12 circuits at 20 kS/s."""
SHORTEST_BLOCK = 60_000
"""In samples. Many channels need more samples, not fewer."""
MAX_BLOCKS = 1_000_000


def stretches(recording: Recording, step: int, leave_out: Sequence[Span]) -> list[Stretch]:
    """Return what remains of a step between the spans that are left out."""
    samples, rate_hz = recording.steps[step].samples, recording.rate_hz
    cuts = sorted(
        (math.floor(min(span.start_s * rate_hz, samples)), math.ceil(min(span.stop_s * rate_hz, samples)))
        for span in leave_out
        if span.step in (None, step)
    )
    kept, start = [], 0
    for stop, resume in [*cuts, (samples, samples)]:
        if stop > start:
            kept.append((start, stop))
        start = max(start, resume)
    return kept


def longest_of(stretches: Sequence[Stretch]) -> Stretch:
    return max(stretches, key=lambda stretch: stretch[1] - stretch[0])


def block_samples(recording: Recording, scope: Scope) -> float:
    """The most samples of each channel that are analysed at once."""
    if scope.block_s is None:
        return max(SHORTEST_BLOCK, BLOCK_VALUES // max(len(recording.channels), 1))
    return scope.block_s * recording.rate_hz


def blocks(recording: Recording, step: int, scope: Scope) -> list[Stretch]:
    """Return the start and stop of each block of a step. No block reaches across a span that is left out."""
    longest = block_samples(recording, scope)
    if longest < 2 or recording.steps[step].samples / longest > MAX_BLOCKS:
        raise RigappError(
            f"Blocks of {scope.block_s} s are too short to analyse. Give some hundreds of cycles."
        )
    cut: list[Stretch] = []
    for start, stop in stretches(recording, step, scope.leave_out):
        count = max(1, math.ceil((stop - start) / longest))
        cut += pairwise(start + (stop - start) * k // count for k in range(count + 1))
    return cut


def chosen_steps(recording: Recording, scope: Scope) -> list[int]:
    if not recording.steps:
        raise RigappError(f"{recording.path} has no finished step. Wait for one, or resume the sweep.")
    return scope.positions(len(recording.steps))


def over_blocks(
    recording: Recording,
    analyse: Callable[..., Result],
    scope: Scope,
    workers: Workers | None,
    progress: Progress,
    cost: float = 1.0,
) -> dict[int, list[Result] | Failure]:
    """Return, by the position of each chosen step, the results of its blocks or why it has none.

    Where no step has any, the first step's error is raised. For `cost`, see `Task`.
    """
    return some_usable(each_block(recording, analyse, scope, workers, progress, cost))


def each_block(
    recording: Recording,
    analyse: Callable[..., Result],
    scope: Scope,
    workers: Workers | None,
    progress: Progress,
    cost: float = 1.0,
) -> dict[int, list[Result] | Failure]:
    cuts = {k: blocks(recording, k, scope) for k in chosen_steps(recording, scope)}
    tasks = [Task(analyse, [(recording.steps[k], *block)], cost) for k, own in cuts.items() for block in own]
    with workers_or_default(workers) as pool:
        outcomes = iter(pool.map(tasks, progress))
    return {k: _usable(list(islice(outcomes, len(own)))) for k, own in cuts.items()}


def some_usable(steps: dict[int, list[Result] | Failure]) -> dict[int, list[Result] | Failure]:
    failures = [step for step in steps.values() if isinstance(step, Failure)]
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
