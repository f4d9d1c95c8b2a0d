"""The bench on `address = "local"`, in real time, as in a lab."""

from contextlib import closing

import numpy as np
import pytest

import rigapp
from drivers.card_facts import CardSettings
from drivers.devices import find_cards, open_devices
from drivers.errors import DeviceError, DeviceLostError
from drivers.waveforms import Output, WaveformSettings
from hardware_sim.faults import Fault

CARD = CardSettings(device="Dev1", server=None, inputs=(0, 1, 2), terminal="RSE", range_v=10, rate_hz=20_000)
PLAN = rigapp.Plan(taps=[3, 6], samples=2000)


def test_the_card_is_found_and_says_why_it_refuses(local_card):
    rig, simulator = local_card()
    assert [(card.device, card.product, card.inputs) for card in find_cards()] == [("Dev1", "USB-6363", 32)]
    simulator.inject(Fault("reserved"))
    with pytest.raises(DeviceError, match="in use by another program"), rigapp.open_bench(rig):
        pass


@pytest.mark.parametrize("kind", ["short-read", "overrun", "fifo-overflow", "unplugged", "power-cycle"])
def test_a_sweep_rides_out_a_fault_and_parks(local_card, tmp_path, kind):
    rig, simulator = local_card()
    steps = []

    def after_step(take):
        steps.append(simulator.state().taps)
        if len(steps) == 1:
            simulator.inject(Fault(kind, lasts_s=0.1))

    controls = rigapp.Controls(on_step=after_step)
    recording = rigapp.sweep(tmp_path / "run.h5", PLAN, rig=rig, controls=controls)
    assert [(step.tap, step.samples) for step in recording.steps] == [(3, 2000), (6, 2000)]
    assert steps[-1] == [6] * 3
    assert all(np.abs(step.signals).reshape(20, -1).max(axis=1).min() > 1 for step in recording.steps)
    assert bool(recording.log.of_kind("gap")) == (kind != "short-read")
    state = simulator.state()
    assert (state.taps, state.timing_violations, state.stores) == ([0] * 3, 0, 0)


def test_a_short_read_keeps_each_channel_in_its_column(local_card):
    local_card({"kind": "short-read"}, {"kind": "dead", "circuit": 2})
    with closing(open_devices(CARD, {})) as devices:
        volts = devices.input.facts.volts(devices.input.read(900))
    assert (len(volts), (volts.std(axis=0) > 1).tolist()) == (300, [True, False, True])


def test_a_warning_of_the_driver_is_kept_with_the_facts_and_stops_nothing(local_card):
    local_card({"kind": "driver-warning"})
    with closing(open_devices(CARD, {})) as devices:
        (warning,) = devices.input.facts.warnings
        assert "200011" in warning
        assert len(devices.input.read(100)) == 100


def test_analog_outputs_play_are_watched_and_end_at_zero(local_card):
    _, simulator = local_card()
    sine = Output(channel="ao0", shape="sine", limit_v=5, frequency_hz=500)
    noise = Output(channel="ao1", shape="noise", limit_v=5, noise_period_s=0.1)
    controls = {output.shape: WaveformSettings(output=output) for output in (sine, noise)}
    with closing(open_devices(CARD, controls)) as devices:
        devices.controls["sine"].move_to(2)
        devices.controls["noise"].move_to(0.5)
        devices.input.read(100)
        first, second = simulator.state().outputs.values()
        assert (first.peak_v, first.strongest_hz, second.rms_v) == pytest.approx((2, 500, 0.5), rel=1e-3)
        simulator.inject(Fault("output-underflow"))
        with pytest.raises(DeviceLostError, match="analog output"):
            devices.input.read(100)
    assert [output.peak_v for output in simulator.state().outputs.values()] == [0, 0]
