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

from analysis.signals import Array, Progress

Singles = NDArray[np.float32]

FEWEST_SAMPLES = 200
_SEGMENT_SAMPLES = 32_768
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
# Ghosting puts up to 1 % of one channel into the next, and a long recording would find that significant.
_LEAST_CORRELATION = 0.03


def shift_p_values(x: Array, max_lag: int, progress: Progress) -> Array:
    """Return, for each pair of `numpy.triu_indices`, the chance of so high a correlation at a near lag."""
    samples, channels = x.shape
    segments = max(1, samples // max(_SEGMENT_SAMPLES, 8 * max_lag))
    length = fft.next_fast_len(-(-samples // segments), real=True)
    spectra = np.array([_residual_spectra(series, segments, length) for series in x.T])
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


def _residual_spectra(series: Array, segments: int, length: int) -> NDArray[np.complex64]:
    """Return the spectrum of each segment of the errors of a linear prediction, scaled to unit energy."""
    if not np.ptp(series):
        return np.zeros((segments, length // 2 + 1), np.complex64)
    order = min(_LONGEST_PREDICTOR, len(series) // 20)
    padded = fft.next_fast_len(len(series) + order, real=True)
    spectrum = fft.rfft(((series - series.mean()) / np.ptp(series)).astype(np.float32), padded)
    covariance = fft.irfft(np.abs(spectrum) ** 2, padded)[: order + 1].astype(float)
    covariance[0] *= 1 + _NOISE_FLOOR
    taps = np.append(1, -solve_toeplitz(covariance[:-1], covariance[1:])).astype(np.float32)
    errors: Singles = fft.irfft(spectrum * fft.rfft(taps, padded), padded)[order : len(series)]
    # Bursts of intermittent circuits can meet by chance, and a glitch can hit all channels. Even them out.
    errors /= np.sqrt(uniform_filter1d(errors**2, _BURST_SAMPLES) + _QUIET_SHARE * errors.var() + 1e-30)
    errors = np.clip(errors, -_CLIP_SIGMAS * errors.std(), _CLIP_SIGMAS * errors.std())
    errors -= errors.mean()
    errors /= np.linalg.norm(errors) or 1
    spectra: NDArray[np.complex64] = fft.rfft(
        errors[: len(errors) // segments * segments].reshape(segments, -1), length
    )
    return spectra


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
