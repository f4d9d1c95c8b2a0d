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


UNDETERMINED = replace(
    voted(LINKS), verdict="undetermined", links=[], sure_links=[], reason="They are synchronised."
)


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


SWEEP = [0.005 * k for k in range(6)]


def sweep_with(strengths_of_step):
    return [measured(strengths_of_step(k), seed=k) for k in range(6)]


@pytest.mark.parametrize("last", [2, 3, 5])
@pytest.mark.parametrize("kind", ["cut", "made"])
def test_a_link_that_goes_or_comes_is_placed_between_two_steps(kind, last):
    one = adjacency([(1, 2)], 5)
    steps = sweep_with(lambda k: 50 * k * (WIRING - one * ((k >= last) == (kind == "cut"))))
    pooled = analysis.pool(steps, SWEEP, names="abcde")
    assert pooled.warnings == [f"The link between b and c was {kind} between steps {last} and {last + 1}."]
    assert (pooled.links, pooled.fixed_pairs) == (LINKS, [])
    assert pooled.strengths[1, 2] == pytest.approx(250, rel=0.05)
    assert analysis.check_wiring(pooled, LINKS).findings == pooled.warnings


@pytest.mark.parametrize("first_wrong", [1, 2, 3, 5])
def test_steps_after_a_power_cut_are_named(first_wrong):
    steps = sweep_with(lambda k: (50 * k + 240 * (k >= first_wrong)) * WIRING)
    pooled = analysis.pool(steps, SWEEP, strength_per_coupling=10_000)
    wrong = [label.step for label in pooled.wrong_labels]
    assert wrong == list(range(first_wrong, 6))
    assert "not coupled as labelled" in pooled.warnings[0]
    assert (pooled.links, pooled.changes) == (LINKS, [])


@pytest.mark.parametrize("into_first", [lambda k: 100, lambda k: 35 * k], ids=["stuck", "misses pulses"])
def test_one_potentiometer_astray_is_named(into_first):
    steps = sweep_with(lambda k: WIRING * np.array([into_first(k), *[50 * k] * 4])[:, None])
    wrong = analysis.pool(steps, SWEEP).wrong_labels
    assert {tuple(label.circuits) for label in wrong} == {(0,)}
    assert {3, 4, 5} <= {label.step for label in wrong}


def test_a_sound_bench_with_another_scale_a_weak_wire_and_a_wiper_one_tap_off_has_true_labels():
    weights = WIRING - 0.6 * adjacency([(0, 1), (0, 4)], 5)
    gains = np.array([1.04, 0.96, 1, 1.04, 0.96])[:, None]
    steps = sweep_with(lambda k: (100 * k + 10 * (-1) ** k) * weights * gains)
    assert analysis.pool(steps, SWEEP, strength_per_coupling=10_000).warnings == []


def test_one_step_is_judged_by_the_nominal_scale():
    step = [measured(290 * WIRING)]
    assert analysis.check_labels(step, [0.005]) == []
    (wrong,) = analysis.check_labels(step, [0.005], strength_per_coupling=10_000)
    assert wrong.reason == "The links measure 290 /s, but the label means 50 /s."


def test_each_pair_is_pooled_with_the_control_that_it_follows():
    inter = adjacency([(1, 3)], 5)
    grid = [(a, b) for a in (0, 0.005, 0.01) for b in (0, 0.003, 0.02)]
    steps = [measured(1e4 * (a * WIRING + b * inter), seed=k) for k, (a, b) in enumerate(grid)]
    pooled = analysis.pool(steps, dict(zip(("coupling", "inter"), zip(*grid, strict=True), strict=True)))
    assert (pooled.layers, pooled.warnings) == ({"coupling": LINKS, "inter": [(1, 3)]}, [])
    assert pooled.strengths[1, 3] == pytest.approx(200, rel=0.05)


@pytest.mark.parametrize(
    ("sightings", "verdict", "links"), [(1, "ok", 0), (3, "undetermined", 0), (6, "ok", 1)]
)
def test_steps_that_saw_nothing_vote(sightings, verdict, links):
    pooled = analysis.pool([voted([(0, 1)] * (k < sightings)) for k in range(10)])
    assert (pooled.verdict, len(pooled.links)) == (verdict, links)
    assert pooled.open_pairs == [(0, 1)] * (verdict != "ok")


def test_weakly_coupled_steps_do_not_outvote_the_strong():
    steps = [voted(LINKS * (k >= 8)) for k in range(10)]
    assert analysis.pool(steps, range(1, 11)).links == LINKS


def test_undetermined_steps_keep_their_sure_links_with_direction_and_lag():
    step = replace(
        UNDETERMINED, sure_links=LINKS[:2], open_pairs=[(2, 3)], directed_links=[(4, 0)], lags_s=0.2 * WIRING
    )
    for steps in ([step, step, UNDETERMINED], [voted(LINKS[:1]), step, step]):
        pooled = analysis.pool(steps)
        assert (pooled.verdict, pooled.sure_links, pooled.open_pairs) == ("undetermined", LINKS[:2], [(2, 3)])
        assert (pooled.directed_links, pooled.lags_s[0, 4]) == ([(4, 0)], 0.2)


def test_a_stuck_potentiometer_is_no_change_of_the_other_links_where_the_couplings_are_unknown():
    pooled = analysis.pool(sweep_with(lambda k: WIRING * np.array([100, *[50 * k] * 4])[:, None]))
    assert (pooled.links, pooled.changes) == (LINKS, [])


def test_an_undetermined_step_accuses_no_single_potentiometer():
    step = measured(WIRING * np.array([250, *[100] * 4])[:, None])
    assert analysis.check_labels([step], [0.01], strength_per_coupling=10_000)
    assert not analysis.check_labels(
        [replace(step, verdict="undetermined")], [0.01], strength_per_coupling=10_000
    )
