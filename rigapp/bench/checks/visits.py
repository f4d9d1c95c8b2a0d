"""A walk over some taps, with a look at the signals at each."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from analysis.signals.health import Health, health
from analysis.signals.sampling import Progress
from rigapp.bench.connection import Bench
from rigapp.model.plan import Plan
from rigapp.model.recording import Volts

OVERDRIVEN = ("rail", "clipped", "potentiometer-limit", "dead")
"""What too strong a coupling can do. Circuits that latch with an op-amp at its rail read as dead."""
_NO_COUPLING = 1e-3
"""As a share of the rig's strongest coupling."""


@dataclass(frozen=True, kw_only=True)
class Visit:
    tap: int
    volts: Volts
    health: Health
    overdriven: list[int]
    """Circuits that the coupling has driven to a limit which they did not reach at the first tap."""


@contextmanager
def parked(bench: Bench) -> Iterator[None]:
    """Park at the end, however it comes."""
    with bench.parking_on_failure():
        yield
    bench.park()


def walk(bench: Bench, taps: Sequence[int], cycles: int, progress: Progress) -> Iterator[Visit]:
    """Home once, and visit `taps`. Between two visits to one tap, the wipers run to the top and back.

    Once a tap has overdriven a circuit, they stay below it.
    """
    samples = Plan(cycles=cycles).step_samples(bench.rate_hz)
    assert samples
    law, highest, safe = bench.rig.coupling, max(taps), 0
    at_first: set[int] | None = None
    progress(0)
    bench.home()
    for done, tap in enumerate(taps, 1):
        if tap <= highest:
            if tap == bench.tap:
                bench.set_tap(safe)
            bench.set_tap(tap)
            volts = bench.capture(max(samples, len(bench.delays_s)))
            verdicts = health(
                volts,
                bench.rate_hz,
                range_v=bench.facts.range_v,
                names=bench.rig.channels,
                uncoupled=law.at(tap) <= _NO_COUPLING * law.at(max(taps)),
            )
            at_limit = set(faulty(verdicts, OVERDRIVEN))
            at_first = at_limit if at_first is None else at_first
            overdriven = sorted(at_limit - at_first)
            safe = safe if overdriven else max(safe, tap)
            highest = min(safe, tap - 1) if overdriven else highest
            yield Visit(tap=tap, volts=volts, health=verdicts, overdriven=overdriven)
        progress(done / len(taps))


def faulty(verdicts: Health, kinds: Sequence[str]) -> list[int]:
    """The circuits that have a fault of one of these kinds."""
    return [
        k
        for k, circuit in enumerate(verdicts.circuits)
        if any(finding.kind in kinds and finding.status == "fault" for finding in circuit.findings)
    ]


def unreadable(verdicts: Health) -> list[int]:
    """The channels that do not show their own circuit at all."""
    return faulty(verdicts, ("dead", "rail", "copy"))
