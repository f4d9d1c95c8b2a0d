from functools import cache

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import false_discovery_control

import analysis
from analysis.links.similarity.thresholds import discoveries, gap_threshold
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings

RATE_HZ = 20_000
MEASURES = ["cc", "mi", "miop"]
DELAYS_S = np.arange(6) / (6 * RATE_HZ)
PAIRS = [(0, 3), (1, 5)]


@cache
def circuits(coupling, seed=0):
    return simulate(PAIRS, coupling, samples=10_000, seed=seed, circuits=CircuitSettings(count=6))


def noise(samples, channels, seed=0):
    return np.random.default_rng(seed).normal(size=(samples, channels))


@pytest.mark.parametrize("threshold", ["auto", "surrogate", "gap", "paper"])
@pytest.mark.parametrize("method", MEASURES)
def test_coupled_pairs_are_found(method, threshold):
    result = analysis.infer(circuits(0.05), RATE_HZ, method, delays_s=DELAYS_S, threshold=threshold)
    assert (result.verdict, result.links) == ("ok", PAIRS)


def test_uncoupled_circuits_have_links_by_the_papers_rule_alone():
    for seed in range(8):
        assert analysis.infer(circuits(0.0, seed), RATE_HZ, "cc").links == []
        assert analysis.infer(circuits(0.0, seed), RATE_HZ, "cc", threshold="paper").links


def test_the_papers_rule_is_mean_plus_n_sigma():
    result = analysis.infer(circuits(0.0), RATE_HZ, "cc", threshold="paper", n=0.3)
    others = result.scores[~np.eye(6, dtype=bool)]
    assert result.threshold == pytest.approx(others.mean() + 0.3 * others.std())
    assert result.links == [(i, j) for i, j in np.argwhere(result.scores > result.threshold) if i < j]


@pytest.mark.parametrize("memory", [0.0, 0.99, 1.0])
def test_independent_noise_with_a_common_glitch_has_no_links(memory):
    x = lfilter([1], [1, -memory], noise(6000, 12), axis=0)
    x[2000] += 100
    assert analysis.infer(x, RATE_HZ, "mi", threshold="surrogate").parameters["pairs_above_surrogates"] == 0


def test_bursts_that_meet_are_no_link():
    x = noise(20_000, 12)
    x[5000:6000] *= 10
    assert analysis.infer(x, RATE_HZ, "cc", threshold="surrogate").links == []


def test_ghosting_is_no_link_however_long_the_recording():
    x = noise(200_000, 2)
    x[:, 1] += 0.04 * x[:, 0]
    assert analysis.infer(x, RATE_HZ, "cc").links == []


def test_one_outstanding_pair_does_not_hide_a_weaker_link():
    x = noise(5000, 4)
    x[:, 1] += 5 * x[:, 0]
    x[:, 3] += 0.2 * x[:, 2]
    assert analysis.infer(x, RATE_HZ, "cc").links == [(0, 1), (2, 3)]


def test_a_late_copy_and_a_square_are_links():
    x = noise(5000, 4)
    x[:, 1] += np.roll(x[:, 0], 80)
    x[:, 3] += x[:, 2] ** 2
    assert analysis.infer(x, RATE_HZ, "cc").links == [(0, 1)]
    assert analysis.infer(x, RATE_HZ, "mi", threshold="surrogate").links == [(0, 1), (2, 3)]
    assert analysis.infer(x[:, :2], RATE_HZ, "cc").links == [(0, 1)]


@pytest.mark.parametrize(
    ("x", "reason"),
    [
        (np.sin(0.3 * np.arange(5000)[:, None] + [0, 1, 2]) + 0.2 * noise(5000, 3), "periodic"),
        (noise(150, 3), "too few"),
    ],
)
def test_what_surrogates_cannot_decide_is_undetermined(x, reason):
    result = analysis.infer(x, RATE_HZ, "cc")
    assert result.verdict == "undetermined"
    assert reason in result.reason


def test_skew_is_removed_before_signals_are_compared():
    delays_s = np.array([0, 0.5 / RATE_HZ])
    x = np.sin(1.5 * (np.arange(4000)[:, None] + delays_s * RATE_HZ)) + 0.01 * noise(4000, 2)
    lags_s, curve = analysis.lag_curve(x, RATE_HZ, 0, 1, delays_s=delays_s, max_lag=1)
    assert lags_s == pytest.approx([-5e-5, 0, 5e-5])
    assert curve[1] > 0.99 > 0.8 > analysis.lag_curve(x, RATE_HZ, 0, 1, max_lag=1)[1][1]


def test_layers_and_lag_curves_agree_with_single_inferences():
    x = circuits(0.05)[:4000].copy()
    x[:, 2] = 0
    layers = analysis.infer_layers(x, RATE_HZ, delays_s=DELAYS_S)
    assert len(layers) == 9
    for (observable, measure), layer in layers.items():
        alone = analysis.infer(x, RATE_HZ, measure, delays_s=DELAYS_S, observable=observable)
        curve = analysis.lag_curve(x, RATE_HZ, 5, 1, measure, delays_s=DELAYS_S, observable=observable)[1]
        assert (layer.links, list(layer.left_out)) == (alone.links, [2])
        assert layer.scores == pytest.approx(alone.scores)
        assert curve.max() == pytest.approx(alone.scores[1, 5])
    assert analysis.combine_layers(layers).links == PAIRS


def test_layers_vote_or_intersect_and_the_undetermined_abstain():
    def layer(links, verdict="ok"):
        return analysis.Inference(method="cc", verdict=verdict, scores=1 - np.eye(3), links=links)

    layers = [layer([(0, 1), (0, 2)]), layer([(0, 1), (0, 2), (1, 2)]), layer([(0, 1)])]
    layers.append(layer([], "undetermined"))
    assert analysis.combine_layers(layers).links == [(0, 1), (0, 2)]
    assert analysis.combine_layers(layers, "intersect").links == [(0, 1)]
    assert analysis.combine_layers(layers[3:], "intersect").verdict == "undetermined"


def test_the_gap_lies_between_the_groups_and_not_under_an_outlier():
    values = np.concatenate([np.linspace(0, 0.3, 45), np.linspace(0.5, 0.7, 20), [1.0]])
    assert gap_threshold(values) == pytest.approx(0.4)


def test_discoveries_are_those_of_benjamini_and_hochberg():
    p_values = np.random.default_rng(0).uniform(size=200) ** 4
    assert (discoveries(p_values, 0.05) == (false_discovery_control(p_values) <= 0.05)).all()


@pytest.mark.parametrize(
    "options",
    [{"observable": "y"}, {"threshold": "best"}, {"fdr": 2.0}, {"n": np.nan}, {"n": 1, "threshold": "gap"}],
)
def test_impossible_options_are_refused_by_name(options):
    with pytest.raises(analysis.AnalysisError, match=rf"\b{next(iter(options))}\b"):
        analysis.infer(noise(500, 2), RATE_HZ, "cc", **options)
