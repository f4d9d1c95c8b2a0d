import pytest

from rigapp import Plan, RigappError
from rigapp.model.plan import cost, parse_taps, parse_values
from rigapp.model.rig import Rig


@pytest.mark.parametrize(
    ("text", "taps"),
    [
        ("0:9:3", [0, 3, 6, 9]),
        ("0:10:3", [0, 3, 6, 9]),
        ("0, 5,10", [0, 5, 10]),
        ("3:1", [3, 2, 1]),
        ("9:0:-3", [9, 6, 3, 0]),
        ("7,0:1", [7, 0, 1]),
    ],
)
def test_taps_are_lists_or_ranges(text, taps):
    assert parse_taps(text) == taps


def test_a_range_of_couplings_includes_its_end():
    assert parse_values("0:0.03:0.01") == [0, 0.01, 0.02, 0.03]


@pytest.mark.parametrize("text", ["", "a", "0:9:0", "1:2:3:4", "1.5", "nan", "0:1e12"])
def test_other_text_is_refused(text):
    with pytest.raises(RigappError):
        parse_taps(text)


def test_orders_and_repeats():
    def taps(**settings):
        return Plan(taps=[5, 0, 9], **settings).step_taps(Rig())

    assert taps(repeats=2) == [5, 5, 0, 0, 9, 9]
    assert (taps(order="up"), taps(order="down")) == ([0, 5, 9], [9, 5, 0])
    assert taps(order="up-down") == [0, 5, 9, 5, 0]
    shuffled = Plan(order="shuffled").step_taps(Rig())
    assert shuffled != sorted(shuffled) == list(range(0, 100, 3))


def test_couplings_are_taken_at_the_nearest_tap_within_the_rigs_range():
    assert Plan(couplings=[0, 0.01, 0.05]).step_taps(Rig()) == [0, 20, 99]
    with pytest.raises(RigappError, match=r"from 0 to 0\.05, so not 0\.2"):
        Plan(couplings=[0.2]).step_taps(Rig())


@pytest.mark.parametrize(
    "settings",
    [
        {"taps": [100]},
        {"taps": []},
        {"taps": [1], "couplings": [0.1]},
        {"samples": 10, "seconds": 1},
        {"seconds": float("nan")},
        {"repeats": 0},
        {"order": "sideways"},
        {"taps": [1, 2], "free": True},
    ],
)
def test_a_plan_that_cannot_be_is_refused(settings):
    with pytest.raises(RigappError):
        Plan(**settings)


def test_the_cost_counts_signals_settling_and_bytes():
    total = cost(Rig(), [0, 0, 10], 20_000)
    assert total.seconds == pytest.approx(3.5, abs=0.1)
    assert total.file_bytes == 3 * 20_000 * 12 * 2
