"""The card's analog side: one multiplexer, one amplifier and one 16-bit converter for all channels."""

import numpy as np
from numpy.typing import NDArray

from hardware_sim.integrator import Array
from hardware_sim.settings import ConverterSettings

# The converter spans a little more than the nominal range, which leaves room for calibration.
_OVERRANGE = 1.05


def volts_per_count(range_v: float) -> float:
    return range_v * _OVERRANGE / 2**15


class Converter:
    """Turns the voltages at the scanned inputs into counts."""

    def __init__(self, settings: ConverterSettings, inputs: int, seed: int | np.random.SeedSequence) -> None:
        self._settings = settings
        self._random = np.random.default_rng(seed)
        self._gains = 1 + settings.gain_error * self._random.uniform(-1, 1, inputs)
        self._offsets_v = settings.offset_v * self._random.uniform(-1, 1, inputs)
        self._held_v = 0.0

    def convert(
        self, volts: Array, inputs: list[int], range_v: float, floating: list[int] | None = None
    ) -> NDArray[np.int16]:
        """Digitise `volts` (samples x scanned inputs). A `floating` column keeps the last one's charge."""
        scan = (volts * self._gains[inputs] + self._offsets_v[inputs]).ravel()
        for column in floating or ():
            scan[column :: len(inputs)] = 0.97 * self._scanned_before(scan)[column :: len(inputs)]
        ghost = self._settings.ghosting * (self._scanned_before(scan) - scan)
        self._held_v = scan[-1] if scan.size else self._held_v
        scan += ghost + self._settings.noise_v * self._random.standard_normal(scan.size)
        counts = np.clip(np.rint(scan / volts_per_count(range_v)), -(2**15), 2**15 - 1)
        return counts.astype(np.int16).reshape(volts.shape)

    def _scanned_before(self, scan: Array) -> Array:
        return np.concatenate(([self._held_v], scan))[:-1]
