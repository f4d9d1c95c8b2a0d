"""The card's analog side: one multiplexer, one amplifier and one 16-bit converter for all channels."""

import numpy as np
from numpy.typing import NDArray

from hardware_sim.settings import ConverterSettings
from hardware_sim.waveform import Array

# The converter spans a little more than the nominal range, which leaves room for calibration.
_OVERRANGE = 1.05


def volts_per_count(range_v: float) -> float:
    return range_v * _OVERRANGE / 2**15


class Converter:
    """Turns the voltages at the scanned inputs into counts."""

    def __init__(
        self, settings: ConverterSettings, inputs: int, seed: int | np.random.SeedSequence, pins: list[int]
    ) -> None:
        """`pins` are those of the card's `inputs` that have leads, in the leads' order."""
        settings.check(len(pins))
        self._settings = settings
        self._random = np.random.default_rng(seed)
        self._gains = 1 + settings.gain_error * self._random.uniform(-1, 1, inputs)
        self._offsets_v = settings.offset_v * self._random.uniform(-1, 1, inputs)
        for drawn, given in ((self._gains, settings.gains), (self._offsets_v, settings.offsets_v)):
            for pin, value in zip(pins, given or (), strict=False):
                drawn[pin : pin + 1] = value
        self._held_v = 0.0

    def convert(
        self, volts: Array, inputs: list[int], range_v: float, floating: list[int] | None = None
    ) -> NDArray[np.int16]:
        """Digitise `volts` (samples x scanned inputs). A `floating` column keeps the last one's charge."""
        scan = volts * self._gains[inputs]
        scan += self._offsets_v[inputs]
        scan = scan.ravel()
        for column in floating or ():
            scan[column :: len(inputs)] = 0.97 * self._scanned_before(scan)[column :: len(inputs)]
        # In place, since new arrays of this size would take longer than the arithmetic.
        error = self._scanned_before(scan)
        error -= scan
        error *= self._settings.ghosting
        self._held_v = scan[-1] if scan.size else self._held_v
        error += self._random.normal(0, self._settings.noise_v, scan.size)
        scan += error
        scan /= volts_per_count(range_v)
        np.clip(np.rint(scan, out=scan), -(2**15), 2**15 - 1, out=scan)
        return scan.astype(np.int16).reshape(volts.shape)

    def _scanned_before(self, scan: Array) -> Array:
        return np.concatenate(([self._held_v], scan))[:-1]
