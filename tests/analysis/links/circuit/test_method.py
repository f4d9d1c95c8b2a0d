from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.integrate import odeint
from scipy.signal import butter, sosfilt

import analysis
from analysis.links.circuit import fitting, thresholds
from analysis.models.wiring import adjacency, links_of
from hardware_sim.cabling import Drive, Edge, Layer, Lead
from hardware_sim.circuits import STRENGTH_PER_COUPLING
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings, ConverterSettings, Parts
from hardware_sim.waveform import Waveform
from hardware_sim.wiring import make_wiring

RATE_HZ = 20_000.0
LINKS = make_wiring(circuits=8, seed=5)
LINKED = adjacency(LINKS, 8)
UNLINKED = ~LINKED & ~np.eye(8, dtype=bool)


@cache
def bench(coupling, samples=10_000, rate_hz=RATE_HZ, **design):
    circuits = CircuitSettings(count=8, **{"tolerance": 0.1, **design})
    card = ConverterSettings(ghosting=0.01, offset_v=0.1)
    return simulate(
        LINKS, coupling, samples=samples, rate_hz=rate_hz, seed=5, circuits=circuits, converter=card
    )


@pytest.fixture
def fitted(monkeypatch):
    """The number of channels in each regression that is built."""
    counts = []

    def counting(traces, i, channels, *rest, regress=fitting.regress):
        counts.append(len(channels))
        return regress(traces, i, channels, *rest)

    monkeypatch.setattr(fitting, "regress", counting)
    return counts


def renumbered(order):
    """The links among the channels `order`, by their new positions."""
    return links_of(LINKED[np.ix_(order, order)])


@pytest.mark.parametrize("coupling", [0.001, 0.005, 0.02, 0.05])
def test_finds_the_wiring_and_its_strengths(coupling):
    result = analysis.infer(bench(coupling), RATE_HZ)
    assert (result.method, result.verdict, result.links) == ("circuit", "ok", LINKS)
    assert "holds" in result.choice
    assert np.median(abs(result.strengths[LINKED] / (1e4 * coupling) - 1)) < 0.05
    assert abs(result.strengths[UNLINKED] / result.errors[UNLINKED]).max() < 4
    assert result.directed_links == sorted(LINKS + [(j, i) for i, j in LINKS])
    assert result.p_values[LINKED].max() < 1e-9
    assert result.p_values[~LINKED].min() > 1e-4


@pytest.mark.parametrize("tolerance", [0.0, 0.1])
def test_uncoupled_circuits_give_no_links_even_at_one_frequency(tolerance):
    result = analysis.infer(bench(0.0, tolerance=tolerance), RATE_HZ, "circuit")
    assert (result.verdict, result.links, result.parameters["coupled"]) == ("ok", [], "unknown")
    shown = analysis.infer(bench(result.ruled_out.least_link / 1e4, tolerance=tolerance), RATE_HZ)
    assert result.ruled_out.least_link < 10
    # The bound is that of the usual pair, and chaos takes another course on another system.
    assert set(shown.sure_links) <= set(LINKS)
    assert len(shown.sure_links) >= len(LINKS) - 1


def test_learns_the_parts_and_the_cards_errors():
    parts = Parts(a3=7000, delta=8.0, knee_v=2.5)
    found = analysis.infer(bench(0.005, parts=parts, tolerance=0.01), RATE_HZ, "circuit").parameters
    assert found["a3_per_s"] == pytest.approx(7000, rel=0.03)
    assert found["b_per_s"] == pytest.approx(1400, rel=0.05)
    assert found["knee_above_mean_v"] == pytest.approx(2.5, rel=0.1)
    assert found["estimated_skew_s"] == pytest.approx(1 / (8 * RATE_HZ), rel=0.2)
    assert found["ghosting"] == pytest.approx(0.01, rel=0.1)
    assert found["card_noise_v"] == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize(
    ("design", "passes"),
    [({}, 2), ({"parts": Parts(a3=8000)}, 3), ({"noise_v_per_sqrt_s": 1.6}, 3)],
    ids=["usual", "another a3", "noisy dynamics"],
)
def test_a_short_step_is_spared_a_pass_if_the_first_guess_was_near(design, passes, fitted):
    result = analysis.infer(bench(0.02, 3000, tolerance=0.01, **design), RATE_HZ)
    assert (result.links, len(fitted) // 8) == (LINKS, passes)


def test_the_cards_noise_does_not_bias_the_first_pass(fitted):
    x = bench(0.02, 3000, tolerance=0.01)
    noisy = analysis.infer(x + np.random.default_rng(0).normal(0, 0.02, x.shape), RATE_HZ)
    assert len(fitted) // 8 == 2
    assert noisy.parameters["b_per_s"] == pytest.approx(1600, rel=0.05)


def test_stated_delays_are_used():
    result = analysis.infer(bench(0.02), RATE_HZ, delays_s=np.arange(8) / (8 * RATE_HZ))
    assert result.links == LINKS
    assert "estimated_skew_s" not in result.parameters


@pytest.mark.parametrize("rate_hz", [8_000.0, 100_000.0])
def test_other_sample_rates(rate_hz):
    result = analysis.infer(bench(0.01, 20_000, rate_hz), rate_hz, "circuit")
    assert result.links == LINKS
    assert np.median(result.strengths[LINKED]) == pytest.approx(100, rel=0.05)


def test_a_long_recording_is_more_exact():
    short, long = (analysis.infer(bench(0.0005, n), RATE_HZ) for n in (10_000, 100_000))
    assert long.links == LINKS
    assert long.errors.mean() < 0.8 * short.errors.mean()


def test_units_polarity_time_scale_and_channel_order_do_not_matter():
    order = [5, 0, 7, 2, 1, 6, 4, 3]
    result = analysis.infer(7 - 3000 * bench(0.02)[:, order], RATE_HZ / 1000)
    assert result.links == renumbered(order)
    assert result.strengths.max() == pytest.approx(0.2, rel=0.1)


def test_hum_and_glitches_are_survived():
    x = bench(0.005) + 0.4 * np.sin(2 * np.pi * 50.2 * np.arange(10_000) / RATE_HZ)[:, None]
    x[np.arange(8) * 1111 + 500, np.arange(8)] -= 4
    result = analysis.infer(x, RATE_HZ)
    assert (result.method, result.links) == ("circuit", LINKS)


def test_each_direction_is_measured_on_its_own():
    result = analysis.infer(bench((0.0, *[0.005] * 7)), RATE_HZ)
    assert result.links == LINKS
    assert abs(result.strengths[0]).max() < 5
    np.testing.assert_allclose(result.strengths[LINKED[0], 0], 50, rtol=0.1)


def test_weak_one_way_links_among_strong_two_way_ones():
    edges = [Edge(*link, 0.2) for link in LINKS[:3]]
    edges += [Edge(*way) for link in LINKS[3:] for way in (link, link[::-1])]
    result = analysis.infer(simulate(edges, 0.01, circuits=CircuitSettings(count=8), seed=5), RATE_HZ)
    assert result.verdict == "ok"
    assert result.directed_links == sorted((edge.source, edge.target) for edge in edges)
    for edge in edges:
        assert result.strengths[edge.target, edge.source] == pytest.approx(100 * edge.weight, rel=0.15)


@pytest.mark.parametrize("recorded", ["x", "y"])
def test_layers_through_x_and_through_y(recorded):
    layer = dict.fromkeys(LINKS[::3], "inter")
    edges = [Edge(*way, layer=layer.get(link, "coupling")) for link in LINKS for way in (link, link[::-1])]
    x = simulate(
        edges,
        {"coupling": 0.005, "inter": 0.05},
        samples=10_000,
        layers=[Layer("inter", through="y")],
        circuits=CircuitSettings(count=8, recorded=recorded),
    )
    result = analysis.infer(x, RATE_HZ, names="01234567")
    assert (result.links, result.parameters["coupled"]) == (LINKS, "x and y")
    assert result.parameters["links_through_y"] == ", ".join(f"{i} - {j}" for i, j in layer)
    assert np.median(result.errors[UNLINKED]) < 2.5


@pytest.mark.parametrize(("usual", "odd"), ["xy", "yx"])
def test_one_weak_link_through_the_other_variable_is_found_and_named(usual, odd):
    edges = [
        Edge(*way, layer="inter" if link == LINKS[0] else "coupling")
        for link in LINKS
        for way in (link, link[::-1])
    ]
    couplings = {"coupling": 50 / STRENGTH_PER_COUPLING[usual], "inter": 15 / STRENGTH_PER_COUPLING[odd]}
    design = CircuitSettings(count=8, coupled=usual)
    x = simulate(edges, couplings, samples=10_000, layers=[Layer("inter", through=odd)], circuits=design)
    result = analysis.infer(x, RATE_HZ, names="01234567")
    found = result.parameters
    assert (result.links, found["coupled"], found["links_through_x_or_y"]) == (LINKS, usual, "0 - 2")
    assert result.strengths[LINKS[0]] == pytest.approx(15, rel=0.15)
    assert "driven_from_outside" not in found


@pytest.mark.parametrize(
    "design", [{"speeds": (1.5, *[1] * 7)}, {"parts": Parts(delta=6.0)}], ids=["hub", "periodic"]
)
def test_circuits_that_are_detuned_on_purpose(design):
    result = analysis.infer(bench(0.01, tolerance=0.03, **design), RATE_HZ)
    assert (result.method, result.links) == ("circuit", LINKS)
    # The simulator speeds up a circuit's links with it.
    expected = 100 * np.array(design.get("speeds", [1] * 8))[:, None] * LINKED
    assert (abs(result.strengths - expected) < 3 * result.errors)[LINKED].all()
    assert np.median(result.errors[LINKED]) < 10


def test_a_recorded_drive_is_a_known_input():
    noise = Waveform(2 * np.random.default_rng(0).standard_normal(5000), 4000.0)
    recorded = simulate(
        LINKS,
        0.005,
        samples=10_000,
        circuits=CircuitSettings(count=8),
        drives=[Drive(channel="ao0", circuits=(0, 1, 2, 3), gain_per_s=200)],
        outputs={"ao0": noise},
        leads=[*(Lead(k, k) for k in range(8)), Lead(8, output="ao0")],
    )
    known, unknown = (analysis.infer(recorded[:, :8], RATE_HZ, inputs=u) for u in (recorded[:, 8], None))
    assert known.links == LINKS
    assert known.errors[:4].mean() < 0.5 * unknown.errors[:4].mean()


@pytest.mark.parametrize("scanned", ["xy", "xyz"])
def test_the_ghost_of_a_y_or_z_that_is_scanned_too_is_no_link(scanned):
    leads = [Lead(pin, *lead) for pin, lead in enumerate(product(range(8), scanned))]
    card, circuits = ConverterSettings(ghosting=0.01), CircuitSettings(count=8)
    recorded = simulate(LINKS, 0.001, samples=15_000, circuits=circuits, converter=card, leads=leads)
    result = analysis.infer(recorded[:, :: len(scanned)], RATE_HZ)
    assert result.links == LINKS
    assert np.median(abs(result.strengths - 10 * LINKED)[np.roll(np.eye(8, dtype=bool), -1, axis=1)]) < 0.7


def test_short_trials_are_fitted_together():
    x = bench(0.005, 30_000)
    result = analysis.infer([x[start : start + 400] for start in range(0, 29_000, 1000)], RATE_HZ)
    assert (result.method, result.links) == ("circuit", LINKS)


@pytest.mark.parametrize(("coupling", "most_fitted"), [(0.0005, 0.5), (0.005, 0.3), (0.04, 1)])
def test_a_wide_bench_fits_few_pairs_and_gets_what_fitting_all_would(
    coupling, most_fitted, fitted, monkeypatch
):
    links = make_wiring(circuits=20, seed=1)
    x = simulate(links, coupling, samples=15_000, circuits=CircuitSettings(count=20, tolerance=0.1), seed=1)
    screened = analysis.infer(x, RATE_HZ)
    assert np.median(fitted) <= 20 * most_fitted
    monkeypatch.setattr(thresholds, "MOST_UNSCREENED", 20)
    exact, pairs = analysis.infer(x, RATE_HZ), ~np.eye(20, dtype=bool)
    assert screened.links == exact.links == links
    assert np.quantile(abs(screened.strengths - exact.strengths)[pairs] / exact.errors[pairs], 0.95) < 1
    assert np.median(screened.errors[pairs] / exact.errors[pairs]) == pytest.approx(1, abs=0.15)


def test_a_link_that_passed_for_noise_is_not_lost_to_the_screen():
    links, card = (
        make_wiring(circuits=28, seed=10_006),
        ConverterSettings(ghosting=0.01, noise_v=0.02, offset_v=0.05),
    )
    design = CircuitSettings(count=28, tolerance=0.01, recorded="y", coupled="y", filter_hz=1500.0)
    y = simulate(links, 0.1, rate_hz=30e3, seed=10_006, circuits=design, converter=card)
    assert analysis.infer(y, 30e3, "circuit").links == links


@pytest.mark.parametrize(
    ("seed", "coupling", "samples", "verdict"),
    [(106, 0.002, 30_000, "ok"), (125, 0.002, 30_000, "undetermined"), (724, 0.025, 3000, "undetermined")],
)
def test_a_stand_in_for_unrecorded_circuits_is_never_sure(seed, coupling, samples, verdict):
    links, kept = make_wiring(seed=seed), np.random.default_rng(seed).permutation(12)[:4]
    card = ConverterSettings(ghosting=0.01, noise_v=0.02, offset_v=0.05)
    x = simulate(
        links, coupling, samples=samples, seed=seed, circuits=CircuitSettings(tolerance=0.05), converter=card
    )
    result = analysis.infer(x[:, kept], RATE_HZ)
    assert (result.verdict, result.sure_links) == (
        verdict,
        links_of(adjacency(links, 12)[np.ix_(kept, kept)]),
    )


def test_an_unrecorded_neighbour_does_not_become_a_link():
    hub = LINKED.sum(axis=0).argmax()
    kept = np.delete(np.arange(8), hub)
    result = analysis.infer(bench(0.01, 30_000, tolerance=0.01)[:, kept], RATE_HZ)
    assert result.links == renumbered(kept)
    assert result.parameters["driven_from_outside"].count("column") == LINKED[hub].sum()


@pytest.mark.parametrize(
    ("coupling", "samples", "words"), [(0.14, 10_000, "synchronised"), (0.0005, 3000, "Raise the coupling")]
)
def test_says_when_the_data_cannot_decide(coupling, samples, words):
    result = analysis.infer(bench(coupling, samples), RATE_HZ, "circuit")
    assert (result.verdict, result.links) == ("undetermined", [])
    assert words in result.reason
    assert set() < set(result.sure_links) <= set(LINKS) <= {*result.sure_links, *result.open_pairs}


def test_deep_in_synchrony_a_pair_that_is_mostly_noise_is_no_sure_link():
    links, card = make_wiring(seed=8014), ConverterSettings(ghosting=0.01, offset_v=0.05)
    result = analysis.infer(simulate(links, 0.3, seed=8014, converter=card), RATE_HZ)
    assert result.verdict == "undetermined"
    assert set(result.sure_links) <= set(links)


def test_one_inverted_channel_is_not_taken_for_a_wiring():
    result = analysis.infer(bench(0.005) * [1, 1, -1, 1, 1, 1, 1, 1], RATE_HZ)
    assert result.verdict == "undetermined"
    assert "inverted" in result.reason
    assert set() < set(result.sure_links) < set(LINKS) < {*result.sure_links, *result.open_pairs}


def test_a_channel_that_is_no_circuit_gets_no_links():
    t = np.arange(10_000)
    x = np.column_stack([bench(0.005), 2.0 * (t % 400 < 30), t / 2000])
    assert analysis.infer(x, RATE_HZ).links == LINKS


@pytest.mark.parametrize(
    ("recorded", "coupled", "filter_hz", "sign"),
    [
        ("x", "x", 1500.0, 1),
        ("x", "y", None, 1),
        ("y", "x", None, -1),
        ("y", "y", None, 1),
        ("y", "y", 1500.0, 1),
        ("y", "x", 2000.0, -1),
    ],
)
def test_tells_what_is_recorded_and_what_couples(recorded, coupled, filter_hz, sign):
    design = {"tolerance": 0.02, "coupled": coupled, "recorded": recorded, "filter_hz": filter_hz}
    x = sign * bench(150 / STRENGTH_PER_COUPLING[coupled], 15_000, 30_000.0, **design)
    result = analysis.infer(x, 30_000)
    found = result.parameters
    assert (found["recorded"], found["coupled"], found["polarity"]) == (recorded, coupled, sign)
    assert found.get("filter_hz") == (filter_hz and pytest.approx(filter_hz, rel=0.02))
    assert found["a3_per_s"] == pytest.approx(10_000, rel=0.12)
    assert result.links == LINKS
    assert np.median(result.strengths[LINKED]) == pytest.approx(150, rel=0.03)
    assert abs(result.strengths[UNLINKED] / result.errors[UNLINKED]).max() < 2.5
    assert "driven_from_outside" not in found


def test_the_errors_of_strengths_read_from_the_other_variable_allow_for_unequal_parts():
    result = analysis.infer(bench(0.025, coupled="y"), RATE_HZ)
    assert np.std(((result.strengths - 50) / np.where(LINKED, result.errors, 1))[LINKED]) < 1.5


def test_hum_does_not_hide_the_diode_behind_a_filter():
    y = bench(0.075, 15_000, 30_000.0, tolerance=0.02, coupled="y", recorded="y", filter_hz=1500.0)
    hum = 0.05 * np.sin(2 * np.pi * 50.9 * np.arange(len(y)) / 30_000)
    assert analysis.infer(y + hum[:, None], 30_000, "circuit").links == LINKS


def test_auto_asks_granger_where_the_fit_to_noisy_filtered_y_leaves_pairs_open():
    design = CircuitSettings(count=8, tolerance=0.1, coupled="y", recorded="y", filter_hz=1500.0)
    x = simulate(LINKS, 0.1, rate_hz=30e3, circuits=design, converter=ConverterSettings(noise_v=0.04), seed=5)
    result = analysis.infer(x, 30e3)
    assert (result.method, result.links) == ("granger", LINKS)
    assert "read as filtered y" in result.choice


def test_y_beside_x_decides_what_x_alone_cannot():
    leads = [Lead(pin, circuit, variable) for pin, (variable, circuit) in enumerate(product("xy", range(8)))]
    design, card = CircuitSettings(count=8, tolerance=0.1), ConverterSettings(noise_v=0.04)
    both = simulate(LINKS, 0.0014, samples=3000, circuits=design, converter=card, leads=leads, seed=5)
    from_x, from_y = (analysis.infer(each, RATE_HZ) for each in np.hsplit(both, 2))
    combined = analysis.combine_fits(from_x, from_y)
    assert (from_x.verdict, combined.links) == ("undetermined", LINKS)
    assert combined.errors.mean() < min(from_x.errors.mean(), from_y.errors.mean())
    # The same y under other circuits' names shows other links.
    swapped = analysis.infer(both[:, 8:][:, ::-1], RATE_HZ)
    assert analysis.combine_fits(from_y, swapped).verdict == "undetermined"


def test_z_is_refused_with_the_remedy():
    result = analysis.infer(bench(0.005, recorded="z", tolerance=0.01), RATE_HZ, "circuit")
    assert result.verdict == "undetermined"
    assert "x or y" in result.reason


@pytest.mark.parametrize("samples", [100, 300, 5000])
def test_auto_leaves_noise_and_sines_to_granger(samples):
    noise = np.random.default_rng(0).standard_normal((samples, 4))
    sines = np.sin(np.outer(np.arange(samples), [0.3, 0.32, 0.35, 0.4]))
    for x in (noise, noise.cumsum(axis=0), sines + 0.01 * noise, sines):
        assert analysis.infer(x, 1.0).method == "granger"


@pytest.mark.parametrize(("a", "c", "variable"), [(0.2, 5.7, 0), (0.15, 10, 1)])
def test_a_filter_does_not_make_a_circuit_of_a_smooth_rossler_system(a, c, variable):
    def slopes(state, _):
        x, y, z = state.reshape(3, -1)
        return np.concatenate([-y - z, x + a * y, 0.2 + z * (x - c)])

    random = np.random.default_rng(0)
    states = odeint(slopes, random.uniform(0.1, 3, 12), np.arange(0, 1000, 0.1), rtol=1e-5)
    x = sosfilt(butter(3, 0.14 / np.pi, output="sos"), states.reshape(-1, 3, 4)[:, variable], axis=0)[1000::3]
    result = analysis.infer(x + random.normal(0, 0.003 * x.std(), x.shape), 1.0, "circuit")
    assert "does not hold" in result.reason


def test_auto_leaves_the_measured_ring_to_granger(outside_data):
    from scipy.io import loadmat

    x = loadmat(outside_data / "ring32" / "ring32.mat")["ts"].T[:8000, :10]
    assert analysis.infer(x, 100_000).method == "granger"


def test_progress_rises_and_can_cancel():
    told = []
    analysis.infer(bench(0.005), RATE_HZ, progress=told.append)
    assert told == sorted(told)
    assert 0.5 < told[-1] <= 1

    def cancel(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analysis.infer(bench(0.005), RATE_HZ, progress=cancel)


@pytest.mark.filterwarnings("error")
def test_signals_of_any_shape_are_declined_without_a_numerical_fault():
    t, random = np.arange(2000)[:, None], np.random.default_rng(0)
    for x in (
        random.random((2000, 3)) < 0.002,
        t > [500, 900, 1500],
        (t * [0.05, 0.051, 0.06]) % 1,
        (-1.0) ** t + 0.01 * random.standard_normal((2000, 3)),
        bench(0.005)[:, :3] * (abs(np.arange(10_000) - 5000) > 2000)[:, None],
    ):
        result = analysis.infer(x, RATE_HZ, "circuit")
        assert result.verdict == "undetermined"
        assert np.isfinite(result.scores).all()


def test_a_filtered_fit_stops_once_its_links_have_settled(monkeypatch):
    passes = []

    def counting(traces, i, *rest, regress=fitting.regress):
        passes.extend([traces.samples] * (i == 0))
        return regress(traces, i, *rest)

    monkeypatch.setattr(fitting, "regress", counting)
    x = bench(0.03, 30_000, 30_000.0, recorded="y", coupled="y", filter_hz=1500.0)
    assert analysis.infer(x, 30_000.0).links == LINKS
    assert passes.count(max(passes)) < 4
