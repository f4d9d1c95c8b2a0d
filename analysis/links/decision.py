"""From strengths and their errors to links, and to the pairs that the data leave open."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.models.wiring import Link, links_of
from analysis.signals.sampling import Array

THRESHOLD = 5.0
"""Standard errors. Noise alone passes this in under one recording in 200, even with 100 channels."""
_EXCLUSION = 4.0
"""A pair counts as unlinked only if it lies this many standard errors below the weakest kind of link."""
DIRECTION = 3.0
"""What one direction of a link must score by itself. Only the linked pairs are tested, and they are few."""
LEAST_SHOWN = THRESHOLD + 2
"""A link of so many standard errors passes the threshold 49 times in 50."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    scores: Array
    links: list[Link]
    directed_links: list[Link]
    """(source, target) for each direction that shows by itself."""
    typical: float
    """The median strength of the links, or 0 without any."""
    weakest: float
    """`typical`, or less where the wiring is weighted and a link is surely weaker than that."""
    open_pairs: list[Link]
    """Pairs that are not shown to be linked, and yet could hide a link as strong as `weakest`."""


def decide(strengths: Array, errors: Array) -> Decision:
    """Link each pair whose strength stands out of its error, in one direction or in both taken together.

    An infinite error marks an entry that was not measured.
    """
    measured = np.isfinite(errors) & ~np.eye(len(errors), dtype=bool)
    weights = np.divide(1, errors**2, out=np.zeros_like(errors), where=measured)
    directed = strengths * np.sqrt(weights)
    both_weights = np.where(measured, weights + weights.T, 1)
    both = (strengths * weights + (strengths * weights).T) / both_weights
    # A direction shares in the pair's joint evidence only if it agrees, so one-way links stay one-way.
    agrees = measured & ((both - strengths) * np.sqrt(weights) < _EXCLUSION)
    scores = np.where(agrees, np.maximum(directed, both * np.sqrt(both_weights)), directed)
    found = scores > THRESHOLD
    typical = float(np.median(strengths[found])) if found.any() else 0.0
    shown = found & (directed > DIRECTION)
    weakest = float(np.min((strengths + DIRECTION * errors)[shown], initial=typical))
    could_hide = measured & ((weakest - both) * np.sqrt(both_weights) < _EXCLUSION)
    return Decision(
        scores=scores,
        links=links_of(found),
        directed_links=[(int(j), int(i)) for j, i in np.argwhere(shown.T)],
        typical=typical,
        weakest=weakest,
        open_pairs=links_of(could_hide & ~(found | found.T)) if found.any() else [],
    )


def p_values(strengths: Array, errors: Array) -> Array:
    """The chance of so large a strength where there is no link, for each direction by itself."""
    scores = np.divide(strengths, errors, out=np.full_like(errors, -np.inf), where=errors > 0)
    return np.asarray(np.vectorize(math.erfc)(scores / math.sqrt(2)) / 2)
