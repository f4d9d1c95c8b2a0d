import functools
import subprocess
import sys

import numpy as np
import pydantic
import pytest
import scipy.io

from analysis.errors import AnalysisError
from analysis.signals.health import Health, health
from hardware_sim import CircuitSettings, Parts, make_wiring, simulate

RATE_HZ = 20_000.0
TIME_S = np.arange(12_000) / RATE_HZ
NOISE_V = 0.01 * np.random.default_rng(0).standard_normal(len(TIME_S))


@functools.cache
def bench(coupling):
    x = simulate(make_wiring(seed=3), coupling, samples=len(TIME_S), seed=3)
    x.flags.writeable = False
    return x


def with_channel(k, signal, coupling=0.005):
    x = bench(coupling).copy()
    x[:, k] = signal
    return x


def found(x, status="fault", **options):
    result = health(x, RATE_HZ, **{"range_v": 10.0} | options)
    return {(k, f.kind) for k, c in enumerate(result.circuits) for f in c.findings if f.status == status}


@pytest.mark.parametrize("coupling", [0, 0.005, 0.02, 0.05, 0.2])
@pytest.mark.parametrize("samples", [100, 300, 2000, 12_000])
def test_a_sound_bench_has_no_fault_from_independence_to_synchrony(coupling, samples):
    assert found(bench(coupling)[:samples], uncoupled=coupling == 0) == set()


def test_a_tight_pair_among_free_circuits_is_not_a_faulty_copy():
    assert found(simulate([(0, 1), (2, 3)], 0.1, samples=12_000, seed=5)) == set()


def test_spikes_of_z_are_neither_clipped_nor_off_in_frequency():
    assert found(simulate([], 0, circuits=CircuitSettings(recorded="z")), uncoupled=True) == set()


def test_figures_of_a_known_signal():
    x = 1 + 2 * np.sin(2 * np.pi * 703 * TIME_S)
    (circuit,) = health(x[:, None], RATE_HZ, names=["a"]).circuits
    figures = (circuit.frequency_hz, circuit.amplitude_v, circuit.rms_v, circuit.mean_v)
    assert figures == pytest.approx((703, 2, 2**0.5, 1), rel=2e-3)
    assert [finding.kind for finding in circuit.findings] == ["periodic"]


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("dead", lambda x: 0 * x),
        ("dead", lambda x: NOISE_V),
        ("dead", lambda x: 30 * NOISE_V),
        ("dead", lambda x: 0.05 * x),
        ("rail", lambda x: 0 * x - 10.5),
        ("rail", lambda x: 9 + NOISE_V),
        ("clipped", lambda x: np.clip(x, -3, 3) + NOISE_V),
        ("clipped", lambda x: np.minimum(x, 2)),
        ("hum", lambda x: x + 0.2 * np.sin(2 * np.pi * 50.1 * TIME_S)),
        ("hum", lambda x: x + 0.2 * np.sin(2 * np.pi * 120 * TIME_S)),
        ("frequency", lambda x: np.interp(0.85 * TIME_S, TIME_S, x)),
        ("amplitude", lambda x: 0.3 * x),
        ("potentiometer-limit", lambda x: 1.5 * x),
        ("dropout", lambda x: np.where(abs(TIME_S - 0.3) < 0.05, NOISE_V, x)),
    ],
)
def test_each_fault_is_found_on_its_channel_alone(kind, spoil):
    assert found(with_channel(4, spoil(bench(0.005)[:, 4]))) == {(4, kind)}


@pytest.mark.parametrize("coupling", [0, 0.05])
def test_an_open_input_is_a_copy_of_the_one_scanned_before(coupling):
    x = bench(coupling)
    assert found(with_channel(5, 0.97 * x[:, 4] + NOISE_V, coupling)) == {(5, "copy")}
    assert found(with_channel(0, 0.97 * np.roll(x[:, 11], 1) + NOISE_V, coupling)) == {(0, "copy")}


def test_two_leads_on_one_circuit_are_a_fault_once_coupling_is_ruled_out():
    x = with_channel(9, bench(0)[:, 2] + NOISE_V, 0)
    assert (9, "copy") in found(x, "advice")
    assert found(x, uncoupled=True) == {(9, "copy")}


def test_a_limit_cycle_is_a_fault_only_with_the_coupling_off():
    x = simulate([], 0, samples=12_000, circuits=CircuitSettings(count=1, parts=Parts(delta=3.8)))
    assert found(x, "advice") == found(x, uncoupled=True) == {(0, "periodic")}


def test_limit_cycles_of_one_frequency_are_not_copies_of_each_other():
    x = np.column_stack([3 * np.sin(2 * np.pi * 1100 * TIME_S + phase) for phase in (0, 2)])
    x += 0.01 * np.random.default_rng(1).standard_normal(x.shape)
    assert found(x, uncoupled=True) == {(0, "periodic"), (1, "periodic")}


def test_it_loads_neither_scipy_nor_numba():
    code = "import sys, analysis.signals.health; assert not {'scipy', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_periodic_window_is_advice():
    assert "periodic" in {kind for _, kind in found(bench(0), "advice", uncoupled=True)}


def test_limits_of_the_card_and_the_potentiometers():
    assert (0, "clipped") in found(np.clip(bench(0.005), -3.7, 3.7), range_v=3.5)
    assert (0, "potentiometer-limit") in found(1.25 * bench(0.005), "advice")
    slow = health(bench(0.005)[::6], RATE_HZ / 6).circuits[0]
    assert [(finding.kind, finding.status) for finding in slow.findings] == [("undersampled", "fault")]


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_unknown_units_raise_no_fault(scale):
    x = scale * (with_channel(4, 0.01 * bench(0.005)[:, 4]) + 1000)
    assert found(x, range_v=None) == set()


def test_the_result_survives_json_even_with_every_channel_dead():
    adapter = pydantic.TypeAdapter(Health)
    for x in (np.zeros((500, 3)), with_channel(1, 0)):
        result = health(x, RATE_HZ)
        assert adapter.validate_json(adapter.dump_json(result)) == result
        assert result.status == "fault"
        assert "column 1: dead" in result.summary()


@pytest.mark.parametrize("options", [{"rate_hz": 0}, {"range_v": np.nan}, {"names": ["a"]}])
def test_bad_options_are_refused(options):
    with pytest.raises(AnalysisError):
        health(bench(0), **{"rate_hz": RATE_HZ} | options)


def test_measured_ring_of_other_oscillators_is_healthy(outside_data):
    x = scipy.io.loadmat(outside_data / "ring32" / "ring32.mat")["ts"].T
    assert health(x, 100_000).status == "ok"
