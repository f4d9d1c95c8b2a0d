"""One circuit's equation between its spikes, as filters on samples.

With D = d/dt, eliminating y and z from the circuit's three equations leaves

    (D + a3)(D^2 + p D + q) x + (D - b) G(x) = (D + a3)(D - b) sum_j k_j x_j

where G is the diode's curve times constants, and k_j is the strength of the link from j. Below the knee G is
zero, so four successive samples obey a linear recurrence exactly, whatever the diode does above it. Time is
counted in samples, and a filter is a row of `TAPS` weights, the oldest sample first.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from analysis.errors import MAX_CHANNELS
from analysis.signals.sampling import Array

ORDER = 3
MARGIN = 2
"""Samples either side of the recurrence's own, from which other channels are interpolated."""
TAPS = ORDER + 1 + 2 * MARGIN

_S = 1j * np.pi * (np.arange(48) + 0.5) / 48
_RESPONSES = np.exp(np.outer(np.arange(TAPS) - MARGIN - ORDER, _S))
_NOISE_MEMORY_CYCLES = 3


@dataclass(frozen=True, kw_only=True)
class Equation:
    """What is known so far of one circuit, but for its links."""

    omega: float
    resonance: Array
    """(1, r1, r2): the recurrence of D^2 + p D + q."""
    decay: float
    """What is left of z after one sample, exp(-a3)."""
    b: float
    linear_below: float
    """The level under which the diode is safely shut."""
    noise: Array
    """The variances of the four kinds of noise in `noise_shapes`."""
    ghost_source: int

    @property
    def poles(self) -> NDArray[np.complex128]:
        """The roots of D^2 + p D + q."""
        _, r1, r2 = self.resonance
        roots = -r1 / 2 + np.array([1, -1]) * np.sqrt(complex(r1 * r1 / 4 - r2))
        return np.asarray(np.log(roots + 1e-12))

    @property
    def a3(self) -> float:
        return float(-np.log(max(self.decay, 1e-3)))

    def recurrence(self) -> Array:
        """The filter that leaves nothing of a free circuit's x below the knee."""
        return _filter(np.convolve(self.resonance, [1, -self.decay]))

    def recurrence_slopes(self) -> Array:
        """The derivatives of `recurrence` by r1, r2 and the decay."""
        by_r1, by_r2 = [0, 1, -self.decay, 0], [0, 0, 1, -self.decay]
        return np.array([_filter(each) for each in (by_r1, by_r2, [0, *-self.resonance])])

    def forces(self, advances: Array) -> Array:
        """The filters (2 x series x taps) that give what a term in dx/dt adds to the recurrence.

        Each series is wanted `advances` later than it was sampled. The second set is the first a quarter
        cycle on, which is its derivative by a phase error.
        """
        first, second = self.poles
        response = self.recurrence() @ _RESPONSES * (_S - self.b) / ((_S - first) * (_S - second))
        wanted = response * np.exp(np.outer(advances, _S))
        weights, design = _filter_design(self.omega)
        filters: Array = (np.array([wanted, wanted * _S / self.omega]) * weights).view(float) @ design
        return filters

    def noise_shapes(self, force: Array, rows: int) -> Array:
        """The covariances (4 x rows x rows) that each kind of noise leaves in successive recurrences.

        They are: white noise at the card, white noise in the dynamics, slow wander such as hum, and a drive
        near the circuit's own frequency, which is how a neighbour that was not recorded shows.
        """
        lags = np.arange(rows)
        recurrence = self.recurrence()
        white = [np.correlate(np.append(f, np.zeros(rows - 1)), f) for f in (recurrence, force)]
        memory = np.exp(-0.5 * (lags * self.omega / (2 * np.pi * _NOISE_MEMORY_CYCLES)) ** 2)
        gain = abs(force @ np.exp(1j * self.omega * np.arange(TAPS)))
        shapes = np.array(
            [*white, recurrence.sum() ** 2 * memory, gain**2 * memory * np.cos(self.omega * lags)]
        )
        return shapes[:, abs(lags[:, None] - lags)]


def first_guess(omega: float, top: float, ghost_source: int) -> Equation:
    """Return a start that knows only the frequency and the amplitude."""
    return Equation(
        omega=omega,
        resonance=np.array([1, -2 * np.cos(omega), 1]),
        decay=float(np.exp(-omega)),
        b=0.0,
        linear_below=0.65 * top,
        noise=(0.01 * top) ** 2 * np.array([1, omega**2, 0, 0]),
        ghost_source=ghost_source,
    )


@lru_cache(maxsize=MAX_CHANNELS)
def _filter_design(omega: float) -> tuple[Array, Array]:
    """Least squares from a response to taps, weighted to where the signals have their power."""
    weights = 1 / (1 + (_S.imag / (1.5 * omega)) ** 4)
    return weights, np.linalg.pinv((_RESPONSES * weights).view(float))


def _filter(newest_first: Array | list[float]) -> Array:
    taps = np.zeros(TAPS)
    taps[MARGIN:-MARGIN] = newest_first[::-1]
    return taps
