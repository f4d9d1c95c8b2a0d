"""Two ways to turn series into symbols. Time is the last axis."""

import itertools

import numpy as np
from numpy.typing import NDArray

from analysis.signals.sampling import Array

Symbols = NDArray[np.uint8]

MOST_BINS = 256
PATTERN_LENGTH = 4


def binned(series: Array, bins: int) -> Symbols:
    """Number each value's bin, of `bins` equally wide ones between its series' least and greatest value."""
    above = series - series.min(axis=-1, keepdims=True)
    span = above.max(axis=-1, keepdims=True)
    # Dividing last keeps whole-numbered data, which often lies on the very edges, free of rounding.
    symbols: Symbols = np.minimum(above * bins / np.where(span > 0, span, 1), bins - 1).astype(np.uint8)
    return symbols


def ordinal_patterns(series: Array) -> Symbols:
    """Number each run of four samples by their order. Of two equal samples, the first is less.

    Bandt and Pompe, Phys. Rev. Lett. 88, 174102 (2002). Each bit of the number is one comparison.
    """
    count = series.shape[-1] - PATTERN_LENGTH + 1
    symbols = np.zeros((*series.shape[:-1], count), np.uint8)
    for early, late in itertools.combinations(range(PATTERN_LENGTH), 2):
        symbols += symbols
        symbols += series[..., early : early + count] > series[..., late : late + count]
    return symbols
