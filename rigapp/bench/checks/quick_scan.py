"""Where between independence and synchrony is the bench at each tap, and which taps are worth a sweep?"""

from dataclasses import dataclass

import numpy as np

from analysis.dynamics.synchrony import synchrony
from analysis.signals.sampling import Progress, no_progress
from rigapp.bench.checks.tap_readings import read_taps, unreadable
from rigapp.bench.checks.wording import keep, scan_lines, scan_verdict
from rigapp.bench.connection import Bench
from rigapp.errors import RigappError
from rigapp.model.controls.control import COUPLING

_TAPS = (0, 1, 2, 3, 5, 8, 12, 17, 24, 33, 45, 60, 78, 99)
_CYCLES = 550
_SYNCHRONY = 0.97
"""The order parameter from which the circuits count as one."""
_ONSET = 0.1
"""Independence ends where the phase locking has made this share of its way from the first tap's to 1."""
_STEPS = 30
"""A suggested sweep has at least so many, where there are enough taps."""


@dataclass(frozen=True, kw_only=True)
class ScanPoint:
    tap: int
    coupling: float
    order_parameter: float
    phase_locking: float
    error_v: float


@dataclass(frozen=True, kw_only=True)
class QuickScan:
    simulated: bool
    points: list[ScanPoint]
    independent_up_to: int | None
    """None where the circuits are in step at tap 0 already."""
    synchronised_from: int | None
    taps: str | None
    """The suggestion, as `rigapp sweep --taps` takes it. None where the tap changes nothing."""
    notes: list[str]


def quick_scan(bench: Bench, progress: Progress = no_progress) -> QuickScan:
    """Measure the synchrony at 14 taps, half a second each, and suggest the taps of a sweep."""
    names, points, notes = bench.rig.circuit_names, [], []
    with bench.parking():
        for reading in read_taps(bench, COUPLING, _TAPS, _CYCLES, progress):
            if reading.tap == 0:
                left_out = unreadable(reading.health)
                used = [channel for k, channel in enumerate(bench.rig.circuit_channels) if k not in left_out]
                if len(used) < 2:
                    raise RigappError(
                        f"Synchrony needs two circuits with signals of their own, and finds {len(used)}. "
                        "Run rigapp check."
                    )
                if reading.health.status == "fault":
                    notes.append("The bench has faults at tap 0. Run rigapp check.")
                notes += [f"{names[k]} shows no signal of its own, and is left out." for k in left_out]
            if reading.overdriven:
                overdriven = ", ".join(names[k] for k in reading.overdriven)
                notes.append(f"Tap {reading.tap} drives {overdriven} to a limit, so the scan ended there.")
                break
            found = synchrony(reading.volts[:, used], bench.rate_hz, np.take(bench.delays_s, used))
            points.append(
                ScanPoint(
                    tap=reading.tap,
                    coupling=bench.rig.coupling.at(reading.tap),
                    order_parameter=found.order_parameter,
                    phase_locking=found.mean_phase_locking,
                    error_v=found.error_v,
                )
            )
    scan = suggest(points, notes, simulated=bench.facts.simulated)
    keep("scan", scan, scan_lines(scan), scan_verdict(scan), simulated=scan.simulated, problems=scan.notes)
    return scan


def suggest(points: list[ScanPoint], notes: list[str], *, simulated: bool) -> QuickScan:
    """Read the range off `points`, which rise from tap 0."""
    onset = points[0].phase_locking + _ONSET * (1 - points[0].phase_locking)
    # Free circuits lock now and then by chance, so each edge is the last tap that is still below its level.
    free = max(point.tap for point in points if point.phase_locking <= onset)
    apart = max((point.tap for point in points if point.order_parameter < _SYNCHRONY), default=-1)
    together = next((point.tap for point in points if point.tap > apart), None)
    last = points[-1].tap if together is None else together
    taps, remark = None, None
    if points[0].order_parameter >= _SYNCHRONY:
        remark = "The circuits are in step at tap 0 already. Run rigapp check, or weaken the couplers."
    elif free >= last:
        remark = "No tap draws the circuits together. Run rigapp check, or strengthen the couplers."
    else:
        stride = max(1, (last - free) // _STEPS)
        # Whole strides down from the top never pass a tap that was found safe.
        first = last - stride * -((free - last) // stride)
        taps = f"{first if first >= 0 else first + stride}:{last}:{stride}"
        if together is None:
            remark = (
                f"Synchrony is not reached: the order parameter is {points[-1].order_parameter:.2f} at tap "
                f"{last}. The coupling is too weak for this wiring, or the wiring is not in one piece."
            )
    return QuickScan(
        simulated=simulated,
        points=points,
        independent_up_to=None if points[0].order_parameter >= _SYNCHRONY else free,
        synchronised_from=together,
        taps=taps,
        notes=[*notes, remark] if remark else notes,
    )
