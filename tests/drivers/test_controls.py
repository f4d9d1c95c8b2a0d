"""Banks, switches and analog outputs, through nidaqmx to the simulated card."""

import dataclasses

import numpy as np
import pytest

from drivers.devices import check_cabling
from drivers.errors import DeviceError, DeviceLostError
from drivers.potentiometers import X9C104Settings
from drivers.switches import SwitchSettings
from drivers.waveforms import Output, WaveformSettings, loop_samples
from hardware_sim.cabling import Bank, Drive, Edge, Lead, Relay, edges_of
from hardware_sim.faults import Fault

LAW = tuple(np.linspace(0, 0.2, 100))
SHARED = {"up_down": "port0/line0", "increment": "port0/line1"}
SINE = Output(channel="ao0", shape="sine", limit_v=5, frequency_hz=1130)
DRIVE_RECORDED = (Lead(0, 0), Lead(1, 1), Lead(2, output="ao0"))


def volts(devices, samples=4000):
    """What the card takes from a tenth of a second after now."""
    backlog = devices.input.taken_at_most() - getattr(devices.input, "position", 0)
    counts = devices.input.read(backlog + 2000 + samples)
    devices.input.position = getattr(devices.input, "position", 0) + len(counts)
    return devices.input.facts.volts(counts[-samples:])


def in_step(x, i, j):
    return np.corrcoef(x[:, i], x[:, j])[0, 1] > 0.95


def strongest_hz(signal):
    return np.abs(np.fft.rfft(signal - signal.mean())).argmax() * 20_000 / len(signal)


def test_banks_on_shared_lines_each_set_their_own_layer(connect):
    selects = {"inner": "port0/line2", "outer": "port0/line3"}
    devices, simulator = connect(
        {name: X9C104Settings(**SHARED, chip_select=line) for name, line in selects.items()},
        edges=(*edges_of([(0, 1)]), Edge(1, 2, 2.0, "between")),
        banks=(
            Bank(name="inner", **SHARED, chip_select=selects["inner"], by_tap=LAW, circuits=(1,)),
            Bank(name="outer", **SHARED, chip_select=selects["outer"], by_tap=LAW, layers=("between",)),
        ),
    )
    untouched = simulator.state().wipers["outer"]
    devices.controls["inner"].move_to(70)
    assert simulator.state().wipers == {"inner": [70], "outer": untouched}
    devices.controls["outer"].move_to(0)
    x = volts(devices)
    assert (in_step(x, 0, 1), in_step(x, 1, 2)) == (True, False)
    devices.controls["outer"].move_to(70)
    devices.controls["inner"].move_to(0)
    x = volts(devices)
    assert (in_step(x, 0, 1), in_step(x, 1, 2)) == (False, True)
    state = simulator.state()
    assert (state.wipers, state.timing_violations, state.stores) == ({"inner": [0], "outer": [70] * 3}, 0, 0)


def test_a_bank_sets_rc_of_its_own_circuits(connect):
    x = volts(connect(banks=(Bank(**SHARED, by_tap=(130e3,) * 100, sets="Rc", circuits=(1,)),))[0])
    assert strongest_hz(x[:, 0]) == pytest.approx(1110, rel=0.03)
    # On the limit cycle, every 40 samples hold the same peak.
    spread_v = x.reshape(-1, 40, 3).max(axis=1).std(axis=0)
    assert spread_v[1] < spread_v[0] / 3


def test_relays_connect_a_link_and_reset_a_circuit(connect):
    devices, simulator = connect(
        {
            "link": SwitchSettings(line="port0/line4"),
            "reset": SwitchSettings(line="port1/line0", inverted=True),
        },
        edges=(Edge(0, 1, layer="switched"), Edge(1, 2)),
        relays=(
            Relay(name="link", line="port0/line4", layers=("switched",)),
            Relay(name="reset", line="port1/line0", inverted=True, resets=(2,)),
        ),
    )
    for on in (0, 1, 0):
        for switch in devices.controls.values():
            switch.move_to(on)
        assert simulator.state().links == [(0, 1), (1, 2)][1 - on :]
        assert (volts(devices, 1000).std(axis=0) > 1).tolist() == [True, True, not on]


def test_a_sine_is_recorded_and_locks_the_circuit_that_it_drives(connect):
    devices, simulator = connect(
        {sets: WaveformSettings(output=SINE, sets=sets) for sets in ("amplitude", "frequency_hz")},
        leads=DRIVE_RECORDED,
        drives=(Drive(channel="ao0", circuits=(0,), gain_per_s=5000, pinning=True),),
    )
    devices.controls["amplitude"].move_to(2.5)
    for frequency_hz in (1200, 1000):
        devices.controls["frequency_hz"].move_to(frequency_hz)
        x = volts(devices)
        assert [strongest_hz(signal) == frequency_hz for signal in x.T] == [True, False, True]
        assert x[:, 2].std() == pytest.approx(2.5 / np.sqrt(2), rel=0.01)
    devices.close()
    assert simulator.state().outputs["ao0"].peak_v == 0


def test_outputs_share_the_clock_and_keep_their_shapes(connect):
    outputs = [
        Output(channel="ao0", shape="array", limit_v=5, array_v=np.repeat([1.0, -2.0], [50, 25])),
        Output(channel="ao1", shape="level", limit_v=5),
        dataclasses.replace(SINE, channel="ao2", frequency_hz=777.7),
    ]
    devices, simulator = connect({output.channel: WaveformSettings(output=output) for output in outputs})
    for name, amplitude in (("ao1", -1.5), ("ao0", 2), ("ao2", 1)):
        devices.controls[name].move_to(amplitude)
    array, level, sine = simulator.state().outputs.values()
    assert (array.peak_v, array.mean_v, level.mean_v) == pytest.approx((4, 0, -1.5), abs=1e-3)
    assert (array.strongest_hz, sine.strongest_hz) == pytest.approx((1e5 / 75, 777.7), rel=1e-5)


def test_noise_is_seeded_flat_in_its_band_and_within_its_limit():
    noise = Output(
        channel="ao0", shape="noise", limit_v=2, amplitude=0.5, frequency_hz=2000, noise_period_s=1
    )
    samples = loop_samples([noise], 1e5)
    x = noise.volts(samples, 1e5)
    power = np.abs(np.fft.rfft(x)) ** 2
    assert (samples, x.std()) == pytest.approx((100_000, 0.5), rel=1e-3)
    assert np.abs(x).max() <= 2
    assert power[1:1001].sum() / power.sum() == pytest.approx(0.5, abs=0.05)
    assert power[2001:].sum() < 1e-4 * power.sum()
    assert (noise.volts(samples, 1e5) == x).all()
    assert abs(np.corrcoef(dataclasses.replace(noise, seed=1).volts(samples, 1e5), x)[0, 1]) < 0.1


@pytest.mark.parametrize(
    ("sets", "position", "message"),
    [
        ("amplitude", 5.1, "past its limit of 5 V"),
        ("amplitude", float("nan"), "past its limit"),
        ("amplitude", -1, "negative"),
        ("frequency_hz", 10_001, "to 10000 Hz"),
        ("frequency_hz", 0, "to 10000 Hz"),
    ],
)
def test_limits_are_known_with_no_device(sets, position, message):
    with pytest.raises(ValueError, match=message):
        WaveformSettings(output=SINE, sets=sets).check(position)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"channel": "ao7"}, "which has ao0, ao1"),
        ({"limit_v": 12}, "up to 10 V"),
        ({"rate_hz": 3e5}, "250000 S/s"),
    ],
)
def test_an_output_that_the_card_lacks_is_refused_on_connecting(connect, changes, message):
    with pytest.raises(DeviceError, match=message):
        connect({"drive": WaveformSettings(output=dataclasses.replace(SINE, **changes))}, card="USB-6211")


def test_a_waveform_that_stops_by_itself_fails_the_read_and_is_put_to_zero(connect):
    devices, simulator = connect({"drive": WaveformSettings(output=SINE)})
    devices.controls["drive"].move_to(2)
    simulator.inject(Fault("output-underflow", at_s=0.0102))
    with pytest.raises(DeviceLostError, match="analog output"):
        devices.input.read(1000)
    held = simulator.state().outputs["ao0"]
    assert (held.strongest_hz, held.peak_v > 0) == (0, True)
    devices.close()
    assert simulator.state().outputs["ao0"].peak_v == 0


def test_the_waveform_of_a_killed_client_plays_on_until_the_next_connects(connect, monkeypatch):
    devices, simulator = connect({"drive": WaveformSettings(output=SINE)})
    devices.controls["drive"].move_to(2)
    with monkeypatch.context() as killed:
        killed.setattr("drivers.ni.analog_output.AnalogOutputs.zero", lambda outputs: None)
        killed.setattr("nidaqmx.Task.close", lambda task: setattr(task, "_handle", None))
        devices.close()
    assert simulator.state().outputs["ao0"].strongest_hz == pytest.approx(1130, rel=1e-5)
    connect.again()
    assert simulator.state().outputs["ao0"].peak_v == 0


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (X9C104Settings(**SHARED), "both use port0/line1"),
        (X9C104Settings(**SHARED, chip_select="port0/line2"), "both use port0/line2"),
        (SwitchSettings(line="port0/line0"), "both use port0/line0"),
        (WaveformSettings(output=SINE), "both use ao0"),
        (WaveformSettings(output=dataclasses.replace(SINE, channel="ao1", rate_hz=5e4)), "one clock"),
    ],
)
def test_controls_that_would_disturb_each_other_are_refused(other, message):
    bank = X9C104Settings(**SHARED, chip_select="port0/line2")
    with pytest.raises(ValueError, match=message):
        check_cabling({"bank": bank, "drive": WaveformSettings(output=SINE), "other": other})


def test_the_history_gives_the_true_wipers_of_each_sample(connect):
    devices, simulator = connect({"coupling": X9C104Settings(**SHARED)}, banks=(Bank(**SHARED, by_tap=LAW),))
    stored = simulator.state().taps
    devices.controls["coupling"].move_to(3)
    moved = round(20_000 * simulator.state().time_s)
    simulator.inject(Fault("power-cycle", at_s=0.1, lasts_s=0.05))
    devices.input.read(moved + 4000)
    found = [(t.first_sample - moved, t.wipers["coupling"], t.powered) for t in simulator.history(moved)]
    assert found == [(-20, [3] * 3, True), (2000, [3] * 3, False), (3000, stored, True)]
    assert len(simulator.history(moved, moved + 2000)) == 1
