"""Signals cut into rows of a past and a future, none of which crosses a join between trials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.links.granger.columns import Columns
from analysis.signals.sampling import Array

Indices = NDArray[np.intp]

WIDTHS = (1, 1, 1, 1, 2, 2, 4, 4)
"""Each delayed value is a mean over so many spacings, which damps noise and reaches far with few columns."""
BLOCKS = 96
"""Rows come in blocks of time, whose scatter gives the standard errors to about 7 %."""


def spread(channels: int, most: int) -> list[int]:
    """Return up to `most` evenly spread channels, to stand for all of them."""
    return [int(k) for k in np.linspace(0, channels - 1, min(most, channels)).round()]


def time_scale(x: Array) -> int:
    """Return the power of two, in samples, over which the signals change most.

    This is the peak of the Allan variance: about 0.4 of the period of an oscillator, and 1 for a map.
    """
    peaks = []
    for channel in spread(x.shape[1], 8):
        means = x[:, channel].copy()
        variances: list[float] = []
        while len(means) >= 32 or not variances:
            early, late = means[:-1:2], means[1::2]
            variances.append(float(np.mean((late - early) ** 2)))
            means = (early + late) / 2
        peaks.append(np.argmax(variances))
    return int(2 ** round(float(np.median(peaks))))


class Trials:
    """The signals and any recorded inputs, as running sums from which every mean is one subtraction."""

    def __init__(self, x: Array, joins: Sequence[int] = (), inputs: Array | None = None) -> None:
        self.samples, self.channels = x.shape
        self.edges = np.unique([0, *joins, len(x)])
        lengths = np.diff(self.edges)
        self.length = int(np.median(np.repeat(lengths, lengths)))
        """Of the trial that the usual sample lies in."""
        series = [*x.T, *(() if inputs is None else inputs.T)]
        self._sums = np.zeros((len(series), len(x) + 1))
        for sums, values in zip(self._sums, series, strict=True):
            centred = values - values.mean()
            np.cumsum(centred / (centred.std() or 1.0), out=sums[1:])

    def means(self, ends: Indices, width: int, channels: slice | int = slice(None)) -> Columns:
        """Return the means of the `width` samples before each of `ends`, in standard deviations."""
        sums = self._sums[channels]
        totals = sums.take(ends, axis=-1, mode="clip") - sums.take(ends - width, axis=-1, mode="clip")
        return (totals / width).astype(np.float32)

    def instants(self, before: int, after: int) -> Indices:
        """Return the samples that have so many of their own trial before them, and from them on."""
        spans = zip(self.edges[:-1] + before, self.edges[1:] - after + 1, strict=True)
        return np.concatenate([np.arange(first, end) for first, end in spans])


@dataclass(frozen=True, kw_only=True)
class Rows:
    """Values around some instants, in each channel's standard deviations. Instants are the last axis."""

    trials: Trials
    spacing: int
    delays: int
    instants: Indices
    """Blocks x instants in a block: the first sample of each row's future."""
    values: Columns
    """Channels x (delays, the latest first, then horizons) x instants.

    One more channel follows the real ones: the last of them a sample earlier. So `values[k - 1]` is what a
    scanning converter read just before channel k, also for k = 0.
    """
    inputs: Columns
    """The same values of the recorded inputs, as columns x instants."""

    @property
    def past(self) -> Columns:
        return self.values[:-1, : self.delays]

    @property
    def future(self) -> Columns:
        """The mean over the spacing that ends at each horizon."""
        return self.values[:-1, self.delays :]

    @property
    def count(self) -> int:
        return self.instants.size


def in_blocks(usable: Indices, most: int, spacing: int = 1) -> Indices:
    """Return up to `most` of the `usable` instants, as blocks x instants, spread over all of them."""
    # Rows closer than half a spacing repeat each other.
    usable = usable[:: int(np.clip(len(usable) // most, max(1, spacing // 2), 2 * spacing))]
    count = min(most, len(usable))
    length = math.ceil(count / BLOCKS)
    starts = np.linspace(0, len(usable) - length, count // length).round().astype(np.intp)
    return usable.take(np.add.outer(starts, np.arange(length)))


def cut(
    trials: Trials, usable: Indices, *, spacing: int, delays: int, horizons: tuple[int, ...], most: int
) -> Rows:
    """Cut up to `most` rows at the `usable` instants. Horizons are in spacings."""
    instants, channels = in_blocks(usable, most, spacing), trials.channels
    ends = [*-np.cumsum((0, *WIDTHS[: delays - 1])), *horizons]
    widths = [*WIDTHS[:delays], *(1 for _ in horizons)]
    boxes = []
    for end, width in zip(ends, widths, strict=True):
        at = instants.ravel() + spacing * end
        earlier = trials.means(at - 1, spacing * width, channels - 1)
        boxes.append(np.insert(trials.means(at, spacing * width), channels, earlier, axis=0))
    values = np.stack(boxes, axis=1)
    values -= values.mean(axis=2, keepdims=True)
    # A channel may rest in all of the rows.
    values /= np.maximum(values[:, 0].std(axis=1), 1e-6)[:, None, None]
    return Rows(
        trials=trials,
        spacing=spacing,
        delays=delays,
        instants=instants,
        values=values[: channels + 1],
        inputs=values[channels + 1 :].reshape(-1, instants.size),
    )
