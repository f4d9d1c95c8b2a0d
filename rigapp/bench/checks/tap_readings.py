"""Step one bank through some taps, and look at the signals at each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from analysis.signals.health import Health
from analysis.signals.sampling import Progress
from rigapp.bench.circuit_signals import circuit_health, faulty
from rigapp.bench.connection import Bench
from rigapp.model.controls.control import Positions
from rigapp.model.plan import Plan
from rigapp.model.recording import Volts

OVERDRIVEN = ("rail", "clipped", "potentiometer-limit", "dead")
"""What too strong a coupling can do. Circuits that latch with an op-amp at its rail read as dead."""


@dataclass(frozen=True, kw_only=True)
class TapReading:
    tap: int
    volts: Volts
    health: Health
    overdriven: list[int]
    """Circuits that the coupling has driven to a limit which they did not reach at the first tap."""


def signals_at(bench: Bench, positions: Positions, cycles: int) -> tuple[Volts, Health]:
    bench.move(positions)
    settings = bench.settings or {}
    volts = bench.capture(max(Plan(cycles=cycles).step_samples(bench.rate_hz) or 0, len(bench.delays_s)))
    return volts, circuit_health(bench, volts, settings)


def bank_alone(bench: Bench, bank: str) -> Positions:
    """Where the other controls stand while a bank is examined: parked, but with no other layer coupled.

    If all of the bank's links hang on relays, the first of those is on.
    """
    rig = bench.rig
    positions = {**bench.parked, **dict.fromkeys(rig.layer_controls.values(), 0)}
    if bench.wiring and not any(
        rig.layer_controls[e.layer] == bank for e in rig.connected(bench.wiring, positions).edges
    ):
        switches = [
            switch for layer, switch in rig.layer_switches.items() if rig.layer_controls[layer] == bank
        ]
        positions |= dict.fromkeys(switches[:1], 1)
    return positions


def read_taps(
    bench: Bench, bank: str, taps: Sequence[int], cycles: int, progress: Progress
) -> Iterator[TapReading]:
    """Home once, and go through `taps`. Between two readings at one tap, the wipers run to the top and back.

    Once a tap has overdriven a circuit, they stay below it.
    """
    others, highest, safe, before = bank_alone(bench, bank), max(taps), 0, None
    at_first: set[int] | None = None
    progress(0)
    bench.forget()
    for done, tap in enumerate(taps, 1):
        if tap <= highest:
            if tap == before:
                bench.move({**others, bank: safe})
            volts, verdicts = signals_at(bench, {**others, bank: tap}, cycles)
            at_limit, before = set(faulty(verdicts, OVERDRIVEN)), tap
            at_first = at_limit if at_first is None else at_first
            overdriven = sorted(at_limit - at_first)
            safe = safe if overdriven else max(safe, tap)
            highest = min(safe, tap - 1) if overdriven else highest
            yield TapReading(tap=tap, volts=volts, health=verdicts, overdriven=overdriven)
        progress(done / len(taps))


def unreadable(verdicts: Health) -> list[int]:
    """The channels that do not show their own circuit at all."""
    return faulty(verdicts, ("dead", "rail", "copy"))
