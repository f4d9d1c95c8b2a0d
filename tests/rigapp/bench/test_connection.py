import numpy as np
import pytest

import rigapp
from drivers.devices import find_cards
from rigapp import DeviceError, Fault, RigappError
from rigapp.bench.connection import Bench
from rigapp.storage.rig_file import make_rig


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        (
            {
                "card": {"rate_hz": 40_000},
                "simulator": {"card": "USB-6211"},
                "potentiometers": {"up_down": "port1/line0", "increment": "port1/line1"},
            },
            r"12 channels at 40000 S/s need 480 kS/s, but USB-6211 \(Dev1\) gives 250 kS/s.* 20833",
        ),
        ({"card": {"device": "Dev7"}}, "There is no device Dev7. The driver sees Dev1"),
        ({"card": {"inputs": [0, 40]}}, "ai40 is not among them"),
        ({"card": {"terminal": "diff"}}, "ai8 .* cannot be used as DIFF"),
        ({"card": {"range_v": 20}}, "card.range_v"),
        (
            {"simulator": {"card": "USB-6211"}},
            "port0/line0 .* is not a digital output. Its outputs run from port1",
        ),
        ({"simulator": {"faults": [{"kind": "input-only-lines"}]}}, "not a digital output"),
        ({"simulator": {"faults": [{"kind": "reserved"}]}}, "in use by another program"),
    ],
)
def test_a_card_that_cannot_do_as_asked_says_why(bench_with, sections, message):
    with pytest.raises(DeviceError, match=message):
        bench_with(**sections)


def test_a_missing_driver_is_one_plain_message(monkeypatch):
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    try:
        find_cards()
    except DeviceError as error:
        message = str(error)
    else:
        pytest.skip("This PC has NI's driver.")
    assert "DAQmx driver is not installed" in message


def test_only_the_simulator_can_be_hurried():
    with (
        pytest.raises(RigappError, match="--fast"),
        rigapp.open_bench(make_rig({"card": {"address": "local"}}), fast=True),
    ):
        pass


def test_two_programs_cannot_own_one_card(bench_with):
    bench = bench_with()
    with pytest.raises(DeviceError, match="in use by another program"):
        Bench(make_rig({"card": {"device": "dev1"}}), bench.simulator.address)
    assert len(bench.read().counts)


def test_the_rates_are_those_that_the_card_really_uses(bench_with):
    lines = {"up_down": "port1/line0", "increment": "port1/line1"}
    bench = bench_with(
        card={"inputs": [0, 1, 2], "rate_hz": 37_000}, simulator={"card": "USB-6211"}, potentiometers=lines
    )
    assert bench.rate_hz == pytest.approx(37_037.04)
    assert bench.delays_s == pytest.approx([0, 1 / (3 * bench.rate_hz), 2 / (3 * bench.rate_hz)])


def test_each_input_is_read_against_ground_and_not_against_another(bench_with):
    bench = bench_with({"kind": "dead", "circuit": 1})
    assert bench.capture(2000).std(axis=0)[[0, 8]] == pytest.approx([0, 1.8], abs=0.5)


@pytest.mark.parametrize("lines", [{}, {"chip_select": "port0/line5"}, {"inverted": True}])
def test_the_potentiometers_follow_with_no_violation_and_no_store(bench_with, lines):
    bench = bench_with(potentiometers=lines)
    assert bench.tap is None
    for tap in (37, 37, 12, 99, 0):
        bench.set_tap(tap)
        assert bench.simulator.state().taps == [99 - tap if "inverted" in lines else tap] * 12
    state = bench.simulator.state()
    assert (state.timing_violations, state.stores) == (0, 0)


def test_a_capture_rides_out_a_power_cycle(bench_with):
    bench = bench_with({"kind": "power-cycle", "at_s": 0.9})
    bench.set_tap(30)
    volts = bench.capture(20_000)
    assert np.abs(volts).reshape(200, -1).max(axis=1).min() > 1
    assert bench.simulator.state().taps == [30] * 12


def test_a_link_that_a_fault_has_cut_is_still_intended(bench_with):
    bench = bench_with({"kind": "cut-link", "circuit": 1, "other": 2}, simulator={"topology": "ring"})
    assert (0, 1) in set(bench.wiring) - set(bench.simulator.state().links)


def test_a_power_cycle_is_seen_across_short_blocks(bench_with):
    bench = bench_with({"kind": "power-cycle", "at_s": 0.7, "lasts_s": 0.01})
    bench.set_tap(5)
    while not bench.settled:
        bench.read()
    while bench.next_sample < 0.75 * bench.rate_hz:
        bench.read(40)
    assert bench.tap is None


def test_a_card_that_is_lost_just_after_an_overrun_is_called_lost(bench_with):
    bench = bench_with({"kind": "overrun", "at_s": 0.1}, card={"reconnect_s": 0})
    with pytest.raises(DeviceError, match="faster") as overrun:
        bench.read()
    bench.simulator.inject(rigapp.Fault("unplugged"))
    with pytest.raises(DeviceError, match="cable"):
        bench.recover(overrun.value)


def test_a_closed_card_leaves_no_lock_file_to_keep_another_account_out(bench_with, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    bench = bench_with()
    assert list(tmp_path.glob("*.lock"))
    bench.close()
    assert not list(tmp_path.glob("*.lock"))


def test_a_circuits_potentiometer_sticks_also_where_the_fault_names_a_far_end(bench_with):
    bench = bench_with(Fault("stuck-pot", 2, 3), card={"inputs": [0, 1, 2]})
    before = bench.simulator.state().taps
    bench.home()
    assert bench.simulator.state().taps == [0, before[1], 0] != [0, 0, 0]
