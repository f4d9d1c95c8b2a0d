"""Moves over which terms an oscillator's equation holds: greedy ones, and Gibbs sweeps.

The prior of a term is zero, or with some odds Gaussian. With A = gram / variance + prior precisions and
b = moments / variance + precisions x means, the state is A swept on the active terms (Goodnight,
Am. Stat. 33, 149), of which only the active rows, the diagonal and the swept b are kept. Weighing a term
then costs O(1), and adding or dropping one O(active x terms).
"""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from analysis.signals.sampling import Array

Indices = NDArray[np.intp]


def climb(
    gram: Array, moments: Array, variance: float, costs: Array, start: NDArray[np.bool_]
) -> tuple[float, NDArray[np.bool_]]:
    """Drop and add terms until each one kept has a squared t value above its cost, and no other has.

    Returns the sum of squares explained, in variances and less the costs, and the terms kept.
    """
    size = len(moments)
    rows, active, count = np.empty((size, size)), np.empty(size, np.intp), 0
    pivots, right = gram.diagonal() / variance, moments / variance
    spanned = 1e-7 * pivots
    included = np.zeros(size, bool)
    for k in np.flatnonzero(start).tolist():
        if pivots[k] > spanned[k]:
            included[k] = True
            count = _toggle(k, True, gram, variance, rows, active, count, pivots, right)
    for _ in range(4 * size):
        gains = right**2 / np.abs(pivots) * (included | (pivots > spanned)) - costs
        best = int(
            np.argmin(gains * included) if (gains[included] < 0).any() else np.argmax(gains * ~included)
        )
        if included[best] == (gains[best] > 0):
            break
        included[best] ^= True
        count = _toggle(best, bool(included[best]), gram, variance, rows, active, count, pivots, right)
    return float((right * moments / variance - costs)[included].sum()), included


@numba.njit(cache=True, nogil=True, error_model="numpy")
def sweep(
    grams: Array,
    moments: Array,
    variances: Array,
    sizes: Indices,
    couplings: Indices,
    prior: Array,
    included: NDArray[np.bool_],
    chances: Array,
) -> Array:
    """Update `included` in place for all oscillators, whose `sizes` terms each stand end to end.

    `couplings` numbers the terms of each oscillator, alike where they have the same sources. The rows of
    `prior` are each term's log odds on its own and beside another of its coupling, its mean and its standard
    deviation. `chances` has two uniform rows and a normal one. The rows of the result are each term's
    probability given the others, its weight's mean, and a draw of its weight.
    """
    out = np.zeros((3, len(moments)))
    start = corner = 0
    for node in range(len(sizes)):
        size = sizes[node]
        own = slice(start, start + size)
        gram = grams[corner : corner + size * size].reshape(size, size)
        _sweep(
            gram,
            moments[own],
            variances[node],
            couplings[own],
            prior[:, own],
            included[own],
            chances[:, own],
            out[:, own],
        )
        start, corner = start + size, corner + size * size
    return out


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _sweep(
    gram: Array,
    moments: Array,
    variance: float,
    couplings: Indices,
    prior: Array,
    included: NDArray[np.bool_],
    chances: Array,
    out: Array,
) -> None:
    size, means, spreads = len(moments), prior[2], prior[3]
    rows, active, held = np.empty((size, size)), np.empty(size, np.intp), np.zeros(size, np.intp)
    pivots, right, base, odds = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for k in range(size):
        pivots[k] = gram[k, k] / variance + spreads[k] ** -2
        right[k] = moments[k] / variance + means[k] / spreads[k] ** 2
        base[k] = -math.log(spreads[k]) - (means[k] / spreads[k]) ** 2 / 2
    count = 0
    for k in range(size):
        if included[k]:
            held[couplings[k]] += 1
            count = _toggle(k, included[k], gram, variance, rows, active, count, pivots, right)

    for k in range(size):
        pivot = abs(pivots[k])
        gain = (right[k] ** 2 / pivot + math.log(pivot) * (1 if included[k] else -1)) / 2
        held[couplings[k]] -= included[k]
        out[0, k] = 1 / (1 + math.exp(-prior[min(held[couplings[k]], 1), k] - base[k] - gain))
        held[couplings[k]] += chances[0, k] < out[0, k]
        if (chances[0, k] < out[0, k]) != included[k]:
            included[k] = not included[k]
            count = _toggle(k, included[k], gram, variance, rows, active, count, pivots, right)

    # Locked phases make terms nearly equal. One at a time they never change places, so swap them directly.
    for turn in range(min(count, 4, size // 2)):
        slot = int(chances[1, 2 * turn] * count)
        old, inverse = active[slot], abs(pivots[active[slot]])
        held[couplings[old]] -= 1
        for k in range(size):
            pivot = abs(pivots[k] + rows[slot, k] ** 2 / inverse)
            freed = right[k] + rows[slot, k] * right[old] / inverse
            odds[k] = -math.inf if included[k] else (freed**2 / pivot - math.log(pivot)) / 2
            if k == old:
                odds[k] = (right[old] ** 2 / inverse + math.log(inverse)) / 2
            odds[k] += prior[min(held[couplings[k]], 1), k] + base[k]
        new = _draw(odds, chances[1, 2 * turn + 1])
        held[couplings[old if included[new] else new]] += 1
        if not included[new]:
            for k in (old, new):
                included[k] = not included[k]
                count = _toggle(k, included[k], gram, variance, rows, active, count, pivots, right)

    # Dropping each term at its drawn value leaves the others' distribution given that value.
    for slot in range(count):
        out[1, active[slot]] = out[2, active[slot]] = right[active[slot]]
    for slot in range(count):
        k = active[slot]
        inverse = max(-rows[slot, k], 1e-300)
        kick = chances[2, slot] * math.sqrt(inverse)
        out[2, k] += kick
        for later in range(slot + 1, count):
            share = -rows[slot, active[later]] / inverse
            out[2, active[later]] += share * kick
            for other in range(later, count):
                rows[later, active[other]] -= share * rows[slot, active[other]]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _toggle(
    k: int,
    adding: bool,
    gram: Array,
    variance: float,
    rows: Array,
    active: Indices,
    count: int,
    pivots: Array,
    right: Array,
) -> int:
    """Sweep term k in or out, and return the new number of active terms. Their pivots are negative."""
    size, pivot = len(pivots), abs(pivots[k]) if adding else -abs(pivots[k])
    row = np.empty(size)
    if adding:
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
    if not adding:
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
    while k + 1 < len(log_weights) and log_weights[k] <= uniform * total:
        k += 1
    return k
