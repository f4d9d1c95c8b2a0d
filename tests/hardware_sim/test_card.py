"""The simulated card refuses what NI's does, so that a driver that passes here asks for nothing forbidden."""

from contextlib import ExitStack

import grpc
import nidaqmx
import numpy as np
import pytest
from nidaqmx.constants import AcquisitionType
from nidaqmx.stream_writers import AnalogSingleChannelWriter

from drivers.errors import OverrunError
from hardware_sim.control import SimulatorControl
from hardware_sim.faults import Fault, random_faults
from hardware_sim.server import serve
from rigapp.bench.simulation import simulator_settings
from rigapp.storage.rig_file import make_rig


@pytest.fixture(scope="module")
def address():
    with serve(simulator_settings(make_rig({"card": {"inputs": [0]}}), fast=True)) as served:
        yield served


@pytest.fixture
def output(address):
    with ExitStack() as stack:
        channel = stack.enter_context(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))

        def task(pin="ao0", rate_hz=1000, loop_v=None):
            made = stack.enter_context(nidaqmx.Task(grpc_options=nidaqmx.GrpcSessionOptions(channel, "")))
            made.ao_channels.add_ao_voltage_chan(f"Dev1/{pin}", min_val=-2, max_val=2)
            made.timing.cfg_samp_clk_timing(rate_hz, sample_mode=AcquisitionType.CONTINUOUS)
            if loop_v:
                writer = AnalogSingleChannelWriter(made.out_stream, auto_start=False)
                writer.write_many_sample(np.array(loop_v, float))
            made.start()
            return made

        yield task


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"pin": "ao4"}, -200170),
        ({"loop_v": [0, 2.1]}, -200561),
        ({}, -200462),
        ({"loop_v": [1]}, -200609),
        ({"loop_v": [0, 1], "rate_hz": 5e6}, -200332),
    ],
)
def test_a_wrong_output_task_is_refused(output, asked, code):
    with pytest.raises(nidaqmx.DaqError) as refusal:
        output(**asked)
    assert refusal.value.error_code == code


def test_there_is_one_output_clock_and_a_stopped_output_holds_its_voltage(output, address):
    first = output(loop_v=[1, 1.5])
    with pytest.raises(nidaqmx.DaqError, match="-50103"):
        output("ao1", loop_v=[0, 1])
    first.stop()
    held = SimulatorControl(address).state().outputs["ao0"]
    assert held.mean_v == held.peak_v >= 0.999


def test_random_faults_are_seeded_and_hide_power_cuts_in_every_way():
    drawn = [random_faults(seed, 4, 5.0) for seed in range(20)]
    assert drawn[3] == random_faults(3, 4, 5.0) != drawn[4]
    kinds = {"power-cycle", "hum", "overrun", "client-stopped", "unplugged", "stuck-pot", "missed-pulses"}
    assert {fault.kind for faults in drawn for fault in faults} == kinds


def test_a_stopped_client_misses_a_power_cut_inside_an_overrun(bench_with):
    bench = bench_with(card={"inputs": [0]})
    stored = bench.simulator.state().taps
    bench.set_tap(0)
    for fault in (Fault("client-stopped", at_s=0.01), Fault("power-cycle", at_s=11)):
        bench.simulator.inject(fault)
    with pytest.raises(OverrunError):
        bench.read()
    assert bench.simulator.state().taps == stored != [0]
    assert all(truth.powered for truth in bench.simulator.history())
