"""The simulated card behind NI's gRPC device protocol: one method for each call that nidaqmx makes."""

import itertools
from collections.abc import Callable
from typing import Any

import grpc
from nidaqmx._stubs import nidaqmx_pb2
from nidaqmx.constants import TaskMode, TerminalConfiguration
from nidaqmx.error_codes import DAQmxErrors
from nidaqmx.utils import unflatten_channel_string

from hardware_sim.card import DEVICE, Refusal, SimulatedCard, Task
from hardware_sim.converter import volts_per_count
from hardware_sim.scan import FIFO_SAMPLES

Reply = dict[str, object]
# Bits of DAQmx_PhysicalChan_AI_TermCfgs.
_RSE, _NRSE, _DIFF = 1, 2, 4


class DaqmxService:
    def __init__(self, card: SimulatedCard) -> None:
        self._card = card
        self._serial = itertools.count()

    def handler(self) -> grpc.GenericRpcHandler:
        calls: dict[str, Callable[[Any], Reply | None]] = {
            "CreateTask": self._create_task,
            "ClearTask": self._clear_task,
            "CreateAIVoltageChan": self._create_input,
            "CreateDOChan": self._create_lines,
            "CfgSampClkTiming": lambda r: self._card.set_clock(self._task(r), r.rate, r.samps_per_chan),
            "TaskControl": self._control,
            "StartTask": lambda r: self._card.start(self._task(r)),
            "StopTask": lambda r: setattr(self._task(r), "scan", None),
            "WriteDigitalLines": self._write,
            "ReadBinaryI16": self._read,
            "GetSystemInfoAttributeUInt32": lambda r: {"value": 25 if r.attribute_raw == 0x1272 else 0},
            "GetSystemInfoAttributeString": lambda r: {"value": DEVICE if self._card.is_plugged_in() else ""},
            "GetTaskAttributeString": lambda r: {"value": r.task.name},
            "GetPhysicalChanAttributeInt32": self._terminal_modes,
        }
        for kind in ("String", "Double", "DoubleArray", "Bool", "UInt32"):
            calls[f"GetDeviceAttribute{kind}"] = self._device_attribute
        for kind in ("Double", "DoubleArray", "UInt32"):
            calls[f"GetChanAttribute{kind}"] = self._channel_attribute
        for kind in ("ReadAttributeUInt32", "ReadAttributeUInt64", "BufferAttributeUInt32"):
            calls[f"Get{kind}"] = self._task_attribute
        calls["GetTimingAttributeDouble"] = self._task_attribute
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

    def _clear_task(self, request: Any) -> None:
        self._card.tasks.pop(request.task.name, None)

    def _create_input(self, request: Any) -> None:
        terminal = TerminalConfiguration(request.terminal_config_raw)
        for name in unflatten_channel_string(request.physical_channel):
            self._card.add_input(self._task(request), name, terminal, max(request.max_val, -request.min_val))

    def _create_lines(self, request: Any) -> None:
        for name in unflatten_channel_string(request.lines):
            self._card.add_line(self._task(request), name)

    def _control(self, request: Any) -> None:
        if TaskMode(request.action_raw) in (TaskMode.TASK_RESERVE, TaskMode.TASK_COMMIT):
            self._card.reserve(self._task(request))

    def _write(self, request: Any) -> Reply:
        self._card.write(self._task(request), [bool(level) for level in request.write_array])
        return {"samps_per_chan_written": 1}

    def _read(self, request: Any) -> Reply:
        counts = self._card.read(request.task.name, request.num_samps_per_chan, request.timeout)
        # A read that times out is an ordinary reply, with what there is packed at the front.
        timed_out = len(counts) < request.num_samps_per_chan
        return {
            "status": DAQmxErrors.SAMPLES_NOT_YET_AVAILABLE.value if timed_out else 0,
            "read_array": counts.T.ravel().tolist(),
            "samps_per_chan_read": len(counts),
        }

    def _terminal_modes(self, request: Any) -> Reply:
        paired = self._card.pin(request.physical_channel) % 16 < 8
        return {"value_raw": _RSE | _NRSE | _DIFF * paired}

    def _device_attribute(self, request: Any) -> Reply:
        card = self._card
        card.on_device(request.device_name)
        return _attribute(
            request,
            {
                0x0631: card.bench.settings.card,
                0x0632: 0,  # serial number
                0x22CA: True,  # is simulated
                0x298C: card.model.aggregate_rate_hz,  # for one channel
                0x298D: card.model.aggregate_rate_hz,
                0x298F: False,  # samples its channels simultaneously
                0x2990: [end for range_v in card.model.ranges_v for end in (-range_v, range_v)],
                0x231E: f"{DEVICE}/ai0:{card.model.inputs - 1}",
                0x2322: ", ".join(f"{DEVICE}/{line}" for line in card.output_lines()),
            },
        )

    def _channel_attribute(self, request: Any) -> Reply:
        range_v = self._task(request).inputs[0].range_v
        return _attribute(request, {0x1815: range_v, 0x1930: [0, volts_per_count(range_v), 0, 0], 0x22DA: 16})

    def _task_attribute(self, request: Any) -> Reply:
        task = self._task(request)
        return _attribute(
            request,
            {
                0x217B: len(task.inputs),
                0x192A: task.scan.acquired if task.scan else 0,
                0x186C: task.buffer_samples,
                0x230A: FIFO_SAMPLES // max(1, len(task.inputs)),
                0x1344: task.rate_hz,
                0x1848: self._card.convert_rate_hz(task),
            },
        )


def _attribute(request: Any, values: dict[int, object]) -> Reply:
    if request.attribute_raw not in values:
        raise Refusal(DAQmxErrors.ATTR_NOT_SUPPORTED)
    return {"value": values[request.attribute_raw]}
