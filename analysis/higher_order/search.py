"""A first, greedy fit of every oscillator, which finds the noise and the terms worth a closer look.

Terms are taken half way through each step. That is accurate at coarse sampling and immune to noise of
measurement, but makes a term share in its own step's noise. The shared part is half the noise's covariance
times the term's gradient (the Ito-Stratonovich correction), and is taken off each moment.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.higher_order.equations import Equation, all_residuals, least_squares
from analysis.higher_order.motion import Joins, Motion
from analysis.higher_order.noise import Noise, measure_noise
from analysis.higher_order.sampler import climb
from analysis.higher_order.terms import (
    COSINE,
    HARMONIC,
    Family,
    J,
    L,
    Regression,
    Terms,
    regress,
    summed_gradients,
    terms_on,
)
from analysis.signals.sampling import Array, Progress, halves

_ALL_TERMS_UP_TO = 400
_SCREENED = 200
_LARGEST_START = 120
_MOST_ROUNDS = 8
_LEAST_COST, _KIND_COST = 9.0, 20.0
"""In squared t values."""
_MOST_PULL = 0.6
_NEWS = 25.0
"""A residual that changes by so many variances is screened again."""
_BLOCK = 2048
_RIDGE = 1e-9
"""Keeps the terms of locked phases, which are nearly constant, clear of rounding error."""


@dataclass(frozen=True)
class GreedyFit:
    motion: Motion
    stride: int
    """How many samples make one step of `motion`."""
    noise: Noise
    regressions: list[Regression]
    """Each oscillator's candidate terms."""
    chosen: list[NDArray[np.bool_]]
    equations: list[Equation]
    """Least squares on the chosen terms."""

    @property
    def finer_stride(self) -> int:
        """`stride`, or a shorter one if the couplings pull an oscillator most of the way within a step."""
        pull = max(np.abs(each.weights) @ (1 + (each.terms[:, L] >= 0)) for each in self.equations)
        return (
            self.stride if pull <= _MOST_PULL else max(1, int(self.stride * max(_MOST_PULL / 2 / pull, 0.2)))
        )


def fit_greedily(
    unwrapped: Array, joins: Joins, stride: int, trends: int, families: Sequence[Family], progress: Progress
) -> GreedyFit:
    """Choose terms and measure the noise in turn, until neither changes much."""
    motion = Motion.of(unwrapped, joins, stride=stride, midpoints=True, trends=trends)
    count = motion.oscillators
    screening = sum(family.size(count) for family in families) > _ALL_TERMS_UP_TO
    equations = [Equation(np.empty((0, 4), np.intp), np.empty(0))] * count
    residuals = motion.surplus
    left = whole = residuals.var(axis=1) + 1e-18
    # Too large a correction makes up terms whose own misfit then bears it out, so the first round has none.
    noise = Noise(whole, np.zeros((count, count)))
    candidates: dict[int, tuple[Regression, Array]] = {}
    stale = np.ones(count, bool)
    for turn, part in zip(range(_MOST_ROUNDS), halves(progress), strict=False):
        regressions, chosen = [], []
        for target in range(count):
            if stale[target]:
                terms = terms_on(target, count, families)
                if screening:
                    terms = _screen(motion, target, terms, equations[target].terms, residuals[target], noise)
                candidates[target] = regress(motion, target, terms), summed_gradients(motion, target, terms)
                candidates[target][0].gram[np.diag_indices(len(terms))] += _RIDGE * motion.steps
            plain, gradients = candidates[target]
            regressions.append(
                replace(plain, moments=plain.moments - gradients @ noise.covariance[target] / 2)
            )
            chosen.append(_choose(regressions[-1], noise.variances[target], families, motion))
            part((target + 1) / count)
        equations = [least_squares(each.only(kept)) for each, kept in zip(regressions, chosen, strict=True)]
        residuals = all_residuals(motion, equations)
        earlier, left_before, left = noise, left, residuals.var(axis=1) + 1e-18
        noise = measure_noise(motion, residuals, np.array([kept.sum() for kept in chosen]), stride)
        if (left > 1.5 * whole).any():
            # With noise far from white, the correction is wrong and feeds on itself.
            return GreedyFit(motion, stride, replace(noise, colour=math.inf), regressions, chosen, equations)
        found = GreedyFit(motion, stride, noise, regressions, chosen, equations)
        stale = screening & (np.abs(left_before - left) * motion.steps > _NEWS * noise.variances)
        settled = (
            turn and np.allclose(noise.variances, earlier.variances, rtol=0.1, atol=0) and not stale.any()
        )
        if settled or (turn and found.finer_stride < stride):
            break
    return found


def without_needless_kind(first: GreedyFit, families: Sequence[Family]) -> tuple[GreedyFit, Sequence[Family]]:
    """Leave out the rarer kind of term where it is strong, yet all of the other kind together do as well.

    Two locked oscillators act on a third like one triangle, and the sampler cannot cross between the two.
    """
    kinds = np.concatenate([each.terms[:, L] >= 0 for each in first.equations])
    if kinds.all() or not kinds.any():
        return first, families
    rarer = bool(2 * kinds.sum() <= len(kinds))
    alone = beside_all = 0.0
    for regression, chosen, variance in zip(
        first.regressions, first.chosen, first.noise.variances, strict=True
    ):
        own = (regression.terms[:, L] >= 0) == rarer
        if (chosen & own).any():
            rivals = ~own & (chosen | Family(not rarer).holds(regression.terms))
            alone += _gain(regression, chosen & ~own, chosen) / variance
            beside_all += _gain(regression, rivals, rivals | chosen) / variance
    if beside_all > min(_KIND_COST + 2 * np.count_nonzero(kinds == rarer), alone / 8):
        return first, families
    others = [family for family in families if family.three_body != rarer]
    nodes = zip(first.regressions, first.noise.variances, strict=True)
    kept = [_choose(regression, variance, others, first.motion) for regression, variance in nodes]
    equations = [least_squares(each.only(own)) for each, own in zip(first.regressions, kept, strict=True)]
    return replace(first, chosen=kept, equations=equations), others


def _gain(regression: Regression, fewer: NDArray[np.bool_], more: NDArray[np.bool_]) -> float:
    before, after = (
        least_squares(regression.only(kept)).weights @ regression.moments[kept] for kept in (fewer, more)
    )
    return float(after - before)


def _choose(
    regression: Regression, variance: float, families: Sequence[Family], motion: Motion
) -> NDArray[np.bool_]:
    """Price terms so that a false one is rare, and rarer still for shapes past the paper's."""
    costs = np.full(len(regression.terms), 1e300)
    starts = [np.zeros(len(costs), bool)]
    for family in families:
        rivals = family.size(motion.oscillators) * (1 if family.plain else 10 * motion.oscillators)
        members = family.holds(regression.terms)
        costs[members] = max(_LEAST_COST, 2 * math.log(rivals))
        if family.plain and members.sum() < min(motion.steps / 5, _LARGEST_START):
            starts.append(members)
    # Where terms are much alike, a climb from none goes wrong early. One from all of a kind does not.
    ends = [climb(regression.gram, regression.moments, variance, costs, start) for start in starts]
    return max(ends, key=lambda end: end[0])[1]


def _screen(motion: Motion, target: int, terms: Terms, kept: Terms, residual: Array, noise: Noise) -> Terms:
    """Return `kept` and the terms that correlate best with the residual, without building any column.

    With z the phases on the unit circle, the sums for all three-body terms are one matrix product.
    """
    count, harmonics = motion.oscillators, terms[:, HARMONIC].max()
    # The last column is for the pairs, whose l is -1.
    sums = np.zeros((harmonics, count, count + 1), complex)
    for start in range(0, motion.steps, _BLOCK):
        stretch = slice(start, start + _BLOCK)
        z = np.empty(motion.cos[:, stretch].shape, np.complex64)
        z.real, z.imag = motion.cos[:, stretch], motion.sin[:, stretch]
        power = z
        for m in range(harmonics):
            corrected = residual[stretch] + 0.5j * (m + 1) * noise.covariance[target, target]
            weighted = power * (power[target].conj() * corrected).astype(np.complex64)
            halves = (weighted * power) @ power.conj().T
            sums[m, :, :-1] += (halves + halves.T) / math.sqrt(2)
            sums[m, :, -1] += weighted.sum(axis=1)
            power = power * z
    at = sums[terms[:, HARMONIC] - 1, terms[:, J], terms[:, L]]
    scores = np.abs(np.where(terms[:, COSINE], at.real, at.imag))
    # The paper's own shape is likelier than the others, and pairs are fewer than triples.
    scores *= (1 + 0.3 * ((terms[:, HARMONIC] == 1) & (terms[:, COSINE] == 0))) * (1 + (terms[:, L] < 0))
    best = terms[np.argpartition(-scores, _SCREENED)[:_SCREENED]]
    return np.unique(np.concatenate((kept, best)), axis=0)
