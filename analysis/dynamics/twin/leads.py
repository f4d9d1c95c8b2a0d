"""What one circuit's fit is given: its own readings, and the other circuits' paths as sources."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.dynamics.twin.observer import SOURCES
from analysis.models.circuit import Variable
from analysis.signals.sampling import Array

Indices = NDArray[np.intp]
_TAPS = np.arange(-2, 3)
"""The samples from which a source is interpolated to another circuit's clock."""
_LAGRANGE = np.linalg.inv(np.vander(_TAPS)).T


@dataclass(frozen=True, kw_only=True)
class Leads:
    """What the card read of one circuit. Arrays are samples x leads, in the order in which they are read."""

    variables: tuple[Variable, ...]
    readings: Array
    pickups: Array
    """Two signals of which the fit may find some share in each lead: the channel that was read just before,
    and what was removed as hum or drift, which may really be the beat of two linked circuits."""
    delays_s: Array
    columns: Indices
    """Of the recording, which is the likely order of the scan."""
    rate_hz: float
    omega: float
    """Of the highest peak in the spectrum."""

    @property
    def cycle(self) -> float:
        """In samples."""
        return 2 * np.pi * self.rate_hz / self.omega

    @property
    def main(self) -> int:
        """The lead that sets the circuit's unit of voltage: x if it was recorded, or else y."""
        return self.variables.index(min(self.variables))

    def cut(self, samples: slice) -> "Leads":
        return replace(self, readings=self.readings[samples], pickups=self.pickups[samples])


@dataclass(frozen=True, kw_only=True)
class Sources:
    """What may drive a circuit: every circuit's x and dx/dt in its dx/dt, and every y in its dy/dt."""

    series: Array
    """Samples x 3 circuits, with the margins that `at` needs."""
    delays_s: Array
    rate_hz: float

    @classmethod
    def of(cls, paths: list[Array], delays_s: Array, rate_hz: float) -> "Sources":
        x, y = (np.column_stack([path[:, row] for path in paths]) for row in range(2))
        series = np.hstack([x, np.gradient(x, 1 / rate_hz, axis=0), y])
        return cls(
            series=np.pad(series, ((3, 4), (0, 0)), "edge"), delays_s=np.tile(delays_s, 3), rate_hz=rate_hz
        )

    def after(self, start: int) -> "Sources":
        return replace(self, series=self.series[start:])

    def at(self, delay_s: float, start: int, stop: int) -> Array:
        """Return the samples from `start` - 1 to `stop` + 2, as if each had been read at `delay_s`."""
        powers = np.vander((delay_s - self.delays_s) * self.rate_hz, len(_TAPS))
        return _convolve(self.series[start : stop + 7], _LAGRANGE @ powers.T)


@njit(cache=True, fastmath=True, nogil=True)
def _convolve(series: Array, weights: Array) -> Array:
    """Filter each column by its own column of weights. numpy's einsum takes as long as the observer."""
    filtered = np.zeros((len(series) - len(weights) + 1, series.shape[1]))
    for t in range(len(filtered)):
        for tap in range(len(weights)):
            for m in range(series.shape[1]):
                filtered[t, m] += weights[tap, m] * series[t + tap, m]
    return filtered


def source_columns(kind: str, circuits: int) -> Indices:
    """Return where the coefficients of the "x" links, the "stray" capacitances or the "y" links stand."""
    return SOURCES + ("x", "stray", "y").index(kind) * circuits + np.arange(circuits)
