import numpy as np
import pytest

from analysis.links.results import Inference
from analysis.links.slips import slipping_circuits
from analysis.models.wiring import adjacency

RING = [(0, 1), (0, 3), (1, 2), (2, 3)]
TAPS = np.array([0, 6, 18, 30, 18, 6])


def slips(true_taps):
    """Circuit 0 is at `true_taps`, and the bench has twice the usual scale."""
    results = []
    for tap, true_tap in zip(TAPS, true_taps, strict=True):
        strengths = 10 * np.array([[true_tap], [tap], [tap], [tap]]) * adjacency(RING, 4)
        errors = 3 * (1 - np.eye(4))
        results.append(
            Inference(
                method="circuit",
                verdict="ok",
                scores=strengths,
                links=RING,
                strengths=strengths,
                errors=errors,
            )
        )
    return slipping_circuits(results, np.tile(TAPS[:, None] * 5e-4, 4), None, 5e-4)


@pytest.mark.parametrize("true_taps", [TAPS, 1.1 * TAPS, TAPS + 1])
def test_a_gain_error_or_the_chips_linearity_is_no_slip(true_taps):
    assert slips(true_taps) == {}


def test_missed_pulses_are_found_from_the_step_at_which_they_began():
    assert slips([0, 6, 18, 27, 17, 10]) == {0: 3}
    assert slips([0, 6, 6, 6, 6, 6]) == {0: 2}
