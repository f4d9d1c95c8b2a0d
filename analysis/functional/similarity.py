"""The similarity of each pair of channels, after Tirabassi et al., Sci. Rep. 5, 10829 (2015)."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.errors import AnalysisError
from analysis.functional.options import Measure
from analysis.functional.symbols import MOST_BINS, PATTERN_LENGTH, binned, ordinal_patterns
from analysis.signals import Array, Progress, as_samples_by_channels, no_progress, share

LONGEST_DEFAULT_LAG = 600
"""The paper's T / 5 at T = 3000. Lags that went on growing with T would make the time quadratic."""

FEWEST_COMPARED = 4
_MOST_CURVE_VALUES = 100_000_000

Prepared = NDArray[np.float64] | NDArray[np.uint8]
"""Windows x channels x samples, as a measure compares them: values for CC, symbols for MI and MIOP."""


@dataclass(frozen=True, kw_only=True)
class Similarity:
    measure: Measure
    matrix: Array
    """Each pair's highest similarity over the lags. Symmetric, with a zero diagonal. MI and MIOP are in nats."""
    lags: NDArray[np.intp]
    """Entry [i][j] is the lag of that highest value, in samples: positive where j follows i."""
    curves: Array
    """Entry [i, j, lag] compares i with j that many samples later, averaged over the windows."""
    windows: int
    window_samples: int
    max_lag: int
    bins: int | None
    """For MI only."""

    def curve(self, i: int, j: int) -> tuple[NDArray[np.intp], Array]:
        """Return the lags from -max_lag to max_lag, positive where j follows i, and the similarity at each."""
        lags = np.arange(-self.max_lag, self.max_lag + 1)
        return lags, np.concatenate([self.curves[j, i, :0:-1], self.curves[i, j]])


def similarity(
    x: ArrayLike,
    measure: Measure = "mi",
    windows: int = 10,
    max_lag: int | None = None,
    bins: int | None = None,
    *,
    detrend: bool = False,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Similarity:
    """Compare all pairs of the channels of `x` (samples x channels) by "cc", "mi" or "miop".

    `x` is cut into `windows` of T samples. The measure is averaged over them at each lag, and its highest
    value over the lags and both orders of the pair is kept. By default `max_lag` is T // 5 but at most 600,
    and MI has round(T ** (1/3)) `bins`. `detrend` takes a straight line out of each window, as unwrapped
    phases need. MI and MIOP use `threads` cores, by default all.
    """
    values = as_samples_by_channels(x)
    if measure not in get_args(Measure):
        raise AnalysisError(f"There is no measure {measure!r}. Choose from {', '.join(get_args(Measure))}.")
    samples, channels = values.shape
    shortest = FEWEST_COMPARED + (PATTERN_LENGTH - 1 if measure == "miop" else 0)
    _check_count("windows", windows, 1, max(samples // shortest, 1), f" for {samples} samples")
    length = samples // windows
    if length < shortest:
        raise AnalysisError(f"{measure} needs at least {shortest} samples, but there are {samples}.")
    if max_lag is None:
        max_lag = min(length // 5, LONGEST_DEFAULT_LAG, length - shortest)
    _check_count("max_lag", max_lag, 0, length - shortest, f" for windows of {length} samples")
    _check_count("max_lag", max_lag, 0, _MOST_CURVE_VALUES // channels**2, f" for {channels} channels")
    if bins is not None:
        _check_count("bins", bins, 2, MOST_BINS)
    if threads is not None:
        _check_count("threads", threads, 1, 1024)
    bins = (bins or min(round(length ** (1 / 3)), MOST_BINS)) if measure == "mi" else None

    curves = np.zeros((channels, channels, max_lag + 1))
    for k in range(windows):
        window = prepare(values[k * length : (k + 1) * length], measure, 1, bins, detrend)
        curves += compare(window, window, max_lag, threads, share(progress, k, windows))[0, 0]
    curves /= windows
    peaks, lags = curves.max(axis=2), curves.argmax(axis=2)
    leads = (peaks > peaks.T) | np.triu(peaks == peaks.T)
    return Similarity(
        measure=measure,
        matrix=np.maximum(peaks, peaks.T),
        lags=np.where(leads, lags, -lags.T),
        curves=curves,
        windows=windows,
        window_samples=length,
        max_lag=max_lag,
        bins=bins,
    )


def prepare(x: Array, measure: Measure, windows: int, bins: int | None, detrend: bool) -> Prepared:
    """Cut `x` into windows and make them ready for `compare`.

    The paper's scaling to unit variance changes none of the three measures, so it is left out.
    """
    length = len(x) // windows
    series = np.ascontiguousarray(x[: windows * length].reshape(windows, length, -1).swapaxes(1, 2))
    if detrend:
        time = np.arange(length) - (length - 1) / 2
        series = series - series[..., :1]
        series -= (series @ time / (time @ time))[..., None] * time
    if measure == "miop":
        return ordinal_patterns(series)
    return series if bins is None else binned(series, bins)


def compare(
    firsts: Prepared, seconds: Prepared, max_lag: int, threads: int | None, progress: Progress
) -> Array:
    """Return entry [v, w, i, j, lag]: window v of channel i against window w of channel j, `lag` later."""
    # Imported here, so that CC does not wait for numba, nor MI for scipy.
    if firsts.dtype == np.uint8:
        from analysis.functional.information import lagged_information

        return lagged_information(
            np.asarray(firsts, np.uint8), np.asarray(seconds, np.uint8), max_lag, threads, progress
        )
    from analysis.functional.correlation import lagged_correlation

    correlation = lagged_correlation(np.asarray(firsts, float), np.asarray(seconds, float), max_lag)
    progress(1.0)
    return correlation


def _check_count(name: str, value: object, least: int, most: int, condition: str = "") -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise AnalysisError(
            f"{name} must be a whole number from {least} to {most}{condition}, not {value!r}."
        )
