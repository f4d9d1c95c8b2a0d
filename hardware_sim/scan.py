"""One continuous acquisition: the sample clock, the multiplexer, the card's FIFO and the driver's buffer."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from nidaqmx.error_codes import DAQmxErrors
from numpy.typing import NDArray

from hardware_sim.bench import SimulatedBench
from hardware_sim.control import Truth
from hardware_sim.converter import Converter


@dataclass(frozen=True)
class Input:
    pin: int
    differential: bool
    range_v: float


class Scan:
    def __init__(
        self,
        bench: SimulatedBench,
        converter: Converter,
        inputs: list[Input],
        *,
        rate_hz: float,
        convert_rate_hz: float,
        buffer_samples: int,
        transfer_samples: int,
    ) -> None:
        self._bench, self._converter, self._inputs = bench, converter, inputs
        self._buffer_samples = buffer_samples
        self._transfer = max(1, transfer_samples // len(inputs))
        self._truths: deque[tuple[Truth, int]] = deque()
        self._cabled = [lead.pin for lead in bench.settings.cabling.leads]
        self._started_s = bench.time_s
        self._blocks: list[NDArray[np.int16]] = [np.empty((0, len(inputs)), np.int16)]
        self._converted = 0
        self._delays_s = np.zeros(len(self._cabled))
        for turn, scanned in enumerate(inputs):
            self._delays_s[np.equal(self._cabled, scanned.pin)] = turn / convert_rate_hz
        self.rate_hz = rate_hz
        self.position = 0
        self.overrun: DAQmxErrors | None = None

    @property
    def acquired(self) -> int:
        """The driver's count, which leaves out what still waits in the FIFO for the next transfer."""
        return max(self.position, self._converted // self._transfer * self._transfer)

    @property
    def waiting(self) -> int:
        return self._converted - self.position

    def sample_until(self, time_s: float) -> bool:
        due = math.floor((time_s - self._started_s) * self.rate_hz + 1e-6) - self._converted
        if self.waiting + due > self._buffer_samples:
            self.overrun = self.overrun or DAQmxErrors.SAMPLES_NO_LONGER_AVAILABLE
        if self.overrun or self._bench.has("stalled"):
            return False
        if due > 0:
            self._blocks.append(self._convert(due))
            self._truths.append((self._bench.truth, due))
            self._converted += due
        return True

    def take(self, samples: int) -> NDArray[np.int16]:
        """Return up to `samples` rows of counts."""
        held = np.concatenate(self._blocks) if len(self._blocks) > 1 else self._blocks[0]
        self._blocks = [held[samples:]]
        left = min(samples, len(held))
        self.position += left
        while left:
            truth, count = self._truths.popleft()
            if count > left:
                self._truths.appendleft((truth, count - left))
            self._bench.history.add(truth, min(count, left))
            left -= min(count, left)
        return held[:samples]

    def _convert(self, samples: int) -> NDArray[np.int16]:
        bench, pins = self._bench, [scanned.pin for scanned in self._inputs]
        start_s = self._started_s + self._converted / self.rate_hz
        on_leads = bench.leads(start_s, samples, self.rate_hz, self._delays_s)
        loose = [bench.leads_of(fault)[:1] for fault in bench.active if fault.kind == "loose-lead"]
        lead_at = {pin: lead for lead, pin in enumerate(self._cabled) if [lead] not in loose}
        volts = on_leads.take([lead_at.get(pin, 0) for pin in pins], axis=1)
        for column, scanned in enumerate(self._inputs):
            if scanned.differential and scanned.pin + 8 in lead_at:
                volts[:, column] -= on_leads[:, lead_at[scanned.pin + 8]]
        floating = [column for column, pin in enumerate(pins) if pin not in lead_at]
        volts[:, floating] = 0
        return self._converter.convert(volts, pins, self._inputs[0].range_v, floating)
