import socket
import threading
import time

import pytest

from drivers.errors import DeviceError
from drivers.instruments import Meter, Supply
from hardware_sim.bench import SimulatedBench
from hardware_sim.faults import Fault
from hardware_sim.scpi import serve_instruments
from rigapp.bench.simulation import simulator_settings
from rigapp.storage.rig_file import make_rig


@pytest.fixture
def bench():
    return SimulatedBench(simulator_settings(make_rig({"card": {"inputs": [0, 1]}}), fast=True))


def connect(address):
    _, host, port, _ = address.split("::")
    assert host == "127.0.0.1"
    return socket.create_connection((host, int(port)), timeout=10)


def test_the_meter_reads_the_probed_potentiometer(bench):
    bench.potentiometers.taps[:] = 33, 66
    with serve_instruments(bench) as (address, _):
        for bench.probed, share in ((0, 1 / 3), (1, 2 / 3)):
            with Meter(address) as meter:
                assert meter.read() == pytest.approx(bench.potentiometers.ohms(bench.probed), rel=1e-4)
            with Meter(address, "volts") as meter:
                assert meter.read() == pytest.approx(5 * share, rel=0.02)


def test_a_chip_without_power_is_an_open_circuit(bench):
    bench.inject(Fault("power-cycle"))
    with (
        serve_instruments(bench) as (address, _),
        Meter(address) as meter,
        pytest.raises(DeviceError, match="overload"),
    ):
        meter.read()


@pytest.mark.parametrize(("model", "volts"), [("E3631A", [5, 12, -12]), ("DP832", [12, 12, 5])])
def test_the_supply_shows_a_sag(bench, model, volts):
    with serve_instruments(bench, model) as (_, address), Supply(address) as supply:
        assert max(output.volts for output in supply.read().outputs) == 15
        bench.inject(Fault("sagging-supply"))
        assert [output.volts for output in supply.read().outputs] == volts


def test_the_keys_of_the_supply_work_between_readings(bench):
    with serve_instruments(bench) as (_, address), Supply(address) as supply:
        assert bench.in_remote_mode == {"supply"}
        supply.read()
        deadline_s = time.monotonic() + 10
        while bench.in_remote_mode and time.monotonic() < deadline_s:
            time.sleep(0.01)
        assert not bench.in_remote_mode


def test_an_unknown_command_gets_an_error_and_no_reply(bench):
    with serve_instruments(bench) as (_, address), connect(address) as peer, peer.makefile() as replies:
        peer.sendall(b"MEAS:VOLT? CH9\n\xff\n*cls\nREAD?\n:syst:err?\nSYST:ERR?\n")
        assert [replies.readline()[:4] for _ in range(2)] == ["-113", '+0,"']


def test_serving_ends_although_a_client_stays_connected(bench):
    before = set(threading.enumerate())
    with serve_instruments(bench) as (address, _):
        peer = connect(address)
        peer.sendall(b"*IDN?\n")
        assert b"34401A" in peer.recv(100)
    with peer:
        assert peer.recv(100) == b""
    assert set(threading.enumerate()) <= before
