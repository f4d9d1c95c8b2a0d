import numpy as np
import pytest

import analysis
from analysis.signals.screening import screen
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings

LINKS = [(0, 1), (1, 2), (2, 3), (3, 4)]
RATE_HZ = 20_000


def chain(coupling, **options):
    return simulate(LINKS, coupling, samples=8000, seed=1, circuits=CircuitSettings(count=5), **options)


@pytest.fixture(scope="module")
def x():
    return chain(0.005)


NOISE = 0.01 * np.random.default_rng(0).standard_normal(8000)
SPOILT = {
    "constant": (lambda x: np.full(8000, 0.1), "constant"),
    "noise": (lambda x: NOISE, "dead"),
    "ghost": (lambda x: 0.01 * x[:, 1] + NOISE, "dead"),
    "duplicate": (lambda x: 2 * x[:, 0] + 1, "duplicates ai0"),
    "noisy duplicate": (lambda x: x[:, 0] + NOISE / 5, "copy of ai0"),
    "sum": (lambda x: x[:, 0] + 2 * x[:, 1], "mixture of other channels, chiefly ai1"),
    "loose lead": (lambda x: 0.97 * x[:, 1] + NOISE, "copy of ai1"),
}


@pytest.mark.parametrize(("column", "words"), SPOILT.values(), ids=SPOILT)
def test_an_unusable_channel_is_named_and_left_out(x, column, words):
    result = analysis.infer(np.insert(x, 2, column(x), axis=1), RATE_HZ, names=[f"ai{k}" for k in range(6)])
    assert list(result.left_out) == [2]
    assert result.left_out[2].startswith("ai2")
    assert words in result.left_out[2]
    assert result.links == [(0, 1), (1, 3), (3, 4), (4, 5)]
    assert not result.scores[2].any()
    assert not result.strengths[:, 2].any()


def test_a_pairwise_measure_keeps_a_mixture_but_not_a_duplicate(x):
    more = np.column_stack([x, -x.sum(axis=1), x[:, 3]])
    assert list(analysis.infer(more, RATE_HZ, "cc").left_out) == [6]


def test_a_clean_channel_in_other_units_stays(x):
    assert screen(x * [1, 1, 0.001, 1, 1], RATE_HZ).left_out == {}


@pytest.mark.parametrize("method", ["auto", "circuit", "granger", "cc"])
def test_no_method_decides_on_hopeless_data(x, method):
    for spoilt, words in [
        (np.clip(x, -1.5, 1.5), "rails"),
        (x[:280], "too few"),
        (chain(1.0 / 3, skew_s=0.0)[:, :1] + 0.05 * x, "synchronised"),
    ]:
        result = analysis.infer(spoilt, RATE_HZ, method, bench=True)
        assert (result.verdict, result.links) == ("undetermined", [])
        assert words in result.reason
        assert np.isfinite(result.scores).all()


@pytest.mark.parametrize("live", [0, 1])
def test_too_few_live_channels_are_undetermined(x, live):
    result = analysis.infer(x * (np.arange(5) < live), RATE_HZ)
    assert result.verdict == "undetermined"
    assert result.scores.shape == (5, 5)
    assert len(result.left_out) == 5 - live


def short_maps():
    x = np.empty((250, 5))
    x[0] = np.linspace(0.1, 0.8, 5)
    for t in range(249):
        x[t + 1] = 3.9 * x[t] * (1 - x[t])
    return x


@pytest.mark.parametrize(
    ("gains", "offsets"), [(1, 0), (1, 1e6), (1, 1e4 * np.arange(5)), ([1, 1, 0.001, 1, 1], 0)]
)
def test_maps_and_coarse_samples_are_no_noise_in_any_units(x, gains, offsets):
    for rough in (short_maps(), x[::2], x[::4]):
        screening = screen(rough * gains + offsets, 1.0)
        assert (screening.obstacle, screening.synchronised, screening.left_out) == (None, False, {})


@pytest.mark.parametrize("samples", [60, 8000])
def test_noise_about_fixed_levels_does_not_oscillate(samples):
    noise = 0.01 * np.random.default_rng(0).standard_normal((samples, 5))
    screening = screen(noise + np.array([0, 10, -10, 0, 0]), RATE_HZ, bench=True)
    assert "Nothing oscillates" in screening.obstacle
    assert [k for k, why in screening.left_out.items() if "stuck" in why] == [1, 2]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"x": np.array([[0, 1], [np.nan, 2], [1, 1]])}, "NaN"),
        ({"rate_hz": 0}, "rate_hz"),
        ({"method": "magic"}, "Choose from"),
        ({"lag": 3}, "no option lag"),
        ({"names": ["a"]}, "names"),
        ({"delays_s": [0, 1e-6]}, "delays_s"),
        ({"delays_s": [np.nan] * 5}, "delays_s"),
    ],
)
def test_bad_input_gets_a_clear_error(x, change, words):
    with pytest.raises(analysis.AnalysisError, match=words):
        analysis.infer(**{"x": x, "rate_hz": RATE_HZ, **change})


@pytest.mark.parametrize("coupling", [1.1, 3.0])
def test_a_bench_that_has_run_away_is_undetermined(coupling):
    result = analysis.infer(chain(coupling), RATE_HZ, bench=True)
    assert (result.verdict, result.links) == ("undetermined", [])
    assert "rails" in result.reason


def test_a_circuit_in_step_with_its_neighbour_is_no_copy():
    x = simulate([(0, 1)], 0.1, samples=8000, seed=1, circuits=CircuitSettings(count=5, tolerance=0.003))
    assert screen(x[:, [0, 2, 3, 1, 4]], RATE_HZ).left_out == {}


def test_signals_that_do_not_oscillate_are_analysed_whatever_their_levels():
    noise = np.random.default_rng(0).standard_normal((1200, 4))
    noise[1:, 1] += 0.5 * noise[:-1, 0]
    for x in (noise, np.add(noise, [20, 1013, 300, 5000]), np.column_stack([noise, np.full(1200, 103)])):
        result = analysis.infer(x, 100)
        assert (result.links, list(result.left_out)) == ([(0, 1)], [4] * (x.shape[1] - 4))
    assert screen(noise.cumsum(axis=0), 100).obstacle is None


def test_advice_about_the_bench_is_for_a_bench(x):
    spoilt = np.column_stack([np.clip(x, -1.5, 1.5), 0 * NOISE])
    for bench in (False, True):
        screening = screen(spoilt, RATE_HZ, bench=bench)
        assert ("rails" in screening.obstacle, "card" in screening.left_out[5]) == (bench, bench)


@pytest.mark.parametrize("method", ["auto", "cc"])
def test_variables_of_the_same_circuits_are_said_to_be_so(method):
    variables = [CircuitSettings(count=3, recorded=name) for name in "xy"]
    both = [simulate([(0, 1)], 0.005, samples=8000, seed=1, circuits=circuits) for circuits in variables]
    reason = analysis.infer(np.hstack(both), RATE_HZ, method).reason
    assert "column 0 and column 3, look like variables of the same oscillator" in reason


def test_growing_phases_are_not_told_to_record_more_cycles():
    phases = np.random.default_rng(0).normal(0.1, 0.05, (3000, 4)).cumsum(axis=0)
    assert "sines of phases" in screen(phases, 1.0, pairwise=True).obstacle
