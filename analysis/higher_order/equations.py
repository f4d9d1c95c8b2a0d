"""Fitted equations, one for each oscillator, and the lists of couplings that they amount to."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from analysis.higher_order.motion import Motion
from analysis.higher_order.results import Harmonic, Interactions
from analysis.higher_order.terms import Regression, Terms, residuals
from analysis.models.couplings import kind_of
from analysis.signals.sampling import Array


@dataclass(frozen=True)
class Equation:
    """The terms that act on one oscillator, with their weights in radians a sample."""

    terms: Terms
    weights: Array
    confidence: Array = field(default_factory=lambda: np.empty(0))
    """Each term's probability, from a method that gives one."""

    def only(self, kept: NDArray[np.bool_]) -> "Equation":
        confidence = self.confidence[kept] if self.confidence.size else self.confidence
        return Equation(self.terms[kept], self.weights[kept], confidence)


def solve(gram: Array, right: Array) -> Array:
    """Solve the normal equations. A ridge at the level of rounding keeps locked phases solvable."""
    ridged = gram.copy()
    ridged[np.diag_indices_from(ridged)] += 1e-12 * gram.diagonal().max(initial=0) + 1e-9
    return np.asarray(linalg.cho_solve(linalg.cho_factor(ridged.T, overwrite_a=True), right))


def least_squares(regression: Regression) -> Equation:
    return Equation(regression.terms, solve(regression.gram, regression.moments))


def all_residuals(motion: Motion, equations: Sequence[Equation]) -> Array:
    return np.array([residuals(motion, i, fit.terms, fit.weights) for i, fit in enumerate(equations)])


def list_couplings(method: str, equations: Sequence[Equation], dt: float) -> Interactions:
    """Gather each coupling's terms. The type is that of the couplings listed."""
    parts: dict[tuple[int, ...], dict[int, complex]] = defaultdict(lambda: defaultdict(complex))
    confidence: dict[tuple[int, ...], float] = defaultdict(float)
    shaped = False
    for target, equation in enumerate(equations):
        for k, (one, other, harmonic, cosine) in enumerate(equation.terms.tolist()):
            nodes = (target, one) if other < 0 else (target, one, other)
            parts[nodes][harmonic] += float(equation.weights[k]) / dt * (-1j if cosine else 1)
            shaped |= harmonic > 1 or bool(cosine)
            if equation.confidence.size:
                confidence[nodes] = max(confidence[nodes], float(equation.confidence[k]))
    harmonics = {
        nodes: [_harmonic(nodes, *part) for part in sorted(parts[nodes].items())] for nodes in sorted(parts)
    }
    weights = {nodes: max((h.amplitude for h in own), key=abs) for nodes, own in harmonics.items()}
    pairwise = [(nodes[0], nodes[1], w) for nodes, w in weights.items() if len(nodes) == 2]
    three_body = [(nodes[0], nodes[1], nodes[2], w) for nodes, w in weights.items() if len(nodes) == 3]
    result = Interactions(
        method=method,
        oscillators=len(equations),
        type=kind_of(bool(pairwise), bool(three_body)),
        pairwise=pairwise,
        three_body=three_body,
        harmonics=[h for own in harmonics.values() for h in own] if shaped else [],
    )
    if weights and not confidence:
        return result
    return replace(
        result,
        pairwise_confidence=[confidence[row[:2]] for row in pairwise],
        three_body_confidence=[confidence[row[:3]] for row in three_body],
    )


def undetermined(method: str, oscillators: int, reason: str) -> Interactions:
    return Interactions(method=method, oscillators=oscillators, type="undetermined", reason=reason)


def _harmonic(nodes: tuple[int, ...], order: int, phasor: complex) -> Harmonic:
    sign = math.copysign(1, phasor.real)
    return Harmonic(nodes, order, sign * abs(phasor), math.atan2(sign * phasor.imag, abs(phasor.real)))
