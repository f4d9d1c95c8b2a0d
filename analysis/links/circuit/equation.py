"""One circuit's equation between its spikes, as filters on samples.

With D = d/dt, eliminating the other two variables from the circuit's three equations leaves, for v = x or y,

    (D + a3)(D^2 + p D + q) v + (a term in G(x)) = (D + a3)(D - c) sum_j k_j v_j

G is the diode's curve, and k_j is the strength of the link from j. Coupling through x has c = b, and y that
is coupled through y has c = -a1. Below the knee G is zero, so four successive samples obey a linear
recurrence exactly, whatever the diode does above it. An anti-alias filter rings on after each spike, which
makes it seven samples. Time is counted in samples, and a filter is a row of weights, the oldest sample first.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from analysis.errors import MAX_CHANNELS
from analysis.links.circuit.readout import LowPass, Readout, Spectrum
from analysis.signals.sampling import Array

MARGIN = 2
"""Samples either side of the recurrence's own, from which other channels are interpolated."""

_S: Spectrum = np.asarray(1j * np.pi * (np.arange(48) + 0.5) / 48, complex)
_NOISE_MEMORY_CYCLES = 3
_USUAL_A3 = 1.4
"""Over the angular frequency. It only starts the fit."""
_USUAL_GROWTH = 0.03
"""Of a swing, in a radian. A free circuit has twice this, and links damp it. It only starts the fit, too."""
_DIFFERENCE_STEP = 1e-6


@dataclass(frozen=True, kw_only=True)
class Equation:
    """What is known so far of one circuit, but for its links."""

    omega: float
    resonance: Array
    """(1, r1, r2): the recurrence of D^2 + p D + q."""
    decay: float
    """What is left of z after one sample, exp(-a3)."""
    low_pass: LowPass | None = None
    link_phase: float
    """arctan(c / omega), by which the links' term leads that of c = 0."""
    linear_below: float
    """The level of x under which the diode is safely shut."""
    noise: Array
    """The variances of the four kinds of noise in `noise_shapes`."""
    ghost_source: int

    @property
    def order(self) -> int:
        return 6 if self.low_pass else 3

    @property
    def taps(self) -> int:
        return self.order + 1 + 2 * MARGIN

    @property
    def poles(self) -> Spectrum:
        """The roots of D^2 + p D + q."""
        _, r1, r2 = self.resonance
        roots = -r1 / 2 + np.array([1, -1]) * np.sqrt(complex(r1 * r1 / 4 - r2))
        return np.asarray(np.log(roots + 1e-12))

    @property
    def a3(self) -> float:
        return float(-np.log(max(self.decay, 1e-3)))

    @property
    def c(self) -> float:
        return float(self.omega * np.tan(self.link_phase))

    @cached_property
    def recurrence(self) -> Array:
        """The filter that leaves nothing of a free circuit's signal below the knee."""
        return _filter(self._ringing(np.convolve(self.resonance, [1, -self.decay])))

    def recurrence_slopes(self) -> Array:
        """The derivatives of `recurrence` by r1, r2, the decay, and a filter's corner and damping."""
        by_r1, by_r2 = [0, 1, -self.decay, 0], [0, 0, 1, -self.decay]
        slopes = [self._ringing(np.array(each)) for each in (by_r1, by_r2, [0, *-self.resonance])]
        if low_pass := self.low_pass:
            circuit = np.convolve(self.resonance, [1, -self.decay])
            for corner, damping in np.eye(2) * _DIFFERENCE_STEP + [low_pass.corner, low_pass.damping]:
                change = LowPass(corner, damping).recurrence() - low_pass.recurrence()
                slopes.append(np.convolve(circuit, change / _DIFFERENCE_STEP))
        return np.array([_filter(each) for each in slopes])

    def forces(self, advances: Array) -> Array:
        """The filters (2 x series x taps) that give what a link from each series adds to the recurrence.

        Each series is wanted `advances` later than it was sampled. The second set is the first a quarter
        cycle on, which is its derivative by a phase error.
        """
        wanted = self._link_response * np.exp(advances[:, None] * _S)
        return self._designed(np.array([wanted, wanted * _S / self.omega]))

    def force_slopes(self) -> tuple[Array, Array, Array]:
        """The dynamics' noise as a filter, and its and a link's derivatives by the decay and the filter."""
        slopes = self._forced(self.recurrence_slopes()[2:])
        noise = self._designed(self._link_response * self._noise_colour)
        return noise, self._designed(slopes * self._noise_colour), self._designed(slopes)

    def gain_slopes(self) -> Array:
        """The same for the gains of slow wander and of a nearby drive, as shares of those gains."""
        filters = np.vstack([self.recurrence, self.recurrence_slopes()[2:]])[:, MARGIN:-MARGIN]
        # Dividing by the resonance is a triangular solve. `np.polydiv` would take a fifth of the whole fit.
        length = filters.shape[1] - 2
        dividing = sum(weight * np.eye(length, k=-lag) for lag, weight in enumerate(self.resonance))
        transients = np.linalg.solve(dividing, filters[:, ::-1][:, :length].T).T
        gains = transients @ np.vander(np.exp([0, 1j * self.omega]), length).T
        return np.asarray((gains[1:] / gains[0]).real.T)

    def noise_shapes(self, rows: int) -> Array:
        """The covariances (4 x rows x rows) that each kind of noise leaves in successive recurrences.

        They are: white noise at the card, white noise in the dynamics, slow wander such as hum, and a drive
        near the circuit's own frequency, which is how a neighbour that was not recorded shows.
        """
        lags = np.arange(rows)
        force = self._designed(self._link_response * self._noise_colour)
        white = [np.correlate(np.append(f, np.zeros(rows - 1)), f) for f in (self.recurrence, force)]
        memory = np.exp(-0.5 * (lags * self.omega / (2 * np.pi * _NOISE_MEMORY_CYCLES)) ** 2)
        gain = abs(force @ np.exp(1j * self.omega * np.arange(self.taps)))
        shapes = np.array(
            [*white, self.recurrence.sum() ** 2 * memory, gain**2 * memory * np.cos(self.omega * lags)]
        )
        return shapes.take(abs(lags[:, None] - lags), axis=1)

    @cached_property
    def _link_response(self) -> Spectrum:
        return self._forced(self.recurrence)

    @property
    def _noise_colour(self) -> Spectrum | float:
        """Of the dynamics' noise beside a link. Behind a filter, it matters that it enters both x and y."""
        return self.low_pass.response(_S) * (_S + self.omega) / (_S - self.c) if self.low_pass else 1.0

    def _forced(self, recurrences: Array) -> Spectrum:
        """The response of each recurrence to a term in dx/dt."""
        first, second = self.poles
        own = recurrences @ _tap_responses(self.taps)
        return np.asarray(own * (_S - self.c) / ((_S - first) * (_S - second)))

    def _designed(self, responses: Spectrum) -> Array:
        weights, design = _filter_design(self.omega, self.taps)
        return np.asarray((responses * weights).view(float) @ design)

    def _ringing(self, weights: Array) -> Array:
        return np.convolve(weights, self.low_pass.recurrence()) if self.low_pass else weights


def first_guess(
    omega: float, top: float, ghost_source: int, readout: Readout, *, all_links: bool
) -> Equation:
    """Return a start that is measured only in its frequency and amplitude.

    Unless `all_links` are fitted from the start, those left out act as noise in the dynamics.
    """
    dynamics = omega / 4 if all_links else omega
    return Equation(
        omega=omega,
        resonance=np.array([1, -2 * np.cos(omega), 1]) * np.exp(_USUAL_GROWTH * omega * np.arange(3)),
        decay=float(np.exp(-_USUAL_A3 * omega)),
        low_pass=readout.low_pass,
        link_phase=readout.link_phase(),
        linear_below=0.65 * top,
        # Behind a filter, the faint decay of z would be bent to cancel any hum that was not expected.
        noise=(0.01 * top) ** 2 * np.array([1, dynamics**2, 10 * bool(readout.low_pass), 0]),
        ghost_source=ghost_source,
    )


@lru_cache
def _tap_responses(taps: int) -> Spectrum:
    return np.asarray(np.exp(np.outer(np.arange(taps) - (taps - 1 - MARGIN), _S)))


@lru_cache(maxsize=MAX_CHANNELS)
def _filter_design(omega: float, taps: int) -> tuple[Array, Array]:
    """Least squares from a response to taps, weighted to where the signals have their power."""
    weights = 1 / (1 + (_S.imag / (1.5 * omega)) ** (taps - 2 * MARGIN))
    return weights, np.linalg.pinv((_tap_responses(taps) * weights).view(float))


def _filter(newest_first: Array) -> Array:
    taps = np.zeros(len(newest_first) + 2 * MARGIN)
    taps[MARGIN:-MARGIN] = newest_first[::-1]
    return taps
