"""Is the bench fit to measure? Its supply, each circuit's signal, the wiring and the potentiometers."""

from dataclasses import dataclass, replace

from analysis.links.wiring_check import WiringCheck, check_wiring
from analysis.models.wiring import Link, adjacency
from analysis.signals.health import CircuitHealth, Finding, Status, worst
from analysis.signals.sampling import Progress, no_progress
from drivers.errors import DeviceError
from drivers.instruments import Supply, SupplyReading
from rigapp.bench.checks.laws import expected_laws
from rigapp.bench.checks.potentiometers import judge_bank, near_spoilt
from rigapp.bench.checks.survey import Survey, survey
from rigapp.bench.checks.tap_response import TapResponse
from rigapp.bench.connection import Bench
from rigapp.bench.supply_watch import supply_complaint

# A wiper that has missed pulses on the way to the top and back shows at a low tap, where the fit is good to a
# fraction of a tap. Its misses up and down can cancel by chance, so it travels three times.
_ROUTE = (0, 2, 5, 12, 24, 40, 60, 99, 5, 5, 5)
_CYCLES = 800


@dataclass(frozen=True, kw_only=True)
class CircuitCheck(CircuitHealth):
    potentiometer: TapResponse


@dataclass(frozen=True, kw_only=True)
class BenchCheck:
    status: Status
    """The worst of all findings. What could not be verified does not count."""
    simulated: bool
    card: str
    rate_hz: float
    taps: list[int]
    """Those that the coupling was measured at, in order."""
    circuits: list[CircuitCheck]
    links: list[Link] | None
    """The wiring found, or None where the signals do not decide it."""
    wiring: WiringCheck | None
    """None where it could not be set against an intended wiring."""
    supply: SupplyReading | None
    findings: list[Finding]
    """Those that concern no single circuit."""
    unverified: list[str]
    """What the check could not see, and why."""

    @property
    def ok(self) -> bool:
        return self.status != "fault"


def check_bench(bench: Bench, progress: Progress = no_progress) -> BenchCheck:
    """Run the potentiometers over their range, and judge all that the signals show."""
    laws = expected_laws(bench)
    supply, findings = _supply(bench)
    found = survey(bench, _ROUTE, _CYCLES, progress)
    bank = judge_bank(found, bench.wiring, laws)
    circuits = [_joined(*pair) for pair in zip(found.circuits, bank.responses, strict=True)]
    links, wiring, unverified = _wiring(bench, found, all(c.status != "fault" for c in circuits))
    if wiring:
        # The first findings name the channels that were left out, whose faults stand with their circuits.
        findings += [Finding("wiring", "fault", text) for text in wiring.findings[len(found.spoilt) :]]
    findings += bank.findings
    return BenchCheck(
        status=worst([*(each.status for each in circuits), *(each.status for each in findings)]),
        simulated=bench.facts.simulated,
        card=bench.facts.product,
        rate_hz=bench.rate_hz,
        taps=found.taps,
        circuits=circuits,
        links=links,
        wiring=wiring,
        supply=supply,
        findings=findings,
        unverified=unverified + _unseen_potentiometers(circuits),
    )


def _supply(bench: Bench) -> tuple[SupplyReading | None, list[Finding]]:
    if not bench.supply_address:
        return None, []
    try:
        with Supply(bench.supply_address) as supply:
            reading = supply.read()
    except DeviceError as error:
        return None, [Finding("supply", "advice", str(error))]
    complaint = supply_complaint(reading, bench.rig.instruments.supply_v)
    return reading, [Finding("supply", "fault", complaint)] if complaint else []


def _joined(circuit: CircuitHealth, response: TapResponse) -> CircuitCheck:
    if finding := response.finding():
        circuit = replace(circuit, status="fault", findings=(*circuit.findings, finding))
    return CircuitCheck(**vars(circuit), potentiometer=response)


def _wiring(
    bench: Bench, found: Survey, sound: bool
) -> tuple[list[Link] | None, WiringCheck | None, list[str]]:
    """The links found, their comparison with those intended, and what could not be verified."""
    network, intended, names = found.network, bench.wiring, bench.rig.channels
    if network is None or network.verdict != "ok":
        why = network.reason if network else "Fewer than two circuits have a signal."
        return None, None, [f"Cannot verify the wiring. {why}"]
    if intended is None:
        return network.links, None, ["Cannot verify the wiring. The rig file gives no wiring.links."]
    near = near_spoilt(found, intended) | set(found.in_triangles)

    def trusted(pairs: list[Link]) -> list[Link]:
        """Two circuits that one unseen circuit drives look linked, and so do two of a triangle."""
        return [
            pair
            for pair in pairs
            if not set(pair) & set(found.spoilt) and (pair in intended or not set(pair) <= near)
        ]

    network = replace(
        network,
        links=trusted(network.links),
        fixed_pairs=trusted(network.fixed_pairs),
        left_out={k: f"{names[k]} has a fault." for k in found.spoilt},
        # A faulty circuit or potentiometer makes sound links look weak.
        strengths=network.strengths if sound and not near else None,
    )
    spoilt = ", ".join(names[k] for k in found.spoilt)
    unverified = [f"Cannot verify the links of {spoilt}. Mend the faults first."] if spoilt else []
    return network.links, check_wiring(network, adjacency(intended, len(names)), names), unverified


def _unseen_potentiometers(circuits: list[CircuitCheck]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for circuit in circuits:
        if circuit.potentiometer.verdict == "cannot verify":
            by_reason.setdefault(circuit.potentiometer.evidence, []).append(circuit.name)
    return [
        f"Cannot verify the potentiometer of {', '.join(names)}. {why}" for why, names in by_reason.items()
    ]
