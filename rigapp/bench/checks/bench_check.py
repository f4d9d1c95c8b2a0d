"""Is the bench fit to measure? Its supply, each circuit's signal, the wiring and the controls."""

from dataclasses import dataclass, fields, replace

from analysis.links.wiring_check import WiringCheck
from analysis.models.wiring import Link
from analysis.signals.health import CircuitHealth, Finding, Status, worst
from analysis.signals.sampling import Progress, no_progress, share
from drivers.errors import DeviceError
from drivers.instruments import SupplyReading
from rigapp.bench.checks.further_controls import ControlCheck, check_controls
from rigapp.bench.checks.potentiometers import check_bank
from rigapp.bench.checks.tap_response import TapResponse
from rigapp.bench.checks.wording import check_lines, check_verdict, keep, placed_findings
from rigapp.bench.connection import Bench
from rigapp.bench.power import supply_complaint
from rigapp.model.controls.control import COUPLING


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
    controls: list[ControlCheck]
    """Those beside the coupling."""
    findings: list[Finding]
    """Those that concern no single circuit."""
    unverified: list[str]
    """What the check could not see, and why."""

    @property
    def ok(self) -> bool:
        return self.status != "fault"


def check_bench(bench: Bench, progress: Progress = no_progress) -> BenchCheck:
    """Run the potentiometers over their range, and judge all that the signals show."""
    supply, findings = _supply(bench)
    findings += [Finding("card", "advice", f"NI's driver warns: {each}") for each in bench.facts.warnings]
    parts = 2 if bench.rig.controls else 1
    bank = check_bank(bench, COUPLING, share(progress, 0, parts))
    circuits = [_joined(*pair) for pair in zip(bank.fits.circuits, bank.responses, strict=True)]
    controls = check_controls(bench, bank.fits, share(progress, parts - 1, parts))
    findings += [*bank.findings, *(finding for each in controls for finding in each.findings)]
    unseen = [f"Cannot verify {c.name}. {c.evidence}" for c in controls if c.verdict == "cannot verify"]
    check = BenchCheck(
        status=worst([*(each.status for each in circuits), *(each.status for each in findings)]),
        simulated=bench.facts.simulated,
        card=bench.facts.product,
        rate_hz=bench.rate_hz,
        taps=bank.fits.taps,
        circuits=circuits,
        links=bank.links,
        wiring=bank.wiring,
        supply=supply,
        controls=controls,
        findings=findings,
        unverified=bank.unverified + _unseen_potentiometers(circuits) + unseen,
    )
    faults = [each.evidence for _, each in placed_findings(check) if each.status == "fault"]
    keep("check", check, check_lines(check), check_verdict(check), simulated=check.simulated, problems=faults)
    return check


def _supply(bench: Bench) -> tuple[SupplyReading | None, list[Finding]]:
    if not (supply := bench.supply()):
        return None, []
    try:
        with supply:
            reading = supply.read()
    except DeviceError as error:
        return None, [Finding("supply", "advice", str(error))]
    complaint = supply_complaint(reading, bench.rig.instruments.supply_v)
    return reading, [Finding("supply", "fault", complaint)] if complaint else []


def _joined(circuit: CircuitHealth, response: TapResponse) -> CircuitCheck:
    if finding := response.finding():
        circuit = replace(circuit, status="fault", findings=(*circuit.findings, finding))
    own = {each.name: getattr(circuit, each.name) for each in fields(circuit)}
    return CircuitCheck(**own, potentiometer=response)


def _unseen_potentiometers(circuits: list[CircuitCheck]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for circuit in circuits:
        if circuit.potentiometer.verdict == "cannot verify":
            by_reason.setdefault(circuit.potentiometer.evidence, []).append(circuit.name)
    return [
        f"Cannot verify the potentiometer of {', '.join(names)}. {why}" for why, names in by_reason.items()
    ]
