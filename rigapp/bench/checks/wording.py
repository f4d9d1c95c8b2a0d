"""Checks, calibrations and scans in words and tables, for the terminal, the window and the logbook."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rigapp.errors import explain
from rigapp.storage.logbook import SavedCheck, save_check
from rigapp.studies.documents import jsonable
from rigapp.studies.wording import aligned, counted, named_links, number, origin

if TYPE_CHECKING:
    from analysis.signals.health import Finding
    from rigapp.bench.checks.bench_check import BenchCheck, CircuitCheck
    from rigapp.bench.checks.calibrating import CalibrationRun
    from rigapp.bench.checks.quick_scan import QuickScan

_UNITS = {"ohms": "ohms", "volts": "V", "fit": "/s"}


def keep(
    kind: str, result: object, lines: Iterable[str], summary: str, *, simulated: bool, problems: list[str]
) -> None:
    """Save a result in the logbook. The caller still gets it where that cannot be written."""
    text, plain = "\n".join(lines), jsonable(result)
    try:
        save_check(
            SavedCheck(
                kind=kind, simulated=simulated, summary=summary, problems=problems, text=text, result=plain
            )
        )
    except OSError as error:
        logging.getLogger(__name__).warning("The %s was not saved in the logbook: %s", kind, explain(error))


def check_lines(check: BenchCheck) -> Iterator[str]:
    yield f"{check.card} at {check.rate_hz:g} S/s, {origin(check.simulated)}"
    yield from ("", *aligned(*check_table(check)), "", *check_remarks(check), "", check_verdict(check))


def check_table(check: BenchCheck) -> tuple[list[str], list[list[object]]]:
    return ["circuit", "verdict", "Hz", "amplitude V", "rms V", "potentiometer"], [
        [c.name, c.status, c.frequency_hz, c.amplitude_v, c.rms_v, _wiper(c)] for c in check.circuits
    ]


def check_remarks(check: BenchCheck) -> Iterator[str]:
    """Faults first, then advice, what could not be verified, and what was found in order."""
    for status in ("fault", "advice"):
        yield from (
            f"{status.title()}{at}: {each}" for at, each in placed_findings(check) if each.status == status
        )
    yield from check.unverified
    yield from (f"{each.name}: {each.evidence}" for each in check.controls if each.verdict == "follows")
    if check.links is not None:
        as_intended = ", as intended" if check.wiring and check.wiring.ok else ""
        listed = named_links(check.links, [circuit.name for circuit in check.circuits])
        yield f"Wiring: {counted(len(check.links), 'link')}{as_intended}" + f": {listed}" * bool(listed)
    if check.supply:
        yield "Supply: " + ", ".join(f"{o.name} {o.volts:.2f} V {o.amps:.2f} A" for o in check.supply.outputs)


def check_verdict(check: BenchCheck) -> str:
    if faults := sum(finding.status == "fault" for _, finding in placed_findings(check)):
        return f"The bench is not fit to measure: {counted(faults, 'fault')}."
    if check.unverified:
        return "No fault was found in what could be verified."
    return "The bench is fit to measure."


def placed_findings(check: BenchCheck) -> list[tuple[str, Finding]]:
    of_circuits = [(f" in {circuit.name}", each) for circuit in check.circuits for each in circuit.findings]
    return [("", finding) for finding in check.findings] + of_circuits


def _wiper(circuit: CircuitCheck) -> str:
    response = circuit.potentiometer
    return f"follows to tap {response.verified_to_tap}" if response.verdict == "follows" else response.verdict


def calibration_lines(run: CalibrationRun) -> Iterator[str]:
    if run.tables:
        yield from (*aligned(*calibration_table(run)), "")
    yield from (*calibration_remarks(run), calibration_verdict(run))


def calibration_table(run: CalibrationRun) -> tuple[list[str], list[list[object]]]:
    setting = "K" if run.control == "coupling" else run.control
    return ["circuit", "source", "readings", *(f"{setting} at {tap}" for tap in (0, 50, 99)), "made"], [
        [
            name,
            table.source,
            f"{number(table.readings[0])} to {number(table.readings[-1])} {_UNITS[table.source]}",
            *(table.couplings[tap] for tap in (0, 50, -1)),
            "now" if name in run.measured else table.made,
        ]
        for name, table in run.tables.items()
    ]


def calibration_remarks(run: CalibrationRun) -> Iterator[str]:
    yield from (f"Fault in {name}: {fault}" for name, fault in run.faults.items())
    yield from (f"Cannot calibrate {name} from the fit. {why}" for name, why in run.unverified.items())
    if run.source != "fit" and (run.measured or run.faults):
        yield "Put the potentiometers back in circuit, and check the bench."
    if run.measured and not run.in_use:
        yield "Recordings will carry these tables once coupling.calibration in a rig file names their file."
    if run.kept:
        yield f"Kept {counted(len(run.kept), 'earlier table')}. --channels replaces some, and --again all."


def calibration_verdict(run: CalibrationRun) -> str:
    if not run.tables:
        return "No table was made."
    tables = counted(len(run.tables), "table")
    return f"{run.path} holds {tables}, {origin(run.calibration.simulated)}."


def scan_lines(scan: QuickScan) -> Iterator[str]:
    yield from (*aligned(*scan_table(scan)), "", *scan.notes, scan_verdict(scan))
    if scan.taps:
        yield f"Sweep them with: --taps {scan.taps}"


def scan_table(scan: QuickScan) -> tuple[list[str], list[list[object]]]:
    return ["tap", "K", "order parameter", "phase locking", "error V"], [
        [p.tap, p.coupling, p.order_parameter, p.phase_locking, p.error_v] for p in scan.points
    ]


def scan_verdict(scan: QuickScan) -> str:
    if not scan.taps:
        return "There is no range to sweep."
    together = f", and in step from tap {scan.synchronised_from}" if scan.synchronised_from else ""
    return f"The circuits are independent up to tap {scan.independent_up_to}{together}."
