import numpy as np

from analysis.links.decision import decide
from analysis.models.wiring import adjacency


def decided(entries, errors=1.0):
    strengths = np.zeros((4, 4))
    for place, strength in entries.items():
        strengths[place] = strength
    return decide(strengths, np.zeros((4, 4)) + errors)


def test_two_directions_that_agree_make_a_link_that_neither_would():
    assert decided({(0, 1): 4.0}).links == []
    assert decided({(0, 1): 4.0, (1, 0): 4.0}).links == [(0, 1)]


def test_a_one_way_link_stays_one_way():
    decision = decided({(2, 1): 20.0})
    assert (decision.scores[2, 1], decision.scores[1, 2], decision.typical) == (20, 0, 20)
    np.testing.assert_array_equal(np.argwhere(adjacency(decision.links, 4)), [[1, 2], [2, 1]])


def test_a_pair_is_open_if_its_error_could_hide_a_typical_link():
    errors = np.ones((4, 4))
    errors[2, 3] = errors[3, 2] = 10
    errors[0, 3] = errors[3, 0] = np.inf
    assert decided({(0, 1): 20.0, (1, 0): 20.0}, errors).open_pairs == [(2, 3)]


def test_a_direction_is_sure_only_on_its_own_evidence():
    decision = decided({(2, 1): 7.5})
    assert decision.scores[1, 2] > 5
    assert decision.directed_links == [(1, 2)]


def test_a_weighted_wiring_must_rule_out_its_weakest_kind_of_link():
    strong = {(0, 1): 50.0, (1, 0): 50.0, (0, 2): 50.0, (2, 0): 50.0}
    errors = np.ones((4, 4))
    errors[2, 3] = errors[3, 2] = 6
    assert decided(strong, errors).open_pairs == []
    assert decided({**strong, (1, 2): 10.0}, errors).open_pairs == [(2, 3)]
