"""A 34401A-class meter and a read-only E3631A or DP832 supply, each at an explicit VISA address.

pyvisa uses an installed VISA library such as NI-VISA where there is one, and pyvisa-py otherwise.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal, Self, cast

import pyvisa
from pyvisa.constants import StopBits
from pyvisa.resources import MessageBasedResource, SerialInstrument

from drivers.errors import DeviceError

Quantity = Literal["ohms", "volts"]

# SCPI writes an overload as 9.9E37 and "not a number" as 9.91E37.
_OVERLOAD = 9e37
_SUPPLY_OUTPUTS = {"E3631A": ("P6V", "P25V", "N25V"), "DP832": ("CH1", "CH2", "CH3")}
# CONF switches the high input impedance off again, so it comes first. Autorange reaches past the 120 kΩ
# at which the 100 kΩ range ends.
_METER_SETUP = {"ohms": ("CONF:RES DEF,DEF",), "volts": ("CONF:VOLT:DC 10,DEF", "INP:IMP:AUTO ON")}


class _Instrument:
    """A SCPI conversation. Any failure closes the connection, and the next use opens a new one.

    A reply that comes after its timeout would otherwise be taken for the answer to the next query.
    """

    role = "instrument"

    def __init__(self, address: str, *, timeout_s: float = 3.0) -> None:
        self.address = address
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
        if isinstance(resource, SerialInstrument):
            with suppress(pyvisa.Error, OSError):
                resource.write("SYST:LOC")
        with suppress(pyvisa.Error, OSError):
            resource.close()

    @contextmanager
    def _talking(self) -> Iterator[MessageBasedResource]:
        try:
            yield self._resource or self._connect()
        except BaseException as error:
            self.close()
            # pyvisa-py raises plain Exception, ValueError and OSError besides pyvisa's own errors.
            if isinstance(error, DeviceError) or not isinstance(error, Exception):
                raise
            cause = " ".join(str(error).split()).rstrip(".")
            raise DeviceError(
                f"The {self.role} at {self.address} cannot be read: {cause}. "
                "Check that it is switched on and connected, and its VISA address in the rig file."
            ) from error

    def _connect(self) -> MessageBasedResource:
        opened = pyvisa.ResourceManager().open_resource(self.address, open_timeout=self._timeout_ms)
        self._resource = resource = cast(MessageBasedResource, opened)
        resource.timeout = self._timeout_ms
        resource.read_termination = resource.write_termination = "\n"
        if isinstance(resource, SerialInstrument):
            # Over RS-232, the 34401A and E3631A use two stop bits and answer only in remote mode.
            resource.stop_bits = StopBits.two
            resource.write("SYST:REM")
        # Opening a refused socket succeeds, so only a reply proves that something is there.
        self.identity = resource.query("*IDN?").strip()
        self._prepare(resource)
        return resource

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

    def __init__(self, address: str, quantity: Quantity = "ohms", *, timeout_s: float = 5.0) -> None:
        super().__init__(address, timeout_s=timeout_s)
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
        with self._talking():
            return SupplyReading(
                tuple(
                    Output(name, self._number(f"MEAS:VOLT? {name}"), self._number(f"MEAS:CURR? {name}"))
                    for name in _supply_outputs(self.identity)
                )
            )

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
