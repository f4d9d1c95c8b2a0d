import numpy as np
import pytest
from scipy.signal import hilbert

from analysis.errors import AnalysisError
from analysis.signals.observables import hilbert_phases, instantaneous_frequencies_hz, main_frequencies_hz
from analysis.signals.skew import EDGE_SAMPLES, remove_skew, shift

RATE_HZ = 20_000.0
TIME_S = np.arange(6000)[:, None] / RATE_HZ


@pytest.mark.parametrize("delay", [0.0, 0.3, 0.92, 1.0, -0.4, 3.5, -2.25])
@pytest.mark.parametrize("cycles_per_sample", [0.01, 0.4])
def test_shift_delays_a_sine(delay, cycles_per_sample):
    def sine(samples):
        return 2 + np.sin(2 * np.pi * cycles_per_sample * samples)

    samples = np.arange(300)
    error = shift(sine(samples), delay) - sine(samples - delay)
    assert np.abs(error[EDGE_SAMPLES + 4 : -EDGE_SAMPLES - 4]).max() < 2e-4


def test_channels_read_in_turn_are_brought_back_to_the_clock():
    delays_s = np.arange(4) / (4 * RATE_HZ)
    aligned = remove_skew(np.sin(7000 * (TIME_S + delays_s)), RATE_HZ, delays_s)
    assert np.abs(aligned - np.sin(7000 * TIME_S))[20:-20].max() < 1e-4


@pytest.mark.parametrize("delays_s", [[0.0], [0.0, np.nan], [0.0, 1e9]])
def test_wrong_delays_are_refused(delays_s):
    with pytest.raises(AnalysisError, match="one delay for each"):
        remove_skew(np.zeros((100, 2)), RATE_HZ, delays_s)


def test_main_frequency_of_fast_slow_and_constant_channels():
    time_s = np.arange(100_000)[:, None] / RATE_HZ
    x = 5 + np.sin(2 * np.pi * time_s * [1110.0, 2.5, 0.0])
    assert main_frequencies_hz(x, RATE_HZ) == pytest.approx([1110.0, 2.5, 0.0], rel=2e-3)


def test_phases_are_scipys_without_the_ends():
    x = 1 + np.cos(7000 * TIME_S + np.sin(TIME_S * [90, 200]))
    phases = hilbert_phases(x, RATE_HZ)
    edge = (len(x) - len(phases)) // 2
    assert edge == pytest.approx(10 * RATE_HZ * 2 * np.pi / 7000, rel=0.05)
    assert phases == pytest.approx(np.unwrap(np.angle(hilbert(x - x.mean(0), axis=0))[edge:-edge], axis=0))


def test_frequency_follows_a_chirp():
    phases = hilbert_phases(np.cos(2 * np.pi * (1000 * TIME_S + 500 * TIME_S**2)), RATE_HZ)
    frequency_hz = instantaneous_frequencies_hz(phases, RATE_HZ)
    assert frequency_hz[len(frequency_hz) // 2, 0] == pytest.approx(1150, abs=2)
