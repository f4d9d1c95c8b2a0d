import numpy as np
import pytest

from rigapp.bench.checks.tap_response import Curve, common_scale

TAPS = np.array([0, 2, 5, 12, 24, 40, 60, 99, 5, 5])
LAW = np.linspace(0, 0.05, 100)


def curve(true_taps, law=LAW, error=0.4):
    strengths = 10_000 * np.interp(true_taps, range(100), law)
    return Curve(TAPS, strengths, np.hypot(error, 0.012 * strengths), TAPS <= 60, law)


def off_at(visit, by):
    return TAPS + by * (np.arange(len(TAPS)) == visit)


@pytest.mark.parametrize(
    ("true_taps", "verdict", "verified"),
    [
        (TAPS, "follows", 99),
        (0.96 * TAPS, "follows", 99),
        (0 * TAPS, "stuck", None),
        (0 * TAPS + 99, "stuck", None),
        (99 - TAPS, "reversed", None),
        (0.88 * TAPS, "astray", None),
        (np.minimum(TAPS + 10, 99), "astray", None),
        (off_at(6, -10), "astray", None),
        (off_at(9, 1), "slips", None),
        (off_at(7, -20), "follows", 60),
    ],
)
def test_verdicts(true_taps, verdict, verified):
    response = curve(true_taps).judge(10_000)
    assert (response.verdict, response.verified_to_tap) == (verdict, verified)
    assert (response.finding() is None) == (verdict == "follows")


def test_a_stuck_wiper_is_placed():
    assert "as at tap 43" in curve(0 * TAPS + 43).judge(10_000).evidence


def test_a_curved_law_is_followed_in_its_own_taps():
    law = 0.05 * np.linspace(0, 1, 100) ** 2
    assert curve(TAPS, law).judge(10_000).verdict == "follows"
    assert curve(off_at(5, 10), law).judge(10_000).verdict == "astray"


@pytest.mark.parametrize("true_taps", [TAPS, 0 * TAPS])
@pytest.mark.parametrize("error", [30, 300, np.nan])
def test_a_rough_measurement_neither_verifies_nor_accuses(true_taps, error):
    assert curve(true_taps, error=error).judge(10_000).verdict == "cannot verify"


def test_the_scale_is_that_of_the_sound_circuits():
    assert common_scale([curve(0.6 * TAPS), curve(TAPS), curve(0 * TAPS)]) == pytest.approx(10_000)
    assert common_scale([curve(0 * TAPS + 20)]) is None
