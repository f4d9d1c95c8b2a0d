"""The way to NI-DAQmx, on this PC or behind a gRPC Device Server, and its errors in plain words."""

import hashlib
import re
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import grpc
import nidaqmx
from nidaqmx.error_codes import DAQmxErrors
from nidaqmx.errors import DaqError, DaqNotFoundError, DaqNotSupportedError, Error, RpcError
from nidaqmx.system import Device, System

from drivers.errors import DeviceError, DeviceLostError, OverrunError
from drivers.lock_file import holding

_CALL_DEADLINE_S = 20.0
_OVERRUNS = {
    DAQmxErrors.SAMPLES_NO_LONGER_AVAILABLE,
    DAQmxErrors.INPUT_FIFO_OVERFLOW,
    DAQmxErrors.INPUT_FIFO_OVERFLOW_2,
    DAQmxErrors.ADC_OVERRUN,
    DAQmxErrors.INPUT_FIFO_OVERFLOW_3,
    DAQmxErrors.AI_OVERRUN,
    DAQmxErrors.ACQ_STOPPED_TO_PREVENT_INPUT_BUFFER_OVERWRITE,
    DAQmxErrors.ACQ_STOPPED_TO_PREVENT_INPUT_BUFFER_OVERWRITE_ONE_DATA_XFER_MECH,
    DAQmxErrors.ACQ_STOPPED_TO_PREVENT_INTERMEDIATE_BUFFER_OVERFLOW,
    DAQmxErrors.ACQ_STOPPED_DRIVER_CANT_XFER_DATA_FAST_ENOUGH,
}
_RESERVED = {-50103, -200022, -200587}
_IN_USE = "{} is in use by another program. Close that program (NI MAX's test panels too), and try again."


@contextmanager
def translated(device: str, *, running: bool = False) -> Iterator[None]:
    """Turn nidaqmx's exceptions into ours.

    Cards differ in the code that they give when unplugged, so any unknown error of a `running` task counts
    as the loss of the device.
    """
    try:
        yield
    except (DaqNotFoundError, DaqNotSupportedError):
        raise DeviceError(
            "NI's DAQmx driver is not installed on this computer. Install NI-DAQmx (Windows or Linux), or "
            'set card.address in the rig file to a gRPC Device Server or to "simulator".'
        ) from None
    except RpcError as error:
        raise DeviceLostError(
            f"The server of {device} does not answer ({error.description}). Check card.address in the rig "
            "file, and that the server is running. NI's server listens only on [::1] unless its "
            "configuration says otherwise, so a tunnel must end there and not at 127.0.0.1."
        ) from None
    except Error as error:
        code = error.error_code if isinstance(error, DaqError) else None
        said = " ".join(str(error).split())
        if code in _OVERRUNS:
            raise OverrunError(f"{device} took samples faster than they were read (error {code}).") from None
        # -200587 means "reserved or not present", and what this program holds is not another's.
        if running:
            raise DeviceLostError(f"{device} was lost: {said}. Check its cable and its power.") from None
        if code in _RESERVED:
            raise DeviceError(_IN_USE.format(device)) from None
        raise DeviceError(f"{device} refused the rig file's settings: {said}") from None


class _Deadline(grpc.UnaryUnaryClientInterceptor):  # type: ignore[misc]
    """nidaqmx sets no deadline, so a dead network would hold a call for ever."""

    def intercept_unary_unary(self, continuation: Callable[..., Any], details: Any, request: Any) -> Any:
        return continuation(details._replace(timeout=_CALL_DEADLINE_S), request)


class Daqmx:
    """A connection to the driver. `server` is host:port, or None for the driver on this PC."""

    def __init__(self, server: str | None) -> None:
        self._server = server
        self._cleanup = ExitStack()
        self._owner = ""
        self._tasks: dict[str, nidaqmx.Task] = {}
        self._channel = None
        if server:
            options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
            plain = self._cleanup.enter_context(grpc.insecure_channel(server, options))
            self._channel = grpc.intercept_channel(plain, _Deadline())

    def close(self) -> None:
        with self._cleanup:
            for purpose in list(self._tasks):
                self._clear(purpose)

    def system(self) -> System:
        return (
            System.remote(nidaqmx.GrpcSessionOptions(self._channel, "")) if self._server else System.local()
        )

    def device(self, name: str) -> tuple[Device, str]:
        """Return the device, and what to call it in a message."""
        with translated(name):
            devices = self.system().devices
            names = devices.device_names
            if name.lower() not in map(str.lower, names):
                raise DeviceLostError(
                    f"There is no device {name}. The driver sees {', '.join(names) or 'none'}. Check its "
                    "cable, or card.device in the rig file."
                )
            return devices[name], f"{devices[name].product_type} ({name})"

    def claim(self, device: str) -> None:
        """Keep other copies of this program on this PC off the device."""
        lock = Path(tempfile.gettempdir(), f"rigapp-{_digest(f'{self._server} {device.lower()}')}.lock")
        self._cleanup.enter_context(holding(lock, wait_s=0, refusal=DeviceError(_IN_USE.format(device))))
        self._owner = f"rigapp {_digest(f'{socket.gethostname()} {lock}')}"

    def new_task(self, purpose: str) -> nidaqmx.Task:
        """Return a task on the claimed device. It replaces the last of this purpose, and ends on `close`."""
        self._clear(purpose)
        # The library on this PC names its tasks itself, and clears them when their program dies.
        name, options = "", None
        if self._server:
            name = f"{self._owner} {purpose}"
            options = nidaqmx.GrpcSessionOptions(self._channel, name)
            # A server keeps the task of a client that died. With the lock held, one of this name is such.
            nidaqmx.Task(name, grpc_options=options).close()
        self._tasks[purpose] = nidaqmx.Task(name, grpc_options=options)
        return self._tasks[purpose]

    def _clear(self, purpose: str) -> None:
        # A device that is gone has no task left to clear.
        if purpose in self._tasks:
            with suppress(Error):
                self._tasks.pop(purpose).close()


def locate(name: str, device: str) -> tuple[str, str]:
    """Split a line or an output into its device and the rest. In a cDAQ, each module is a device."""
    head, _, rest = name.partition("/")
    return (
        (head, rest.lower())
        if rest and not re.fullmatch(r"port\d+", head.lower())
        else (device, name.lower())
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
