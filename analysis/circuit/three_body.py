"""Pairwise and three-body coupling of circuits, from the circuit fit with more columns.

A triangle (i, j, l) adds w (x_j^2 x_l + x_l^2 x_j - 2 x_i^3) to dx_i/dt. The fit has x_i^3 already.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from analysis.circuit.fitting import Fit, complete, one_pass, try_model
from analysis.circuit.method import estimates
from analysis.circuit.traces import Traces
from analysis.circuit.verdict import doubt
from analysis.decision import THRESHOLD, decide
from analysis.higher_order.results import Interactions
from analysis.higher_order.statistics import kind_of
from analysis.results import Link
from analysis.screening import SYNCHRONY_REMEDY, screen
from analysis.signals import Array, Progress, no_progress, share
from analysis.skew import shift

_PARTNERS = 12
"""A triangle pulls on average like a link from each partner, so only the likeliest neighbours are paired."""
_SEARCH_SAMPLES = 100_000
_SHORTLIST_SCORE = 3.5


def fit_three_body(
    x: ArrayLike,
    rate_hz: float,
    *,
    delays_s: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    progress: Progress = no_progress,
) -> Interactions | None:
    """Find the couplings into each circuit, or return None if `x` does not obey the circuit's equation.

    Pairwise weights are in 1/s, and three-body weights in 1/(V^2 s).
    """
    screening = screen(x, rate_hz, delays_s, names)
    signals = screening.signals
    if len(signals.positions) < 2:
        return None
    trial = try_model(signals, lambda _: progress(0.0))
    if not trial.holds or trial.traces is None or trial.fit is None:
        return None
    traces = trial.traces
    fit = complete(traces, trial.fit, trial.diodes, share(progress, 0, 3))

    likeliest = np.argsort(-abs(decide(fit.links.strengths, fit.links.errors).scores), axis=1)
    pairs = [list(combinations(sorted(row[row != i][:_PARTNERS]), 2)) for i, row in enumerate(likeliest)]
    search = _with_triangles(traces.middle(_SEARCH_SAMPLES), fit, pairs, share(progress, 1, 3))
    pairs = [
        [pair for pair, w, error in zip(own, *found, strict=True) if abs(w) > _SHORTLIST_SCORE * error]
        for own, *found in zip(pairs, search.links.drives, search.links.drive_errors, strict=True)
    ]
    if any(pairs):
        fit = _with_triangles(traces, search, pairs, share(progress, 2, 3))
    links, at = fit.links, signals.positions.tolist()
    decision = decide(links.strengths, links.errors)
    three_body = {
        (at[i], at[first], at[second], float(w * traces.rate_hz)): abs(w) / error
        for i, found in enumerate(zip(pairs, links.drives, links.drive_errors, strict=True))
        for (first, second), w, error in zip(*found, strict=True)
        if abs(w) > THRESHOLD * error
    }
    pairwise = {
        (at[i], at[j], float(links.strengths[i, j] * traces.rate_hz)): decision.scores[i, j]
        for i, j in np.argwhere(decision.scores > THRESHOLD)
    }
    reason = (
        screening.obstacle
        or doubt(traces, fit, decision, signals.names)
        or _hidden(traces, search, decision.typical)
    )
    parameters = estimates(trial, traces, fit)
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


def _with_triangles(traces: Traces, fit: Fit, pairs: list[list[Link]], progress: Progress) -> Fit:
    """Fit once more, with a column in circuit i's regression for each of `pairs[i]`."""
    volts = np.ascontiguousarray(shift(traces.x.T, fit.links.delays).T) + traces.means[:, None]

    def drives(i: int) -> Array:
        terms = np.empty((len(pairs[i]), volts.shape[1]))
        for term, (first, second) in zip(terms, pairs[i], strict=True):
            term[:] = volts[first] * volts[second] * (volts[first] + volts[second])
        return terms

    # The last pass's own triangles, if any, are not these.
    known = [
        coefficients[: len(coefficients) - len(regression.columns.drives)]
        for coefficients, regression in zip(fit.links.coefficients, fit.regressions, strict=True)
    ]
    return one_pass(traces, fit.equations, fit.links.delays, known, fit.equations[0].b, progress, drives)


def _hidden(traces: Traces, search: Fit, typical_link: float) -> str | None:
    """Say so if a triangle that pulls as hard as a link could have been missed."""
    errors = np.concatenate(search.links.drive_errors)
    if typical_link and errors.size and THRESHOLD * np.median(errors) * traces.drive_scale > typical_link:
        return (
            "The signals are too alike or too short to tell a triangle from a pair of links. "
            f"{SYNCHRONY_REMEDY} A longer recording helps too."
        )
    return None


def _confidence(score: float) -> float:
    """The probability that a term exists, under the prior odds that make it one half at the threshold."""
    return float(1 / (1 + np.exp((THRESHOLD**2 - score**2) / 2)))
