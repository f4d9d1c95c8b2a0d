"""What an analog output plays, and the controls that set its amplitude and frequency."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from drivers.protocols import CardOutputs

Shape = Literal["level", "sine", "noise", "array"]

MAX_LOOP_SAMPLES = 2**22
# Gaussian noise is cut off at this many times its rms, which touches 6 samples in 100,000.
_NOISE_CREST = 4.0
# With fewer, the converter's staircase puts images of over a tenth of the amplitude beside the signal.
_SAMPLES_PER_CYCLE = 10
# A loop holds whole cycles of a sine, whose frequency is thereby off by at most this fraction.
_FREQUENCY_ERROR = 1e-5
# NI's driver fills the card's FIFO from the loop, and a very short one keeps it busy.
_MIN_LOOP_SAMPLES = 1000


@dataclass(frozen=True, kw_only=True)
class Output:
    """One analog output: `amplitude` times a shape, which the card repeats by its own clock."""

    channel: str
    """Such as ao0."""
    shape: Shape
    limit_v: float
    """No sample may lie further from 0 V."""
    amplitude: float = 0.0
    """Volts of a level, peak volts of a sine, rms volts of noise, or the factor on an array."""
    frequency_hz: float = 1000.0
    """Of a sine, or the bandwidth of noise, which is flat up to there."""
    seed: int = 0
    noise_period_s: float = 10.0
    """Noise repeats after this long, or a little longer."""
    array_v: NDArray[np.float64] = field(default_factory=lambda: np.empty(0), repr=False, compare=False)
    rate_hz: float = 100_000.0
    """Updates a second. All outputs but levels share one clock."""

    def __post_init__(self) -> None:
        if self.shape == "array" and not (len(self.array_v) and np.isfinite(self.array_v).all()):
            raise ValueError(f"The waveform for {self.channel} must hold numbers, and nothing else.")
        if self.amplitude < 0 and self.shape != "level":
            raise ValueError(f"The amplitude on {self.channel} cannot be negative ({self.amplitude:g}).")
        if not abs(self.amplitude) * self._crest <= self.limit_v:
            raise ValueError(
                f"An amplitude of {self.amplitude:g} takes {self.channel} to "
                f"{abs(self.amplitude) * self._crest:g} V, past its limit of {self.limit_v:g} V. Keep it to "
                f"{self.limit_v / self._crest:g} or less."
            )
        lowest_hz, highest_hz = 2 * self.rate_hz / MAX_LOOP_SAMPLES, self.rate_hz / _SAMPLES_PER_CYCLE
        if self.shape == "noise":
            lowest_hz = 1 / self.noise_period_s
        if self.shape in ("sine", "noise") and not lowest_hz <= self.frequency_hz <= highest_hz:
            raise ValueError(
                f"At {self.rate_hz:g} S/s, {self.channel} plays {lowest_hz:.3g} to {highest_hz:g} Hz, not "
                f"{self.frequency_hz:g} Hz. Change the frequency, or the output's rate_hz."
            )

    @property
    def _crest(self) -> float:
        if self.shape == "array":
            return float(np.abs(self.array_v).max())
        return _NOISE_CREST if self.shape == "noise" else 1.0

    @property
    def steady(self) -> bool:
        return self.shape == "level" or not self.amplitude

    def volts(self, samples: int, rate_hz: float) -> NDArray[np.float64]:
        """Return one loop, whose end joins its beginning. `rate_hz` is the rate that the card really uses."""
        if self.steady:
            return np.full(samples, float(self.amplitude))
        cycles = round(self.frequency_hz * samples / rate_hz)
        shape: NDArray[np.float64]
        if self.shape == "sine":
            shape = np.sin(2 * np.pi * cycles / samples * np.arange(samples))
        elif self.shape == "array":
            shape = np.resize(self.array_v, samples)
        else:
            spectrum = np.random.default_rng(self.seed).standard_normal((cycles, 2)) @ [1, 1j]
            noise = np.fft.irfft(np.r_[0, spectrum], samples)
            shape = np.clip(noise / noise.std(), -_NOISE_CREST, _NOISE_CREST)
        return self.amplitude * shape


def loop_samples(outputs: Sequence[Output], rate_hz: float) -> int:
    """Return the length of the shortest loop that suits all `outputs`, since they share one buffer."""
    whole = math.lcm(*(len(output.array_v) for output in outputs if output.shape == "array"))
    noise = [math.ceil(output.noise_period_s * rate_hz) for output in outputs if output.shape == "noise"]
    shortest = whole * math.ceil(max([_MIN_LOOP_SAMPLES, *noise]) / whole)
    if shortest > MAX_LOOP_SAMPLES:
        raise ValueError(
            f"The analog outputs repeat only after {shortest:,} samples, and the limit is "
            f"{MAX_LOOP_SAMPLES:,}. Shorten the noise's period or the waveforms, or give them one length."
        )
    sines = np.array([output.frequency_hz / rate_hz for output in outputs if output.shape == "sine"])
    # The seed must give the same noise at every frequency of a sine beside it, so noise fixes the length.
    if noise or not sines.size:
        return shortest
    # Rounding to whole cycles is off by half a sample at most, so the search need go no further than this.
    longest = min(shortest + whole * (1 / sines.min() + 1 / _FREQUENCY_ERROR), MAX_LOOP_SAMPLES)
    lengths = np.arange(shortest, int(longest) + 1, whole)
    cycles = np.outer(lengths, sines)
    errors = np.abs(np.rint(cycles) / cycles - 1).max(axis=1)
    return int(lengths[np.argmin(np.maximum(errors, _FREQUENCY_ERROR))])


@dataclass(frozen=True, kw_only=True)
class WaveformSettings:
    """One property of an output as a control."""

    output: Output
    sets: Literal["amplitude", "frequency_hz"] = "amplitude"

    @property
    def lines(self) -> list[str]:
        return []

    def check(self, position: float) -> None:
        self.applied(self.output, position)

    def applied(self, output: Output, position: float) -> Output:
        if self.sets == "amplitude":
            return dataclasses.replace(output, amplitude=position)
        return dataclasses.replace(output, frequency_hz=position)

    def open(self, card: CardOutputs) -> "WaveformControl":
        return WaveformControl(self, card)


class WaveformControl:
    def __init__(self, settings: WaveformSettings, card: CardOutputs) -> None:
        self._settings, self._card = settings, card
        self.position: float | None = None

    def move_to(self, position: float) -> None:
        if position != self.position:
            changed = self._settings.applied(self._card.playing(self._settings.output.channel), position)
            self.position = None
            self._card.play(changed)
            self.position = position

    def forget(self) -> None:
        self.position = None

    def close(self) -> None:
        """The card puts its outputs to 0 V as it closes."""
