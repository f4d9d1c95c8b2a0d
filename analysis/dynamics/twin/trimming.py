"""A twin's circuits stage by stage: which is off, what would make it chaotic, and what has drifted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.dynamics.tangents import free_exponents
from analysis.dynamics.twin.fitted import Twin
from analysis.errors import AnalysisError
from analysis.models.circuit import OMEGA, SLOPE, B, Circuit
from analysis.signals.sampling import Array, Progress, no_progress

STAGES = {
    # The powers of a1, omega, b, a3, slope, knee and width. One capacitor, or Rc, moves one figure.
    "x stage": (1, 0, 0, 0, 0, 0, 0),
    "y stage": (-1, 2, 0, 0, 0, 0, 0),
    "z stage": (0, 0, 0, 1, 0, 0, 0),
    "Rc gain": (1, -2, 1, 0, 0, 0, 0),
    "diode gain": (-1, 1, 0, 0, 1, 0, 0),
    "diode knee": (0, 0, 0, 0, 0, 1, 0),
}
SIGNIFICANT = 3.5
"""Standard errors. Among the hundred figures of a bench, chance passes this once in twenty benches."""
_PERIODIC = 0.004
_CHAOTIC = 0.03
"""Exponents over omega. The design has 0.06. Between these two, the attractor is in narrow bands."""
_TRIMS = np.linspace(-0.5, 0.5, 101)
"""The changes of b that are tried. A trim's neighbours must be chaotic too, so that it bears some drift."""
_ROUGH = 0.2
"""The error of the diode's slope, as a share of it."""
_DELTA = 8.772
"""Of the design, in which b = a2 (delta - 1) and delta = 500 kOhm / Rc."""
_CYCLES = 1500
_TRIM_CYCLES = 400

Regime = Literal["chaotic", "weakly chaotic", "periodic", "runs away"]


@dataclass(frozen=True, kw_only=True)
class Differences:
    """Shares by which each circuit's figures differ, circuits x `STAGES`."""

    shares: Array
    errors: Array

    def beyond(self, tolerance: float) -> list[tuple[int, str]]:
        """Return the circuits and stages that are off by over `tolerance` and their errors, worst first."""
        found = np.argwhere(abs(self.shares) > np.maximum(SIGNIFICANT * self.errors, tolerance)).tolist()
        return [(i, list(STAGES)[k]) for i, k in sorted(found, key=lambda at: -abs(self.shares[tuple(at)]))]


@dataclass(frozen=True, kw_only=True)
class Trim:
    """One circuit of the twin, running alone."""

    regime: Regime
    lyapunov_per_s: float
    error_per_s: float
    b_change: float | None
    """The least share by which b must change for chaos. None if it is chaotic, or if no change does it."""
    rough: bool
    """Whether the recording hardly showed the diode, on which that change depends."""

    @property
    def rc_change(self) -> float | None:
        """The same, as a share of the resistor Rc."""
        return None if self.b_change is None else _DELTA / (1 + (_DELTA - 1) * (1 + self.b_change)) - 1


@dataclass(frozen=True, kw_only=True)
class Drift:
    stages: Differences
    """Of the later twin from the earlier."""
    links: list[tuple[int, int, float, float]]
    """The source, target, earlier weight and later weight of each that has changed beyond its error."""


def deviations(twin: Twin) -> Differences:
    """Compare each circuit with the bench's median, or with the design where there are fewer than three."""
    logs, errors = _stage_logs(twin)
    design = np.array(list(STAGES.values())) @ np.log(Circuit())
    return _differences(logs - (np.median(logs, axis=0) if len(logs) > 2 else design), errors)


def trims(twin: Twin, progress: Progress = no_progress) -> list[Trim]:
    circuits = twin.parameters
    found: list[Trim] = []
    roughs = (np.array(twin.errors)[:, SLOPE] > _ROUGH * circuits[:, SLOPE]).tolist()
    for circuit, rough, exponent, error in zip(
        circuits, roughs, *free_exponents(circuits, _CYCLES), strict=True
    ):
        progress(len(found) / len(circuits))
        regime = _regime(exponent / circuit[OMEGA])
        change = None if regime == "chaotic" else _change_for_chaos(circuit)
        found.append(
            Trim(
                regime=regime,
                lyapunov_per_s=float(exponent),
                error_per_s=float(error),
                b_change=change,
                rough=rough,
            )
        )
    return found


def drift(earlier: Twin, later: Twin) -> Drift:
    if len(earlier.names) != len(later.names) or earlier.coupled != later.coupled:
        raise AnalysisError(
            f"These are not twins of one bench: one has {len(earlier.names)} circuits coupled through "
            f"{earlier.coupled}, and the other {len(later.names)} through {later.coupled}."
        )
    (before, before_errors), (after, after_errors) = _stage_logs(earlier), _stage_logs(later)
    changed = abs(later.weights - earlier.weights) > SIGNIFICANT * np.hypot(
        earlier.weight_errors, later.weight_errors
    )
    return Drift(
        stages=_differences(after - before, np.hypot(before_errors, after_errors)),
        links=[
            (j, i, float(earlier.weights[i, j]), float(later.weights[i, j]))
            for i, j in np.argwhere(changed).tolist()
        ],
    )


def _stage_logs(twin: Twin) -> tuple[Array, Array]:
    circuits, powers = twin.parameters, np.array(list(STAGES.values()), float)
    slopes = powers / circuits[:, None]
    return np.log(circuits) @ powers.T, np.sqrt(
        np.einsum("isp,ipq,isq->is", slopes, twin.covariances, slopes)
    )


def _differences(logs: Array, errors: Array) -> Differences:
    return Differences(shares=np.expm1(logs), errors=errors * np.exp(logs))


def _regime(exponent_over_omega: float) -> Regime:
    if np.isnan(exponent_over_omega):
        return "runs away"
    if exponent_over_omega < _PERIODIC:
        return "periodic"
    return "chaotic" if exponent_over_omega > _CHAOTIC else "weakly chaotic"


def _change_for_chaos(circuit: Array) -> float | None:
    tried = np.tile(circuit, (len(_TRIMS), 1))
    tried[:, B] *= 1 + _TRIMS
    chaotic = free_exponents(tried, _TRIM_CYCLES)[0] > _CHAOTIC * circuit[OMEGA]
    safe = _TRIMS[1:-1][chaotic[:-2] & chaotic[1:-1] & chaotic[2:]]
    return float(safe[abs(safe).argmin()]) if safe.size else None
