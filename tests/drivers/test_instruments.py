"""Each test is the exact transcript on the wire, played by a scripted peer on the loopback interface."""

import os
import socket
import threading
from contextlib import contextmanager

import pytest

from drivers.errors import DeviceError
from drivers.instruments import Meter, Output, Supply

METER = ("*IDN?", "HEWLETT-PACKARD,34401A,0,11-5-2")
E3631A = ("*IDN?", "HEWLETT-PACKARD,E3631A,0,2.1-5.0-1.0")
OHMS = [METER, ("*CLS", None), ("CONF:RES DEF,DEF", None), ("SYST:ERR?", '+0,"No error"')]


@contextmanager
def peer(*connections):
    """Yield an address that expects each connection's (command, reply) pairs and nothing else."""
    heard = []

    def play():
        for script in connections:
            heard.append([])
            replies = iter(reply for _, reply in script)
            with listener.accept()[0] as connection, connection.makefile("rb") as lines:
                for line in lines:
                    heard[-1].append(line)
                    if (reply := next(replies, None)) is not None:
                        connection.sendall(reply.encode("latin-1") + b"\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        thread = threading.Thread(target=play, daemon=True)
        thread.start()
        yield f"TCPIP0::127.0.0.1::{listener.getsockname()[1]}::SOCKET"
        thread.join(30)
    assert not thread.is_alive(), "The driver left its connection open."
    assert heard == [[command.encode() + b"\n" for command, _ in script] for script in connections]


def measurements(**outputs):
    return [
        pair
        for name, (volts, amps) in outputs.items()
        for pair in ((f"MEAS:VOLT? {name}", volts), (f"MEAS:CURR? {name}", amps))
    ]


def test_meter_reads_ohms():
    with peer([*OHMS, ("READ?", "+5.04310000E+04\r")]) as address, Meter(address) as meter:
        assert meter.read() == 50_431.0
        assert meter.identity == METER[1]


def test_meter_reads_volts_at_high_impedance():
    setup = [("*CLS", None), ("CONF:VOLT:DC 10,DEF", None), ("INP:IMP:AUTO ON", None), OHMS[-1]]
    with peer([METER, *setup, ("READ?", "-2.5E+00")]) as address, Meter(address, "volts") as meter:
        assert meter.read() == -2.5


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("+9.90000000E+37", "overload"),
        ("-9.9E37", "overload"),
        ("9.91E37", "overload"),
        ("nan", "overload"),
        ("ready", "cannot be read"),
        ("\xff", "cannot be read"),
    ],
)
def test_meter_refuses_what_is_not_a_reading(reply, message):
    with (
        peer([*OHMS, ("READ?", reply)]) as address,
        Meter(address) as meter,
        pytest.raises(DeviceError, match=message),
    ):
        meter.read()


def test_meter_reports_a_refused_setup():
    script = [*OHMS[:-1], ("SYST:ERR?", '-113,"Undefined header"')]
    with peer(script) as address, pytest.raises(DeviceError, match="Undefined header"), Meter(address):
        pass


def test_a_timeout_starts_a_new_connection_so_that_a_late_reply_is_never_read():
    with (
        peer([*OHMS, ("READ?", None)], [*OHMS, ("READ?", "7")]) as address,
        Meter(address, timeout_s=1) as meter,
    ):
        with pytest.raises(DeviceError, match="Timeout"):
            meter.read()
        assert meter.read() == 7


@pytest.mark.skipif(os.name != "posix", reason="It needs a pseudo-terminal.")
def test_over_rs232_the_meter_is_put_in_remote_mode_and_given_back():
    script, heard = [("SYST:REM", None), *OHMS, ("READ?", "1.5E+03"), ("SYST:LOC", None)], []
    ours, port = os.openpty()

    def play():
        with os.fdopen(ours, "rb", buffering=0) as lines:
            for _, reply in script:
                heard.append(lines.readline().decode().strip())
                if reply:
                    os.write(ours, f"{reply}\r\n".encode())

    thread = threading.Thread(target=play, daemon=True)
    thread.start()
    with os.fdopen(port), Meter(f"ASRL{os.ttyname(port)}::INSTR") as meter:
        assert meter.read() == 1500
    thread.join(30)
    assert heard == [command for command, _ in script]


def test_e3631a_is_only_asked():
    script = [E3631A, *measurements(P6V=("5.0", "0.04"), P25V=("+1.5E+01", "0.3"), N25V=("-15.0", "0.29"))]
    with peer(script) as address, Supply(address) as supply:
        assert supply.read().outputs == (
            Output("P6V", 5.0, 0.04),
            Output("P25V", 15.0, 0.3),
            Output("N25V", -15.0, 0.29),
        )


def test_dp832_is_only_asked():
    identity = ("*IDN?", "RIGOL TECHNOLOGIES,DP832A,DP8B000000000,00.01.16")
    script = [identity, *measurements(CH1=("15.001", "0.3"), CH2=("14.9", "0.2"), CH3=("5", "0"))]
    with peer(script) as address, Supply(address) as supply:
        assert [output.volts for output in supply.read().outputs] == [15.001, 14.9, 5]


@pytest.mark.parametrize(
    ("driver", "identity", "message"), [(Supply, METER, "only an E3631A"), (Meter, E3631A, "power supply")]
)
def test_swapped_addresses_send_nothing_after_the_identity(driver, identity, message):
    with peer([identity]) as address, pytest.raises(DeviceError, match=message), driver(address):
        pass


def test_an_instrument_that_is_off_is_one_clear_error():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"TCPIP0::127.0.0.1::{unheard.getsockname()[1]}::SOCKET"
        with pytest.raises(DeviceError, match="switched on"), Supply(address):
            pass


def test_a_malformed_address_is_one_clear_error():
    with pytest.raises(DeviceError, match="VISA address"), Meter("the grey one"):
        pass
