from dataclasses import replace

import numpy as np
import pytest

import analysis
from analysis.links.decision import decide
from analysis.models.wiring import adjacency
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings

LINKS = [(0, 1), (0, 4), (1, 2), (2, 3), (3, 4)]
WIRING = adjacency(LINKS, 5) * 1.0


def measured(strengths, error=1.0, seed=0):
    errors = error * (1 - np.eye(5))
    strengths = strengths + errors * np.random.default_rng(seed).standard_normal((5, 5))
    decision = decide(strengths, errors)
    return analysis.Inference(
        method="circuit",
        verdict="ok",
        scores=decision.scores,
        links=decision.links,
        strengths=strengths,
        errors=errors,
    )


def voted(links, method="granger"):
    return analysis.Inference(method=method, verdict="ok", scores=adjacency(links, 5) * 9.0, links=links)


UNDETERMINED = replace(voted(LINKS), verdict="undetermined", links=[], reason="They are synchronised.")


def test_a_simulated_sweep_gives_the_wiring_and_each_circuits_coupling():
    couplings = [0, 0.004, 0.012, 0.5]
    low_pot = np.array([1, 1, 0.7, 1, 1])
    circuits = CircuitSettings(count=5)
    steps = [
        analysis.infer(simulate(LINKS, k * low_pot, samples=8000, circuits=circuits), 20_000)
        for k in couplings
    ]
    for known in (couplings, None):
        pooled = analysis.pool(steps, known)
        assert (pooled.verdict, pooled.links) == ("ok", LINKS)
        assert 3 not in pooled.steps_used
        np.testing.assert_allclose(pooled.measured_coupling[2], 120 * low_pot, rtol=0.06)


def test_steps_too_weak_alone_decide_together():
    steps = [measured(1.5 * WIRING, seed=seed) for seed in range(30)]
    assert LINKS not in [step.links for step in steps]
    assert analysis.pool(steps, [0.001] * 30).links == LINKS


def test_a_pair_that_ignores_the_tap_is_no_link():
    bypass = 40 * adjacency([(1, 3)], 5)
    steps = [measured(50 * k * WIRING + bypass, seed=k) for k in range(5)]
    pooled = analysis.pool(steps, [0.005 * k for k in range(5)])
    assert (pooled.links, pooled.fixed_pairs) == (LINKS, [(1, 3)])
    assert "every tap" in str(analysis.check_wiring(pooled, LINKS))


def test_a_stuck_potentiometer_loses_no_link():
    steps = [measured(WIRING * np.array([100, *[50 * k] * 4])[:, None], seed=k) for k in range(5)]
    pooled = analysis.pool(steps, [0.005 * k for k in range(5)])
    assert pooled.links == LINKS
    np.testing.assert_allclose(pooled.measured_coupling[:, 0], 100, atol=3)


def test_an_error_below_the_resolution_does_not_add_up():
    leak = 0.8 * adjacency([(1, 3)], 5)
    steps = [replace(measured(leak, seed=k), parameters={"resolution_per_s": 0.4}) for k in range(100)]
    assert analysis.pool(steps).links == []


@pytest.mark.parametrize("method", ["granger", "cc"])
def test_results_without_strengths_vote(method):
    steps = [[], [], [], LINKS[:4], LINKS, LINKS, [*LINKS, (1, 3)], [(0, 2)]]
    assert analysis.pool([voted(links, method) for links in steps]).links == LINKS


def test_measured_links_outweigh_more_steps_of_another_method():
    pooled = analysis.pool([measured(50 * WIRING), voted([(0, 2)]), UNDETERMINED, UNDETERMINED])
    assert (pooled.method, pooled.links) == ("circuit", LINKS)


def test_an_uncoupled_step_does_not_speak_for_undetermined_ones():
    pooled = analysis.pool([voted([]), UNDETERMINED, UNDETERMINED], [0, 0.1, 0.2])
    assert (pooled.verdict, pooled.links) == ("undetermined", [])
    assert "synchronised" in pooled.reason


@pytest.mark.parametrize(
    ("results", "couplings"),
    [([], None), ([UNDETERMINED], [1, 2]), ([UNDETERMINED, replace(UNDETERMINED, scores=np.eye(3))], None)],
)
def test_bad_input_gets_an_error(results, couplings):
    with pytest.raises(analysis.AnalysisError):
        analysis.pool(results, couplings)
