"""A 34401A-class meter and a read-only E3631A or DP832 supply, each at an explicit VISA address.

pyvisa uses an installed VISA library such as NI-VISA where there is one, and pyvisa-py otherwise.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal, Self, cast

import pyvisa
from pyvisa.constants import BufferOperation, ControlFlow, Parity, RENLineOperation, StopBits
from pyvisa.resources import MessageBasedResource, SerialInstrument, TCPIPSocket
from pyvisa.resources.messagebased import ControlRenMixin

from drivers.errors import DeviceError
from drivers.serial_port import SerialPort

Quantity = Literal["ohms", "volts"]

# SCPI writes an overload as 9.9E37 and "not a number" as 9.91E37.
_OVERLOAD = 9e37
_READING = re.compile(r"[-+\d.E]+")
_CTRL_C = "\x03"
_SUPPLY_OUTPUTS = {"E3631A": ("P6V", "P25V", "N25V"), "DP832": ("CH1", "CH2", "CH3")}
# CONF switches the high input impedance off again, so it comes first. Autorange reaches past the 120 kΩ
# at which the 100 kΩ range ends.
_METER_SETUP = {"ohms": ("CONF:RES DEF,DEF",), "volts": ("CONF:VOLT:DC 10,DEF", "INP:IMP:AUTO ON")}


class _Instrument:
    """A SCPI conversation. Any failure closes the connection, and the next use opens a new one.

    A reply that comes after its timeout would be taken for the answer to the next query. A new socket is rid
    of it, but on any other interface it waits in the instrument until that is cleared.
    """

    role = "instrument"

    def __init__(self, address: str, *, timeout_s: float = 3.0, serial: SerialPort | None = None) -> None:
        self.address = address
        self._serial = serial or SerialPort()
        self._failed = self._remote = False
        self.identity = ""
        """The reply to *IDN?: maker, model, serial number and firmware."""
        self._timeout_ms = round(1000 * timeout_s)
        self._resource: MessageBasedResource | None = None

    def __enter__(self) -> Self:
        with self._talking():
            return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        # The resource manager stays open: pyvisa shares one among all instruments of the process.
        resource, self._resource = self._resource, None
        if resource is None:
            return
        with suppress(pyvisa.Error, OSError):
            self._free_keys(resource)
        with suppress(pyvisa.Error, OSError):
            resource.close()

    @contextmanager
    def _talking(self) -> Iterator[MessageBasedResource]:
        try:
            resource = self._resource or self._connect()
            self._take_over(resource)
            yield resource
        except BaseException as error:
            self._failed = True
            self.close()
            # pyvisa-py raises plain Exception, ValueError and OSError besides pyvisa's own errors.
            if isinstance(error, DeviceError) or not isinstance(error, Exception):
                raise
            on_rs232 = self.address.upper().startswith(("ASRL", "COM"))
            cause = " ".join(str(error).split()).rstrip(".")
            raise DeviceError(
                f"The {self.role} at {self.address} cannot be read: {cause}. "
                "Check that it is switched on and connected, and its VISA address in the rig file."
                + (" Its RS-232 menu must match the serial settings there." if on_rs232 else "")
            ) from error

    def _connect(self) -> MessageBasedResource:
        opened = pyvisa.ResourceManager().open_resource(self.address, open_timeout=self._timeout_ms)
        self._resource = resource = cast(MessageBasedResource, opened)
        resource.timeout = self._timeout_ms
        resource.read_termination = resource.write_termination = "\n"
        if isinstance(resource, SerialInstrument):
            self._set_up_port(resource)
        if self._failed:
            self._clear(resource)
        self._take_over(resource)
        # Opening a refused socket succeeds, so only a reply proves that something is there.
        self.identity = resource.query("*IDN?").strip()
        if _READING.fullmatch(self.identity):
            # It was left by another program, or was on its way during the clear.
            self.identity = resource.read().strip()
        self._prepare(resource)
        self._failed = False
        return resource

    def _set_up_port(self, port: SerialInstrument) -> None:
        serial = self._serial
        port.baud_rate, port.stop_bits = serial.baud, StopBits.two
        port.parity, port.data_bits = Parity[serial.parity], 8 if serial.parity == "none" else 7
        port.flow_control = ControlFlow.dtr_dsr if serial.handshake == "dtr-dsr" else ControlFlow.none
        port.write_termination = "\r\n" if serial.termination == "crlf" else "\n"

    def _clear(self, resource: MessageBasedResource) -> None:
        if isinstance(resource, SerialInstrument):
            resource.write(_CTRL_C)
            resource.flush(BufferOperation.discard_read_buffer)
        elif not isinstance(resource, TCPIPSocket):
            # pyvisa-py has no device clear over USB.
            with suppress(pyvisa.VisaIOError):
                resource.clear()

    def _take_over(self, resource: MessageBasedResource) -> None:
        """Over RS-232, the 34401A and E3631A answer only in remote mode. Elsewhere, any command sets that."""
        if isinstance(resource, SerialInstrument) and not self._remote:
            resource.write("SYST:REM")
        self._remote = True

    def _free_keys(self, resource: MessageBasedResource) -> None:
        if not self._remote:
            return
        self._remote = False
        # Over GPIB, the 34401A and E3631A refuse SYST:LOC, and take the bus's own Go To Local.
        if isinstance(resource, ControlRenMixin) and "DP832" not in self.identity:
            with suppress(pyvisa.VisaIOError):
                resource.control_ren(RENLineOperation.address_gtl)
        else:
            resource.write("SYST:LOC")

    def _prepare(self, resource: MessageBasedResource) -> None:
        raise NotImplementedError

    def _number(self, query: str) -> float:
        with self._talking() as resource:
            value = float(resource.query(query))
        if not abs(value) < _OVERLOAD:
            raise DeviceError(
                f"The {self.role} at {self.address} reads overload. Check that its leads are on."
            )
        return value


class Meter(_Instrument):
    """A multimeter that speaks the 34401A's commands, set to two-wire ohms or to DC volts up to 10 V."""

    role = "meter"

    def __init__(
        self,
        address: str,
        quantity: Quantity = "ohms",
        *,
        timeout_s: float = 5.0,
        serial: SerialPort | None = None,
    ) -> None:
        super().__init__(address, timeout_s=timeout_s, serial=serial)
        self.quantity = quantity

    def read(self) -> float:
        return self._number("READ?")

    def _prepare(self, resource: MessageBasedResource) -> None:
        if _supply_outputs(self.identity):
            raise DeviceError(
                f"{self.address} is a power supply ({self.identity}). Give the meter's address instead."
            )
        for command in ("*CLS", *_METER_SETUP[self.quantity]):
            resource.write(command)
        complaint = resource.query("SYST:ERR?").strip()
        if int(complaint.partition(",")[0]) != 0:
            raise DeviceError(
                f"{self.identity} at {self.address} refused the setup for {self.quantity}: {complaint}. "
                "Use a meter that speaks the 34401A's commands, or switch this one to that mode."
            )


@dataclass(frozen=True)
class Output:
    """One output as the supply measures it. A DP832 reads positive even where it is wired as −15 V."""

    name: str
    volts: float
    amps: float


@dataclass(frozen=True)
class SupplyReading:
    outputs: tuple[Output, ...]


class Supply(_Instrument):
    """A triple supply that is only ever asked, never set. *RST, for one, would switch the bench off."""

    role = "supply"

    def read(self) -> SupplyReading:
        with self._talking() as resource:
            reading = SupplyReading(
                tuple(
                    Output(name, self._number(f"MEAS:VOLT? {name}"), self._number(f"MEAS:CURR? {name}"))
                    for name in _supply_outputs(self.identity)
                )
            )
            # In remote mode the supply ignores its keys, and one of them switches the bench off.
            self._free_keys(resource)
        return reading

    def _prepare(self, resource: MessageBasedResource) -> None:
        if not _supply_outputs(self.identity):
            raise DeviceError(
                f"{self.address} answers as {self.identity!r}, but only an E3631A or a DP832 can be read. "
                "Correct the address, or take the supply out of the rig file."
            )


def _supply_outputs(identity: str) -> tuple[str, ...]:
    """The outputs of the supply that gave this reply to *IDN?, or none for any other instrument."""
    model = identity.partition(",")[2].strip().upper()
    return next((names for known, names in _SUPPLY_OUTPUTS.items() if model.startswith(known)), ())
