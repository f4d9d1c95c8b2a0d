"""The rules of an NI multifunction card and its driver: tasks, reservation, limits and error codes."""

import math
import re
import time
from dataclasses import dataclass, field

import numpy as np
from nidaqmx.constants import TerminalConfiguration
from nidaqmx.error_codes import DAQmxErrors
from numpy.typing import NDArray

from hardware_sim.bench import SimulatedBench
from hardware_sim.converter import Converter
from hardware_sim.faults import FaultKind
from hardware_sim.scan import Input, Scan
from hardware_sim.settings import CardName

DEVICE = "Dev1"
_SETTLING_S = 10e-6
# How far the unpaced clock moves for a digital write, and for a call that finds the card gone.
_WRITE_S = 1e-3
_REFUSAL_S = 0.5


@dataclass(frozen=True)
class CardModel:
    inputs: int
    aggregate_rate_hz: float
    timebase_hz: float
    ranges_v: tuple[float, ...]
    output_lines: list[str]


def _lines(port: int, count: int) -> list[str]:
    return [f"port{port}/line{line}" for line in range(count)]


MODELS: dict[CardName, CardModel] = {
    "USB-6363": CardModel(32, 1e6, 100e6, (0.1, 0.2, 0.5, 1, 2, 5, 10), _lines(0, 32) + _lines(1, 8)),
    "USB-6341": CardModel(16, 500e3, 100e6, (0.2, 1, 5, 10), _lines(0, 8) + _lines(1, 8)),
    "USB-6211": CardModel(16, 250e3, 20e6, (0.2, 1, 5, 10), _lines(1, 4)),
}


class Refusal(Exception):
    def __init__(self, code: DAQmxErrors) -> None:
        super().__init__(code.name.replace("_", " ").capitalize() + ".")
        self.code = code


@dataclass
class Task:
    inputs: list[Input] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    rate_hz: float = 1000.0
    buffer_samples: int = 10_000
    reserved: bool = False
    aborted: bool = False
    scan: Scan | None = None


class SimulatedCard:
    """Its methods are called with the bench's lock held, except `read`."""

    def __init__(self, bench: SimulatedBench) -> None:
        self.bench = bench
        self.model = MODELS[bench.settings.card]
        self.tasks: dict[str, Task] = {}
        self._converter = Converter(bench.settings.converter, self.model.inputs, bench.converter_seed)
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
        if self.tasks[name].aborted:
            raise Refusal(DAQmxErrors.RUNTIME_ABORTED_ROUTING)
        return self.tasks[name]

    def on_device(self, physical_name: str) -> str:
        """Return the part of a name such as Dev1/ai0 that follows the device."""
        device, _, rest = physical_name.lower().partition("/")
        if device != DEVICE.lower() or not self.is_plugged_in():
            raise Refusal(DAQmxErrors.INVALID_DEVICE_ID)
        return rest

    def pin(self, physical_name: str) -> int:
        named = re.fullmatch(r"ai(\d+)", self.on_device(physical_name))
        if not named or int(named[1]) >= self.model.inputs:
            raise Refusal(DAQmxErrors.PHYSICAL_CHAN_DOES_NOT_EXIST)
        return int(named[1])

    def add_input(self, task: Task, name: str, terminal: TerminalConfiguration, largest_v: float) -> None:
        pin = self.pin(name)
        # In each bank of 16, the first eight pins have a partner, and use it unless told otherwise.
        paired = pin % 16 < 8
        fitting = [range_v for range_v in self.model.ranges_v if range_v >= largest_v]
        if not fitting or (terminal is TerminalConfiguration.DIFF and not paired):
            raise Refusal(DAQmxErrors.INVALID_ATTRIBUTE_VALUE)
        differential = paired and terminal in (TerminalConfiguration.DEFAULT, TerminalConfiguration.DIFF)
        task.inputs.append(Input(pin, differential, fitting[0]))

    def output_lines(self) -> list[str]:
        return [] if self.bench.has("input-only-lines") else self.model.output_lines

    def add_line(self, task: Task, name: str) -> None:
        if self.on_device(name) not in self.output_lines():
            raise Refusal(DAQmxErrors.DIGITAL_OUTPUT_NOT_SUPPORTED)
        task.lines.append(self.on_device(name))

    def set_clock(self, task: Task, rate_hz: float, buffer_samples: int) -> None:
        task.rate_hz = self.model.timebase_hz / max(1, math.floor(self.model.timebase_hz / rate_hz + 1e-9))
        task.buffer_samples = max(buffer_samples, 10_000 if rate_hz <= 10_000 else 100_000)

    def convert_rate_hz(self, task: Task) -> float:
        """The fastest conversion plus time to settle, or an even spread where that does not fit."""
        return max(1 / (1 / self.model.aggregate_rate_hz + _SETTLING_S), task.rate_hz * len(task.inputs))

    def reserve(self, task: Task) -> None:
        if task.rate_hz * len(task.inputs) > self.model.aggregate_rate_hz:
            raise Refusal(DAQmxErrors.SAMPLE_RATE_NUM_CHANS_CONVERT_PERIOD_COMBO)
        others = [other for other in self.tasks.values() if other.reserved and other is not task]
        if self.bench.has("reserved") or any(
            (other.inputs and task.inputs) or set(other.lines) & set(task.lines) for other in others
        ):
            raise Refusal(DAQmxErrors.PAL_RESOURCE_RESERVED)
        task.reserved = True

    def start(self, task: Task) -> None:
        self.reserve(task)
        if task.inputs:
            task.scan = Scan(
                self.bench,
                self._converter,
                task.inputs,
                rate_hz=task.rate_hz,
                convert_rate_hz=self.convert_rate_hz(task),
                buffer_samples=task.buffer_samples,
            )

    def write(self, task: Task, levels: list[bool]) -> None:
        self.reserve(task)
        before = self.bench.potentiometers.levels
        self.bench.drive(dict(zip(task.lines, levels, strict=True)))
        self.bench.catch_up(_WRITE_S * (self.bench.potentiometers.levels != before))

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
                    raise Refusal(DAQmxErrors.SAMPLES_NO_LONGER_AVAILABLE)
                if scan.waiting >= samples or self.bench.time_s >= deadline_s:
                    short, self._short_reads = self._short_reads, 0
                    return scan.take(samples // 3 if short else samples)
                wait_s = (samples - scan.waiting) / scan.rate_hz
            if self.bench.settings.paced:
                time.sleep(min(wait_s, timeout_s))

    def _suffer(self, kind: FaultKind) -> None:
        if kind == "short-read":
            self._short_reads = 1
        for task in self.tasks.values():
            if kind == "overrun" and task.scan:
                task.scan.overrun = True
            elif kind == "unplugged":
                task.aborted, task.reserved, task.scan = True, False, None
        if kind == "unplugged":
            # The lines fall to their pull-downs. That can step a chip, but its timing is no driver's doing.
            chips = self.bench.potentiometers
            violations = chips.timing_violations
            self.bench.drive(dict.fromkeys(self.model.output_lines, False))
            chips.timing_violations = violations
