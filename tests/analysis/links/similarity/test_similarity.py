from itertools import permutations

import numpy as np
import ordpy
import pytest
from scipy.signal import detrend
from sklearn.metrics import mutual_info_score

from analysis.errors import AnalysisError
from analysis.links.similarity.similarity import similarity

MEASURES = ["cc", "mi", "miop"]


def slow_series(window, measure, bins):
    if measure == "miop":
        return np.unique(ordpy.ordinal_sequence(window, dx=4), axis=0, return_inverse=True)[1].ravel()
    scaled = (window - window.mean()) / window.std()
    return scaled if measure == "cc" else np.digitize(scaled, np.histogram_bin_edges(scaled, bins)[1:-1])


def slow_curve(first, second, measure, max_lag, bins, lags=None):
    a, b = slow_series(first, measure, bins), slow_series(second, measure, bins)
    m = len(a) - max_lag
    alike = (lambda p, q: abs(np.corrcoef(p, q)[0, 1])) if measure == "cc" else mutual_info_score
    return [alike(a[:m], b[lag : lag + m]) for lag in lags or range(max_lag + 1)]


def walks(samples, channels, seed=0):
    steps = np.random.default_rng(seed).normal(size=(samples, channels))
    return 100 + steps + 0.3 * steps.cumsum(axis=0)


@pytest.mark.parametrize(("measure", "trend"), [("cc", False), ("mi", False), ("miop", False), ("mi", True)])
def test_the_matrix_follows_the_papers_definition(measure, trend):
    x = walks(131, 3)
    windows = x[:130].reshape(2, 65, 3)
    windows = detrend(windows, axis=1) if trend else windows
    curves = np.zeros((3, 3, 14))
    for i, j in permutations(range(3), 2):
        curves[i, j] = np.mean([slow_curve(w[:, i], w[:, j], measure, 13, 4) for w in windows], axis=0)
    result = similarity(x, measure, windows=2, detrend=trend)
    assert result.curves == pytest.approx(curves, abs=1e-10)
    assert result.matrix == pytest.approx(np.maximum(curves.max(2), curves.max(2).T), abs=1e-10)


@pytest.mark.parametrize(
    ("measure", "bins"), [("cc", None), ("mi", 2), ("mi", 5), ("mi", 256), ("miop", None)]
)
def test_counts_past_a_byte_and_a_word(measure, bins):
    x = walks(200_000 if bins == 2 else 5000, 2)
    lags = [0, 63, 64, 130]
    found = similarity(x, measure, 1, 130, bins).curves[1, 0, lags]
    assert found == pytest.approx(slow_curve(x[:, 1], x[:, 0], measure, 130, bins, lags), abs=1e-9)


def test_tied_values_are_ranked_in_order_of_time():
    x = np.random.default_rng(1).integers(0, 3, (200, 2))
    assert similarity(x, "miop").matrix == pytest.approx(
        similarity(x + 1e-6 * np.arange(200)[:, None], "miop").matrix
    )


@pytest.mark.parametrize("measure", MEASURES)
def test_a_delayed_copy_peaks_at_its_lag_and_a_constant_resembles_nothing(measure):
    noise = np.random.default_rng(2).normal(size=3000)
    result = similarity(np.column_stack([np.roll(noise, 7), noise, np.full(3000, 0.1)]), measure)
    lags, values = result.curve(0, 1)
    assert (result.lags[1, 0], result.lags[0, 1], lags[values.argmax()]) == (7, -7, -7)
    assert result.matrix[2] == pytest.approx(0, abs=1e-12)


def test_default_lags_stop_growing_past_windows_of_3000():
    assert [similarity(walks(n, 2), "cc", 1).max_lag for n in (1000, 3000, 30_000)] == [200, 600, 600]


@pytest.mark.parametrize(
    "options",
    [{"measure": "te"}, {"windows": 0}, {"windows": 2.5}, {"windows": 90}, {"max_lag": 9}, {"bins": 1}],
)
def test_impossible_options_are_refused_by_name(options):
    with pytest.raises(AnalysisError, match=next(iter(options))):
        similarity(walks(100, 2), **options)
