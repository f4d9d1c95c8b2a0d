import numpy as np
import pytest
from scipy.io import loadmat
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


def test_steady_oscillators_of_nearly_one_frequency_make_no_links(systems):
    phases = np.arange(20_000)[:, None] * (0.3 + 2e-5 * np.arange(5)) + np.arange(5)
    result = granger(systems.measured(np.sin(phases), 0.05, 0))
    assert result.scores.max() < result.threshold


def test_direction_is_source_in_the_column(systems):
    chain = np.eye(4, k=-1, dtype=bool)
    result = granger(systems.measured(systems.van_der_pol(chain, 1, samples=4000), 0.01, 0))
    np.testing.assert_array_equal(result.scores > result.threshold, chain)


@pytest.mark.parametrize(
    ("through", "route"), [("images", "forecast"), ("states", "delays"), ("arguments", "modulated delays")]
)
def test_short_dense_maps(systems, through, route):
    dense = systems.random_wiring(16, 0.4, 5)
    result = granger(systems.maps(dense, 5, through=through, strength=0.01))
    assert score([], links_of(dense), 16, result.scores).auc > 0.98
    assert result.parameters["route"] == route


def test_maps_that_wrap_around(wiring):
    random, x = np.random.default_rng(0), np.zeros((300, 8))
    for t in range(1, 300):
        images = 4 * x[t - 1] * (1 - x[t - 1])
        x[t] = (images + 0.01 * (wiring @ images - wiring.sum(axis=1) * images + random.normal(size=8))) % 1
    assert score([], LINKS, 8, granger(x).scores).auc > 0.99


def test_events_that_trigger_events():
    events = np.random.default_rng(0).random((6000, 4)) < 0.02
    events[1::2, 2] |= events[:-1:2, 0]
    assert granger(events).links == [(0, 2)]


def test_a_smooth_link_that_ignores_the_sources_sign():
    smooth = ([1.0], [1, -1.85, 0.9])
    x = lfilter(*smooth, np.random.default_rng(0).standard_normal((5000, 4)), axis=0)
    x[1:, 3] += lfilter(*smooth, 0.3 * x[:-1, 1] ** 2 / x[:, 1].var())
    result = granger(x)
    assert (result.links, result.parameters["route"]) == ([(1, 3)], "delays, squares")


def test_links_of_any_sign_and_delay_survive_a_filter(systems, wiring):
    x = lfilter(*butter(3, 0.4), systems.autoregression(wiring, 1), axis=0)
    result = granger(systems.measured(x, 0.01, 1))
    assert (result.links, result.parameters["links_alike"]) == (LINKS, "no")


def test_links_stand_out_of_a_hidden_drive(systems, wiring):
    result = granger(systems.autoregression(wiring, 1, drive=0.8, samples=8000))
    assert links_of(result.scores > result.threshold) == LINKS
    assert result.parameters["common_drive"] == "allowed for"


@pytest.mark.parametrize("drive", [[1] * 8, [1, 1, 1, 0, 0, 0], [1, 1]])
def test_a_hidden_drive_alone_is_named(systems, drive):
    result = granger(systems.autoregression(np.zeros((len(drive),) * 2), 2, drive=np.array(drive)))
    assert (result.verdict, result.links) == ("undetermined", [])
    assert "input that was not recorded" in result.reason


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


def test_measured_ring(outside_data):
    x = loadmat(outside_data / "ring32" / "ring32.mat")["ts"].T
    truth = np.loadtxt(outside_data / "ring32" / "links.txt", dtype=int) - 1
    assert score(granger(x).links, truth, 32).errors <= 2
    shifted = np.column_stack([np.roll(channel, 1000 * k) for k, channel in enumerate(x.T)])
    assert granger(shifted).links == []
