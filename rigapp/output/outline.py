"""Any span of a step, however long, reduced to about as many points as a screen can show."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.signals.sampling import Progress, no_progress
from rigapp.model.recording import Step, Volts

COLUMNS = 700
_READ_AT_ONCE = 2_000_000
"""In samples x channels: what a disk gives in a few hundredths of a second."""
_SUMMARY_VALUES = 3_000_000
_PROBES, _PROBE_SAMPLES = 200, 128


@dataclass(frozen=True)
class Trace:
    positions: NDArray[np.int64]
    """The sample at which each row stands."""
    values: Volts
    """The samples, or for a long span the least and the greatest of each column in turn."""
    exact: bool = True
    """False where only short pieces were read, so that a spike may be absent."""


class Outline:
    """Draws long spans from a summary of the whole step, and from short pieces until `summarise` has run."""

    def __init__(self, step: Step, channels: int) -> None:
        self._step, self._channels = step, channels
        self._bin = max(16, math.ceil(step.samples * channels / _SUMMARY_VALUES))
        self._summary: Volts | None = None

    def trace(self, start: int, stop: int) -> Trace:
        start, stop, _ = slice(max(start, 0), max(stop, 0)).indices(self._step.samples)
        count = stop - start
        if count <= 8 * COLUMNS:
            return Trace(np.arange(start, stop), self._step.read(start, stop))
        if count * self._channels <= _READ_AT_ONCE or count < _PROBES * max(self._bin, _PROBE_SAMPLES):
            width = math.ceil(count / COLUMNS)
            return _paired(start, width, _extremes(self._step.read(start, stop), width))
        if self._summary is not None:
            first, bins = start // self._bin, math.ceil(count / self._bin / COLUMNS)
            part = self._summary[2 * first : 2 * math.ceil(stop / self._bin)]
            return _paired(first * self._bin, bins * self._bin, _extremes(part, 2 * bins))
        width = count // _PROBES
        pieces = [
            self._step.read(at, at + _PROBE_SAMPLES) for at in range(start, start + width * _PROBES, width)
        ]
        return _paired(start, width, _extremes(np.concatenate(pieces), _PROBE_SAMPLES), exact=False)

    def summarise(self, progress: Progress = no_progress) -> None:
        """Read the step once, a little at a time."""
        stride = self._bin * max(1, _READ_AT_ONCE // (self._bin * self._channels))
        parts = []
        for start in range(0, self._step.samples, stride):
            progress(start / self._step.samples)
            parts.append(_extremes(self._step.read(start, start + stride), self._bin))
        self._summary = np.concatenate(parts)


def _extremes(values: Volts, width: int) -> Volts:
    """The least and then the greatest of each `width` rows, passing over NaN."""
    starts = np.arange(0, len(values), width)
    # Twice as fast along contiguous rows, the copy included.
    rows = np.ascontiguousarray(values.T)
    both = np.stack([extreme.reduceat(rows, starts, axis=1).T for extreme in (np.fmin, np.fmax)], axis=1)
    return both.reshape(-1, values.shape[1])


def _paired(start: int, width: int, extremes: Volts, exact: bool = True) -> Trace:
    return Trace(np.repeat(start + width * np.arange(len(extremes) // 2), 2), extremes, exact)
