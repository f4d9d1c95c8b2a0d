"""The simulated card behind NI's gRPC device protocol: one method for each call that nidaqmx makes."""

import itertools
from collections.abc import Callable
from typing import Any

import grpc
import numpy as np
from nidaqmx._stubs import nidaqmx_pb2
from nidaqmx.constants import AcquisitionType, FillMode, ProductCategory, TaskMode, TerminalConfiguration
from nidaqmx.error_codes import DAQmxErrors, DAQmxWarnings
from nidaqmx.utils import unflatten_channel_string

from hardware_sim.card import OUTPUT_RANGE_V, Refusal, SimulatedCard, Task

Reply = dict[str, object]
# Bits of DAQmx_PhysicalChan_AI_TermCfgs.
_TERMINAL_BITS = {"RSE": 1, "NRSE": 2, "DIFF": 4}


class DaqmxService:
    def __init__(self, card: SimulatedCard) -> None:
        self._card = card
        self._serial = itertools.count()

    def handler(self) -> grpc.GenericRpcHandler:
        calls: dict[str, Callable[[Any], Reply | None]] = {
            "CreateTask": self._create_task,
            "ClearTask": lambda r: self._card.clear(r.task.name),
            "CreateAIVoltageChan": self._create_input,
            "CreateDOChan": self._create_lines,
            "CfgSampClkTiming": self._set_clock,
            "CreateAOVoltageChan": self._create_output,
            "TaskControl": self._control,
            "StartTask": self._start,
            "StopTask": lambda r: self._card.stop(self._task(r)),
            "IsTaskDone": lambda r: {"is_task_done": self._card.is_done(self._task(r))},
            "WriteAnalogF64": self._write_volts,
            "GetErrorString": lambda r: {"error_string": str(Refusal(_code(r.error_code)))},
            "WriteDigitalLines": self._write_lines,
            "ReadBinaryI16": self._read,
            "GetSystemInfoAttributeUInt32": lambda r: {"value": 25 if r.attribute_raw == 0x1272 else 0},
            "GetSystemInfoAttributeString": self._device_names,
            "GetTaskAttributeString": lambda r: {"value": r.task.name},
            "GetPhysicalChanAttributeInt32": self._terminal_modes,
            "GetDeviceAttributeInt32": self._category,
            "GetTimingAttributeExDouble": self._task_attribute,
        }
        for kind in ("String", "Double", "DoubleArray", "Bool", "UInt32"):
            calls[f"GetDeviceAttribute{kind}"] = self._device_attribute
        for kind in ("Double", "DoubleArray", "UInt32"):
            calls[f"GetChanAttribute{kind}"] = self._channel_attribute
        for kind in ("ReadAttributeUInt32", "ReadAttributeUInt64", "BufferAttributeUInt32"):
            calls[f"Get{kind}"] = self._task_attribute
        calls["GetTimingAttributeDouble"] = calls["GetWriteAttributeUInt32"] = self._task_attribute
        return grpc.method_handlers_generic_handler(
            "nidaqmx_grpc.NiDAQmx", {name: self._serve(name, call) for name, call in calls.items()}
        )

    def _serve(self, name: str, call: Callable[[Any], Reply | None]) -> grpc.RpcMethodHandler:
        response = getattr(nidaqmx_pb2, f"{name}Response")

        def answer(request: Any, context: grpc.ServicerContext) -> Any:
            try:
                if call == self._read:
                    return response(**self._read(request))
                with self._card.bench.lock:
                    self._card.bench.catch_up()
                    return response(**call(request) or {})
            except Refusal as refusal:
                context.set_trailing_metadata((("ni-error", str(refusal.code.value)),))
                context.abort(grpc.StatusCode.UNKNOWN, str(refusal))

        parse = getattr(nidaqmx_pb2, f"{name}Request").FromString
        return grpc.unary_unary_rpc_method_handler(answer, parse, response.SerializeToString)

    def _task(self, request: Any) -> Task:
        return self._card.task(request.task.name)

    def _create_task(self, request: Any) -> Reply:
        # As on NI's server, a task outlives its client, and asking for its name again attaches to it.
        name = request.session_name or f"_unnamedTask<{next(self._serial)}>"
        new = name not in self._card.tasks
        self._card.tasks.setdefault(name, Task())
        return {"task": {"name": name}, "new_session_initialized": new}

    def _create_input(self, request: Any) -> None:
        terminal = TerminalConfiguration(request.terminal_config_raw)
        for name in unflatten_channel_string(request.physical_channel):
            self._card.add_input(self._task(request), name, terminal, max(request.max_val, -request.min_val))

    def _create_lines(self, request: Any) -> None:
        for name in unflatten_channel_string(request.lines):
            self._card.add_line(self._task(request), name)

    def _create_output(self, request: Any) -> None:
        for name in unflatten_channel_string(request.physical_channel):
            self._card.add_output(self._task(request), name, request.min_val, request.max_val)

    def _set_clock(self, request: Any) -> None:
        if request.sample_mode_raw != AcquisitionType.CONTINUOUS.value:
            raise Refusal(DAQmxErrors.INVALID_ATTRIBUTE_VALUE)
        self._card.set_clock(self._task(request), request.rate, request.samps_per_chan)

    def _start(self, request: Any) -> Reply:
        task = self._task(request)
        self._card.start(task)
        warned = task.inputs and self._card.bench.has("driver-warning")
        return {"status": DAQmxWarnings.RATE_VIOLATES_SETTLING_TIME.value if warned else 0}

    def _control(self, request: Any) -> None:
        if TaskMode(request.action_raw) in (TaskMode.TASK_RESERVE, TaskMode.TASK_COMMIT):
            self._card.reserve(self._task(request))

    def _write_lines(self, request: Any) -> Reply:
        levels = [bool(level) for level in request.write_array]
        self._card.write_lines(self._task(request), levels, auto_start=request.auto_start)
        return {"samps_per_chan_written": 1}

    def _write_volts(self, request: Any) -> Reply:
        samples, volts = request.num_samps_per_chan, np.array(request.write_array)
        by_channel = request.data_layout_raw == FillMode.GROUP_BY_CHANNEL.value
        rows = volts.reshape(-1, samples) if by_channel else volts.reshape(samples, -1).T
        self._card.write_volts(self._task(request), rows, auto_start=request.auto_start)
        return {"samps_per_chan_written": samples}

    def _read(self, request: Any) -> Reply:
        counts = self._card.read(request.task.name, request.num_samps_per_chan, request.timeout)
        # A read that times out is an ordinary reply, with what there is packed at the front.
        timed_out = len(counts) < request.num_samps_per_chan
        # Before version 2.2, NI's server gives the count of such a read but not its samples.
        withheld = timed_out and self._card.bench.has("old-server")
        return {
            "status": DAQmxErrors.SAMPLES_NOT_YET_AVAILABLE.value if timed_out else 0,
            "read_array": [] if withheld else counts.T.ravel().tolist(),
            "samps_per_chan_read": len(counts),
        }

    def _terminal_modes(self, request: Any) -> Reply:
        modes = self._card.terminal_modes(request.physical_channel)
        return {"value_raw": sum(_TERMINAL_BITS[mode.name] for mode in modes)}

    def _category(self, request: Any) -> Reply:
        modular = self._card.model.modular
        return {"value_raw": ProductCategory["C_SERIES_MODULE" if modular else "X_SERIES_DAQ"].value}

    def _device_names(self, request: Any) -> Reply:
        return {"value": ", ".join(self._card.model.devices) if self._card.is_plugged_in() else ""}

    def _device_attribute(self, request: Any) -> Reply:
        card, model = self._card, self._card.model
        device = card.device(request.device_name)

        def listed(channels: list[str]) -> str:
            return ", ".join(f"{device}/{channel}" for channel in channels)

        return _attribute(
            request,
            {
                0x0631: card.bench.settings.card,
                0x0632: 0,  # serial number
                0x22CA: True,  # is simulated
                0x298C: model.aggregate_rate_hz,  # for one channel
                0x298D: model.aggregate_rate_hz,
                0x298F: model.simultaneous,
                0x2990: [end for range_v in model.ranges_v for end in (-range_v, range_v)],
                0x2997: model.output_rate_hz,
                0x299B: [-OUTPUT_RANGE_V, OUTPUT_RANGE_V],
                0x231E: listed(card.input_pins(device)),
                0x231F: listed(card.output_pins(device)),
                0x2322: listed(card.output_lines(device)),
            },
        )

    def _channel_attribute(self, request: Any) -> Reply:
        task = self._task(request)
        scaling = [0, self._card.volts_per_count(task), 0, 0]
        return _attribute(request, {0x1815: task.inputs[0].range_v, 0x1930: scaling, 0x22DA: 16})

    def _task_attribute(self, request: Any) -> Reply:
        task, model = self._task(request), self._card.model
        unnamed = model.modular and not hasattr(request, "device_names")
        if request.attribute_raw == 0x1848 and (unnamed or not model.tells_convert_rate):
            raise Refusal(DAQmxErrors.ATTRIBUTE_NOT_SUPPORTED_IN_TASK_CONTEXT)
        return _attribute(
            request,
            {
                0x217B: len(task.inputs),
                0x217E: len(task.outputs) + len(task.lines),
                0x192A: task.scan.acquired if task.scan else 0,
                0x186C: task.buffer_samples,
                0x230A: model.fifo_samples // max(1, len(task.inputs)),
                0x1344: task.rate_hz,
                0x1848: self._card.convert_rate_hz(task),
            },
        )


def _code(number: int) -> DAQmxErrors | DAQmxWarnings:
    return DAQmxErrors(number) if number < 0 else DAQmxWarnings(number)


def _attribute(request: Any, values: dict[int, object]) -> Reply:
    if request.attribute_raw not in values:
        raise Refusal(DAQmxErrors.ATTR_NOT_SUPPORTED)
    return {"value": values[request.attribute_raw]}
