"""The method `partial`: partial correlation of each channel's first-order autoregressive residuals."""

import numpy as np
from scipy import fft, special

from analysis.fitting.correlations import partial_correlations
from analysis.links.baselines.options import BaselineOptions
from analysis.links.results import Inference, too_few_samples
from analysis.links.similarity.thresholds import discoveries
from analysis.signals.joins import elapsed
from analysis.signals.sampling import Array, Progress, Signals


def infer(signals: Signals, options: BaselineOptions, progress: Progress) -> Inference:
    samples, channels = signals.x.shape
    x = (
        signals.x
        if signals.inputs is None
        else np.hstack([signals.x, signals.inputs[:, np.ptp(signals.inputs, axis=0) > 0]])
    )
    at = np.flatnonzero(elapsed(np.arange(samples), signals.joins))
    freedom = len(at) - x.shape[1] - 2
    if freedom < 1:
        return too_few_samples("partial", samples, channels)
    now, before = (values - values.mean(axis=0) for values in (x[at], x[at - 1]))
    now -= before * (np.vecdot(now.T, before.T) / (np.vecdot(before.T, before.T) + 1e-300))
    partial = partial_correlations(now.T @ now + 1e-300 * np.eye(x.shape[1]))[:channels, :channels]
    scores = (
        np.abs(np.arctanh(partial))
        * np.sqrt(freedom / _inflation(now[:, :channels]))
        * (1 - np.eye(channels))
    )
    p_values = special.erfc(scores / np.sqrt(2))
    pairs = np.column_stack(np.triu_indices(channels, 1))
    found = discoveries(p_values[tuple(pairs.T)], options.alpha)
    progress(1.0)
    return Inference(
        method="partial",
        verdict="ok",
        scores=scores,
        links=[(i, j) for i, j in pairs[found].tolist()],
        p_values=p_values,
        parameters={"alpha": options.alpha},
    )


def _inflation(residuals: Array) -> Array:
    """The factor by which their own memory widens the variance of each pair's correlation.

    Bartlett's formula is the sum over the lags of the product of the two autocorrelations, up to 2 sqrt(n).
    """
    samples = len(residuals)
    lags = min(round(2 * samples**0.5), samples - 1)
    length = fft.next_fast_len(samples + lags, real=True)
    own = np.array([fft.irfft(abs(fft.rfft(each, length)) ** 2, length)[: lags + 1] for each in residuals.T])
    later = own[:, 1:] / (own[:, :1] + 1e-300)
    return np.asarray(np.maximum(1 + 2 * later @ later.T, 1))
