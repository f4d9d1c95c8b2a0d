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
from analysis.higher_order.motion import Motion, block_means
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
    column_sums,
    regress,
    terms_on,
)
from analysis.signals import Array, Progress

_ALL_TERMS_UP_TO = 400
_SCREENED = 200
_LARGEST_START = 120
_MOST_ROUNDS = 8
_LEAST_COST = 9.0
_MOST_PULL = 0.4
_BLOCK = 2048
_RIDGE = 1e-9
"""Keeps the terms of locked phases, which are nearly constant, clear of rounding error."""


@dataclass(frozen=True)
class Survey:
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
    def too_coarse(self) -> bool:
        """Whether the couplings pull an oscillator a good part of the way within one step."""
        pulls = [np.abs(each.weights) @ (1 + (each.terms[:, L] >= 0)) for each in self.equations]
        return bool(max(pulls) > _MOST_PULL)


def survey(
    unwrapped: Array, stride: int, trends: int, families: Sequence[Family], progress: Progress
) -> Survey:
    motion = Motion.of(block_means(unwrapped, stride), midpoints=True, trends=trends)
    count = motion.oscillators
    screening = sum(family.size(count) for family in families) > _ALL_TERMS_UP_TO
    equations = [Equation(np.empty((0, 4), np.intp), np.empty(0))] * count
    residuals = motion.surplus
    # Too large a correction makes up terms whose own misfit then bears it out, so the first round has none.
    noise = Noise(residuals.var(axis=1) + 1e-18, np.zeros((count, count)))
    plain: dict[int, Regression] = {}
    changed = [True] * count
    for turn in range(_MOST_ROUNDS):
        regressions, chosen = [], []
        for target in range(count):
            if target not in plain or (screening and changed[target]):
                terms = terms_on(target, count, families)
                if screening:
                    terms = _screen(motion, target, terms, equations[target].terms, residuals[target], noise)
                plain[target] = regress(motion, target, terms)
                plain[target].gram[np.diag_indices(len(terms))] += _RIDGE * motion.steps
            regression = _corrected(motion, target, plain[target], noise)
            regressions.append(regression)
            chosen.append(_choose(regression, noise.variances[target], families, motion))
            progress(1 - 0.5**turn * (1 - (target + 1) / count / 2))
        earlier, noise_before = equations, noise
        equations = [least_squares(each.only(kept)) for each, kept in zip(regressions, chosen, strict=True)]
        residuals = all_residuals(motion, equations)
        noise = measure_noise(motion, residuals, np.array([kept.sum() for kept in chosen]), stride)
        changed = [not np.array_equal(a.terms, b.terms) for a, b in zip(earlier, equations, strict=True)]
        settled = np.allclose(noise.variances, noise_before.variances, rtol=0.1, atol=0)
        # With noise far from white, the correction is wrong and feeds on itself.
        astray = (residuals.var(axis=1) > 1.5 * motion.surplus.var(axis=1) + 1e-18).any()
        if astray:
            noise = replace(noise, colour=math.inf)
        if astray or (turn and settled and not (screening and any(changed))):
            break
    return Survey(motion, stride, noise, regressions, chosen, equations)


def _corrected(motion: Motion, target: int, regression: Regression, noise: Noise) -> Regression:
    shared = noise.covariance[target] / 2
    small = 1e-6 / max(shared[target], 1e-6)
    change = column_sums(motion.turned(small * shared), target, regression.terms) - regression.sums
    return replace(regression, moments=regression.moments - change / small)


def _choose(
    regression: Regression, variance: float, families: Sequence[Family], motion: Motion
) -> NDArray[np.bool_]:
    """Price terms so that a false one is rare, and rarer still for shapes past the paper's."""
    costs = np.empty(len(regression.terms))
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
