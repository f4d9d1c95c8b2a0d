"""From fitted coefficients to a score for each ordered pair.

Given enough data, a path of two links always helps a prediction a little, because noise hides part of the
state of the channel between. Two facts set such an echo apart: it is much weaker than the path that it
follows, and its coefficients have another shape than those of the links.
"""

import math
from dataclasses import dataclass

import numpy as np

from analysis.links.decision import THRESHOLD, decide
from analysis.links.granger.influences import Influences
from analysis.links.granger.mixture import fit_mixture
from analysis.links.granger.regression import as_deviations, chi_squares
from analysis.models.wiring import links_of
from analysis.signals.sampling import Array

# Uncertainties, as shares of the strongest path between a pair. With the threshold of 5, a link must reach
# at least 0.45 of that path one way or 0.32 both ways, and one of an unusual shape 0.8.
_ECHO, _MOST_ECHO = 0.09, 0.12
_UNUSUAL_ECHO = 0.16
_OTHER_PATHS = 0.7
# Where more than this share of the strongest links have an unusual shape, there is no usual one.
_MOST_UNUSUAL = 0.15
_PLAIN = 6.5
"""The score that one pair must reach to show by itself that anything is coupled.

It is above the threshold because the best of several settings was picked, and errors from blocks have tails.
"""
# Pairs may also show it together, with a log likelihood ratio of this much, and this much more for each pair.
_JOINT, _JOINT_PER_PAIR = 20.0, 0.1
_SURE = 0.95
_TINY = 1e-100


@dataclass(frozen=True, kw_only=True)
class Evidence:
    scores: Array
    coupled: bool
    """Whether anything is shown to be coupled."""
    alike: bool
    """Whether the links share one shape."""
    deviations: Array
    """How far each source's coefficients are from zero in standard errors, echoes included."""
    expected_misses: float
    """How many links are likely to be hidden by noise among the pairs below the threshold."""

    @property
    def threshold(self) -> float:
        return THRESHOLD if self.coupled else _PLAIN

    @property
    def found(self) -> int:
        return len(links_of(self.scores > self.threshold))


def usual_shape(coefficients: Array, precisions: Array) -> Array:
    """Return the unit vector whose multiples best fit all coefficients, signed so that links are positive."""
    width = coefficients.shape[-1]
    precisions = precisions.reshape(-1, width, width)
    pulls = np.einsum("pab,pb->pa", precisions, coefficients.reshape(-1, width))
    root = np.linalg.inv(np.linalg.cholesky(precisions.sum(axis=0)))
    shape: Array = np.linalg.eigh(root @ pulls.T @ pulls @ root.T)[1][:, -1] @ root
    for _ in range(10):
        sizes = pulls @ shape / np.maximum(precisions @ shape @ shape, 1e-300)
        shape = np.linalg.lstsq(np.tensordot(sizes**2, precisions, 1), sizes @ pulls)[0]
        shape /= np.linalg.norm(shape) or 1.0
    deviations = pulls @ shape / np.sqrt(np.maximum(precisions @ shape @ shape, 1e-300))
    return shape if np.sum(deviations**3) >= 0 else -shape


def strongest_paths(sizes: Array) -> Array:
    """Return, for each pair, the weakest step of the strongest path between them, in any direction.

    A path of two steps counts in full, and any other for less.
    """
    steps = np.maximum(np.maximum(sizes, sizes.T), 0.0)
    of_two, of_any = np.zeros_like(steps), steps
    for k in range(len(steps)):
        of_two = np.maximum(of_two, np.minimum.outer(steps[k], steps[k]))
        of_any = np.maximum(of_any, np.minimum.outer(of_any[k], of_any[k]))
    return np.maximum(of_two, _OTHER_PATHS * of_any)


def _understatement(ratios: Array) -> float:
    """Return how many times too small the errors are, judged by the sizes that noise has made negative."""
    negative = -ratios[(ratios < 0) & (ratios > -THRESHOLD)]
    excess = float(np.clip(np.median(negative) / 0.6745 - 1, 0, 0.5)) if negative.size else 0.0
    return 1 + excess * negative.size / (negative.size + 20)


def _units(sizes: Array, errors: Array, scales: Array) -> Array:
    """Return the factors that put sizes in the signals' own units if the links are more alike so, or ones.

    Channels differ in size either through their gains, which mean nothing, or because some oscillators swing
    less, and then equal links into them seem the stronger.
    """
    own, clear = np.outer(scales, 1 / scales), sizes > THRESHOLD * errors
    if clear.sum() > 2 and np.log((sizes * own)[clear]).std() < 0.8 * np.log(sizes[clear]).std():
        return own
    return np.ones_like(own)


def _echoes(sizes: Array, errors: Array) -> Array:
    """Return how large each pair's echo may be. Echoes have either sign, so negative ones show their size."""
    paths = strongest_paths(sizes) + _TINY
    negative = np.sort((-sizes - 2 * errors) / paths, axis=None)[-(len(sizes) // 2 + 1)]
    return paths * min(math.hypot(_ECHO, max(negative, 0.0)), _MOST_ECHO)


def weigh(influences: Influences) -> Evidence:
    coefficients, precisions = influences.coefficients, influences.precisions
    shape = usual_shape(coefficients, precisions)
    weights = np.maximum(precisions @ shape @ shape, 1e-300)
    sizes, errors = np.einsum("ija,ija->ij", coefficients, precisions @ shape) / weights, weights**-0.5

    whole = chi_squares(coefficients, precisions)
    unusual = whole - np.maximum(sizes / errors, 0) ** 2
    deviations = as_deviations(whole, len(shape))
    paths = strongest_paths(deviations)
    strongest = (deviations > _PLAIN) & (deviations >= paths)
    alike = bool((unusual > 0.75 * whole)[strongest].sum() <= _MOST_UNUSUAL * strongest.sum())
    if alike:
        units = _units(sizes, errors, influences.scales)
        sizes, errors = sizes * units, errors * units * _understatement(sizes / errors)
        echoes = _echoes(sizes, errors)
        scores = decide(sizes, np.hypot(errors, echoes)).scores
        other = as_deviations(unusual, len(shape)) / np.hypot(1, _UNUSUAL_ECHO * paths)
        scores = np.where(other > THRESHOLD, np.maximum(other, scores), scores)
    else:
        sizes, errors = deviations, np.ones_like(deviations)
        echoes = _ECHO * paths + _TINY
        scores = sizes / np.hypot(errors, echoes)
    mixture = fit_mixture(sizes, errors, echoes, influences.error_correlations if alike else None)
    pairs = math.comb(len(sizes), 2)
    coupled = bool(not alike or scores.max() > _PLAIN or mixture.log_ratio > _JOINT + _JOINT_PER_PAIR * pairs)
    misses = 0.0
    if coupled:
        # Below the threshold, what the other pairs teach about links sets the order, and settles sure cases.
        no_echo = decide(sizes, echoes).scores > THRESHOLD
        sure = no_echo & (mixture.pair_chances > _SURE) & (mixture.chances > 0.5) & (scores > 0.7 * THRESHOLD)
        below = 0.2 * scores + 0.8 * THRESHOLD * mixture.chances
        # A direction that shows nothing itself keeps the pair's score only where links run both ways.
        borrowed = (deviations < THRESHOLD / 2) & (mixture.chances < 0.5) & (scores < scores.T)
        below = np.minimum(below, THRESHOLD)
        scores = np.where(
            (scores > THRESHOLD) & ~borrowed, scores, np.where(sure, THRESHOLD + below / 10, below)
        )
        may_be_link = decide(sizes + errors, echoes).scores > THRESHOLD
        hidden = (may_be_link | may_be_link.T) & (np.maximum(scores, scores.T) <= THRESHOLD)
        misses = float(mixture.pair_chances[hidden].sum() / 2)
    return Evidence(
        scores=scores, coupled=coupled, alike=alike, deviations=deviations, expected_misses=misses
    )
