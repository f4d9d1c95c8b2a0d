import numpy as np
import pytest
from scipy import signal, stats

from analysis import AnalysisError, infer


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def test_var_is_the_f_test_of_two_regressions():
    x = noise(600, 3)
    x[2:, 1] += 0.5 * x[:-2, 0]
    result = infer(x, 1, "var")
    assert (result.directed_links, result.parameters["order"]) == ([(0, 1)], 2)
    design = np.column_stack([x[9:-1], x[8:-2], np.ones(590)])
    full, less = (
        np.linalg.lstsq(columns, x[10:, 1])[1][0] for columns in (design, design[:, [0, 1, 3, 4, 6]])
    )
    f = (less - full) / 2 / (full / 583)
    assert (result.scores[1, 2], result.p_values[1, 2]) == pytest.approx((f, stats.f.sf(f, 2, 583)))


def test_partial_tells_a_link_from_a_path():
    result = infer(noise(600, 4).cumsum(axis=1), 1, "partial")
    assert result.links == [(0, 1), (1, 2), (2, 3)]


def test_partial_finds_no_link_between_independent_signals_with_a_longer_memory():
    assert infer(signal.lfilter([1], [1, -1.7, 0.9], noise(3000, 30), axis=0), 1, "partial").links == []


@pytest.mark.parametrize("method", ["var", "partial"])
def test_baselines_take_trials_and_inputs_and_check_their_own(method):
    drive = np.random.default_rng(1).standard_normal((900, 1))
    x = noise(900, 2) + drive + np.roll(drive, 1)
    assert infer(x.reshape(9, 100, 2), 1, method).links == [(0, 1)]
    assert infer(x, 1, method, inputs=np.hstack([drive, np.roll(drive, 1)])).links == []
    assert "too few" in infer(noise(5, 3), 1, method).reason
    with pytest.raises(AnalysisError, match="alpha"):
        infer(x, 1, method, alpha=2)
