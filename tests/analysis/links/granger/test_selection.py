"""The selection rule on made-up estimates, whose errors are known."""

import numpy as np
import pytest

from analysis.links.granger.selection import indirect_paths, least_shown, select

ONES = np.ones((20, 20))


def estimates(seed=0):
    return np.random.default_rng(seed).standard_normal((20, 20))


def believed(sizes, doubt=5.0):
    return select(sizes, ONES, indirect_paths(sizes), doubt=doubt)


@pytest.mark.parametrize("understated", [1, 1.25])
def test_noise_alone_makes_no_link_likely(understated):
    assert not any(believed(understated * estimates(seed)).likely for seed in range(5))


def test_a_lone_link_is_sure_from_about_the_stated_size():
    sizes, least = estimates(), least_shown(5.0, 20)
    sizes[3, 7] = least + 0.5
    assert np.argwhere(believed(sizes).sure).tolist() == [[3, 7]]
    sizes[3, 7] = least - 1
    assert not believed(sizes).sure.any()


def test_weak_links_are_found_together_and_their_probabilities_hold():
    linked = np.triu(np.random.default_rng(1).random((20, 20)) < 0.3, 1)
    linked |= linked.T
    belief = believed(estimates() + 3.0 * linked)
    assert belief.sure[linked].mean() > 0.6
    assert belief.sure[~linked].sum() <= 2
    assert belief.chances.sum() == pytest.approx(linked.sum(), rel=0.15)


def test_a_leak_that_all_paths_share_is_no_link():
    ring = sum(np.roll(np.eye(20), k, axis=1) for k in (1, -1))
    second = sum(np.roll(np.eye(20), k, axis=1) for k in (2, -2))
    np.testing.assert_array_equal(believed(estimates() + 100 * ring + 15 * second).sure, ring > 0)
