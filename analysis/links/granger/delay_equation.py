"""One channel's delay equation: its own past, every source's recent past, and terms from the library."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.fitting import algebra
from analysis.links.granger.columns import RIDGE, Columns, combine, products
from analysis.links.granger.crosstalk import Crosstalk, fit_crosstalk
from analysis.links.granger.embedding import WIDTHS, Indices
from analysis.links.granger.library import Term
from analysis.links.granger.regression import (
    Regression,
    Sources,
    as_deviations,
    block_sums,
    chi_squares,
    drift,
    sandwich,
    variance,
)
from analysis.signals.sampling import Array

LEAST_TERM = 5.0
"""Standard errors that a term of the library must reach: noise does in under one of 270,000 terms tried."""
_REFIT = 25.0
"""Crosstalk of this many standard errors is too much for a first order, and is taken out of the samples."""


@dataclass(frozen=True, kw_only=True)
class Equation:
    """Arrays are by source first."""

    coefficients: Array
    """Of the recent past."""
    covariances: Array
    drifts: Array
    """By how many standard errors the two halves of the rows differ."""
    lags: Array
    """In samples, of the one column that explains most."""
    terms: list[Term]
    term_deviations: Array
    """How many standard errors the terms add to the recent past."""
    residuals: Columns
    innovations: Columns
    """The residuals, or those of the own past alone if Akaike's criterion prefers it."""


def fit_equation(sources: Sources, target: int, tones: Columns, terms: Sequence[Term] = ()) -> Equation:
    rows = sources.rows
    values = rows.values[target]
    for _ in range(2):
        regression = Regression(sources, target, tones, values[:-1])
        fit = regression.fit(values[-1:])
        crosstalk = fit_crosstalk(regression, fit, rows.values, target)
        residuals = fit.residuals[0] - crosstalk.residuals
        pulls = regression.pulls(residuals)
        covariances = regression.covariances(residuals, pulls)
        if chi_squares(crosstalk.coefficients, algebra.inverse(covariances)).max() < _REFIT**2:
            break
        values = values - crosstalk.values
    covariances += crosstalk.covariances
    gain = rows.count * np.log(variance(fit.own_residuals) / variance(fit.residuals))
    helped = gain > 2 * len(sources.columns)
    coefficients = fit.coefficients[0] - crosstalk.coefficients
    equation = Equation(
        coefficients=coefficients,
        covariances=covariances,
        drifts=as_deviations(chi_squares(drift(pulls), algebra.inverse(covariances)), sources.coupling.width),
        lags=_recent_lags(sources, coefficients, covariances),
        terms=[],
        term_deviations=np.zeros(len(coefficients)),
        residuals=residuals,
        innovations=residuals if helped else fit.own_residuals[0] - crosstalk.residuals,
    )
    return _with_terms(equation, sources, regression, crosstalk, list(terms)) if terms else equation


def _recent_lags(sources: Sources, coefficients: Array, covariances: Array) -> Array:
    delays = max(1, sources.coupling.delays)
    columns = algebra.inverse(sources.whitening)[:delays]
    best = _best_columns(coefficients, algebra.inverse(covariances), columns)
    return np.asarray(np.cumsum((0, *WIDTHS))[best] * sources.rows.spacing, float)


def _best_columns(coefficients: Array, precisions: Array, columns: Array) -> Indices:
    """Return which of the `columns`, as combinations of the fitted ones, would explain most if alone."""
    along = np.einsum("ka,...ab,...b->...k", columns, precisions, coefficients)
    best: Indices = (along**2 / np.einsum("ka,...ab,kb->...k", columns, precisions, columns)).argmax(axis=-1)
    return best


def _with_terms(
    equation: Equation, sources: Sources, regression: Regression, crosstalk: Crosstalk, terms: list[Term]
) -> Equation:
    """Add the `terms`, less those that fall short of `LEAST_TERM`, the weakest first."""
    rows = sources.rows
    blocks = [term.columns(rows) for term in terms]
    owners = np.repeat(np.arange(len(terms)), [len(block) for block in blocks])
    # By the Frisch-Waugh theorem, only what the other columns leave of the terms counts.
    left = regression.fit(np.vstack(blocks))
    gram = products(left.residuals, left.residuals) + RIDGE * rows.count * np.eye(len(owners))
    kept = list(range(len(terms)))
    while kept:
        used = np.isin(owners, kept)
        inverse, columns = algebra.inverse(gram[np.ix_(used, used)]), left.residuals[used]
        weights = inverse @ products(columns, equation.residuals[None])[:, 0]
        residuals = equation.residuals - combine(weights, columns)
        pulls = inverse @ block_sums(columns, residuals, rows.instants.shape).T
        ordinary = inverse * variance(residuals) * rows.count / regression.freedom
        parts = [owners[used] == k for k in kept]
        precisions = [algebra.inverse(sandwich(pulls[p], ordinary[np.ix_(p, p)], rows.count)) for p in parts]
        statistics = np.array([weights[p] @ q @ weights[p] for p, q in zip(parts, precisions, strict=True)])
        deviations = as_deviations(statistics, np.sum(parts, axis=1))
        if deviations.min() >= LEAST_TERM:
            break
        del kept[deviations.argmin()]
    else:
        return equation

    # A term may take over from its own source's recent past, which is still evidence of the same link.
    channels, shifts = len(rows.past), left.coefficients[used]
    others = np.array([[j not in terms[k].sources for j in range(channels)] for k in owners[used]])
    foreign = shifts * others[..., None]
    scatter = regression.covariances(residuals, regression.pulls(residuals)) + crosstalk.covariances
    recent = chi_squares(
        equation.coefficients - np.tensordot(weights, shifts, 1),
        algebra.inverse(scatter + np.einsum("kja,kl,ljb->jab", shifts, ordinary, shifts)),
    )
    lags, drifts, term_deviations = equation.lags.copy(), equation.drifts.copy(), np.zeros(channels)
    for k in np.argsort(deviations):
        term, part = terms[kept[k]], parts[k]
        best = _best_columns(weights[part], algebra.inverse(ordinary[np.ix_(part, part)]), np.eye(part.sum()))
        for source in term.sources:
            term_deviations[source] = deviations[k]
            if statistics[k] > recent[source]:
                lags[source] = term.lags[best]
                drifts[source] = as_deviations(chi_squares(drift(pulls[part]), precisions[k]), part.sum())
    return replace(
        equation,
        coefficients=equation.coefficients - np.tensordot(weights, foreign, 1),
        covariances=scatter + np.einsum("kja,kl,ljb->jab", foreign, ordinary, foreign),
        lags=lags,
        drifts=drifts,
        terms=[terms[k] for k in kept],
        term_deviations=term_deviations,
        residuals=residuals,
        innovations=residuals,
    )
