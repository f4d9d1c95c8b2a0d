"""The paper's adaptive LASSO and its three baselines, computed from Gram matrices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from analysis.errors import AnalysisError
from analysis.fitting.lars import adaptive_lasso_by_bic, lasso_by_bic
from analysis.higher_order.equations import (
    Equation,
    all_residuals,
    least_squares,
    list_couplings,
    solve,
    undetermined,
)
from analysis.higher_order.motion import TURN, Motion
from analysis.higher_order.results import Interactions
from analysis.higher_order.terms import Family, L, Regression, regress, terms_on
from analysis.higher_order.validity import FEWEST_SAMPLES, noise_floor, residual_colour, why_undecided
from analysis.links.similarity.thresholds import discoveries
from analysis.models.couplings import kind_of
from analysis.signals.sampling import Array, Progress

MAX_TERMS = 11_000
"""Three square matrices of this size take 2.7 GiB."""

_SIGNIFICANCE = 0.05
_FALSE_KIND_RATE = 0.002
_CLEAR_T = 3.5


@dataclass(frozen=True)
class NodeFit:
    """One oscillator's equation by least squares, and by the LASSO asked for."""

    full: Equation
    natural_step: float
    noise_variance: float
    sparse: Equation
    refitted: Equation
    """The terms of `sparse` without their shrinkage."""
    t_values: tuple[Array, Array]
    """Of the pairwise and of the three-body terms of `sparse`."""


def check_size(method: str, samples: int, oscillators: int, families: Sequence[Family]) -> None:
    terms = sum(family.size(oscillators) for family in families)
    if terms > MAX_TERMS:
        raise AnalysisError(
            f"{oscillators} oscillators give {terms:,} terms each, for which {method} needs "
            f"{24 * terms**2 / 2**30:,.1f} GiB. Its limit is {MAX_TERMS:,} terms. Use the method auto, "
            "or fewer channels."
        )
    if samples < (needed := max(terms + 3, FEWEST_SAMPLES)):
        raise AnalysisError(
            f"{method} fits {terms:,} terms to each of {oscillators} oscillators, so it needs at least "
            f"{needed:,} samples, but there are {samples:,}. Record for longer."
            + " The method auto needs fewer."
            * (needed > FEWEST_SAMPLES)
        )


def fit_node(motion: Motion, target: int, families: Sequence[Family], *, adaptive: bool = True) -> NodeFit:
    """Eqs. 4 and 5, or Eq. 11, with the penalty of least BIC."""
    regression, full, variance = _fit_all_terms(motion, target, families)
    explainable = float(full.weights @ regression.moments)
    # Without noise, the variance is rounding error and BIC would keep every term.
    term_cost = math.log(motion.steps) * max(variance, 1e-12 * explainable)
    if adaptive:
        weights = adaptive_lasso_by_bic(
            regression.gram, regression.moments, abs(full.weights), explainable, term_cost
        )
    else:
        weights = lasso_by_bic(regression.gram, regression.moments, term_cost)
    chosen = regression.only(weights != 0)
    refitted = least_squares(chosen)
    variance_of_step = max(variance, noise_floor(explainable))
    three_body = regression.terms[:, L] >= 0
    # A triangle is no evidence of its kind where some pairs would do as well.
    evidence = (
        _t_values(chosen, variance_of_step)[~three_body[weights != 0]],
        _t_values(regression.only((weights != 0) | ~three_body), variance_of_step)[(~three_body).sum() :],
    )
    sparse = Equation(chosen.terms, weights[weights != 0])
    natural_step = motion.mean_step[target] - full.weights @ regression.sums / motion.steps
    return NodeFit(full, natural_step, variance, sparse, refitted, evidence)


def infer_as_published(
    method: str, motion: Motion, dt: float, families: Sequence[Family], seed: int, progress: Progress
) -> Interactions:
    against_null = method in ("ols", "ols-naive")
    fits = []
    for target in range(motion.oscillators):
        fits.append(fit_node(motion, target, families, adaptive=method != "lasso"))
        progress((target + 1) / motion.oscillators / (1 + against_null))
    equations = [fit.sparse for fit in fits]
    if against_null:
        null = _fit_uncoupled(motion, fits, families, seed, lambda done: progress((1 + done) / 2))
        equations = _test_against_null([fit.full for fit in fits], null, families, method == "ols-naive")
    found = list_couplings(method, equations, dt)
    colour = residual_colour(motion, all_residuals(motion, [fit.refitted for fit in fits]))
    pairs, triples = _kinds_beyond_chance(fits, motion.steps)
    kind = kind_of(pairs and bool(found.pairwise), triples and bool(found.three_body))
    result = replace(found, type=kind)
    reason = why_undecided(motion, result)
    if colour != 1:
        reason = (
            f"{method} assumes white noise, but sums of the residuals vary {colour:.2g} times as much as "
            "that would, so its choice of terms means nothing. Use the method auto, which allows for it."
        )
    return replace(
        result if reason is None else undetermined(method, motion.oscillators, reason),
        raw_pairwise=found.pairwise,
        raw_three_body=found.three_body,
        parameters={"cycles": motion.cycles, "residual_colour": colour},
    )


def _t_values(regression: Regression, variance: float) -> Array:
    inverse = solve(regression.gram, np.eye(len(regression.terms)))
    return np.asarray(inverse @ regression.moments / np.sqrt(inverse.diagonal() * variance))


def _fit_all_terms(
    motion: Motion, target: int, families: Sequence[Family]
) -> tuple[Regression, Equation, float]:
    regression = regress(motion, target, terms_on(target, motion.oscillators, families))
    full = least_squares(regression)
    squares = max(regression.total - float(full.weights @ regression.moments), 0.0)
    return regression, full, squares / (motion.steps - len(full.weights) - 1)


def _fit_uncoupled(
    motion: Motion, fits: Sequence[NodeFit], families: Sequence[Family], seed: int, progress: Progress
) -> list[Equation]:
    """Least squares on a simulation with the fitted frequencies and noise, and no couplings."""
    random = np.random.default_rng(seed)
    phases = np.empty((motion.oscillators, motion.steps + 1))
    for target, fit in enumerate(fits):
        steps = random.normal(fit.natural_step, math.sqrt(fit.noise_variance), motion.steps + 1)
        phases[target] = random.uniform(0, TURN) + np.cumsum(steps)
    uncoupled = Motion.of(phases)
    null = []
    for target in range(motion.oscillators):
        null.append(_fit_all_terms(uncoupled, target, families)[1])
        progress((target + 1) / motion.oscillators)
    return null


def _test_against_null(
    full: Sequence[Equation], null: Sequence[Equation], families: Sequence[Family], naive: bool
) -> list[Equation]:
    """Keep the weights that stand out from the null's of the same family (Eqs. 9 and 10)."""
    weights, null_weights = (np.array([fit.weights for fit in fits]) for fits in (full, null))
    kept = np.zeros(weights.shape, bool)
    for family in families:
        own = family.holds(full[0].terms)
        z = np.abs(weights[:, own] - null_weights[:, own].mean()) / (null_weights[:, own].std() + 1e-15)
        kept[:, own] = z > 2 if naive else discoveries(2 * special.ndtr(-z), _SIGNIFICANCE)
    return [fit.only(row) for fit, row in zip(full, kept, strict=True)]


def _kinds_beyond_chance(fits: Sequence[NodeFit], steps: int) -> list[bool]:
    """For each kind, whether one term is too strong to be false, or the clear ones are too many.

    In synchrony no term stands out from those like it, and only the number that BIC selects is left to go by.
    """
    clear, selected = [], []
    candidates_of_one = np.bincount(fits[0].full.terms[:, L] >= 0, minlength=2).tolist()
    for three_body in (False, True):
        possible = candidates_of_one[three_body] * len(fits)
        t = np.abs(np.concatenate([fit.t_values[three_body] for fit in fits]))
        by_strongest = _chance_of(1, possible, t.max(initial=0))
        clear.append(min(by_strongest, _chance_of(int((t > _CLEAR_T).sum()), possible, _CLEAR_T)))
        selected.append(_chance_of(len(t), possible, math.sqrt(math.log(steps))))
    return [chance < _FALSE_KIND_RATE for chance in (clear if min(clear) < _FALSE_KIND_RATE else selected)]


def _chance_of(count: int, possible: int, t: float) -> float:
    """The probability that at least `count` of so many absent terms pass this t value."""
    return float(special.bdtrc(count - 1, possible, 2 * special.ndtr(-t))) if possible else 1.0
