import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from analysis.errors import AnalysisError
from analysis.links.scoring import best_threshold, pair_values, roc, score
from analysis.models.wiring import adjacency, links_of


def test_a_case_counted_by_hand():
    result = score([(1, 0), (0, 1), (2, 3)], [(0, 1), (1, 2), (0, 2)], 4)
    assert (result.tpr, result.fpr, result.density_error) == pytest.approx((1 / 3, 1 / 3, -1 / 6))
    assert (result.missing, result.extra, result.errors, result.auc) == ([(0, 2), (1, 2)], [(2, 3)], 3, None)


def test_mcc_and_auc_agree_with_scikit_learn_despite_ties():
    random = np.random.default_rng(0)
    truth = links_of(random.random((10, 10)) < 0.2)
    wired = adjacency(truth, 10)
    scores = random.integers(0, 4, (10, 10)) + wired
    result = score(links_of(scores > 3), truth, 10, scores)
    assert result.auc == pytest.approx(roc_auc_score(pair_values(wired), pair_values(scores)))
    assert result.mcc == pytest.approx(matthews_corrcoef(pair_values(wired), pair_values(scores) > 3))
    curve = roc(scores, truth)
    assert [score(links_of(scores > level), truth, 10).tpr for level in curve.thresholds] == list(curve.tpr)


def test_a_wiring_without_links_has_no_tpr():
    result = score([], [], 3, np.zeros((3, 3)))
    assert (result.tpr, result.fpr, result.auc, result.mcc) == (None, 0, None, 1)


def test_the_best_threshold_lies_in_the_gap():
    best = best_threshold([[0, 9, 1], [9, 0, 2], [1, 2, 0]], [(0, 1)])
    assert (best.threshold, best.tpr, best.fpr) == (5.5, 1, 0)
    assert best.n == pytest.approx(1.5 / np.std([9, 1, 2]))


@pytest.mark.parametrize("link", [(0, 3), (-1, 0), (1, 1), (0, 1, 2), (0.5, 1)])
def test_a_link_outside_the_channels_is_refused(link):
    with pytest.raises(AnalysisError, match="from 0 to 2"):
        score([], [link], 3)
