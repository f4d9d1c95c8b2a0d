import numpy as np
import pytest

from analysis import interactions

DT = 0.1


def phases(pull, seed=0):
    """Six noisy oscillators, three of them near 1 rad/s. `pull(phases, time)` is all that acts on them."""
    random, omegas = np.random.default_rng(seed), np.array([0.97, 1.0, 1.04, 1.45, 1.9, 0.55])
    path = [random.uniform(0, 6, 6)]
    for k, kick in enumerate(random.normal(0, 0.05 * DT**0.5, (12_000, 6))):
        path.append(path[-1] + DT * (omegas + pull(path[-1], k * DT)) + kick)
    return np.array(path)


def test_the_other_three_body_form_does_not_pass_for_no_coupling():
    found = interactions(phases(lambda p, _: 0.04 * np.sin(p[1] + p[4] - 2 * p[5]) * np.eye(6)[5]), DT)
    assert found.type == "undetermined"
    assert "sin(phi_j + phi_l - 2 phi_i), as from oscillators 1 and 4 on 5" in found.reason


@pytest.mark.parametrize("driven", [True, False])
def test_a_group_that_is_locked_by_a_drive_is_told_from_one_that_locks_itself(driven):
    def pull(p, time):
        return 0.08 * np.sin(([time] if driven else p[:3]) - p[:, None]).mean(axis=1) * (np.arange(6) < 3)

    found = interactions(phases(pull), DT)
    assert ("follow a drive at 0.159" in (found.reason or "")) == driven
    assert (found.type == "undetermined") == driven
