"""The results of the check, the calibration and the scan as lines of text."""

from collections.abc import Iterator

from rigapp.checks.bench_check import BenchCheck, CircuitCheck
from rigapp.checks.calibrating import CalibrationRun
from rigapp.checks.quick_scan import QuickScan
from rigapp.studies.wording import aligned, counted, named_links, origin


def check_lines(check: BenchCheck) -> Iterator[str]:
    names = [circuit.name for circuit in check.circuits]
    yield f"{check.card} at {check.rate_hz:g} S/s, {origin(check.simulated)}"
    yield ""
    yield from aligned(
        ["circuit", "verdict", "Hz", "amplitude V", "rms V", "potentiometer"],
        [[c.name, c.status, c.frequency_hz, c.amplitude_v, c.rms_v, _wiper(c)] for c in check.circuits],
    )
    yield ""
    if check.supply:
        yield "Supply: " + ", ".join(f"{o.name} {o.volts:.2f} V {o.amps:.2f} A" for o in check.supply.outputs)
    if check.links is not None:
        as_intended = ", as intended" if check.wiring and check.wiring.ok else ""
        listed = f": {named_links(check.links, names)}" if check.links else ""
        yield f"Wiring: {counted(len(check.links), 'link')}{as_intended}{listed}"
    yield from check.unverified
    findings = [("", finding) for finding in check.findings]
    findings += [
        (f" in {circuit.name}", finding) for circuit in check.circuits for finding in circuit.findings
    ]
    for status in ("advice", "fault"):
        yield from (f"{status.title()}{where}: {each}" for where, each in findings if each.status == status)
    yield ""
    if faults := sum(finding.status == "fault" for _, finding in findings):
        yield f"The bench is not fit to measure: {counted(faults, 'fault')}."
    else:
        yield (
            "No fault was found in what could be verified."
            if check.unverified
            else "The bench is fit to measure."
        )


def _wiper(circuit: CircuitCheck) -> str:
    response = circuit.potentiometer
    return f"follows to tap {response.verified_to_tap}" if response.verdict == "follows" else response.verdict


def calibration_lines(run: CalibrationRun) -> Iterator[str]:
    if tables := run.calibration.tables:
        rows = [
            [
                name,
                table.source,
                f"{table.readings[0]:.6g} to {table.readings[-1]:.6g}" + " /s" * (table.source == "fit"),
                *(table.couplings[tap] for tap in (0, 50, -1)),
                "now" if name in run.measured else table.made,
            ]
            for name, table in tables.items()
        ]
        yield from aligned(["circuit", "source", "readings", "K at 0", "K at 50", "K at 99", "made"], rows)
        yield ""
    yield from (f"Cannot calibrate {name} from the fit. {why}" for name, why in run.unverified.items())
    yield from (f"Fault in {name}: {fault}" for name, fault in run.faults.items())
    if tables:
        yield f"{run.path} holds {counted(len(tables), 'table')}, {origin(run.calibration.simulated)}."
    if run.source != "fit" and (run.measured or run.faults):
        yield "Put the potentiometers back in circuit, and run rigapp check."
    if run.kept:
        yield f"Kept {counted(len(run.kept), 'earlier table')}. --channels replaces some, and --again all."


def scan_lines(scan: QuickScan) -> Iterator[str]:
    yield from aligned(
        ["tap", "K", "order parameter", "phase locking", "error V"],
        [[p.tap, p.coupling, p.order_parameter, p.phase_locking, p.error_v] for p in scan.points],
    )
    yield ""
    yield from scan.notes
    if scan.taps:
        together = f", and in step from tap {scan.synchronised_from}" if scan.synchronised_from else ""
        yield f"The circuits are independent up to tap {scan.independent_up_to}{together}."
        yield f"Sweep them with: --taps {scan.taps}"
