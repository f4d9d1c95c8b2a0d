"""Synchrony against coupling, and hysteresis between the rising and the falling leg of a sweep."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from analysis.dynamics import synchrony as synchronisation
from analysis.dynamics.synchrony import Hysteresis, Synchrony, hysteresis
from analysis.signals.sampling import Progress, no_progress
from rigapp.compute.batch import Failure, Workers
from rigapp.compute.blocks import over_blocks
from rigapp.model.recording import Recording, Volts
from rigapp.model.scope import WHOLE, Scope
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.steps import AtStep, axis_of, place
from rigapp.studies.wording import aligned, number, title_line

QUANTITIES = {
    "order_parameter": "Order parameter",
    "mean_phase_locking": "Mean phase locking",
    "error_v": "Synchronisation error",
}


@dataclass(frozen=True, kw_only=True)
class StepSynchrony(Synchrony, AtStep):
    """The synchrony of one step. For a long step, the mean over its blocks."""


@dataclass(frozen=True, kw_only=True)
class SynchronyStudy:
    path: Path
    channels: list[str]
    simulated: bool | None
    steps: list[StepSynchrony]
    hysteresis: dict[str, Hysteresis]
    """For each of `QUANTITIES`. Empty unless the sweep went both up and down."""
    failed_steps: dict[int, str]
    """By position, why a step is not among `steps`."""

    @property
    def failures(self) -> list[str]:
        return [f"step {position + 1}: {why}" for position, why in self.failed_steps.items()]

    def to_json(self) -> dict[str, Any]:
        names = ("channels", "simulated", "steps", "hysteresis", "failures")
        return {"file": str(self.path)} | {name: jsonable(getattr(self, name)) for name in names}

    def to_rows(self) -> list[Row]:
        rows = {
            step.position: step.first_columns(self.path)
            | {name: getattr(step, name) for name in QUANTITIES}
            | {"verdict": "ok", "reason": None}
            for step in self.steps
        }
        blank = dict.fromkeys(rows[self.steps[0].position]) | {"file": str(self.path), "verdict": "failed"}
        rows |= {k: blank | {"step": k + 1, "reason": why} for k, why in self.failed_steps.items()}
        return [rows[position] for position in sorted(rows)]


def synchrony(
    recording: Recording,
    *,
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> SynchronyStudy:
    """Measure the order parameter, the synchronisation error and the phase-locking values of each step."""
    analyse = partial(_of_block, rate_hz=recording.rate_hz, delays_s=recording.delays_s)
    found = over_blocks(recording, analyse, scope, workers, progress)
    steps = [
        StepSynchrony(**place(recording, position), **_mean(blocks))
        for position, blocks in found.items()
        if not isinstance(blocks, Failure)
    ]
    levels = axis_of(steps).values
    loops = {name: hysteresis(levels, [getattr(step, name) for step in steps]) for name in QUANTITIES}
    return SynchronyStudy(
        path=recording.path,
        channels=recording.channels,
        simulated=recording.simulated,
        steps=steps,
        hysteresis={name: loop for name, loop in loops.items() if loop},
        failed_steps={k: each.message for k, each in found.items() if isinstance(each, Failure)},
    )


def hysteresis_sentence(study: SynchronyStudy) -> str | None:
    if not (loop := study.hysteresis.get("order_parameter")):
        return None
    axis = axis_of(study.steps)
    repeats = np.diff([step.order_parameter for step in study.steps])[np.diff(axis.values) == 0]
    chance = (
        f"Repeats of one step differ by up to {np.abs(repeats).max():.2g}."
        if len(repeats)
        else "Sweep with repeats to see how much of that is chance."
    )
    return (
        f"Going down, the order parameter differs from its value going up by {loop.widest_gap:+.2g} at most, "
        f"at {axis.name} {number(loop.widest_at)}. The area of the loop is {loop.area:.2g}. {chance}"
    )


def describe(study: SynchronyStudy) -> Iterator[str]:
    """Yield the lines that `rigapp synchrony` prints."""
    yield title_line(study.path, study.simulated)
    yield from aligned(
        ["step", "tap", "K", *QUANTITIES.values()],
        ([row[name] for name in ("step", "tap", "coupling", *QUANTITIES)] for row in study.to_rows()),
    )
    if sentence := hysteresis_sentence(study):
        yield sentence


def _of_block(x: Volts, rate_hz: float, delays_s: Sequence[float] | None) -> tuple[int, Synchrony]:
    return len(x), synchronisation.synchrony(x, rate_hz, delays_s)


def _mean(blocks: Sequence[tuple[int, Synchrony]]) -> dict[str, Any]:
    samples, results = zip(*blocks, strict=True)
    weights = np.divide(samples, sum(samples)).tolist()
    return {
        each.name: sum(weight * getattr(r, each.name) for weight, r in zip(weights, results, strict=True))
        for each in fields(Synchrony)
    }
