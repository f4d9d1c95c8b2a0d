"""The candidate terms of one oscillator's equation, and their sums over time.

A term is a row (j, l, harmonic, cosine). With m the harmonic, a pair has l = -1 and is
sin m(phi_j - phi_i). A triple is sin m(2 phi_j - phi_l - phi_i) + sin m(2 phi_l - phi_j - phi_i).
Columns are made a block of time at a time, so the design matrix never exists.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dsyrk

from analysis.higher_order.motion import Motion
from analysis.signals.sampling import Array

Terms = NDArray[np.intp]
J, L, HARMONIC, COSINE = range(4)

_BLOCK = 512


class Family(NamedTuple):
    """Terms that differ only in their oscillators."""

    three_body: bool
    harmonic: int = 1
    cosine: bool = False

    @property
    def plain(self) -> bool:
        """Whether these are terms of the paper."""
        return self.harmonic == 1 and not self.cosine

    def size(self, oscillators: int) -> int:
        """How many of them one oscillator's equation has."""
        return math.comb(oscillators - 1, 1 + self.three_body)

    def holds(self, terms: Terms) -> NDArray[np.bool_]:
        same_shape = (terms[:, HARMONIC] == self.harmonic) & (terms[:, COSINE] == self.cosine)
        return np.asarray(same_shape & ((terms[:, L] >= 0) == self.three_body))

    def terms(self, oscillators: int) -> Terms:
        """All of them, whichever oscillator they act on."""
        pairs = np.arange(oscillators), np.full(oscillators, -1)
        sources = np.triu_indices(oscillators, 1) if self.three_body else pairs
        return np.column_stack(np.broadcast_arrays(*sources, self.harmonic, int(self.cosine)))


@dataclass(frozen=True)
class Regression:
    """Sums of products of one oscillator's steps and its terms, all less their trends."""

    terms: Terms
    gram: Array
    moments: Array
    sums: Array
    """Of each term alone."""
    total: float
    """The sum of squares of the steps."""

    def only(self, kept: NDArray[np.bool_]) -> "Regression":
        gram = self.gram[np.ix_(kept, kept)]
        return Regression(self.terms[kept], gram, self.moments[kept], self.sums[kept], self.total)


def families_of(oscillators: int, harmonics: int, phase_lags: bool) -> list[Family]:
    return [
        Family(three_body, harmonic, cosine)
        for three_body in (False, True)[: 1 + (oscillators > 2)]
        for harmonic in range(1, harmonics + 1)
        for cosine in (False, True)[: 1 + phase_lags]
    ]


def terms_on(target: int, oscillators: int, families: Sequence[Family]) -> Terms:
    """Every term of these families that can act on `target`."""
    terms = np.concatenate([family.terms(oscillators) for family in families])
    return np.asarray(terms[(terms[:, J] != target) & (terms[:, L] != target)])


def column_blocks(motion: Motion, target: int, terms: Terms) -> Iterator[tuple[slice, Array]]:
    """Yield stretches of time with their values, terms x steps. Each block overwrites the one before."""
    terms = np.ascontiguousarray(terms)
    block = np.empty((len(terms), _BLOCK))
    for start, count, relative in _relative_blocks(motion, target, terms):
        if count < _BLOCK:
            block = np.empty((len(terms), count))
        _fill_columns(relative, terms, block)
        yield slice(start, start + count), block


def _relative_blocks(motion: Motion, target: int, terms: Terms) -> Iterator[tuple[int, int, Array]]:
    relative = np.empty((terms[:, HARMONIC].max(initial=1), motion.oscillators, 2, _BLOCK))
    sources = np.setdiff1d(terms[:, :HARMONIC], -1)
    for start in range(0, motion.steps, _BLOCK):
        count = min(_BLOCK, motion.steps - start)
        _fill_relative(motion.cos, motion.sin, target, sources, start, count, relative)
        yield start, count, relative


def regress(motion: Motion, target: int, terms: Terms) -> Regression:
    gram = np.zeros((len(terms), len(terms)), order="F")
    steps = motion.surplus[target]
    series = np.column_stack((steps, np.ones_like(steps), motion.trends.T))
    sums = np.zeros((len(terms), series.shape[1]))
    for stretch, block in column_blocks(motion, target, terms) if len(terms) else ():
        gram = dsyrk(1.0, block.T, beta=1.0, c=gram, trans=True, overwrite_c=True)
        sums += block @ series[stretch]
    gram += np.triu(gram, 1).T
    gram -= (sums[:, 2:] @ sums[:, 2:].T).T
    return Regression(terms, gram.T, sums[:, 0].copy(), sums[:, 1], float(steps @ steps))


def residuals(motion: Motion, target: int, terms: Terms, weights: Array) -> Array:
    """What these terms and the natural frequency leave of the oscillator's steps."""
    used = weights != 0
    left: Array = motion.surplus[target].copy()
    for stretch, block in column_blocks(motion, target, terms[used]):
        left[stretch] -= weights[used] @ block
    left -= motion.trends @ left @ motion.trends
    return left


def summed_gradients(motion: Motion, target: int, terms: Terms) -> Array:
    """The sum over time of each term's derivative by each phase, terms x oscillators."""
    slopes = np.zeros((len(terms), 2))
    for _, count, relative in _relative_blocks(motion, target, terms):
        _add_slopes(relative, np.ascontiguousarray(terms), count, slopes)
    first, second = slopes.T * terms[:, HARMONIC]
    rows, three_body = np.arange(len(terms)), terms[:, L] >= 0
    gradients = np.zeros((len(terms), motion.oscillators))
    gradients[rows, terms[:, J]] += np.where(three_body, 2 * first - second, first)
    gradients[rows, terms[:, L]] += np.where(three_body, 2 * second - first, 0)
    gradients[:, target] -= first + second
    return gradients


@numba.njit(cache=True, nogil=True, fastmath=True)
def _fill_relative(
    cos: Array, sin: Array, target: int, sources: Terms, start: int, count: int, out: Array
) -> None:
    """out[m - 1, j] becomes the cosine and sine of m (phi_j - phi_target)."""
    own_cos, own_sin = cos[target, start:], sin[target, start:]
    for j in sources:
        c, s, first_cos, first_sin = cos[j, start:], sin[j, start:], out[0, j, 0], out[0, j, 1]
        for t in range(count):
            first_cos[t] = c[t] * own_cos[t] + s[t] * own_sin[t]
            first_sin[t] = s[t] * own_cos[t] - c[t] * own_sin[t]
        for m in range(1, len(out)):
            c, s, next_cos, next_sin = out[m - 1, j, 0], out[m - 1, j, 1], out[m, j, 0], out[m, j, 1]
            for t in range(count):
                next_cos[t] = c[t] * first_cos[t] - s[t] * first_sin[t]
                next_sin[t] = s[t] * first_cos[t] + c[t] * first_sin[t]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _fill_columns(relative: Array, terms: Terms, out: Array) -> None:
    for k in range(len(terms)):
        one, other = (
            relative[terms[k, HARMONIC] - 1, terms[k, J]],
            relative[terms[k, HARMONIC] - 1, terms[k, L]],
        )
        column, cj, sj, cl, sl = out[k], one[0], one[1], other[0], other[1]
        if terms[k, L] < 0:
            source = cj if terms[k, COSINE] else sj
            for t in range(len(column)):
                column[t] = source[t]
            continue
        is_cosine = terms[k, COSINE] != 0
        # With a and b the two relative phases and d = a - b, the angles are a + d and b - d.
        for t in range(len(column)):
            cos_d, sin_d = cj[t] * cl[t] + sj[t] * sl[t], sj[t] * cl[t] - cj[t] * sl[t]
            sine = (sj[t] + sl[t]) * cos_d + (cj[t] - cl[t]) * sin_d
            cosine = (cj[t] + cl[t]) * cos_d - (sj[t] - sl[t]) * sin_d
            column[t] = cosine if is_cosine else sine


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_slopes(relative: Array, terms: Terms, count: int, out: Array) -> None:
    """Add up the derivative of each term by its angle, or by each of its two."""
    for k in range(len(terms)):
        own = relative[terms[k, HARMONIC] - 1]
        cj, sj, cl, sl = own[terms[k, J], 0], own[terms[k, J], 1], own[terms[k, L], 0], own[terms[k, L], 1]
        cos_a = sin_a = cos_b = sin_b = 0.0
        if terms[k, L] < 0:
            for t in range(count):
                cos_a, sin_a = cos_a + cj[t], sin_a + sj[t]
        else:
            for t in range(count):
                cos_d, sin_d = cj[t] * cl[t] + sj[t] * sl[t], sj[t] * cl[t] - cj[t] * sl[t]
                cos_a += cj[t] * cos_d - sj[t] * sin_d
                sin_a += sj[t] * cos_d + cj[t] * sin_d
                cos_b += cl[t] * cos_d + sl[t] * sin_d
                sin_b += sl[t] * cos_d - cl[t] * sin_d
        out[k, 0] += -sin_a if terms[k, COSINE] else cos_a
        out[k, 1] += -sin_b if terms[k, COSINE] else cos_b
