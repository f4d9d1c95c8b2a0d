"""The similarity of each pair of channels, after Tirabassi et al., Sci. Rep. 5, 10829 (2015)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.errors import AnalysisError
from analysis.links.similarity.options import Measure, check_choice
from analysis.links.similarity.symbols import MOST_BINS, PATTERN_LENGTH, binned, ordinal_patterns
from analysis.signals.sampling import Array, Progress, as_samples_by_channels, no_progress

_FEWEST_COMPARED = 4
_MOST_CURVE_VALUES = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Similarity:
    measure: Measure
    matrix: Array
    """Each pair's highest value over the lags, in nats for MI and MIOP. Symmetric, with a zero diagonal."""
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
        """Return the lags from -max_lag to max_lag, positive where j follows i, and the value at each."""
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
    check_choice("measure", measure, Measure)
    samples, channels = values.shape
    shortest = _FEWEST_COMPARED + (PATTERN_LENGTH - 1 if measure == "miop" else 0)
    if samples < shortest:
        raise AnalysisError(f"{measure} needs at least {shortest} samples, but there are {samples}.")
    _check_count("windows", windows, 1, samples // shortest, f" for {samples} samples")
    length = samples // windows
    if max_lag is None:
        max_lag = min(default_max_lag(length), length - shortest)
    _check_count("max_lag", max_lag, 0, length - shortest, f" for windows of {length} samples")
    check_curves(channels, max_lag)
    if bins is not None:
        _check_count("bins", bins, 2, MOST_BINS)
    if threads is not None:
        _check_count("threads", threads, 1, 1024)
    bins = int(bins or min(round(length ** (1 / 3)), MOST_BINS)) if measure == "mi" else None

    # The paper's scaling to unit variance changes none of the three measures, so it is left out.
    series = (_window(values[k * length : (k + 1) * length], detrend) for k in range(windows))
    # Imported here, so that CC does not wait for numba, nor MI for scipy.
    if measure == "cc":
        from analysis.links.similarity.correlation import lagged_correlation

        curves = np.zeros((channels, channels, max_lag + 1))
        for done, window in enumerate(series, 1):
            curves += lagged_correlation(window, max_lag) / windows
            progress(done / windows)
    else:
        from analysis.links.similarity.information import mean_information

        symbols = [ordinal_patterns(window) if bins is None else binned(window, bins) for window in series]
        curves = mean_information(symbols, int(max_lag), threads, progress)
    peaks, lags = curves.max(axis=2), curves.argmax(axis=2)
    leads = (peaks > peaks.T) | np.triu(peaks == peaks.T)
    return Similarity(
        measure=measure,
        matrix=np.maximum(peaks, peaks.T),
        lags=np.where(leads, lags, -lags.T),
        curves=curves,
        windows=int(windows),
        window_samples=int(length),
        max_lag=int(max_lag),
        bins=bins,
    )


def check_curves(channels: int, max_lag: int) -> None:
    if max_lag > (most_lag := _MOST_CURVE_VALUES // channels**2):
        raise AnalysisError(
            f"{channels} channels at {max_lag} lags give {8e-9 * channels**2 * max_lag:.1f} GB of curves, "
            f"and the limit is {8e-9 * _MOST_CURVE_VALUES:.1f} GB. Set max_lag to {most_lag} or less, "
            "or take fewer channels."
        )


def default_max_lag(window_samples: int) -> int:
    """The paper's T / 5, up to T = 3000. Lags that went on growing with T would make the time quadratic."""
    return min(window_samples, 3000) // 5


def _window(x: Array, detrend: bool) -> Array:
    """Return channels x samples."""
    series = np.ascontiguousarray(x.T)
    if detrend:
        time = np.arange(len(x)) - (len(x) - 1) / 2
        series = series - series[:, :1]
        series -= np.outer(series @ time / (time @ time), time)
    return series


def _check_count(name: str, value: object, least: int, most: int, condition: str = "") -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise AnalysisError(
            f"{name} must be a whole number from {least} to {most}{condition}, not {value!r}."
        )
