from itertools import combinations

import numpy as np
import pytest

from analysis.dynamics.synchrony import hysteresis, synchrony

TIME_S = np.arange(8000)[:, None] / 20_000


def test_skew_and_a_dead_channel_do_not_hide_synchrony():
    delays_s = np.arange(4) / 80_000
    result = synchrony(np.sin(7000 * (TIME_S + delays_s)) * [1, 1, 0, 1], 20_000, delays_s)
    assert (result.order_parameter, result.mean_phase_locking) == pytest.approx((1, 1), abs=1e-5)
    assert result.error_v < 1e-3
    assert not result.phase_locking[2].any()


def test_only_equal_frequencies_lock():
    x = np.sin(2 * np.pi * TIME_S * [1000, 1000, 1100] + [0, 2, 0])
    result = synchrony(x, 20_000)
    assert result.phase_locking[0] == pytest.approx([1, 1, 0], abs=0.01)
    assert result.frequencies_hz == pytest.approx([1000, 1000, 1100], abs=0.1)
    assert result.error_v == pytest.approx(np.mean([np.abs(a - b).mean() for a, b in combinations(x.T, 2)]))


def test_hysteresis_of_a_loop_with_repeats():
    loop = hysteresis([0, 1, 1, 2, 3, 2, 1, 0], [0, 0, 0.2, 0.1, 1, 1, 0.1, 0])
    assert loop.up == pytest.approx([0, 0.1, 0.1, 1])
    assert (loop.area, loop.widest_gap, loop.widest_at) == pytest.approx((0.9, 0.9, 2))


@pytest.mark.parametrize("couplings", [[], [1], [1, 1], [0, 1, 2], [0, 1, 2, 0, 1, 2]])
def test_sweeps_that_never_come_down_have_no_hysteresis(couplings):
    assert hysteresis(couplings, couplings) is None


def test_a_shuffled_sweep_has_no_hysteresis():
    couplings = np.random.default_rng(0).permutation(34) / 100
    assert hysteresis(couplings, couplings**2) is None
