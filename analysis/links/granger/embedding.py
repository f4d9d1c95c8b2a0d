"""Signals cut into rows of a past and a future."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.links.granger.columns import Columns, combine, products, whitening
from analysis.signals.sampling import Array

WIDTHS = (1, 1, 1, 1, 2, 2, 4, 4)
"""Each delayed value is a mean over so many spacings, which damps noise and reaches far with few columns."""
BLOCKS = 96
_FEWEST_BOXES = 32
_SCALE_CHANNELS = 8
# A row is wild if its squared Mahalanobis distance is this many times the channel's 95th percentile.
_WILD, _MOST_WILD = 30.0, 0.02


@dataclass(frozen=True, kw_only=True)
class Rows:
    """Values around some instants, in each channel's standard deviations. Instants are the last axis."""

    values: Columns
    """Channels x (delays, the latest first, then horizons) x instants.

    One more channel follows the real ones: the last of them a sample earlier. So `values[k - 1]` is what a
    scanning converter read just before channel k, also for k = 0.
    """
    scales: Array
    """Each real channel's standard deviation, times the spacing."""
    delays: int
    instants: NDArray[np.intp]
    """Blocks x instants in a block: the first sample of each row's future."""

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


def spread(channels: int, most: int) -> list[int]:
    """Return up to `most` evenly spread channels, to stand for all of them."""
    return [int(k) for k in np.linspace(0, channels - 1, min(most, channels)).round()]


def time_scale(x: Array) -> int:
    """Return the power of two, in samples, over which the signals change most.

    This is the peak of the Allan variance: about 0.4 of the period of an oscillator, and 1 for a map.
    """
    peaks = []
    for channel in spread(x.shape[1], _SCALE_CHANNELS):
        means = x[:, channel].copy()
        variances: list[float] = []
        while len(means) >= _FEWEST_BOXES or not variances:
            early, late = means[:-1:2], means[1::2]
            variances.append(float(np.mean((late - early) ** 2)))
            means = (early + late) / 2
        peaks.append(np.argmax(variances))
    return int(2 ** round(float(np.median(peaks))))


def cut(x: Array, *, spacing: int, delays: int, horizons: tuple[int, ...], most: int) -> Rows:
    """Cut up to `most` rows, in blocks that are spread over the whole of `x`. Horizons are in spacings."""
    edges = -spacing * np.cumsum((0, *WIDTHS[:delays]))
    ends = spacing * np.array(horizons)
    reach, ahead = -edges[-1], ends.max()
    room = len(x) - reach - ahead
    stride = int(np.clip(room // most, max(1, spacing // 2), 2 * spacing))
    count = min(most, room // stride)
    length = math.ceil(count / BLOCKS)
    starts = 1 + np.linspace(0, room - length * stride, count // length).round().astype(np.intp)
    within = reach + stride * np.arange(length)
    opening = np.concatenate([edges[1:], ends - spacing])[:, None] + within
    closing = np.concatenate([edges[:-1], ends])[:, None] + within
    span = closing.max()
    origin = np.append(x[0], x[0, -1])
    # Any rough size will do to keep the values within the range of single precision.
    rough = np.ptp(x[:: 1 + len(x) // 1000], axis=0)
    rough[rough == 0] = 1
    rough = np.append(rough, rough[-1])
    boxes = np.empty((len(origin), len(opening), len(starts), length), np.float32)
    sums = np.zeros((span + 1, len(origin)))
    for block, start in enumerate(starts):
        sums[1:, :-1], sums[1:, -1] = x[start : start + span], x[start - 1 : start - 1 + span, -1]
        sums[1:] -= origin
        sums /= rough
        np.cumsum(sums, axis=0, out=sums)
        boxes[:, :, block] = (sums[closing] - sums[opening]).transpose(2, 0, 1)
    values, instants = boxes.reshape(*boxes.shape[:2], -1), starts[:, None] + within
    values -= values.mean(axis=2, keepdims=True)
    if _skip_glitches(values, instants.reshape(-1)):
        values -= values.mean(axis=2, keepdims=True)
    scales = values[:, 0].std(axis=1, dtype=float)
    scales[scales < 1e-6] = 1
    values /= scales.astype(np.float32)[:, None, None]
    return Rows(values=values, scales=(scales * rough)[:-1], delays=delays, instants=instants)


def _skip_glitches(values: Columns, instants: NDArray[np.intp]) -> bool:
    """Overwrite the rows that a spike or a step passes through with others, and say if there were any."""
    wild = np.zeros(len(instants), bool)
    for channel in values[:-1]:
        covariance = products(channel, channel)
        distances = np.square(combine(whitening(covariance / (covariance[0, 0] or 1)), channel)).sum(axis=0)
        here = distances > _WILD * np.quantile(distances[::5], 0.95)
        # Spikes that are more common are the signal.
        wild |= here & (here.mean() < _MOST_WILD)
    bad, good = np.flatnonzero(wild), np.flatnonzero(~wild)
    if not 0 < len(bad) < len(good) / 2:
        return False
    stand_ins = good[np.searchsorted(good, bad) - 1 - np.arange(len(bad)) % min(len(good), 32)]
    values[:, :, bad], instants[bad] = values[:, :, stand_ins], instants[stand_ins]
    return True
