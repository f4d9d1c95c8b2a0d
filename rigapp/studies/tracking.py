"""Links that are cut or made during a recording, however long."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from analysis.links.changes import LinkHistory, history, window_bounds, window_samples
from analysis.links.results import Inference, Verdict
from analysis.signals.sampling import Progress, as_samples_by_channels, no_progress
from rigapp.compute.batch import Failure, Task, Workers, attempt, workers_or_default
from rigapp.compute.blocks import Stretch, block_samples, chosen_steps, longest_of, stretches
from rigapp.errors import RigappError
from rigapp.model.recording import Recording
from rigapp.model.scope import WHOLE, Scope
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.networks import inference_of
from rigapp.studies.steps import AtStep, place
from rigapp.studies.wording import counted, named_links, number, title_line

USUAL_MOST_WINDOWS = 2000
"""In one step. Past it the default window grows, so that hours of data give a result of bounded size."""


@dataclass(frozen=True, kw_only=True)
class StepHistory(LinkHistory, AtStep):
    """The windows and changes of one step, with times counted from its start."""

    @property
    def decided(self) -> list[Inference]:
        return [window for window in self.windows if window.verdict == "ok"]

    @property
    def verdict(self) -> Verdict:
        """Undetermined unless most windows are decided: a change may hide among the others."""
        return "ok" if 2 * len(self.decided) > len(self.windows) else "undetermined"

    @property
    def reason(self) -> str | None:
        return None if self.verdict == "ok" else next(w.reason for w in self.windows if w.verdict != "ok")


@dataclass(frozen=True, kw_only=True)
class TrackStudy:
    path: Path
    channels: list[str]
    simulated: bool | None
    steps: list[StepHistory]
    failures: list[str]
    """The steps and windows that could not be analysed, and why."""

    def to_json(self) -> dict[str, Any]:
        def of_step(step: StepHistory) -> dict[str, object]:
            names = ("position", "tap", "coupling", "verdict", "reason", "window_s", "changes")
            windows = [
                {
                    "time_s": time_s,
                    **{n: getattr(window, n) for n in ("method", "verdict", "links", "strengths")},
                }
                for time_s, window in zip(step.times_s.tolist(), step.windows, strict=True)
            ]
            return {name: getattr(step, name) for name in names} | {"windows": windows}

        return {
            "file": str(self.path),
            "channels": self.channels,
            "simulated": self.simulated,
            "steps": [jsonable(of_step(step)) for step in self.steps],
            "failures": self.failures,
        }

    def to_rows(self) -> list[Row]:
        """One row for each change, and one for a step that has none."""
        rows: list[Row] = []
        for step in self.steps:
            changes: list[tuple[object, ...]] = [
                (named_links([each.link], self.channels), each.kind, each.time_s, each.within_s)
                for each in step.changes
            ]
            rows += [
                step.first_columns(self.path)
                | dict(zip(("link", "kind", "time_s", "within_s"), change, strict=True))
                | {"verdict": step.verdict, "reason": step.reason}
                for change in changes or [(None,) * 4]
            ]
        return rows


def track_links(
    recording: Recording,
    method: str = "auto",
    *,
    window_s: float | None = None,
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
    **options: object,
) -> TrackStudy:
    """Infer in windows that overlap by half, and locate each link that is cut or made within a step.

    By default a window holds 400 cycles. `options` are those of `rigapp.infer`.
    """
    analyse = inference_of(recording, method, options)
    layouts = {k: attempt(_windows, recording, k, window_s, scope) for k in chosen_steps(recording, scope)}
    failed = {f"step {k + 1}": each for k, each in layouts.items() if isinstance(each, Failure)}
    bounds = {k: each for k, each in layouts.items() if not isinstance(each, Failure)}
    tasks = [Task(analyse, [(recording.steps[k], *window)]) for k, own in bounds.items() for window in own]
    with workers_or_default(workers) as pool:
        outcomes = iter(pool.map(tasks, progress))
    steps = []
    for position, own in bounds.items():
        found = {}
        for (start, stop), outcome in zip(own, islice(outcomes, len(own)), strict=True):
            if isinstance(outcome, Failure):
                failed[f"step {position + 1} from {start / recording.rate_hz:g} s"] = outcome
            else:
                found[start / recording.rate_hz, stop / recording.rate_hz] = outcome
        if found:
            changes = history(list(found.values()), list(found), recording.channels)
            steps.append(StepHistory(**place(recording, position), **vars(changes)))
    if not steps:
        raise next(iter(failed.values())).error
    return TrackStudy(
        path=recording.path,
        channels=recording.channels,
        simulated=recording.simulated,
        steps=steps,
        failures=[f"{where}: {failure.message}" for where, failure in failed.items()],
    )


def describe(study: TrackStudy) -> Iterator[str]:
    """Yield the lines that `rigapp track` prints."""
    yield title_line(study.path, study.simulated)
    for step in study.steps:
        yield (
            f"Step {step.position + 1}: {counted(len(step.changes), 'change')} in {len(step.decided)} "
            f"decided windows of {len(step.windows)}, each of {number(step.window_s)} s."
        )
        if step.reason:
            yield f"  Undetermined. {step.reason}"
        yield from (f"  {change.message}" for change in step.changes)


def _windows(recording: Recording, position: int, window_s: float | None, scope: Scope) -> list[Stretch]:
    """Lay windows over a step, and keep those that touch no span that is left out."""
    step, rate_hz = recording.steps[position], recording.rate_hz
    kept = stretches(recording, position, scope.leave_out)
    longest = block_samples(recording, scope)
    if kept and window_s is None:
        start, stop = longest_of(kept)
        sample = as_samples_by_channels(step.read(start, min(stop, start + int(longest))))
        bounded = min(2 * step.samples / USUAL_MOST_WINDOWS, longest)
        window_s = max(window_samples(sample, rate_hz), bounded) / rate_hz
    elif window_s and longest < window_s * rate_hz <= step.samples:
        raise RigappError(
            f"A window is analysed at once, and may last {longest / rate_hz:.3g} s. Raise that with --block."
        )
    laid = (
        window_bounds(step.samples, len(recording.channels), rate_hz, window_s)
        if window_s is not None
        else []
    )
    if windows := [(start, stop) for start, stop in laid if any(a <= start and stop <= b for a, b in kept)]:
        return windows
    raise RigappError("No whole window is left to analyse. Leave out less.")
