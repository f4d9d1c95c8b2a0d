"""The health of each channel over all steps of a recording."""

from dataclasses import dataclass, replace
from functools import partial
from statistics import median

from analysis.signals.health import CircuitHealth, Finding, Status, health, worst
from analysis.signals.sampling import Progress, share
from rigapp.compute.batch import Failure, Workers
from rigapp.compute.blocks import over_blocks
from rigapp.model.recording import Recording
from rigapp.model.scope import Scope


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


def channel_health(
    recording: Recording, positions: list[int], scope: Scope, workers: Workers, progress: Progress
) -> list[ChannelHealth]:
    """Judge the steps at `positions`, and gather the findings by channel."""
    range_v = recording.log.card.range_v if recording.log else None
    judge = partial(health, rate_hz=recording.rate_hz, range_v=range_v, names=tuple(recording.channels))
    seen: list[list[tuple[int, CircuitHealth]]] = [[] for _ in recording.channels]
    for part, uncoupled in enumerate((True, False)):
        if steps := [k for k in positions if (recording.steps[k].coupling == 0) == uncoupled]:
            analyse = partial(judge, uncoupled=uncoupled)
            found = over_blocks(
                recording, analyse, replace(scope, steps=steps), workers, share(progress, part, 2)
            )
            for position, blocks in found.items():
                for block in [] if isinstance(blocks, Failure) else blocks:
                    for own, circuit in zip(seen, block.circuits, strict=True):
                        own.append((position, circuit))
    return [_gathered(own) for own in seen]


def _gathered(seen: list[tuple[int, CircuitHealth]]) -> ChannelHealth:
    kinds: dict[tuple[str, Status], tuple[Finding, set[int]]] = {}
    for position, circuit in seen:
        for finding in circuit.findings:
            kinds.setdefault((finding.kind, finding.status), (finding, set()))[1].add(position)
    frequencies_hz = [circuit.frequency_hz for _, circuit in seen if circuit.frequency_hz]
    return ChannelHealth(
        name=seen[0][1].name,
        status=worst([circuit.status for _, circuit in seen]),
        frequency_hz=median(frequencies_hz) if frequencies_hz else None,
        amplitude_v=max(circuit.amplitude_v for _, circuit in seen),
        findings=[(finding, sorted(steps)) for finding, steps in kinds.values()],
    )
