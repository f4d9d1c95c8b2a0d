"""Stage: steady tones and trends, through which channels that never met seem to know each other.

Two oscillators at one steady frequency predict each other, because each averages out the other's noise. So
do channels that share hum or a periodic drive. With the tone itself among its columns, a channel gains
nothing from such a partner, while a real link still shows in everything that is not steady.
"""

import numpy as np
from numpy.typing import NDArray

from analysis.links.granger.columns import Columns
from analysis.signals.sampling import Array

_WANDER = 3
"""A tone's amplitude and phase may wander as a polynomial of this degree over the recording."""
_ROWS_PER_TREND = 250
"""For each degree of the trend, which in a short recording would only use up rows."""
_MOST_SHARED = 3
"""Enough for hum or a periodic drive, and two harmonics."""
_LINE, _SURROUNDINGS = 2, 20
"""Half-widths, in units of 1 / duration, of a line under Hann's window and of what it must stand out of."""
_SHARED_SURROUNDINGS = 6
"""The mean spectrum of all channels is smoother, so there a line may stand on the flank of a broad peak."""
_LEAST_LINE_SHARE = 0.8
"""Of the power in its surroundings. An oscillation whose phase diffuses has less, and is no tone."""


def find_tones(x: Array, spacing: int) -> list[list[float]]:
    """Return for each channel, in radians a sample, its main line if it is steady, and those most share."""
    boxes = len(x) // spacing
    points = 1 << boxes.bit_length()
    cell = points / boxes
    taper = np.hanning(boxes)
    main_lines, log_sum = [], np.zeros(points // 2 + 1)
    for channel in x.T:
        means = channel[: boxes * spacing].reshape(boxes, spacing) @ np.ones(spacing)
        means -= means.mean()
        means *= taper / (means.std() or 1.0)
        power = np.abs(np.fft.rfft(means.astype(np.float32), points)) ** 2
        peak = int(power.argmax())
        main_lines.append([peak] if _is_line(power, peak, cell, _SURROUNDINGS) else [])
        log_sum += np.log(power + 1e-20)
    shared = _sharpest_lines(np.exp(log_sum / x.shape[1]), cell)
    peaks = [own + [k for k in shared if not own or abs(k - own[0]) > cell] for own in main_lines]
    return [[2 * np.pi * k / (points * spacing) for k in of_channel] for of_channel in peaks]


def _sharpest_lines(power: Array, cell: float) -> list[int]:
    width = round(_SURROUNDINGS * cell)
    bands = np.pad(power, (0, -len(power) % width), mode="edge").reshape(-1, width)
    sharpest = np.argsort(np.median(bands, axis=1) / bands.max(axis=1))[: 2 * _MOST_SHARED]
    peaks = [int(band * width + bands[band].argmax()) for band in sharpest]
    return [peak for peak in peaks if _is_line(power, peak, cell, _SHARED_SURROUNDINGS)][:_MOST_SHARED]


def _is_line(power: NDArray[np.floating], peak: int, cell: float, surroundings: int) -> bool:
    near, far = round(_LINE * cell), round(surroundings * cell)
    if not far <= peak < len(power) - far:
        return False
    line, around = power[peak - near : peak + near + 1], power[peak - far : peak + far + 1]
    return bool(power[peak] == line.max() and line.sum() > _LEAST_LINE_SHARE * around.sum())


def tone_columns(tones: list[float], instants: NDArray[np.intp]) -> Columns:
    """Return the columns that span a trend, and each of the `tones` as it wanders."""
    phases = (np.multiply.outer(tones, instants.ravel()) % (2 * np.pi)).astype(np.float32)
    envelopes = np.vander(np.linspace(-1, 1, instants.size), _WANDER + 1).T.astype(np.float32)
    columns: Columns = np.concatenate([np.cos(phases), np.sin(phases)])[:, None] * envelopes
    # A trend is a tone of no frequency.
    trend = envelopes[::-1][1 : 1 + instants.size // _ROWS_PER_TREND]
    return np.vstack([trend, columns.reshape(-1, instants.size)])
