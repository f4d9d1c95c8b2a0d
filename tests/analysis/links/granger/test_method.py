import numpy as np
import pytest
from scipy.signal import butter, lfilter

from analysis import AnalysisError, infer
from analysis.links.scoring import score
from analysis.models.wiring import links_of
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings, ConverterSettings
from hardware_sim.wiring import make_wiring

LINKS = make_wiring(circuits=8, links=11, seed=3)
FILTERED_Y = {"coupled": "y", "recorded": "y", "filter_hz": 1500.0, "count": 8}


def granger(x, **options):
    return infer(x, 1000.0, "granger", **options)


def filtered_rig(coupling, tolerance=0.05, **settings):
    circuits = CircuitSettings(tolerance=tolerance, **FILTERED_Y)
    return simulate(LINKS, coupling, rate_hz=30_000.0, seed=3, circuits=circuits, **settings)


@pytest.fixture(scope="module")
def wiring(systems):
    return systems.matrix_of(LINKS, 8)


@pytest.fixture(scope="module")
def oscillators(systems, wiring):
    return systems.measured(systems.van_der_pol(wiring, 3, samples=5000), 0.01, 3)


def test_filtered_rig_coupled_through_y():
    result = granger(filtered_rig(0.03))
    assert (result.verdict, result.links) == ("ok", LINKS)
    assert links_of(result.scores > result.threshold) == LINKS


@pytest.mark.parametrize("tolerance", [0.0005, 0.1])
@pytest.mark.parametrize("order", [range(8), [5, 2, 7, 0, 3, 6, 1, 4]])
def test_ghosting_and_equal_frequencies_make_no_links(tolerance, order):
    x = filtered_rig(0, tolerance, converter=ConverterSettings(ghosting=0.01))
    result = granger(x[:, list(order)])
    assert (result.verdict, result.links) == ("ok", [])


def test_a_long_recording_does_not_make_links_of_ghosting():
    result = granger(filtered_rig(0, converter=ConverterSettings(ghosting=0.01), samples=240_000)[:, :4])
    assert (result.verdict, result.links) == ("ok", [])


def test_direction_is_source_in_the_column(systems):
    chain = np.eye(4, k=-1, dtype=bool)
    result = granger(systems.measured(systems.van_der_pol(chain, 1, samples=4000), 0.01, 0))
    np.testing.assert_array_equal(result.scores > result.threshold, chain)


@pytest.mark.parametrize(
    ("through", "coupling"),
    [("images", "image"), ("states", "delayed values"), ("arguments", "delayed values inside the map")],
)
def test_short_dense_maps(systems, through, coupling):
    dense = systems.random_wiring(16, 0.4, 5)
    result = granger(systems.maps(dense, 5, through=through, strength=0.01))
    assert score([], links_of(dense), 16, result.scores).auc > 0.98
    assert result.parameters["coupling"] == coupling


def test_events_that_trigger_events():
    events = np.random.default_rng(0).random((6000, 4)) < 0.02
    events[1::2, 2] |= events[:-1:2, 0]
    assert granger(events).links == [(0, 2)]


def test_a_smooth_link_that_ignores_the_sources_sign():
    smooth = ([1.0], [1, -1.85, 0.9])
    x = lfilter(*smooth, np.random.default_rng(0).standard_normal((5000, 4)), axis=0)
    x[1:, 3] += lfilter(*smooth, 0.3 * x[:-1, 1] ** 2 / x[:, 1].var())
    result = granger(x)
    assert (result.links, result.directed_links) == ([(1, 3)], [(1, 3)])


def test_links_of_any_sign_and_delay_survive_a_filter(systems, wiring):
    x = lfilter(*butter(3, 0.4), systems.autoregression(wiring, 1), axis=0)
    result = granger(systems.measured(x, 0.01, 1))
    assert (result.links, result.parameters["links_alike"]) == (LINKS, "no")


@pytest.mark.parametrize("drive", [[1] * 8, [1, 1, 1, 0, 0, 0], [1, 1]])
def test_a_hidden_drive_alone_is_named(systems, drive):
    result = granger(systems.autoregression(np.zeros((len(drive),) * 2), 2, drive=np.array(drive)))
    assert (result.verdict, result.links) == ("undetermined", [])
    assert "input that was not recorded" in result.reason
    assert result.sure_links == []


def test_a_recorded_drive_does_not_link_its_followers(systems):
    star = np.zeros((5, 5), bool)
    star[1:, 0] = True
    assert granger(systems.autoregression(star, 0, strength=0.6)).links == links_of(star)


def test_synchrony_is_undetermined(systems, wiring):
    result = granger(systems.measured(systems.kuramoto(wiring, 0, strength=0.6, samples=5000), 0.03, 0))
    assert (result.verdict, result.links) == ("undetermined", [])
    assert "synchronised" in result.reason


def test_weak_evidence_is_undetermined_but_ranked(systems):
    dense = systems.random_wiring(20, 0.5, 1)
    result = granger(systems.maps(dense, 1, strength=0.01, noise=0.03))
    assert (result.verdict, result.links) == ("undetermined", [])
    assert "Record for longer" in result.reason
    assert len(set(result.sure_links) - set(links_of(dense))) <= 1
    assert len(set(links_of(dense)) - {*result.sure_links, *result.open_pairs}) <= 1
    assert score([], links_of(dense), 20, result.scores).auc > 0.95


@pytest.mark.parametrize("shape", [(5, 2), (60, 2), (120, 50)])
def test_too_few_samples_are_undetermined(shape):
    result = granger(np.random.default_rng(0).standard_normal(shape))
    assert result.verdict == "undetermined"
    assert "too few" in result.reason


def test_gains_offsets_and_glitches_change_no_link(oscillators):
    x = oscillators.copy()
    x[[700, 2500, 4100], [0, 3, 6]] += 40
    x[3300] -= 40
    assert granger(oscillators).links == LINKS
    assert granger((x + 30) * np.geomspace(1e50, 1e51, 8)).links == LINKS


@pytest.mark.parametrize("rate", [0.002, 0.5])
def test_independent_events_make_no_links(rate):
    result = granger(np.random.default_rng(0).random((9000, 5)) < rate)
    assert result.links == []
    assert np.isfinite(result.scores).all()


def test_options_overrule_the_choice(oscillators):
    used = granger(oscillators, spacing=2, delays=3, horizon=2, degree=4).parameters
    assert [used[k] for k in ("spacing_samples", "delays", "horizon_spacings", "degree")] == [2, 3, 2, 4]
    assert "leave the options unset" in granger(oscillators, spacing=1000).reason


@pytest.mark.parametrize("options", [{"degree": 0}, {"delays": 9}, {"spacing": 1.5}])
def test_bad_options_are_refused(oscillators, options):
    with pytest.raises(AnalysisError, match="whole number from 1 to"):
        granger(oscillators, **options)


def test_too_many_channels_are_refused():
    with pytest.raises(AnalysisError, match="at most 256 channels"):
        granger(np.random.default_rng(0).standard_normal((400, 257)))


def test_progress_rises_to_one(oscillators):
    fractions = []
    granger(oscillators, progress=fractions.append)
    assert fractions == sorted(fractions)
    assert len(set(fractions)) > 8
    assert fractions[-1] == 1


def noise(samples, channels, seed=0):
    return np.random.default_rng(seed).standard_normal((samples, channels))


def test_delayed_links_come_with_direction_and_lag(systems):
    lags = np.array([[0, 0, 70], [25, 0, 0], [0, 8, 0]])
    result = granger(systems.delayed_lorenz(lags, 0, trials=12))
    assert (result.verdict, result.directed_links) == ("ok", [(0, 1), (1, 2), (2, 0)])
    np.testing.assert_allclose(1000 * result.lags_s, lags, atol=3)
    assert result.p_values[lags > 0].max() < 1e-9 < result.p_values[lags == 0].min()


def test_a_lag_is_exact_in_noise_and_max_lag_bounds_the_search():
    x = noise(3000, 3)
    x[200:, 1] += 0.5 * x[:-200, 0]
    x[3:, 2] += 0.5 * x[:-3, 0]
    assert granger(x).links == [(0, 2)]
    assert granger(x).ruled_out.lags_s == (0, 0.128)
    assert granger(x, max_lag=300).lags_s[:, 0].tolist() == [0, 0.2, 0.003]


def test_a_product_of_two_sources():
    x = noise(3000, 4)
    x[2:, 2] += 0.5 * x[1:-1, 0] * x[:-2, 1]
    assert granger(x).directed_links == [(0, 2), (1, 2)]


def test_a_link_of_the_stated_least_size_shows():
    x = noise(4000, 4)
    nothing = granger(x)
    assert (nothing.verdict, nothing.links) == ("ok", [])
    x[1:, 1] += 1.5 * nothing.ruled_out.least_link * x[:-1, 0]
    assert granger(x).sure_links == [(0, 1)]
    assert "too few to rule links out" in granger(x[:300]).reason


def test_short_trials_are_fitted_together():
    trials = noise(4000, 3).reshape(500, 8, 3)
    trials[:, 1:, 2] += 0.4 * trials[:, :-1, 0]
    assert granger(trials).directed_links == granger(list(trials)).directed_links == [(0, 2)]


def test_a_known_input_is_no_node_and_links_nothing():
    drive = noise(3000, 1, seed=1)
    x = noise(3000, 2) + np.hstack([np.roll(drive, 1), np.roll(drive, 3)])
    assert granger(x).sure_links == [(0, 1)]
    result = granger(x, inputs=drive)
    assert (result.verdict, result.links) == ("ok", [])


def test_a_link_in_one_half_only_is_open():
    x = noise(4000, 4)
    x[1:2000, 2] += 0.5 * x[:1999, 0]
    result = granger(x)
    assert (result.sure_links, result.open_pairs) == ([], [(0, 2)])
    assert "two halves" in result.reason


def test_dynamics_that_change_fail_the_held_out_check():
    x = np.vstack([lfilter([1], [1, a], noise(2000, 3), axis=0) for a in (0.9, -0.9)])
    assert "predicts the other half badly" in granger(x, spacing=1, delays=1).reason


def test_residuals_with_memory_fail_their_check():
    too_short = lfilter([1], [1, -1.6, 0.9], noise(6000, 3), axis=0).reshape(2000, 3, 3)
    assert "autocorrelation" in granger(too_short, delays=1).reason


@pytest.mark.parametrize("excited", ["base", "top", "all"])
def test_a_shear_frame_is_a_chain_or_undetermined(systems, excited):
    for rate in (4, 10):
        x, chain = systems.shear_frame(0, excited, rate, noise=0.03, samples=6000)
        result = granger(x)
        assert set(result.sure_links) <= set(links_of(chain)) <= {*result.sure_links, *result.open_pairs}
    assert result.sure_links == links_of(chain) or excited == "base"


@pytest.mark.parametrize("wrapped", [False, True])
def test_noisy_phases_and_a_locked_pair(wrapped):
    chain, kicks = np.eye(5, k=-1), 0.01 * noise(4000, 5)
    for speeds, undecided in [([1, 1.4, 0.6, 1.8, 0.2], []), ([1, 1.4, 0.6, 1.8, 1.81], [(3, 4)])]:
        x = np.zeros((4000, 5))
        for t in range(1, 4000):
            pull = (chain * np.sin(x[t - 1] - x[t - 1, :, None])).sum(axis=1)
            x[t] = x[t - 1] + 0.1 * (speeds + 0.1 * pull) + kicks[t]
        x += 0.01 * noise(4000, 5, seed=1)
        result = granger(x % (2 * np.pi) if wrapped else x)
        assert result.open_pairs[-1:] == undecided
        assert sorted(result.directed_links + undecided) == links_of(chain > 0)


def test_outside_data(outside):
    for source in (outside.ring, outside.lorenz96, outside.delayed_lorenz, outside.transients):
        for name, x, wiring in source():
            assert granger(x).links == links_of(wiring), name
    found = [(granger(x), set(links_of(wiring))) for _, x, wiring in outside.netsim()]
    assert all(result.verdict == "undetermined" for result, _ in found)
    assert sum(len(truth & set(result.sure_links)) for result, truth in found) >= 75
    assert sum(len(set(result.sure_links) - truth) for result, truth in found) <= 13


def test_maps_that_move_alike_cannot_be_called_unlinked(systems):
    result = granger(systems.maps(systems.random_wiring(18, 0.4, 3), 3, "sine", strength=0.01))
    assert "too few to rule links out" in result.reason


def test_many_links_too_weak_to_show_alone():
    x = noise(2000, 20)
    x[1:] += 0.012 * x[:-1].sum(axis=1, keepdims=True)
    assert "all pairs together" in granger(x).reason


def test_one_strong_link_does_not_vouch_for_a_short_recording():
    x = noise(200, 4)
    x[1:, 1] += 2 * x[:-1, 0]
    result = granger(x)
    assert result.sure_links == [(0, 1)]
    assert "too few to rule links out" in result.reason


@pytest.mark.parametrize(("nodes", "seed", "drive"), [(6, 13, 0.6), (10, 12, 1.0)])
def test_a_hidden_drive_makes_no_sure_links(systems, nodes, seed, drive):
    wiring = systems.sparse_wiring(nodes, seed)
    result = granger(systems.measured(systems.autoregression(wiring, seed, drive=drive), 0.01, seed))
    assert set(result.sure_links) <= set(links_of(wiring)) <= {*result.sure_links, *result.open_pairs}


def test_heavy_tails_make_no_links():
    result = granger(lfilter([1], [1, -0.6], np.random.default_rng(0).standard_cauchy((3000, 5)), axis=0))
    assert (result.verdict, result.links) == ("ok", [])


def test_a_shared_step_makes_no_sure_links():
    result = granger(noise(3000, 4) + 2 * (np.arange(3000) > 1000)[:, None])
    assert (result.verdict, result.sure_links) == ("undetermined", [])


def test_a_clock_does_not_make_rough_channels_dead():
    x = noise(3000, 3)
    x[1:, 1] += 0.4 * x[:-1, 0]
    assert granger(np.column_stack([x, np.arange(3000)])).sure_links == [(0, 1)]


def test_ghosting_in_a_strong_source_is_no_link(systems):
    assert (1, 3) not in granger(systems.rig(systems.matrix_of([(0, 1)], 4), 3, 0.1)).sure_links


def test_correlated_noise_does_not_multiply_one_chance_effect():
    results = [granger(3 * noise(3000, 1, 100 + seed) + noise(3000, 5, seed)) for seed in (33, 40, 54)]
    assert not any(result.sure_links or result.verdict == "ok" for result in results)


def test_a_hidden_drive_to_half_of_a_linked_network_makes_no_sure_link(systems):
    wiring = systems.sparse_wiring(10, 1)
    result = granger(systems.autoregression(wiring, 1, drive=1.0 * (np.arange(10) < 5), memory=8))
    assert result.verdict == "undetermined"
    assert len(result.sure_links) > 5
    assert set(result.sure_links) <= set(links_of(wiring))


def test_bursts_of_noise_that_all_channels_share_make_no_sure_link():
    for seed in range(3):
        random = np.random.default_rng(seed)
        swell = np.exp(lfilter([0.16], [1, -0.98], random.normal(size=(4000, 1)), axis=0))
        x = lfilter([1], [1, -0.5, 0.2], swell * random.normal(size=(4000, 10)), axis=0)
        assert granger(x).sure_links == []
