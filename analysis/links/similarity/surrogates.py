"""Whether two channels are more alike than they are when shifted against each other in time.

A shifted copy keeps everything that belongs to one oscillator, such as its spectrum and its wave form, so it
is the surrogate. Oscillators of near-equal frequency are alike at any shift, which would hide a coupling.
Each channel is therefore first rid of what its own past predicts (Haugh, JASA 71, 378, 1976). What is left
of two channels is correlated at all cyclic shifts at once, and the shifts within the lags that are searched
are judged against all the others.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.linalg import solve_toeplitz
from scipy.ndimage import uniform_filter1d

from analysis.signals.sampling import Array, Progress

Singles = NDArray[np.float32]

FEWEST_SAMPLES = 200
_SEGMENT_SAMPLES = 32_768
# Enough to fill the transform's vectors, and few enough to bound the memory.
_CHANNELS_AT_ONCE = 4
_TINY = 1e-30
_LONGEST_PREDICTOR = 256
# White noise of this share of the variance is assumed on top. Without it, whitening would lift the noise
# floor, where a card's channels have pick-up in common, to the level of the signal.
_NOISE_FLOOR = 0.3
_BURST_SAMPLES = 512
_QUIET_SHARE = 0.05
_CLIP_SIGMAS = 4.0
# Shifts are judged by the highest value in each block, which spans a few cycles at the usual rates.
_WIDEST_BLOCK = 64
_FEWEST_BLOCKS = 100
# Ghosting puts up to 1 % of one channel into the next. That correlates what is left of them by up to 0.04,
# which a long recording would find significant.
_LEAST_CORRELATION = 0.05


def shift_p_values(x: Array, max_lag: int, progress: Progress) -> Array:
    """Return, for each pair of `numpy.triu_indices`, the chance of so high a correlation at a near lag."""
    samples, channels = x.shape
    segments = max(1, samples // max(_SEGMENT_SAMPLES, 8 * max_lag))
    length = fft.next_fast_len(-(-samples // segments), real=True)
    errors = np.vstack(
        [_residuals(x[:, k : k + _CHANNELS_AT_ONCE]) for k in range(0, channels, _CHANNELS_AT_ONCE)]
    )
    cut = errors[:, : errors.shape[1] // segments * segments].reshape(channels, segments, -1)
    spectra = fft.rfft(cut, length)
    width = min(_WIDEST_BLOCK, length // _FEWEST_BLOCKS)
    side = round(min(max_lag, length // 8) / width)
    chances = []
    for i in range(channels - 1):
        correlation = fft.irfft(np.einsum("sf,jsf->jf", spectra[i].conj(), spectra[i + 1 :]), length)
        centred = np.roll(np.abs(correlation), side * width + width // 2, axis=1)
        peaks = centred[:, : length // width * width].reshape(len(centred), -1, width).max(axis=2)
        chances.append(_chance(peaks[:, : 2 * side + 1].astype(float), peaks[:, 2 * side + 1 :]))
        progress((i + 1) / (channels - 1))
    return np.concatenate(chances)


def _residuals(x: Array) -> Singles:
    """Return a row for each channel: the errors of a linear prediction, evened out and of unit energy."""
    order = min(_LONGEST_PREDICTOR, len(x) // 20)
    padded = fft.next_fast_len(len(x) + order, real=True)
    rows = np.ascontiguousarray(x.T - x[0, :, None])
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.maximum(np.ptp(rows, axis=1, keepdims=True), np.finfo(float).tiny)
    spectra = fft.rfft(rows.astype(np.float32), padded)
    covariances = fft.irfft(np.abs(spectra) ** 2, padded)[:, : order + 1].astype(float)
    covariances[:, 0] = (1 + _NOISE_FLOOR) * covariances[:, 0] + _TINY
    taps = np.array([np.append(1, -solve_toeplitz(c[:-1], c[1:])) for c in covariances], np.float32)
    errors: Singles = fft.irfft(spectra * fft.rfft(taps, padded), padded)[:, order : len(x)]
    # Bursts of intermittent circuits can meet by chance, and a glitch can hit all channels.
    power = uniform_filter1d(errors**2, _BURST_SAMPLES) + _QUIET_SHARE * errors.var(axis=1, keepdims=True)
    errors /= np.sqrt(power + _TINY)
    limits = _CLIP_SIGMAS * errors.std(axis=1, keepdims=True)
    errors = np.clip(errors, -limits, limits)
    errors -= errors.mean(axis=1, keepdims=True)
    errors /= np.linalg.norm(errors, axis=1, keepdims=True) + _TINY
    return errors


def _chance(near: Array, surrogates: Singles) -> Array:
    """Judge the blocks around lag 0 by the tail of a Gumbel law with the surrogates' mean and variance.

    The block at lag 0 has half of the error rate to itself, and the others share the rest.
    """
    scale = np.maximum(surrogates.std(axis=1, keepdims=True), 1e-12) * np.sqrt(6) / np.pi
    excess = np.maximum((near - surrogates.mean(axis=1, keepdims=True)) / scale + np.euler_gamma, 0)
    chances = np.where(near > _LEAST_CORRELATION, np.exp(-excess), 1)
    blocks = near.shape[1]
    least: Array = np.minimum(chances[:, blocks // 2], blocks * chances.min(axis=1))
    return np.minimum(1, 2 * least)
