"""The health of each channel over all steps of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from analysis.signals.health import CircuitHealth, Finding, Health, Status, health, worst
from analysis.signals.sampling import Progress, no_progress, share
from rigapp.compute.batch import Failure, Workers, workers_or_default
from rigapp.compute.blocks import chosen_steps, each_block, longest_of, some_usable, stretches
from rigapp.model.recording import Recording
from rigapp.model.scope import WHOLE, Scope
from rigapp.studies.channels import circuits_of, is_bench
from rigapp.studies.documents import Row
from rigapp.studies.presentation import Axis, Curve, Panels, Plot, Presentation, Table
from rigapp.studies.results import Result, about, failed_steps
from rigapp.studies.wording import counted, named_steps

_CYCLES_SHOWN = 14
_MOST_TRACES = 16
_OF_SAMPLING = ("short", "undersampled")
"""The kinds of finding whose remedy can be followed without a bench."""


@dataclass(frozen=True, kw_only=True)
class ChannelHealth:
    name: str
    status: Status
    frequency_hz: float | None
    """The median over the steps."""
    amplitude_v: float
    """The greatest in any step."""
    findings: list[tuple[Finding, list[int]]]
    """The first finding of each kind, with the positions of the steps that show that kind."""


@dataclass(frozen=True, kw_only=True)
class HealthStudy(Result):
    circuits: list[ChannelHealth]
    traces: list[Plot]
    """Some cycles of the least and of the most coupled step."""

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        statuses = [each.status for each in self.circuits]
        faulty = [each.name for each in self.circuits if each.status == "fault"]
        which = "each channel" if len(statuses) <= _MOST_TRACES else f"the first {_MOST_TRACES} channels"
        caption = f"A short piece of {which}, each scaled to its own range."
        return Presentation(
            warnings=[f"The signals of {', '.join(faulty)} have faults."] * bool(faulty),
            headline=f"{statuses.count('ok')} of {counted(len(statuses), 'channel')} healthy throughout, "
            f"{statuses.count('advice')} with advice, {len(faulty)} with a fault.",
            items=[
                Panels(name="signals", caption=caption, panels=self.traces),
                Table(
                    name="channels",
                    title="Each channel",
                    header=["channel", "status", "frequency (Hz)", "greatest amplitude"],
                    rows=[[c.name, c.status, c.frequency_hz, c.amplitude_v] for c in self.circuits],
                ),
            ],
            notes=[
                f"{each.name}, {status}{f' at {named_steps(steps)}' * (len(self.traces) > 1)}. {finding}"
                for status in ("fault", "advice")
                for each in self.circuits
                for finding, steps in each.findings
                if finding.status == status
            ],
        )

    def to_json(self) -> dict[str, Any]:
        return Result.to_json(replace(self, traces=[]))

    def to_rows(self) -> list[Row]:
        """One row for each channel."""
        return [
            {
                "file": str(self.path),
                "channel": each.name,
                "verdict": each.status,
                "frequency_hz": each.frequency_hz,
                "amplitude_v": each.amplitude_v,
                "reason": " ".join(str(finding) for finding, _ in each.findings),
            }
            for each in self.circuits
        ]


def channel_health(
    recording: Recording,
    *,
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> HealthStudy:
    """Judge each step, and gather the findings by channel."""
    recording = circuits_of(recording)
    range_v = recording.log.card.range_v if recording.log else None
    judge = partial(health, rate_hz=recording.rate_hz, range_v=range_v, names=tuple(recording.channels))
    positions = chosen_steps(recording, scope)
    found: dict[int, list[Health] | Failure] = {}
    with workers_or_default(workers) as pool:
        for part, uncoupled in enumerate((False, True)):
            if steps := [k for k in positions if _is_uncoupled(recording, k) == uncoupled]:
                analyse, own = partial(judge, uncoupled=uncoupled), replace(scope, steps=steps)
                found |= each_block(recording, analyse, own, pool, share(progress, part, 2), cost=0.05)
    found = some_usable(dict(sorted(found.items())))
    seen = [(k, block) for k, blocks in found.items() if not isinstance(blocks, Failure) for block in blocks]
    bench = is_bench(recording)
    circuits = [
        _gathered([(k, b.circuits[c]) for k, b in seen], bench) for c in range(len(recording.channels))
    ]
    frequencies_hz = [each.frequency_hz for each in circuits if each.frequency_hz]
    samples = _CYCLES_SHOWN * recording.rate_hz / median(frequencies_hz) if frequencies_hz else 250
    usable = sorted(dict(seen), key=lambda k: (recording.steps[k].coupling or 0, recording.steps[k].tap or 0))
    return HealthStudy(
        **about(recording, positions),
        failures=failed_steps(found),
        circuits=circuits,
        traces=[_traces(recording, k, scope, samples) for k in usable[:1] + usable[1:][-1:]],
    )


def _is_uncoupled(recording: Recording, position: int) -> bool:
    """Any other control, such as a drive, may hold the circuits together too."""
    step = recording.steps[position]
    return step.coupling == 0 and not any(step.settings.values())


def _gathered(seen: list[tuple[int, CircuitHealth]], bench: bool) -> ChannelHealth:
    kinds: dict[tuple[str, Status], tuple[Finding, set[int]]] = {}
    for position, circuit in seen:
        for finding in circuit.findings:
            told = finding if bench or finding.kind in _OF_SAMPLING else replace(finding, remedy="")
            kinds.setdefault((finding.kind, finding.status), (told, set()))[1].add(position)
    frequencies_hz = [circuit.frequency_hz for _, circuit in seen if circuit.frequency_hz]
    return ChannelHealth(
        name=seen[0][1].name,
        status=worst([circuit.status for _, circuit in seen]),
        frequency_hz=median(frequencies_hz) if frequencies_hz else None,
        amplitude_v=max(circuit.amplitude_v for _, circuit in seen),
        findings=[(finding, sorted(steps)) for finding, steps in kinds.values()],
    )


def _traces(recording: Recording, position: int, scope: Scope, samples: float) -> Plot:
    step, names = recording.steps[position], recording.channels[:_MOST_TRACES]
    start, stop = longest_of(stretches(recording, position, scope.leave_out))
    x = step.read(start, min(stop, start + round(min(max(samples, 100), 2000))))[:, : len(names)]
    lanes = 0.9 * (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, np.ptp(x, axis=0), 1)
    times_s = (start + np.arange(len(x))) / recording.rate_hz
    unit, factor = ("ms", 1e3) if times_s[-1] < 1 else ("s", 1)
    settings = [
        f"{'K' if name == 'coupling' else name} = {value:.3g}" for name, value in step.settings.items()
    ]
    return Plot(
        name=f"step {position + 1}",
        title=", ".join([f"Step {position + 1}", *settings]) * (len(recording.steps) > 1),
        x=Axis("Time", unit),
        y=Axis(ticks={-k: name for k, name in enumerate(names)}),
        curves=[
            Curve(factor * times_s, lanes[:, k] - k, name=name, marker=None, colour="blue", weight=0.6)
            for k, name in enumerate(names)
        ],
    )
