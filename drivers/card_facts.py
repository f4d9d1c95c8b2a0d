"""What a card is asked for, and what it reports. Importing this loads no vendor library."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

# Self-calibration moves the scaling by about 100 ppm. Ten times that is still under the card's noise.
_RECALIBRATED_SHARE = 1e-3


@dataclass(frozen=True, kw_only=True)
class CardSettings:
    device: str
    """It has the inputs, and every line and output whose name does not begin with another device."""
    server: str | None
    """host:port of a gRPC Device Server, or None for the driver on this PC."""
    inputs: tuple[int, ...]
    terminal: str
    range_v: float
    rate_hz: float
    real_time: bool = True
    """False where the card's clock waits for the reader, so that the PC's clock says nothing of it."""


@dataclass(frozen=True)
class DetectedCard:
    device: str
    product: str
    inputs: int
    simulated: bool


@dataclass(frozen=True, kw_only=True)
class CardFacts:
    product: str
    serial: int
    simulated: bool
    rate_hz: float
    """The card's timebase over a whole number, which need not be the rate asked for."""
    convert_rate_hz: float | None
    """How fast the multiplexer goes from one channel to the next, or None on a card that has none."""
    range_v: float
    scaling: tuple[tuple[float, ...], ...]
    """For each channel, c0, c1, ... in volts = c0 + c1 count + c2 count^2 + ..."""
    buffer_samples: int
    fifo_samples: int
    """The card's own memory, for each channel."""
    warnings: tuple[str, ...] = field(default=(), compare=False)
    """What the driver warned of as it started, such as a rate too high for the inputs to settle."""

    @property
    def delays_s(self) -> tuple[float, ...]:
        """How long after the first channel each one is read."""
        skew_s = 1 / self.convert_rate_hz if self.convert_rate_hz else 0.0
        return tuple(turn * skew_s for turn in range(len(self.scaling)))

    def volts(self, counts: NDArray[np.int16]) -> NDArray[np.float64]:
        terms = np.transpose(self.scaling)
        volts = np.zeros(counts.shape)
        for coefficients in np.trim_zeros(terms, "b", axis=0)[::-1]:
            volts *= counts
            volts += coefficients
        return volts

    def counts_near_ground(self, volts: float) -> NDArray[np.int16]:
        """Each channel's count at a voltage so small that the higher terms of the scaling are nothing."""
        offset_v, step_v = np.transpose(self.scaling)[:2]
        return np.array(np.clip(np.rint((volts - offset_v) / step_v), -(2**15), 2**15 - 1), np.int16)

    def change_since(self, before: "CardFacts") -> str | None:
        """Say how the card differs, unless its samples can join the earlier ones."""
        for name in ("product", "serial", "simulated", "rate_hz", "convert_rate_hz"):
            if getattr(before, name) != getattr(self, name):
                return f"its {name} was {getattr(before, name)} and is {getattr(self, name)}"
        if (drift_v := self.scaling_drift_v(before)) > _RECALIBRATED_SHARE * before.range_v:
            return f"its scaling differs by up to {drift_v:.3g} V, which is more than self-calibration does"
        return None

    def scaling_drift_v(self, before: "CardFacts") -> float:
        counts = np.repeat(np.linspace(-(2**15), 2**15 - 1, 9, dtype=np.int16)[:, None], len(self.scaling), 1)
        return float(np.abs(self.volts(counts) - before.volts(counts)).max())
