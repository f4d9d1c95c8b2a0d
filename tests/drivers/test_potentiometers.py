"""The exact transcript on the wire. A capital is a line going high: U/D is u, INC is i, and CS is c."""

import pytest

from drivers.errors import DeviceLostError
from drivers.potentiometers import X9C104Settings


class Wire:
    def __init__(self):
        self.written, self.writes_left = "", float("inf")
        self.waited_s = float("inf")

    def wait(self, seconds):
        self.waited_s += seconds

    def set_line(self, line, high):
        assert self.waited_s >= 500e-6, "The wiper takes so long to follow a pulse."
        self.writes_left -= 1
        if self.writes_left < 0:
            raise DeviceLostError("unplugged")
        self.waited_s = 0
        self.written += line.upper() if high else line

    def during(self, action, *arguments):
        self.written = ""
        action(*arguments)
        return self.written


@pytest.fixture
def wire():
    return Wire()


def test_with_cs_tied_low(wire):
    bank = X9C104Settings(up_down="u", increment="i").open(wire)
    assert (wire.written, bank.position) == ("", None)
    assert wire.during(bank.move_to, 2) == "Iui" + 104 * "Ii" + "IUiIi"
    assert wire.during(bank.move_to, 2) == ""
    assert wire.during(bank.move_to, 1) == "Iui"


def test_with_cs_on_a_line_and_the_ends_swapped(wire):
    bank = X9C104Settings(up_down="u", increment="i", chip_select="c", inverted=True).open(wire)
    assert wire.written == "iC"
    assert wire.during(bank.move_to, 0) == "IcUi" + 104 * "Ii" + "C"
    assert wire.during(bank.move_to, 2) == "IcuiIiC"


def test_a_move_that_fails_is_followed_by_homing(wire):
    bank = X9C104Settings(up_down="u", increment="i").open(wire)
    bank.move_to(5)
    wire.writes_left = 4
    with pytest.raises(DeviceLostError):
        bank.move_to(9)
    assert bank.position is None
    wire.writes_left = float("inf")
    assert wire.during(bank.move_to, 0) == "Iui" + 104 * "Ii"


@pytest.mark.parametrize("tap", [-1, 100, 2.5, float("nan")])
def test_no_pulse_is_sent_for_a_tap_that_does_not_exist(wire, tap):
    with pytest.raises(ValueError, match="whole number from 0 to 99"):
        X9C104Settings(up_down="u", increment="i").open(wire).move_to(tap)
    assert wire.written == ""
