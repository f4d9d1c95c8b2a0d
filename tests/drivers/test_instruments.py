"""Each test is the exact transcript on the wire, played by a scripted peer on the loopback interface."""

import os
import socket
import threading
from contextlib import contextmanager
from unittest import mock

import pytest
import pyvisa

from drivers.errors import DeviceError
from drivers.instruments import Meter, Output, Supply
from drivers.serial_port import SerialPort

METER = ("*IDN?", "HEWLETT-PACKARD,34401A,0,11-5-2")
E3631A = ("*IDN?", "HEWLETT-PACKARD,E3631A,0,2.1-5.0-1.0")
REMOTE, LOCAL = ("SYST:REM", None), ("SYST:LOC", None)
OHMS = [METER, ("*CLS", None), ("CONF:RES DEF,DEF", None), ("SYST:ERR?", '+0,"No error"')]


@contextmanager
def peer(*connections):
    """Yield an address that expects each connection's (command, reply) pairs, and then to be set free."""
    heard, connections = [], [[*script, LOCAL] for script in connections]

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


@contextmanager
def serial_peer(script, ending=b"\n"):
    """Yield an address on a pseudo-terminal that expects `script`, and the terminal."""
    if os.name != "posix":
        pytest.skip("It needs a pseudo-terminal.")
    heard, (ours, port) = [], os.openpty()

    def play():
        for _, reply in script:
            heard.append(lines.readline())
            if reply:
                os.write(ours, f"{reply}\r\n".encode())

    with os.fdopen(ours, "rb", buffering=0) as lines, os.fdopen(port):
        thread = threading.Thread(target=play, daemon=True)
        thread.start()
        yield f"ASRL{os.ttyname(port)}::INSTR", port
        thread.join(30)
    assert heard == [command.encode() + ending for command, _ in script]


def test_over_rs232_a_timeout_is_followed_by_ctrl_c_and_a_late_reading_is_no_identity():
    first = [REMOTE, *OHMS, ("READ?", None), LOCAL]
    late = ("*IDN?", f"+9.0E+03\r\n{METER[1]}")
    second = [("\x03", None), REMOTE, late, *OHMS[1:], ("READ?", "1.5E+03"), LOCAL]
    with serial_peer(first + second) as (address, _), Meter(address, timeout_s=1) as meter:
        with pytest.raises(DeviceError, match="RS-232 menu"):
            meter.read()
        assert (meter.read(), meter.identity) == (1500, METER[1])


def test_over_rs232_the_port_is_set_as_asked_and_the_supply_gets_its_keys_back_after_each_reading():
    termios = pytest.importorskip("termios")
    reading = [*measurements(P6V=("5", "0"), P25V=("15", "0"), N25V=("-15", "0")), LOCAL]
    serial = SerialPort(baud=4800, handshake="none", termination="crlf")
    with (
        serial_peer([REMOTE, E3631A, *reading, REMOTE, *reading], b"\r\n") as (address, port),
        Supply(address, serial=serial) as supply,
    ):
        assert supply.read() == supply.read()
        assert termios.tcgetattr(port)[5] == termios.B4800


def test_over_gpib_the_bus_clears_the_supply_and_frees_its_keys(monkeypatch):
    bus = mock.create_autospec(pyvisa.resources.GPIBInstrument, instance=True)
    bus.query.side_effect = [
        E3631A[1],
        pyvisa.VisaIOError(pyvisa.constants.VI_ERROR_TMO),
        E3631A[1],
        *"123456",
    ]
    monkeypatch.setattr("pyvisa.ResourceManager", lambda: mock.Mock(open_resource=lambda *a, **k: bus))
    supply = Supply("GPIB0::5::INSTR")
    with pytest.raises(DeviceError, match="Timeout"):
        supply.read()
    bus.reset_mock()
    supply.read()
    assert [call[0] for call in bus.method_calls] == ["clear", *["query"] * 7, "control_ren"]
    bus.control_ren.assert_called_with(pyvisa.constants.RENLineOperation.address_gtl)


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
