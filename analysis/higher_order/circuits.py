"""Pairwise and three-body coupling of circuits, from the circuit fit with more columns.

A triangle (i, j, l) adds w (x_j^2 x_l + x_l^2 x_j - 2 x_i^3) to dx_i/dt. The fit has x_i^3 already.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from analysis.higher_order.results import Interactions
from analysis.links.circuit.fitting import Fit, Terms, step
from analysis.links.circuit.links import systematic_error
from analysis.links.circuit.method import estimates, fit_links
from analysis.links.circuit.model_check import Accepted, check_model
from analysis.links.circuit.outside_drive import allow_for_outside_drive
from analysis.links.circuit.stretches import Indices
from analysis.links.circuit.traces import Traces
from analysis.links.circuit.verdict import judge
from analysis.links.decision import THRESHOLD, decide
from analysis.models.couplings import kind_of
from analysis.models.wiring import Link
from analysis.signals.sampling import Array, Progress, no_progress, share
from analysis.signals.screening import screen, synchrony_remedy
from analysis.signals.skew import shift

_PARTNERS = 12
"""A triangle pulls on average like a link from each partner, so only the likeliest neighbours are paired."""
_SEARCH_SAMPLES = 100_000
_SHORTLIST_SCORE = 3.5


@dataclass(frozen=True)
class _Term:
    pair: Link
    weight: float
    error: float

    @property
    def score(self) -> float:
        return abs(self.weight) / self.error


def fit_three_body(
    x: ArrayLike,
    rate_hz: float,
    *,
    delays_s: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    progress: Progress = no_progress,
) -> Interactions | None:
    """Find the couplings into each circuit, or return None if `x` is not the unfiltered x of such circuits.

    Pairwise weights are in 1/s, and three-body weights in 1/(V^2 s).
    """
    screening = screen(x, rate_hz, delays_s, names)
    signals = screening.signals
    if len(signals.positions) < 2:
        return None
    accepted = check_model(signals, lambda _: progress(0.0), give_up_early=True)
    if not (isinstance(accepted, Accepted) and accepted.traces.readout.direct):
        return None
    traces, plain, coupling, ghosts = fit_links(accepted, share(progress, 0, 3))
    piece, at = traces if ghosts else traces.middle(_SEARCH_SAMPLES), signals.positions.tolist()

    likeliest = np.argsort(-abs(decide(plain.links.strengths, plain.links.errors).scores), axis=1)
    pairs = [list(combinations(sorted(row[row != i][:_PARTNERS]), 2)) for i, row in enumerate(likeliest)]
    search = step(piece, plain.improved, share(progress, 1, 3), _triangles(piece, plain, pairs, ghosts))
    candidates = _terms(traces, search, pairs)
    pairs = [[term.pair for term in own if term.score > _SHORTLIST_SCORE] for own in candidates]
    fit, further = plain, ghosts
    if any(pairs):
        further = _triangles(traces, search, pairs, ghosts)
        fit = step(traces, search.improved, share(progress, 2, 3), further)
    fit, driven = allow_for_outside_drive(traces, fit, lambda _: progress(1.0), further)

    judgement = judge(traces, fit, driven, signals)
    decision = judgement.decision
    three_body = {
        (at[i], at[term.pair[0]], at[term.pair[1]], term.weight * traces.rate_hz): term.score
        for i, own in enumerate(_terms(traces, fit, pairs))
        for term in own
        if term.score > THRESHOLD
    }
    pairwise = {
        (at[i], at[j], float(fit.links.strengths[i, j] * traces.rate_hz)): decision.scores[i, j]
        for i, j in np.argwhere(decision.scores > THRESHOLD)
    }
    reason = screening.obstacle or judgement.reason
    errors = [term.error * _cubic_scale(traces) for own in candidates for term in own]
    if not reason and errors and THRESHOLD * np.median(errors) > decision.typical > 0:
        reason = (
            "The signals are too alike or too short to tell a triangle from a pair of links. "
            f"{synchrony_remedy(screening.signals.bench)} A longer recording helps too."
        )
    parameters = estimates(accepted, fit, coupling, driven, signals.names)
    if screening.left_out:
        parameters["left_out"] = " ".join(screening.left_out.values())
    if reason:
        return Interactions(
            method="circuit",
            oscillators=screening.channels,
            type="undetermined",
            reason=reason,
            parameters=parameters,
        )
    return Interactions(
        method="circuit",
        oscillators=screening.channels,
        type=kind_of(bool(pairwise), bool(three_body)),
        pairwise=list(pairwise),
        three_body=list(three_body),
        pairwise_confidence=[_confidence(score) for score in pairwise.values()],
        three_body_confidence=[_confidence(score) for score in three_body.values()],
        parameters=parameters,
    )


def _triangles(traces: Traces, fit: Fit, pairs: list[list[Link]], ghosts: Terms | None) -> Terms:
    """Return the terms that give circuit i a column for each of `pairs[i]`, and then the `ghosts`."""
    volts = np.ascontiguousarray(shift(traces.signals.T, fit.links.delays).T) + traces.means[:, None]

    def of_circuit(i: int, channels: Indices) -> Array:
        terms = np.empty((len(pairs[i]), volts.shape[1]))
        for term, (first, second) in zip(terms, pairs[i], strict=True):
            term[:] = volts[first] * volts[second] * (volts[first] + volts[second])
        return np.vstack([terms, ghosts(i, channels)]) if ghosts else terms

    return of_circuit


def _terms(traces: Traces, fit: Fit, pairs: list[list[Link]]) -> list[list[_Term]]:
    """Read the terms of `pairs` off a fit that was made with them."""
    links, scale = fit.links, _cubic_scale(traces)
    terms = []
    for i, own in enumerate(pairs):
        circuit = links.circuits[i]
        weights, variances = circuit.terms[: len(own)], circuit.term_covariance.diagonal()[: len(own)]
        systematic = (
            systematic_error(np.append(links.strengths[i], weights * scale), traces.omegas[i]) / scale
        )
        errors = np.sqrt(circuit.misfit**2 * abs(variances) + systematic**2)
        terms.append([_Term(*each) for each in zip(own, weights.tolist(), errors.tolist(), strict=True)])
    return terms


def _cubic_scale(traces: Traces) -> float:
    """About how many times larger than x a triangle's term is."""
    return float(np.median(traces.tops) ** 2)


def _confidence(score: float) -> float:
    """The probability that a term exists, under the prior odds that make it one half at the threshold."""
    return float(1 / (1 + np.exp((THRESHOLD**2 - score**2) / 2)))
