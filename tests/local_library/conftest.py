"""NI's local library, as nidaqmx reaches it through ctypes, in front of the one simulated card."""

import ctypes
import itertools
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import grpc
import nidaqmx._lib
import numpy as np
import pytest
from nidaqmx._stubs import nidaqmx_pb2, nidaqmx_pb2_grpc
from nidaqmx.error_codes import DAQmxErrors

from hardware_sim.control import SimulatorControl
from hardware_sim.server import serve
from rigapp.bench.simulation import simulator_settings
from rigapp.storage.rig_file import make_rig

FORWARD = ctypes.CFUNCTYPE(
    ctypes.c_int32, ctypes.c_char_p, ctypes.POINTER(ctypes.c_ssize_t), ctypes.POINTER(ctypes.c_double)
)
IS_SIZED = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_int32)
# The C functions do not name an attribute's type, as the remote calls do. Any other is a UInt32.
KINDS = {
    **dict.fromkeys([0x0631, 0x1276, 0x193B, 0x231E, 0x231F, 0x2322], "String"),
    **dict.fromkeys([0x1930, 0x2990, 0x299B], "DoubleArray"),
    **dict.fromkeys([0x1344, 0x1815, 0x1848, 0x298C, 0x298D, 0x2997], "Double"),
    **dict.fromkeys([0x22CA, 0x298F], "Bool"),
    0x192A: "UInt64",
    **dict.fromkeys([0x2342, 0x29A9], "Int32"),
}
DTYPES = {
    "Double": np.float64,
    "Bool": np.uint32,
    "UInt32": np.uint32,
    "UInt64": np.uint64,
    "Int32": np.int32,
}
WRITTEN_CHANNELS = 0x217E


class Failure(Exception):
    """Its arguments are NI's code and text."""


def text_at(pointer):
    return ctypes.string_at(pointer).decode()


def store(pointer, values, dtype):
    data = np.asarray(values, dtype).tobytes()
    ctypes.memmove(pointer, data, len(data))


def store_sized(pointer, size, value):
    """Given no room, return the size that is needed."""
    values = np.frombuffer(value.encode() + b"\0", np.uint8) if isinstance(value, str) else np.array(value)
    if size and size < len(values):
        raise Failure(DAQmxErrors.BUFFER_TOO_SMALL_FOR_STRING, "The buffer is too small.")
    if size:
        store(pointer, values, values.dtype)
    return 0 if size else len(values)


class Library:
    """Turns each C call into the remote call of the same name. It knows only handles and memory."""

    def __init__(self, channel):
        self.stub = nidaqmx_pb2_grpc.NiDAQmxStub(channel)
        self.tasks, self.handles = {}, itertools.count(1)
        self.last_channel = self.last_error = ""
        self.crashes = []

    def forward(self, name, words, reals):
        name = name.decode().removeprefix("DAQmx")
        try:
            return self.answer(name, words, reals) or 0
        except Failure as failure:
            code, self.last_error = failure.args
            return int(code)
        except BaseException as error:
            # ctypes would print it, and return nonsense to the caller.
            self.crashes.append((name, error))
            return DAQmxErrors.PAL_SOFTWARE_FAULT.value

    def call(self, name, handle=None, **fields):
        if handle is not None:
            if handle not in self.tasks:
                raise Failure(DAQmxErrors.INVALID_TASK, "The task does not exist.")
            fields["task"] = {"name": self.tasks[handle]}
        try:
            return getattr(self.stub, name)(getattr(nidaqmx_pb2, f"{name}Request")(**fields))
        except grpc.RpcError as error:
            raise Failure(int(dict(error.trailing_metadata())["ni-error"]), error.details()) from None

    def answer(self, name, words, reals):
        match name:
            case "CreateTask":
                return self.create_task(text_at(words[0]), words[1])
            case "ClearTask":
                self.call(name, words[0])
                del self.tasks[words[0]]
            case "StartTask" | "StopTask":
                return self.call(name, words[0]).status
            case "TaskControl":
                self.call(name, words[0], action_raw=words[1])
            case "IsTaskDone":
                store(words[1], self.call(name, words[0]).is_task_done, np.uint32)
            case "InternalGetLastCreatedChan":
                return store_sized(words[0], words[1], self.last_channel)
            case "GetExtendedErrorInfo":
                return store_sized(words[0], words[1], self.last_error)
            case "GetErrorString":
                return store_sized(words[1], words[2], self.call(name, error_code=words[0]).error_string)
            case "CreateDOChan":
                self.last_channel = text_at(words[1])
                self.call(name, words[0], lines=self.last_channel)
            case "CreateAIVoltageChan" | "CreateAOVoltageChan":
                self.last_channel = text_at(words[1])
                fields = {"terminal_config_raw": words[2]} if "AI" in name else {}
                self.call(
                    name,
                    words[0],
                    physical_channel=self.last_channel,
                    min_val=reals[0],
                    max_val=reals[1],
                    **fields,
                )
            case "CfgSampClkTiming":
                self.call(name, words[0], rate=reals[0], sample_mode_raw=words[1], samps_per_chan=words[2])
            case "ReadBinaryI16":
                return self.read(*words[:5], timeout_s=reals[0])
            case "WriteDigitalLines":
                handle, samples, start, levels, written = words[:5]
                data = ctypes.string_at(levels, samples * self.written_channels(handle))
                self.call(name, handle, num_samps_per_chan=samples, auto_start=bool(start), write_array=data)
                store(written, samples, np.int32)
            case "WriteAnalogF64":
                handle, samples, start, layout, volts, written = words[:6]
                data = np.frombuffer(ctypes.string_at(volts, 8 * samples * self.written_channels(handle)))
                self.call(
                    name,
                    handle,
                    num_samps_per_chan=samples,
                    auto_start=bool(start),
                    data_layout_raw=layout,
                    write_array=data,
                )
                store(written, samples, np.int32)
            case _:
                return self.get_attribute(name, *words[:5])
        return 0

    def create_task(self, name, pointer):
        handle = next(self.handles)
        self.tasks[handle] = self.call("CreateTask", session_name=name).task.name
        store(pointer, handle, np.uintp)

    def read(self, handle, samples, counts, size, read, timeout_s):
        reply = self.call("ReadBinaryI16", handle, num_samps_per_chan=samples, timeout=timeout_s)
        assert len(reply.read_array) <= size
        store(counts, reply.read_array, np.int16)
        store(read, reply.samps_per_chan_read, np.int32)
        return reply.status

    def written_channels(self, handle):
        return self.call("GetWriteAttributeUInt32", handle, attribute_raw=WRITTEN_CHANNELS).value

    def get_attribute(self, name, owner, channel, attribute, pointer, size):
        kind, fields = KINDS.get(attribute, "UInt32"), {"attribute_raw": attribute}
        if name in ("GetDeviceAttribute", "GetPhysicalChanAttribute"):
            fields["device_name" if "Device" in name else "physical_channel"] = text_at(owner)
        elif name != "GetSystemInfoAttribute":
            fields["handle"] = owner
        if channel:
            fields["channel"] = text_at(channel)
        reply = self.call(name + kind, **fields)
        if kind not in DTYPES:
            return store_sized(pointer, size, reply.value)
        return store(pointer, reply.value_raw if kind == "Int32" else reply.value, DTYPES[kind])


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("The stand-in for NI's library is built only on Linux.")
    if not (compiler := shutil.which("cc")):
        pytest.skip("There is no C compiler to build the stand-in for NI's library.")
    path = tmp_path_factory.mktemp("library") / "libnidaqmx.so"
    subprocess.run(
        [compiler, "-shared", "-fPIC", "-o", path, Path(__file__).with_name("nidaqmx.c")], check=True
    )
    return str(path)


@pytest.fixture
def local_card(compiled, tmp_path, monkeypatch):
    """Put a simulated card into this PC. Return a rig that names it, and the simulator's controls."""
    monkeypatch.setattr(nidaqmx._lib, "find_library", lambda name: compiled)
    for loaded in ("_windll", "_cdll", "_encoding"):
        monkeypatch.setattr(nidaqmx._lib.lib_importer, loaded, None)
    # The lock on Dev1 of this PC would otherwise be shared with tests that run beside this one.
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    libraries, callbacks = [], []
    with ExitStack() as stack:

        def plug_in(*faults, **sections):
            sections["card"] = {"address": "local", "inputs": [0, 1, 2], **sections.get("card", {})}
            sections["simulator"] = {"faults": faults, **sections.get("simulator", {})}
            rig = make_rig({"coupling": {"settle_s": 0.02}, **sections})
            address = stack.enter_context(serve(simulator_settings(rig)))
            library = Library(
                stack.enter_context(grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]))
            )
            libraries.append(library)
            sized = IS_SIZED(lambda attribute: KINDS.get(attribute, "UInt32") not in DTYPES)
            for name, callback in (("forward", FORWARD(library.forward)), ("is_sized", sized)):
                callbacks.append(callback)
                ctypes.c_void_p.in_dll(ctypes.CDLL(compiled), name).value = ctypes.cast(
                    callback, ctypes.c_void_p
                ).value
            return rig, SimulatorControl(address)

        yield plug_in
    assert [(library.crashes, library.tasks) for library in libraries] == [([], {})] * len(libraries)
