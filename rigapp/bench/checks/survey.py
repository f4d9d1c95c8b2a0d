"""The signals' health and the fitted network along a route of taps."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from analysis.higher_order.circuits import fit_three_body
from analysis.links.inference import infer
from analysis.links.pooling import Pooled, pool
from analysis.signals.health import CircuitHealth, worst
from analysis.signals.sampling import Progress
from rigapp.bench.checks.visits import OVERDRIVEN, Visit, parked, unreadable, walk
from rigapp.bench.connection import Bench

_WALK_SHARE = 0.9
# Link strengths in units of the circuits' frequency. Above the first, the circuits are so near synchrony that
# the fit can be far outside its own errors. At the second, it sees three-body terms best.
_FIRM_BELOW, _CLEAREST = 0.3, 0.05
_UNEVEN = 0.15
"""Where the circuits' couplings spread by more than this share, three-body terms are looked for."""
# Coupling makes healthy circuits alike, or periodic, or weaker, so later taps can add only these findings.
_AMISS_AT_ANY_TAP = (*OVERDRIVEN, "dropout")


@dataclass(frozen=True, kw_only=True)
class Survey:
    circuits: list[CircuitHealth]
    """As at the first tap, with what went wrong later."""
    spoilt: list[int]
    """Circuits with a fault that would mislead the fit."""
    network: Pooled | None = None
    """None where fewer than two circuits have a signal."""
    taps: list[int] = field(default_factory=list)
    """The network's steps."""
    firm: list[bool] = field(default_factory=list)
    """For each step, whether its strengths can be held against a potentiometer."""
    in_triangles: list[int] = field(default_factory=list)
    """Circuits with three-body coupling, which the fit of links takes for more and stronger links."""


def survey(bench: Bench, route: Sequence[int], cycles: int, progress: Progress) -> Survey:
    """Fit each tap's signals while the next are taken, and park as soon as the last are in."""
    names = bench.rig.channels
    visits: list[Visit] = []
    circuits: list[CircuitHealth] = []
    spoilt: set[int] = set()
    fitter, fits, results = ThreadPoolExecutor(1, "fit"), [], []
    try:
        with parked(bench):
            for visit in walk(bench, route, cycles, lambda done: progress(_WALK_SHARE * done)):
                circuits = _with_later(circuits, visit) if circuits else list(visit.health.circuits)
                if visit.overdriven:
                    continue
                spoilt |= _spoilt(visit, first=not visits)
                if not visits and len(names) - len(unreadable(visit.health)) < 2:
                    return Survey(circuits=circuits, spoilt=sorted(spoilt))
                visits.append(visit)
                fits.append(
                    fitter.submit(infer, visit.volts, bench.rate_hz, delays_s=bench.delays_s, names=names)
                )
        for fit in fits:
            results.append(fit.result())
            progress(_WALK_SHARE + (1 - _WALK_SHARE) * len(results) / len(fits))
    finally:
        fitter.shutdown(cancel_futures=True)
    taps = [visit.tap for visit in visits]
    # The rig's law is what is being checked, so the pooling is not told of it.
    network = pool(results)
    found = Survey(circuits=circuits, spoilt=sorted(spoilt), network=network, taps=taps)
    if network.measured_coupling is None:
        return found
    frequency_hz = np.median([circuit.frequency_hz for circuit in circuits if circuit.frequency_hz])
    strengths = [step[np.isfinite(step)] / frequency_hz for step in network.measured_coupling]
    usual = np.array([np.median(step) if step.size else np.inf for step in strengths])
    clearest = int(abs(usual - _CLEAREST).argmin())
    uneven = strengths[clearest].size and np.ptp(strengths[clearest]) > _UNEVEN * usual[clearest]
    return replace(
        found,
        firm=[k in network.steps_used and level < _FIRM_BELOW for k, level in enumerate(usual.tolist())],
        in_triangles=_in_triangles(bench, visits[clearest]) if uneven else [],
    )


def _in_triangles(bench: Bench, visit: Visit) -> list[int]:
    """A triangle acts on each of its circuits, so a term that stands alone is taken for chance."""
    found = fit_three_body(visit.volts, bench.rate_hz, delays_s=bench.delays_s)
    terms = Counter(frozenset(term[:3]) for term in (found.three_body if found else ()))
    return sorted({k for triangle, count in terms.items() if count > 1 for k in triangle})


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
