"""From strengths and their errors to links, and to the pairs that the data leave open."""

from dataclasses import dataclass

import numpy as np

from analysis.models.wiring import Link, links_of
from analysis.signals.sampling import Array

THRESHOLD = 5.0
"""Standard errors. Noise alone passes this in under one recording in 200, even with 100 channels."""
_EXCLUSION = 4.0
"""A pair counts as unlinked only if it lies this many standard errors below a typical link."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    scores: Array
    links: list[Link]
    typical: float
    """The median strength of the links, or 0 without any."""
    open_pairs: list[Link]
    """Pairs that are not shown to be linked, and yet could hide a link of typical strength."""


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
    could_hide = measured & ((typical - both) * np.sqrt(both_weights) < _EXCLUSION)
    return Decision(
        scores=scores,
        links=links_of(found),
        typical=typical,
        open_pairs=links_of(could_hide & ~(found | found.T)) if found.any() else [],
    )
