"""The signals' health and the fitted network at each of some taps of one bank."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from analysis.higher_order.circuits import fit_three_body
from analysis.links.labels import nominal_strength_per_s
from analysis.links.pooling import Pooled, pool
from analysis.models.wiring import Wiring
from analysis.signals.health import CircuitHealth, worst
from analysis.signals.sampling import Progress
from rigapp.bench.checks.tap_readings import OVERDRIVEN, TapReading, bank_alone, read_taps, unreadable
from rigapp.bench.circuit_signals import circuit_links
from rigapp.bench.connection import Bench

_READING_SHARE = 0.9
# Link strengths in units of the circuits' frequency. Above the first, the circuits are so near synchrony that
# the fit can be far outside its own errors. At the second, it sees three-body terms best.
_FIRM_BELOW, _CLEAREST = 0.3, 0.05
_UNEVEN = 0.15
"""Where the circuits' couplings spread by more than this share, three-body terms are looked for."""
# Coupling makes healthy circuits alike, or periodic, or weaker, so later taps can add only these findings.
_AMISS_AT_ANY_TAP = (*OVERDRIVEN, "dropout")


@dataclass(frozen=True, kw_only=True)
class TapFits:
    wiring: Wiring | None
    """The intended links of this bank."""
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
    nominal_scale: float = 0.0
    """The strength in 1/s that a link should have at K = 1."""
    in_triangles: list[int] = field(default_factory=list)
    """Circuits with three-body coupling, which the fit of links takes for more and stronger links."""


def fit_taps(bench: Bench, bank: str, taps: Sequence[int], cycles: int, progress: Progress) -> TapFits:
    """Fit each tap's signals while the next are taken, and park as soon as the last are in."""
    rig, names = bench.rig, bench.rig.circuit_names
    wiring = bench.wiring and Wiring(
        edges=(
            e
            for e in rig.connected(bench.wiring, bank_alone(bench, bank)).edges
            if rig.layer_controls[e.layer] == bank
        )
    )
    readings: list[TapReading] = []
    circuits: list[CircuitHealth] = []
    spoilt: set[int] = set()
    fitter, fits, results = ThreadPoolExecutor(1, "fit"), [], []
    try:
        with bench.parking():
            for reading in read_taps(bench, bank, taps, cycles, lambda done: progress(_READING_SHARE * done)):
                circuits = _with_later(circuits, reading) if circuits else list(reading.health.circuits)
                if reading.overdriven:
                    continue
                spoilt |= _spoilt(reading, first=not readings)
                if not readings and len(names) - len(unreadable(reading.health)) < 2:
                    return TapFits(wiring=wiring, circuits=circuits, spoilt=sorted(spoilt))
                readings.append(reading)
                fits.append(fitter.submit(circuit_links, bench, reading.volts))
        for fit in fits:
            results.append(fit.result())
            progress(_READING_SHARE + (1 - _READING_SHARE) * len(results) / len(fits))
    finally:
        fitter.shutdown(cancel_futures=True)
    taps = [reading.tap for reading in readings]
    # The rig's law is what is being checked, so the pooling is not told of it.
    network = pool(results, names=names)
    found = TapFits(
        wiring=wiring,
        circuits=circuits,
        spoilt=sorted(spoilt),
        network=network,
        taps=taps,
        nominal_scale=nominal_strength_per_s(results),
    )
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
        in_triangles=_in_triangles(bench, readings[clearest]) if uneven else [],
    )


def _in_triangles(bench: Bench, reading: TapReading) -> list[int]:
    """A triangle acts on each of its circuits, so a term that stands alone is taken for chance."""
    channels = bench.rig.circuit_channels
    found = fit_three_body(
        reading.volts[:, channels], bench.rate_hz, delays_s=np.take(bench.delays_s, channels)
    )
    terms = Counter(frozenset(term[:3]) for term in (found.three_body if found else ()))
    return sorted({k for triangle, count in terms.items() if count > 1 for k in triangle})


def _spoilt(reading: TapReading, *, first: bool) -> set[int]:
    return {
        k
        for k, circuit in enumerate(reading.health.circuits)
        for finding in circuit.findings
        if finding.status == "fault"
        and finding.kind != "potentiometer-limit"
        and (first or finding.kind in _AMISS_AT_ANY_TAP)
    }


def _with_later(circuits: list[CircuitHealth], reading: TapReading) -> list[CircuitHealth]:
    joined = []
    for known, now in zip(circuits, reading.health.circuits, strict=True):
        findings = {finding.kind: finding for finding in known.findings}
        for finding in now.findings:
            before = findings.get(finding.kind)
            worse = before is None or (before.status, finding.status) == ("advice", "fault")
            if worse and finding.kind in _AMISS_AT_ANY_TAP:
                findings[finding.kind] = replace(
                    finding,
                    evidence=f"At tap {reading.tap}: {finding.evidence}",
                    remedy=f"If the coupling does this, weaken the couplers. Otherwise: {finding.remedy}",
                )
        status = worst([finding.status for finding in findings.values()])
        joined.append(replace(known, findings=tuple(findings.values()), status=status))
    return joined
