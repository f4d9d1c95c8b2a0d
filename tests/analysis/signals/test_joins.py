import numpy as np
from scipy.signal import lfilter

from analysis.signals.joins import find_joins


def smooth(samples, seed):
    return lfilter(
        [1], [1, -1.9, 0.95], np.random.default_rng(seed).standard_normal((samples + 200, 4)), axis=0
    )[200:]


def test_one_stretch_has_no_joins():
    assert find_joins(smooth(6000, 0)) == ()
    assert find_joins(1.0 * (np.random.default_rng(0).random((6000, 4)) < 0.002)) == ()


def test_trials_of_one_length():
    assert find_joins(np.vstack([smooth(8, seed) for seed in range(40)])) == tuple(range(8, 320, 8))


def test_trials_of_any_length():
    joins = find_joins(np.vstack([smooth(samples, samples) + samples / 5 for samples in (700, 310, 520)]))
    assert {700, 1010} <= set(joins) <= {700, 701, 702, 1010, 1011, 1012}
