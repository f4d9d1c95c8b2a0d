"""What a channel records of its circuit: x or y, with or without an anti-alias filter."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis.signals.sampling import Array

Variable = Literal["x", "y"]
Spectrum = NDArray[np.complex128]

USUAL_B = 0.22
"""Over the angular frequency. It starts the fit and turns y into x, which a third more shifts by 1 %."""
_MOST_GAIN = 25.0
"""Undoing a filter amplifies noise. At this gain, 10 mV of it become 1 % of the amplitude."""


@dataclass(frozen=True)
class LowPass:
    """The filter 1 / ((u + 1)(u^2 + damping u + 1)) with u = s / corner. Butterworth's has damping 1."""

    corner: float
    damping: float = 1.0

    def response(self, s: Spectrum) -> Spectrum:
        u = s / self.corner
        return 1 / ((u + 1) * (u * u + self.damping * u + 1))

    def recurrence(self) -> Array:
        """The weights, newest sample first, that leave nothing of its ringing."""
        radius = np.exp(-self.corner * self.damping / 2)
        turn = self.corner * np.sqrt(1 - self.damping**2 / 4)
        return np.convolve([1, -np.exp(-self.corner)], [1, -2 * radius * np.cos(turn), radius**2])


@dataclass(frozen=True)
class Readout:
    variable: Variable = "x"
    low_pass: LowPass | None = None
    polarity: int = 1
    """-1 if the recorded signals had to be turned over, for the diodes to conduct at the peaks of x."""

    @property
    def direct(self) -> bool:
        """Whether the signal is x itself."""
        return self.variable == "x" and self.low_pass is None

    def link_phase(self, b_by_omega: float = USUAL_B) -> float:
        """The `Equation.link_phase` to expect. For y it lies halfway between c = b and c = -a1."""
        return float(np.arctan(b_by_omega)) * (0.35 if self.variable == "y" else 1)

    def response(self, s: Spectrum, omega: float) -> Spectrum:
        """From x to the signal, by dy/dt = omega x + b y and the filter."""
        through = omega / (s - USUAL_B * omega) if self.variable == "y" else np.ones_like(s)
        return through * self.low_pass.response(s) if self.low_pass else through

    def inverse(self, s: Spectrum, omega: float) -> Spectrum:
        """From the signal back to x, as far as noise allows."""
        gain = 1 / self.response(s, omega)
        return np.asarray(gain / (1 + abs(gain / _MOST_GAIN) ** 4))
