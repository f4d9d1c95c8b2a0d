import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

from analysis.higher_order.blocks import join_blocks
from analysis.higher_order.results import Interactions
from analysis.higher_order.statistics import dominant_kind, score_couplings, z_statistic
from analysis.models.couplings import kind_of


def result(pairwise=(), three_body=(), **fields):
    fields.setdefault("type", kind_of(bool(pairwise), bool(three_body)))
    return Interactions(method="x", oscillators=4, pairwise=[*pairwise], three_body=[*three_body], **fields)


def test_the_z_test_of_equation_13():
    overall = 19 / 792
    assert z_statistic(13, 6, 12) == pytest.approx(
        (13 / 132 - 6 / 660) / np.sqrt(overall * (1 - overall) * (1 / 132 + 1 / 660))
    )
    verdicts = [dominant_kind(*counts, 12) for counts in ((13, 6), (1, 66), (7, 33), (0, 0))]
    assert verdicts == ["pairwise", "three-body", "mixture", "none"]


def test_scores_count_both_kinds():
    truth = result([(0, 1, 1.0), (1, 2, 1.0)], [(0, 1, 2, 2.0)])
    found = result([(0, 1, 1.5), (2, 1, 0.5)], [(0, 1, 2, 2.0)])
    pairs, triples = score_couplings(found, truth, (0.5, 1.0))
    assert (pairs.hits, pairs.false, pairs.missed, triples.wrong) == (1, 1, 1, 0)
    assert pairs.mean_squared_error == pytest.approx((1 + 1 + 4) / 12)
    assert (pairs + triples).mcc == pytest.approx(
        matthews_corrcoef([1, 1, 1, 0] + [0] * 20, [1, 1, 0, 1] + [0] * 20)
    )


def test_blocks_vote_by_their_length_and_undetermined_ones_not_at_all():
    blocks = [
        result([(0, 1, 1.0)], pairwise_confidence=[1.0]),
        result([(0, 1, 4.0)], [(0, 1, 2, 1.0)], pairwise_confidence=[0.7], three_body_confidence=[1.0]),
        result(type="undetermined"),
    ]
    joined = join_blocks(blocks, [200, 100, 1000])
    assert (joined.type, joined.pairwise, joined.three_body) == ("pairwise", [(0, 1, 2.0)], [])
    assert joined.pairwise_confidence == pytest.approx([0.9])
    assert join_blocks(blocks[2:] * 2, [1, 1]).type == "undetermined"
