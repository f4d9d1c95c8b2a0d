import numpy as np
import pytest
from scipy.signal import welch

from analysis.dynamics.portraits import cycle_peaks, delay_portrait, last_rise, spectrum_db

SINE = 2 * np.sin(2 * np.pi * np.arange(8192) / 20.3)


def test_the_trigger_falls_between_samples():
    assert last_rise(np.array([-1.0, 1, -1, -1, 3, 2]), 0) == 3.25
    assert last_rise(np.array([2.0, 1, 0]), 0.5) is None


def test_the_spectrum_is_welchs():
    noisy = SINE + np.random.default_rng(0).normal(size=len(SINE))
    frequencies_hz, power = welch(noisy - noisy.mean(), 1000, np.hanning(2048), detrend=False)
    found_hz, found_db = spectrum_db(noisy, 1000)
    np.testing.assert_allclose(found_hz, frequencies_hz)
    np.testing.assert_allclose(found_db[1:-1], 10 * np.log10(power[1:-1]), atol=1e-9)


def test_a_sine_is_a_circle_and_one_point_of_the_return_map():
    present, past, delay = delay_portrait(SINE)
    assert delay == 5
    assert np.hypot(present, past) == pytest.approx(2, abs=0.03)
    assert cycle_peaks(SINE) == pytest.approx([2] * 402, abs=0.001)
    assert not len(cycle_peaks(np.zeros(100)))
