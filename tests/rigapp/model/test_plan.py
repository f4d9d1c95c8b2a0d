import pytest

from rigapp import Plan, RigappError
from rigapp.model.plan import parse_settings, parse_taps, parse_values
from rigapp.model.rig import Rig
from rigapp.storage.rig_file import make_rig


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


def test_the_cost_counts_signals_settling_homing_and_bytes():
    total = Plan(taps=[0, 0, 10], samples=20_000).cost(Rig())
    assert total.seconds == pytest.approx(3 + 2 * 0.25 + 210 * 0.004 + 2, abs=0.05)
    assert total.file_bytes == 3 * 20_000 * 12 * 2


DRIVEN = make_rig({"controls": {"u": {"kind": "output", "limit_v": 3, "amplitude": 1, "recorded": False}}})


def points(**plan):
    schedule = Plan(**plan).schedule(DRIVEN)
    return [(point["u.amplitude"], point["coupling"]) for point in schedule]


def test_grids_paths_and_loops():
    two = {"settings": {"u.amplitude": [2, 3]}, "taps": [5, 6]}
    assert points(**two) == [(2, 5), (2, 6), (3, 5), (3, 6)]
    assert points(**two, grid="snake") == [(2, 5), (2, 6), (3, 6), (3, 5)]
    assert points(**two, order="up-down") == [(2, 5), (2, 6), (2, 5), (3, 5), (3, 6), (3, 5)]
    assert points(**two, grid="path", repeats=2, loops=2) == [(2, 5), (2, 5), (3, 6), (3, 6)] * 2
    assert points(settings=parse_settings(["coupling=0,0.05", "u.amplitude = 2"]), order="up-down") == [
        (2, 0),
        (2, 99),
        (2, 0),
    ]


def test_a_control_that_the_plan_does_not_name_stays_as_the_rig_says():
    assert points(taps=[4]) == [(1, 4)]
    assert points(settings={"u.frequency": [900, 950]}) == [(1, 0), (1, 0)]


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"settings": {"drive": 1}}, "no control drive. It has coupling, u.amplitude, u.frequency"),
        ({"settings": {"u.amplitude": [1, 4]}}, "past its limit of 3 V"),
        ({"settings": {"coupling": 0}, "taps": [1]}, "in one way"),
        ({"settings": {"u.amplitude": [0, 1, 2]}, "taps": [1, 2], "grid": "path"}, "as many values"),
        ({"settings": {"u.frequency": "1:5000"}, "taps": range(100)}, "500000 steps"),
    ],
)
def test_a_mistake_among_the_settings_is_named(plan, message):
    with pytest.raises(RigappError, match=message):
        points(**plan)


def test_a_step_of_a_snake_is_approached_from_where_each_control_last_turned():
    schedule = Plan(settings={"u.amplitude": [1, 2]}, taps=[5, 6, 7], grid="snake").schedule(DRIVEN)
    way = [(point["u.amplitude"], point["coupling"]) for point in schedule.approach(5)]
    assert way == [(1, 7), (2, 7), (2, 5)]
