"""One Gibbs sweep over which terms an oscillator's equation holds, with the weights integrated out.

The prior of a term is zero, or with some odds Gaussian. With A = gram / variance + prior precisions and
b = moments / variance + precisions x means, the state is A swept on the active terms (Goodnight,
Am. Stat. 33, 149), of which only the active rows, the diagonal and the swept b are kept. Weighing a term
then costs O(1), and adding or dropping one O(active x terms).
"""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from analysis.signals import Array

Indices = NDArray[np.intp]


def sweep(
    gram: Array,
    moments: Array,
    variance: float,
    prior: tuple[Array, Array, Array],
    included: NDArray[np.bool_],
    random: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """Update `included` in place. `prior` holds each term's log odds, mean and standard deviation.

    Returns each term's probability given the others, the weights' mean, and a draw of the weights.
    """
    size = len(moments)
    out = np.zeros((3, size))
    _sweep(gram, moments, variance, *prior, included, random.random((2, size)), random.normal(size=size), out)
    return out[0], out[1], out[2]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _sweep(
    gram: Array,
    moments: Array,
    variance: float,
    log_odds: Array,
    means: Array,
    spreads: Array,
    included: NDArray[np.bool_],
    uniform: Array,
    normal: Array,
    out: Array,
) -> None:
    size = len(moments)
    rows, active = np.empty((size, size)), np.empty(size, np.intp)
    pivots, right, base, odds = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for k in range(size):
        pivots[k] = gram[k, k] / variance + spreads[k] ** -2
        right[k] = moments[k] / variance + means[k] / spreads[k] ** 2
        base[k] = log_odds[k] - math.log(spreads[k]) - (means[k] / spreads[k]) ** 2 / 2
    count = 0
    for k in range(size):
        if included[k]:
            count = _toggle(k, gram, variance, rows, active, count, pivots, right)

    for k in range(size):
        pivot = abs(pivots[k])
        gain = (right[k] ** 2 / pivot + math.log(pivot) * (1 if included[k] else -1)) / 2
        out[0, k] = 1 / (1 + math.exp(-base[k] - gain))
        if (uniform[0, k] < out[0, k]) != included[k]:
            included[k] = not included[k]
            count = _toggle(k, gram, variance, rows, active, count, pivots, right)

    # Locked phases make terms nearly equal. One at a time they never change places, so swap them directly.
    for turn in range(min(count, 4, size // 2)):
        slot = int(uniform[1, 2 * turn] * count)
        old, inverse = active[slot], -pivots[active[slot]]
        for k in range(size):
            pivot = pivots[k] + rows[slot, k] ** 2 / inverse
            freed = right[k] + rows[slot, k] * right[old] / inverse
            odds[k] = -math.inf if included[k] else base[k] + (freed**2 / pivot - math.log(pivot)) / 2
        odds[old] = base[old] + (right[old] ** 2 / inverse + math.log(inverse)) / 2
        new = _draw(odds, uniform[1, 2 * turn + 1])
        if new != old:
            for k in (old, new):
                included[k] = not included[k]
                count = _toggle(k, gram, variance, rows, active, count, pivots, right)

    # Dropping each term at its drawn value leaves the others' distribution given that value.
    for slot in range(count):
        out[1, active[slot]] = out[2, active[slot]] = right[active[slot]]
    for slot in range(count):
        k = active[slot]
        inverse = max(-rows[slot, k], 1e-300)
        kick = normal[slot] * math.sqrt(inverse)
        out[2, k] += kick
        for later in range(slot + 1, count):
            share = -rows[slot, active[later]] / inverse
            out[2, active[later]] += share * kick
            for other in range(later, count):
                rows[later, active[other]] -= share * rows[slot, active[other]]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _toggle(
    k: int,
    gram: Array,
    variance: float,
    rows: Array,
    active: Indices,
    count: int,
    pivots: Array,
    right: Array,
) -> int:
    """Sweep term k in, or out if its pivot is negative, and return the new number of active terms."""
    size, pivot = len(pivots), pivots[k]
    row = np.empty(size)
    if pivot > 0:
        for j in range(size):
            row[j] = gram[k, j] / variance
        for slot in range(count):
            share = gram[k, active[slot]] / variance
            for j in range(size):
                row[j] -= share * rows[slot, j]
        for slot in range(count):
            row[active[slot]] = rows[slot, k]
    else:
        slot = 0
        while active[slot] != k:
            slot += 1
        count -= 1
        active[slot] = active[count]
        for j in range(size):
            row[j], rows[slot, j] = rows[slot, j], rows[count, j]
    own = right[k]
    for slot in range(count):
        share = row[active[slot]] / pivot
        for j in range(size):
            rows[slot, j] -= share * row[j]
        rows[slot, k] = row[active[slot]] / abs(pivot)
    for j in range(size):
        pivots[j] -= row[j] ** 2 / pivot
        right[j] -= row[j] * own / pivot
    pivots[k], right[k] = -1 / pivot, own / abs(pivot)
    if pivot < 0:
        return count
    for j in range(size):
        rows[count, j] = row[j] / pivot
    rows[count, k], active[count] = -1 / pivot, k
    return count + 1


@numba.njit(cache=True, nogil=True)
def _draw(log_weights: Array, uniform: float) -> int:
    """Pick an index with these weights, which become their running sum."""
    top, total = log_weights.max(), 0.0
    for k in range(len(log_weights)):
        total += math.exp(log_weights[k] - top)
        log_weights[k] = total
    k = 0
    while log_weights[k] <= uniform * total:
        k += 1
    return k
