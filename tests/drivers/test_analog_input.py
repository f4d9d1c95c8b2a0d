"""Where cards and servers differ, as NI documents it."""

import socket
import time

import pytest
from nidaqmx.errors import DaqError

from drivers.devices import find_cards
from drivers.errors import DeviceError, DeviceLostError, OverrunError
from drivers.ni.daqmx import translated
from drivers.potentiometers import X9C104Settings
from drivers.waveforms import Output, WaveformSettings
from hardware_sim.cabling import Bank
from hardware_sim.faults import Fault

LINES = {"up_down": "port0/line0", "increment": "port0/line1"}


def test_lines_that_are_gone_are_a_lost_card_and_not_one_in_use(connect):
    devices, simulator = connect({"coupling": X9C104Settings(**LINES)})
    simulator.inject(Fault("unplugged"))
    with pytest.raises(DeviceLostError, match="-200587"):
        devices.controls["coupling"].move_to(1)


def test_an_overflow_that_is_reported_again_on_stopping_is_ridden_out(connect):
    devices, _ = connect(faults=(Fault("fifo-overflow", at_s=0.01),))
    with pytest.raises(OverrunError, match="-200361"):
        devices.input.read(1000)
    devices.input.restart()
    assert len(devices.input.read(1000)) == 1000


@pytest.mark.parametrize("code", [-209829, -201319, -200222, -200283, -200613, -200714])
def test_every_code_for_lost_samples_is_an_overrun(code):
    with pytest.raises(OverrunError), translated("Dev1", running=True):
        raise DaqError("", code)


@pytest.mark.parametrize(
    ("card", "asked"),
    [("USB-6366", {"terminal": "DIFF"}), ("USB-6001", {"rate_hz": 5000}), ("cDAQ-9178", {})],
)
def test_the_bound_on_samples_taken_is_safe_and_tight_whatever_the_fifo(connect, card, asked):
    devices, simulator = connect(card=card, paced=True, asked=asked)
    rate_hz = devices.input.facts.rate_hz
    running_s = simulator.state().time_s
    time.sleep(0.1)
    before_s, bound, after_s = (
        simulator.state().time_s,
        devices.input.taken_at_most(),
        simulator.state().time_s,
    )
    assert (before_s - running_s) * rate_hz <= bound <= 1.001 * after_s * rate_hz + 2


@pytest.mark.parametrize(
    ("card", "asked"), [("USB-6366", {"terminal": "DIFF"}), ("USB-6001", {"rate_hz": 5000})]
)
def test_a_card_needs_no_convert_clock(connect, card, asked):
    devices, _ = connect(card=card, asked=asked)
    assert devices.input.facts.delays_s == (0, 0, 0)
    assert devices.input.facts.volts(devices.input.read(500)).std(axis=0).min() > 1


def test_a_short_read_that_an_old_server_leaves_empty_is_a_gap(connect):
    devices, simulator = connect(faults=(Fault("short-read"),))
    assert len(devices.input.read(900)) == 300
    simulator.inject(Fault("old-server"))
    simulator.inject(Fault("short-read"))
    with pytest.raises(OverrunError, match=r"2\.2 or later"):
        devices.input.read(900)


def test_a_server_that_does_not_answer_may_listen_on_ipv6_only():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(DeviceError, match=r"\[::1\]"):
            find_cards(f"127.0.0.1:{unheard.getsockname()[1]}")


def test_a_cdaq_has_its_inputs_lines_and_outputs_on_three_modules(connect):
    lines = {pin: f"cDAQ1Mod2/{line}" for pin, line in LINES.items()} | {
        "chip_select": "cdaq1mod2/port0/line2"
    }
    level = Output(channel="cDAQ1Mod3/ao1", shape="level", limit_v=5)
    controls = {"coupling": X9C104Settings(**lines), "bias": WaveformSettings(output=level)}
    devices, simulator = connect(controls, card="cDAQ-9178", banks=(Bank(**lines, by_tap=(0.0,) * 100),))
    for control in devices.controls.values():
        control.move_to(4)
    state = simulator.state()
    assert (state.taps, round(state.outputs["ao1"].mean_v, 3)) == ([4] * 3, 4)
    assert devices.input.facts.delays_s[1] == pytest.approx(14e-6)
    with pytest.raises(DeviceError, match="as in cDAQ1Mod2/port0/line0"):
        connect({"coupling": X9C104Settings(**LINES)}, card="cDAQ-9178")
