"""The rules of an NI multifunction card and its driver: tasks, reservation, limits and error codes."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from nidaqmx.constants import TerminalConfiguration
from nidaqmx.error_codes import DAQmxErrors
from numpy.typing import NDArray

from hardware_sim.bench import SimulatedBench
from hardware_sim.card_models import MODELS
from hardware_sim.converter import Converter, volts_per_count
from hardware_sim.faults import FaultKind
from hardware_sim.scan import Input, Scan
from hardware_sim.waveform import GROUND, Array, Waveform

OUTPUT_RANGE_V = 10.0
_OUTPUT_STEP_V = OUTPUT_RANGE_V / 2**15
_SETTLING_S = 10e-6
# How far the unpaced clock moves for a write that changes an output, and for a call that finds no card.
_WRITE_S = 1e-3
_REFUSAL_S = 0.5


class Refusal(Exception):
    def __init__(self, code: DAQmxErrors) -> None:
        super().__init__(code.name.replace("_", " ").capitalize() + ".")
        self.code = code


@dataclass
class Task:
    inputs: list[Input] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    outputs: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The least and the most volts of each analog output."""
    clocked: bool = False
    rate_hz: float = 1000.0
    buffer_samples: int = 10_000
    loops_v: Array | None = None
    """Outputs x samples, which the clock plays over and over."""
    reserved: bool = False
    running: bool = False
    aborted: bool = False
    underflowed: bool = False
    scan: Scan | None = None

    def competes_with(self, other: "Task") -> bool:
        """A card has one clock for its inputs and one for its outputs."""
        both_clock_outputs = self.outputs and other.outputs and self.clocked and other.clocked
        shared = {*self.lines, *self.outputs} & {*other.lines, *other.outputs}
        return bool((self.inputs and other.inputs) or both_clock_outputs or shared)


class SimulatedCard:
    """Its methods are called with the bench's lock held, except `read`."""

    def __init__(self, bench: SimulatedBench) -> None:
        self.bench = bench
        self.model = MODELS[bench.settings.card]
        self.tasks: dict[str, Task] = {}
        pins = [lead.pin for lead in bench.settings.cabling.leads]
        self._converter = Converter(bench.settings.converter, self.model.inputs, bench.converter_seed, pins)
        self._short_reads = int(bench.has("short-read"))
        bench.on_fault = self._suffer
        bench.sample_until = lambda time_s: any(
            task.scan.sample_until(time_s) for task in self.tasks.values() if task.scan
        )

    def is_plugged_in(self) -> bool:
        if self.bench.has("unplugged"):
            self.bench.catch_up(_REFUSAL_S)
        return not self.bench.has("unplugged")

    def task(self, name: str) -> Task:
        if name not in self.tasks:
            raise Refusal(DAQmxErrors.INVALID_TASK)
        task = self.tasks[name]
        if task.aborted and task.lines:
            raise Refusal(DAQmxErrors.DIG_LINES_RESERVED_OR_UNAVAILABLE)
        if task.aborted:
            raise Refusal(DAQmxErrors.RUNTIME_ABORTED_ROUTING)
        return task

    def device(self, physical_name: str) -> str:
        """Return the device that a name such as dev1/ai0 begins with."""
        named = {name.lower(): name for name in self.model.devices}.get(physical_name.lower().split("/")[0])
        if not named or not self.is_plugged_in():
            raise Refusal(DAQmxErrors.INVALID_DEVICE_ID)
        return named

    def input_pins(self, device: str) -> list[str]:
        return [f"ai{pin}" for pin in range(self.model.inputs) if device == self.model.input_device]

    def output_pins(self, device: str) -> list[str]:
        return [f"ao{pin}" for pin in range(self.model.outputs) if device == self.model.output_device]

    def output_lines(self, device: str) -> list[str]:
        offered = device == self.model.line_device and not self.bench.has("input-only-lines")
        return self.model.output_lines if offered else []

    def terminal_modes(self, name: str) -> list[TerminalConfiguration]:
        """The first is the default. In each bank of 16, the first eight pins have a partner."""
        modes = [TerminalConfiguration.DIFF, TerminalConfiguration.RSE, TerminalConfiguration.NRSE]
        if self.model.simultaneous:
            return modes[:1]
        return modes if int(self._channel(name, self.input_pins)[2:]) % 16 < 8 else modes[1:]

    def add_input(self, task: Task, name: str, terminal: TerminalConfiguration, largest_v: float) -> None:
        pin, modes = int(self._channel(name, self.input_pins)[2:]), self.terminal_modes(name)
        mode = modes[0] if terminal is TerminalConfiguration.DEFAULT else terminal
        fitting = [range_v for range_v in self.model.ranges_v if range_v >= largest_v]
        if not fitting or mode not in modes:
            raise Refusal(DAQmxErrors.INVALID_ATTRIBUTE_VALUE)
        task.inputs.append(Input(pin, mode is TerminalConfiguration.DIFF, fitting[0]))

    def add_line(self, task: Task, name: str) -> None:
        task.lines.append(self._channel(name, self.output_lines, DAQmxErrors.DIGITAL_OUTPUT_NOT_SUPPORTED))

    def add_output(self, task: Task, name: str, least_v: float, most_v: float) -> None:
        if not -OUTPUT_RANGE_V <= least_v < most_v <= OUTPUT_RANGE_V:
            raise Refusal(DAQmxErrors.INVALID_ATTRIBUTE_VALUE)
        task.outputs[self._channel(name, self.output_pins)] = least_v, most_v

    def set_clock(self, task: Task, rate_hz: float, buffer_samples: int) -> None:
        if task.running:
            raise Refusal(DAQmxErrors.CAN_NOT_PERFORM_OP_WHILE_TASK_RUNNING)
        task.clocked = True
        task.rate_hz = self.model.timebase_hz / max(1, math.floor(self.model.timebase_hz / rate_hz + 1e-9))
        task.buffer_samples = max(buffer_samples, 10_000 if rate_hz <= 10_000 else 100_000)

    def convert_rate_hz(self, task: Task) -> float:
        """The fastest conversion plus time to settle, or an even spread where that does not fit."""
        if self.model.simultaneous:
            return math.inf
        return max(1 / (1 / self.model.aggregate_rate_hz + _SETTLING_S), task.rate_hz * len(task.inputs))

    def volts_per_count(self, task: Task) -> float:
        drift = sum(fault.amount for fault in self.bench.active if fault.kind == "self-calibrated")
        return volts_per_count(task.inputs[0].range_v) * (1 + drift)

    def reserve(self, task: Task) -> None:
        converted = min(1, len(task.inputs)) if self.model.simultaneous else len(task.inputs)
        if task.rate_hz * converted > self.model.aggregate_rate_hz:
            raise Refusal(DAQmxErrors.SAMPLE_RATE_NUM_CHANS_CONVERT_PERIOD_COMBO)
        if task.outputs and task.clocked and task.rate_hz > self.model.output_rate_hz:
            raise Refusal(DAQmxErrors.SAMP_RATE_TOO_HIGH)
        others = [other for other in self.tasks.values() if other.reserved and other is not task]
        if self.bench.has("reserved") or any(task.competes_with(other) for other in others):
            raise Refusal(DAQmxErrors.PAL_RESOURCE_RESERVED)
        # An NI 9401 cannot give a line its direction while another of its tasks runs.
        lines_run = any(other.lines and other.running for other in others)
        if self.model.modular and task.lines and not task.reserved and lines_run:
            raise Refusal(DAQmxErrors.LINE_CONFLICT_CDAQ)
        task.reserved = True

    def start(self, task: Task) -> None:
        if task.running:
            raise Refusal(DAQmxErrors.CAN_NOT_PERFORM_OP_WHILE_TASK_RUNNING)
        self.reserve(task)
        if task.inputs:
            # Unpaced, no clock can tell a client what USB holds back, so that is never more than the FIFO.
            transfer = self.model.transfer_samples
            if not self.bench.settings.paced:
                transfer = min(transfer, self.model.fifo_samples)
            task.scan = Scan(
                self.bench,
                self._converter,
                task.inputs,
                rate_hz=task.rate_hz,
                convert_rate_hz=self.convert_rate_hz(task),
                buffer_samples=task.buffer_samples,
                transfer_samples=transfer,
            )
        elif task.outputs and task.clocked:
            if task.loops_v is None:
                raise Refusal(DAQmxErrors.OUTPUT_BUFFER_EMPTY)
            if task.loops_v.shape[1] < 2:
                raise Refusal(DAQmxErrors.OUTPUT_BUF_SIZE_TOO_SMALL_TO_START_GEN)
            self._play(task, task.loops_v)
        task.running = True

    def stop(self, task: Task) -> None:
        """An overflow of the FIFO is reported once more, though the task stops."""
        pending = task.scan and task.scan.overrun
        self._halt(task)
        if pending is DAQmxErrors.INPUT_FIFO_OVERFLOW_2:
            raise Refusal(pending)

    def clear(self, name: str) -> None:
        if name in self.tasks:
            self._halt(self.tasks.pop(name))

    def is_done(self, task: Task) -> bool:
        if task.underflowed:
            raise Refusal(DAQmxErrors.OUTPUT_FIFO_UNDERFLOW_2)
        return not task.running

    def write_lines(self, task: Task, levels: list[bool], *, auto_start: bool) -> None:
        self._prepare_write(task, len(levels) == len(task.lines), auto_start)
        named = dict(zip(task.lines, levels, strict=True))
        if any(self.bench.lines.get(line, False) != level for line, level in named.items()):
            self.bench.drive(named)
            self.bench.catch_up(_WRITE_S)

    def write_volts(self, task: Task, volts: Array, *, auto_start: bool) -> None:
        """`volts` has a row for each output."""
        self._prepare_write(task, len(volts) == len(task.outputs), auto_start)
        least_v, most_v = np.transpose(list(task.outputs.values()))
        if not ((volts.min(axis=1) >= least_v) & (volts.max(axis=1) <= most_v)).all():
            raise Refusal(DAQmxErrors.INVALID_AO_DATA_WRITE)
        volts = np.rint(volts / _OUTPUT_STEP_V) * _OUTPUT_STEP_V
        if not task.clocked:
            self._play(task, volts[:, -1:])
        elif task.loops_v is None:
            task.loops_v = volts
        else:
            # The first write has fixed the size of the buffer. Writing on into it is not simulated.
            raise Refusal(DAQmxErrors.WRITE_FAILS_BUFFER_SIZE_AUTO_CONFIGURED)

    def read(self, name: str, samples: int, timeout_s: float) -> NDArray[np.int16]:
        """Wait for `samples` rows, and return fewer if the time runs out."""
        deadline_s = self.bench.time_s + timeout_s
        wait_s = 0.0
        while True:
            with self.bench.lock:
                self.bench.catch_up(wait_s)
                scan = self.task(name).scan
                if scan is None:
                    raise Refusal(DAQmxErrors.INVALID_TASK)
                if scan.overrun:
                    raise Refusal(scan.overrun)
                if scan.waiting >= samples or self.bench.time_s >= deadline_s:
                    short, self._short_reads = self._short_reads, 0
                    return scan.take(samples // 3 if short else samples)
                wait_s = (samples - scan.waiting) / scan.rate_hz
            if self.bench.settings.paced:
                time.sleep(min(wait_s, timeout_s))

    def _channel(
        self,
        physical_name: str,
        offered: Callable[[str], list[str]],
        otherwise: DAQmxErrors = DAQmxErrors.PHYSICAL_CHAN_DOES_NOT_EXIST,
    ) -> str:
        channel = physical_name.lower().partition("/")[2]
        if channel not in offered(self.device(physical_name)):
            raise Refusal(otherwise)
        return channel

    def _prepare_write(self, task: Task, fits: bool, auto_start: bool) -> None:
        if not fits:
            raise Refusal(DAQmxErrors.WRITE_NUM_CHANS_MISMATCH)
        if not (task.running or task.clocked or auto_start):
            raise Refusal(DAQmxErrors.CANNOT_WRITE_WHEN_AUTO_START_FALSE_AND_TASK_NOT_RUNNING)
        self.reserve(task)

    def _play(self, task: Task, loops_v: Array) -> None:
        named = zip(task.outputs, loops_v, strict=True)
        self.bench.play({pin: Waveform(loop, task.rate_hz, self.bench.time_s) for pin, loop in named})
        self.bench.catch_up(_WRITE_S)

    def _halt(self, task: Task) -> None:
        """An analog output keeps the voltage that it had at that moment."""
        if task.running and task.outputs:
            outputs, now_s = self.bench.outputs, self.bench.time_s
            self.bench.play({pin: outputs.get(pin, GROUND).held_at(now_s) for pin in task.outputs})
        task.running, task.scan = False, None

    def _suffer(self, kind: FaultKind) -> None:
        if kind == "short-read":
            self._short_reads = 1
        for task in self.tasks.values():
            if kind == "overrun" and task.scan:
                task.scan.overrun = DAQmxErrors.SAMPLES_NO_LONGER_AVAILABLE
            elif kind == "fifo-overflow" and task.scan:
                task.scan.overrun = DAQmxErrors.INPUT_FIFO_OVERFLOW_2
            elif kind == "output-underflow" and task.outputs and task.clocked and task.running:
                self._halt(task)
                task.underflowed = True
            elif kind == "unplugged":
                self._halt(task)
                task.aborted, task.reserved = True, False
        if kind == "unplugged":
            self.bench.play(dict.fromkeys(self.bench.outputs, GROUND))
            # The lines fall to their pull-downs. That can step a chip, but its timing is no driver's doing.
            violations = {chips: chips.timing_violations for chips in self.bench.banks.values()}
            self.bench.drive(dict.fromkeys(self.bench.lines, False))
            for chips, before in violations.items():
                chips.timing_violations = before
