"""Rules that part links from other pairs without the true wiring. Each takes one value for each pair."""

import numpy as np
from numpy.typing import NDArray

from analysis.signals.sampling import Array


def paper_threshold(values: Array, n: float) -> float:
    """The 2015 paper's rule: the mean plus `n` standard deviations."""
    return float(values.mean() + n * values.std())


def gap_threshold(values: Array, least_above: int = 1) -> float:
    """The middle of the widest gap in the sorted values, or 0 if they are all the same.

    Values thin out towards both ends, so a gap is weighted by the root of how many lie on each side.
    """
    ordered, below = np.sort(values), np.arange(1, len(values))
    if ordered[-1] - ordered[0] <= 1e-9 * ordered[-1]:
        return 0.0
    widths = np.diff(ordered) * np.sqrt(below * below[::-1])
    widest = int(widths[: len(values) - least_above].argmax())
    return float(ordered[widest : widest + 2].mean())


def discoveries(p_values: Array, fdr: float) -> NDArray[np.bool_]:
    """Benjamini and Hochberg's choice, in which false ones make up `fdr` or less on average."""
    ordered = np.sort(p_values, axis=None)
    passing = ordered[ordered <= fdr * np.arange(1, len(ordered) + 1) / len(ordered)]
    return p_values <= float(passing.max(initial=-1))
