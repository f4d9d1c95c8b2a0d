"""From fitted coefficients to a score for each ordered pair.

Given enough data, a path of two links always helps a prediction a little, because noise hides part of the
state of the channel between. Two facts set such an echo apart: it is much weaker than the path that it
follows, and its coefficients have another shape than those of the links.
"""

from dataclasses import dataclass

import numpy as np

from analysis.decision import THRESHOLD, Decision, decide
from analysis.signals import Array

# Uncertainties, as shares of the strongest path between a pair. With the threshold of 5, a link must reach
# 0.45 of that path one way or 0.32 both ways, and one of an unusual shape 0.8.
_ECHO = 0.09
_UNUSUAL_ECHO = 0.16
# Where more than this share of the strongest links have an unusual shape, there is no usual one.
_MOST_UNUSUAL = 0.15


@dataclass(frozen=True, kw_only=True)
class Evidence:
    scores: Array
    usual: Decision
    """What the part of each pair's coefficients that has the usual shape decides."""
    alike: bool
    """Whether the links share that shape."""


def chi_squares(coefficients: Array, precisions: Array) -> Array:
    """Return Wald's statistic of each source's block of coefficients."""
    statistics: Array = np.einsum("...a,...ab,...b->...", coefficients, precisions, coefficients)
    return statistics


def as_deviations(chi_square: Array, freedom: int) -> Array:
    """Return how many standard deviations of a normal variable are as unlikely, by Chernoff's bound."""
    ratio = np.maximum(chi_square / freedom, 1.0)
    return np.sqrt(freedom * (ratio - 1 - np.log(ratio)))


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
    """Return, for each pair, the weakest step of the strongest path between them, in any direction."""
    paths = np.maximum(np.maximum(sizes, sizes.T), 0.0)
    for k in range(len(paths)):
        paths = np.maximum(paths, np.minimum.outer(paths[k], paths[k]))
    return paths


def weigh(coefficients: Array, precisions: Array) -> Evidence:
    """Score coefficients (targets x sources x columns), given their inverse covariances."""
    width = coefficients.shape[-1]
    shape = usual_shape(coefficients, precisions)
    weights = np.maximum(precisions @ shape @ shape, 1e-300)
    sizes = np.einsum("ija,ija->ij", coefficients, precisions @ shape) / weights
    usual = decide(sizes, np.hypot(weights**-0.5, _ECHO * strongest_paths(sizes)))

    whole = chi_squares(coefficients, precisions)
    unusual = whole - np.maximum(sizes, 0) ** 2 * weights
    deviations = as_deviations(whole, width)
    paths = strongest_paths(deviations)
    strongest = (deviations > THRESHOLD) & (deviations >= 0.8 * paths)
    alike = bool((unusual > 0.75 * whole)[strongest].sum() <= _MOST_UNUSUAL * strongest.sum())
    if alike:
        other = as_deviations(unusual, width) / np.hypot(1, _UNUSUAL_ECHO * paths)
        scores = np.where(other > THRESHOLD, np.maximum(other, usual.scores), usual.scores)
    else:
        scores = deviations / np.hypot(1, _ECHO * paths)
    return Evidence(scores=scores, usual=usual, alike=alike)
