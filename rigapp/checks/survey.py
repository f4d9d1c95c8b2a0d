"""The signals' health and the fitted network along a route of taps."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.inference import infer
from analysis.pooling import Pooled, pool
from analysis.signal_health import CircuitHealth, worst
from analysis.signals import Progress
from rigapp.bench.connection import Bench
from rigapp.checks.visits import OVERDRIVEN, Visit, parked, unreadable, walk

_WALK_SHARE = 0.9
_FIRM_PER_CYCLE = 0.3
"""Stronger links bring the circuits so near synchrony that the fit can be far outside its own errors."""
# Coupling makes healthy circuits alike, or periodic, or weaker, so later taps can add only these findings.
_AMISS_AT_ANY_TAP = (*OVERDRIVEN, "dropout")


@dataclass(frozen=True, kw_only=True)
class Survey:
    circuits: list[CircuitHealth]
    """As at the first tap, with what went wrong later."""
    taps: list[int]
    """The network's steps."""
    network: Pooled | None
    """None where fewer than two circuits have a signal."""
    spoilt: list[int]
    """Circuits with a fault that would mislead the fit."""

    @property
    def firm(self) -> NDArray[np.bool_]:
        """For each step, whether its strengths can be held against a potentiometer."""
        if self.network is None or self.network.measured_coupling is None:
            return np.zeros(len(self.taps), bool)
        usual = np.ma.median(np.ma.masked_invalid(self.network.measured_coupling), axis=1).filled(np.inf)
        frequency_hz = np.median([each.frequency_hz for each in self.circuits if each.frequency_hz])
        decided = np.isin(np.arange(len(self.taps)), self.network.steps_used)
        return np.asarray(decided & (usual < _FIRM_PER_CYCLE * frequency_hz))


def survey(bench: Bench, route: Sequence[int], cycles: int, progress: Progress) -> Survey:
    """Fit each tap's signals while the next are taken, and park as soon as the last are in."""
    names, taps, fits = bench.rig.channels, [], []
    circuits: list[CircuitHealth] = []
    spoilt: set[int] = set()
    fitter = ThreadPoolExecutor(1, "fit")
    try:
        with parked(bench):
            for visit in walk(bench, route, cycles, lambda done: progress(_WALK_SHARE * done)):
                circuits = _with_later(circuits, visit) if circuits else list(visit.health.circuits)
                if visit.overdriven:
                    continue
                spoilt |= _spoilt(visit, first=not taps)
                if not taps and len(names) - len(unreadable(visit.health)) < 2:
                    return Survey(circuits=circuits, taps=[], network=None, spoilt=sorted(spoilt))
                taps.append(visit.tap)
                fits.append(
                    fitter.submit(infer, visit.volts, bench.rate_hz, delays_s=bench.delays_s, names=names)
                )
        results = []
        for fit in fits:
            results.append(fit.result())
            progress(_WALK_SHARE + (1 - _WALK_SHARE) * len(results) / len(fits))
    finally:
        fitter.shutdown(cancel_futures=True)
    network = pool(results, [bench.rig.coupling.at(tap) for tap in taps])
    return Survey(circuits=circuits, taps=taps, network=network, spoilt=sorted(spoilt))


def _spoilt(visit: Visit, *, first: bool) -> set[int]:
    return {
        k
        for k, circuit in enumerate(visit.health.circuits)
        for finding in circuit.findings
        if finding.status == "fault"
        and finding.kind != "potentiometer-limit"
        and (first or finding.kind in _AMISS_AT_ANY_TAP)
    }


def _with_later(circuits: list[CircuitHealth], visit: Visit) -> list[CircuitHealth]:
    joined = []
    for known, now in zip(circuits, visit.health.circuits, strict=True):
        findings = {finding.kind: finding for finding in known.findings}
        for finding in now.findings:
            before = findings.get(finding.kind)
            worse = before is None or (before.status, finding.status) == ("advice", "fault")
            if worse and finding.kind in _AMISS_AT_ANY_TAP:
                findings[finding.kind] = replace(
                    finding,
                    evidence=f"At tap {visit.tap}: {finding.evidence}",
                    remedy=f"If the coupling does this, weaken the couplers. Otherwise: {finding.remedy}",
                )
        status = worst([finding.status for finding in findings.values()])
        joined.append(replace(known, findings=tuple(findings.values()), status=status))
    return joined
