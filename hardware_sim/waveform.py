"""The voltage at an analog output: a loop of samples, each held until the next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class WaveformSummary:
    mean_v: float
    rms_v: float
    peak_v: float
    strongest_hz: float


@dataclass(frozen=True, eq=False)
class Waveform:
    loop_v: Array
    rate_hz: float = 1.0
    started_s: float = 0.0

    def at(self, times_s: Array) -> Array:
        return self.loop_v[self._updates(times_s).astype(np.int64)]

    def held_at(self, time_s: float) -> "Waveform":
        """What stays on the pin if the clock stops then."""
        return Waveform(self.at(np.array([time_s])))

    def means(self, start_s: float, step_s: float, steps: int) -> Array:
        """Return the mean over each of some steps of time, which no fast update can alias into."""
        updates = self._updates(np.array(start_s)) + step_s * self.rate_hz * np.arange(steps + 1)
        whole = updates.astype(np.int64)
        loops, place = np.divmod(whole, len(self.loop_v))
        area = loops * self._sums[-1] + self._sums[place] + (updates - whole) * self.loop_v[place]
        return np.asarray(np.diff(area) / (step_s * self.rate_hz))

    @cached_property
    def summary(self) -> WaveformSummary:
        volts = self.loop_v
        strongest = int(np.abs(np.fft.rfft(volts)).argmax())
        rms_v = float(np.sqrt(np.mean(volts**2)))
        return WaveformSummary(
            float(volts.mean()), rms_v, float(np.abs(volts).max()), strongest * self.rate_hz / len(volts)
        )

    @cached_property
    def _sums(self) -> Array:
        return np.concatenate(([0.0], self.loop_v.cumsum()))

    def _updates(self, times_s: Array) -> Array:
        return np.maximum(times_s - self.started_s, 0) * self.rate_hz % len(self.loop_v)


GROUND = Waveform(np.zeros(1))
