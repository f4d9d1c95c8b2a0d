"""Links that are cut or made during a recording, however long."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from analysis.links.changes import LinkHistory, history, window_bounds, window_samples
from analysis.links.results import Inference, Verdict
from analysis.models.wiring import Wiring
from analysis.signals.sampling import Progress, as_samples_by_channels, no_progress
from rigapp.compute.batch import Failure, Task, Workers, attempt, workers_or_default
from rigapp.compute.blocks import Stretch, block_samples, chosen_steps, longest_of, stretches
from rigapp.errors import RigappError
from rigapp.model.recording import Recording
from rigapp.model.scope import WHOLE, Scope
from rigapp.studies.channels import circuits_of
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.network_figures import graph
from rigapp.studies.networks import inference_of, intended_links
from rigapp.studies.presentation import Axis, Colour, Curve, Graph, Plot, Presentation, Table
from rigapp.studies.results import Result, about
from rigapp.studies.steps import AtStep, place
from rigapp.studies.wording import counted, named_links, number

USUAL_MOST_WINDOWS = 2000
"""In one step. Past it the default window grows, so that hours of data give a result of bounded size."""

_TIME = Axis("Time", "s")
_WINDOW_FIELDS = ("method", "verdict", "links", "sure_links", "directed_links", "strengths", "left_out")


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
class TrackStudy(Result):
    steps: list[StepHistory]
    truth: Wiring | None = None

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        """By default, the step with the most changes is drawn."""
        shown = self._step(step)
        changes = [(each, change) for each in self.steps for change in each.changes]
        table = Table(
            name="changes",
            title="Changes",
            header=["step", "pair", "change", "at (s)", "± (s)"],
            rows=[
                [
                    each.position + 1,
                    named_links([c.link], self.channels),
                    c.kind,
                    f"{c.time_s:.6g}",
                    c.within_s,
                ]
                for each, c in changes
            ],
            detail=True,
        )
        at_s = shown.changes[0].time_s + shown.window_s if shown.changes else 0.0
        decided = [each for each in self.steps if each.verdict == "ok"]
        return Presentation(
            headline=f"{counted(len(changes), 'change')} in the links."
            if decided or changes
            else "Undetermined.",
            sentences=[sentence for each in self.steps for sentence in _sentences(each)],
            items=[self._timeline(shown), self.network_at(shown.position, at_s), table],
            doubtful=bool(changes)
            or len(decided) < len(self.steps)
            or any(each.outages for each in self.steps),
        )

    def network_at(self, step: int | None, time_s: float) -> Graph:
        """The network of the window that is nearest to that time in the step at that position."""
        history = self._step(step)
        nearest = int(np.abs(history.times_s - time_s).argmin())
        drawn = graph(history.windows[nearest], self.channels, self.truth)
        return replace(drawn, title=f"Network at {history.times_s[nearest]:.5g} s")

    def course(self, step: int | None, i: int, j: int) -> Plot:
        """One pair through time. It has no value where a window is undetermined or leaves out either."""
        history, names = self._step(step), self.channels
        measured = all(window.strengths is not None for window in history.decided)
        seen = np.isfinite(history.levels((min(i, j), max(i, j))))
        matrices = [
            (w.strengths if measured else w.scores) if w.verdict == "ok" and known else None
            for w, known in zip(history.windows, seen, strict=True)
        ]
        return Plot(
            name="course",
            title=f"{names[i]} and {names[j]}",
            x=_TIME,
            y=Axis("Strength", "1/s") if measured else Axis("Score"),
            curves=[
                Curve(
                    history.times_s,
                    [np.nan if matrix is None else matrix[target, source] for matrix in matrices],
                    f"{names[source]} → {names[target]}",
                )
                for source, target in ((i, j), (j, i))
            ],
        )

    def _step(self, position: int | None) -> StepHistory:
        return max(self.steps, key=lambda step: (step.position == position, len(step.changes)))

    def _timeline(self, history: StepHistory) -> Plot:
        """A lane for each pair that was ever linked, with a bar for as long as it was."""
        changed = {change.link for change in history.changes}
        ever = {link for window in history.windows for link in window.sure_links}
        lanes = {pair: -lane for lane, pair in enumerate([*sorted(changed), *sorted(ever - changed)])}
        states = [(set(w.sure_links), set(w.open_pairs), w.left_out.keys()) for w in history.windows]
        held: dict[tuple[str, Colour], dict[int, list[bool]]] = {
            ("linked", "blue"): {
                lane: [pair in sure for sure, _, _ in states] for pair, lane in lanes.items()
            },
            ("open", "purple"): {lane: [pair in own for _, own, _ in states] for pair, lane in lanes.items()},
            ("channel left out", "grey"): {
                lane: [not out.isdisjoint(pair) for *_, out in states] for pair, lane in lanes.items()
            },
        }
        curves = []
        for (label, colour), windows in held.items():
            # NaN lifts the pen between two bars.
            bars = [(*run, np.nan, lane) for lane, own in windows.items() for run in _runs(own, history)]
            if bars:
                times_s, lane = np.array(bars)[:, :3].ravel(), np.repeat([bar[3] for bar in bars], 3)
                curves.append(Curve(times_s, lane, label, marker=None, colour=colour, weight=3))
        marks: dict[str, Colour] = {"cut": "orange", "made": "green"}
        for kind, colour in marks.items():
            if own := [(c.time_s, lanes[c.link]) for c in history.changes if c.kind == kind]:
                times_s, lane = np.transpose(own)
                curves.append(Curve(times_s, lane, kind, line=None, colour=colour, weight=2))
        return Plot(
            name="timeline",
            title="Links in time" + f", step {history.position + 1}" * (len(self.steps) > 1),
            x=replace(_TIME, limits=(0, history.times_s[-1] + history.window_s / 2)),
            y=Axis(ticks={lane: named_links([pair], self.channels) for pair, lane in lanes.items()}),
            curves=curves,
        )

    def to_json(self) -> dict[str, Any]:
        def of_step(step: StepHistory) -> dict[str, object]:
            names = (
                "position",
                "tap",
                "coupling",
                "settings",
                "verdict",
                "reason",
                "window_s",
                "changes",
                "outages",
            )
            windows = [
                {
                    "time_s": time_s,
                    **{n: getattr(window, n) for n in _WINDOW_FIELDS},
                }
                for time_s, window in zip(step.times_s.tolist(), step.windows, strict=True)
            ]
            return {name: getattr(step, name) for name in names} | {"windows": windows}

        return {
            "file": str(self.path),
            "channels": self.channels,
            "simulated": self.simulated,
            "warnings": self.warnings,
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
    signals, analyse = inference_of(recording, method, options)
    recording = circuits_of(recording)
    layouts = {k: attempt(_windows, recording, k, window_s, scope) for k in chosen_steps(recording, scope)}
    failed = {f"step {k + 1}": each for k, each in layouts.items() if isinstance(each, Failure)}
    bounds = {k: each for k, each in layouts.items() if not isinstance(each, Failure)}
    tasks = [Task(analyse, [(signals.steps[k], *window)]) for k, own in bounds.items() for window in own]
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
        **about(recording, bounds),
        truth=intended_links(recording, None),
        steps=steps,
        failures=[f"{where}: {failure.message}" for where, failure in failed.items()],
    )


def _sentences(step: StepHistory) -> Iterator[str]:
    yield (
        f"Step {step.position + 1}: {counted(len(step.changes), 'change')} in {len(step.decided)} "
        f"decided windows of {len(step.windows)}, each of {number(step.window_s)} s."
    )
    if step.reason:
        yield f"Undetermined. {step.reason}"
    yield from (outage.message for outage in step.outages)
    yield from (change.message for change in step.changes)


def _runs(held: Sequence[bool], step: StepHistory) -> list[tuple[float, float]]:
    """The first and the last moment of each unbroken run of windows. They overlap by half."""
    own, reach_s = np.array(held), step.window_s / 4
    goes_on = own[1:] & own[:-1] & (np.diff(step.times_s) < step.window_s)
    firsts, lasts = own & ~np.append(False, goes_on), own & ~np.append(goes_on, False)
    return list(zip(step.times_s[firsts] - reach_s, step.times_s[lasts] + reach_s, strict=True))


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
