"""An analog output of the card, whose amplitude and frequency are controls."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, PositiveFloat

from drivers.waveforms import Output, WaveformSettings
from rigapp.model.controls.control import Control, ControlSection
from rigapp.model.recording import Volts
from rigapp.model.section import Circuit

MAX_WAVEFORM_SAMPLES = 250_000
"""Every run stores the waveform with its rig, as text."""
# A change makes the card's task anew, and fills its buffer.
_CHANGE_S = 0.03
# A recorded drive may be off by the card's gain, offset and ghosting. The rms of part of a waveform is off by
# about one over the root of its cycles, so under the fewest it is not judged.
_GAIN_SHARE, _FLOOR_V, _STANDARD_ERRORS, _FEWEST_CYCLES = 0.1, 0.08, 2.0, 10


class OutputSection(ControlSection):
    """An analog output. Its controls are NAME.amplitude and, for a sine or noise, NAME.frequency."""

    kind: Literal["output"] = "output"
    channel: str = Field(default="ao0", pattern=r"^([\w-]+/)?ao\d+$", description="Such as ao0.")
    waveform: Literal["level", "sine", "noise", "file"] = Field(
        default="sine", description="level, sine, noise or file."
    )
    limit_v: float = Field(gt=0, le=10, description="No sample may lie further from 0 V.")
    amplitude: float = Field(
        default=0.0,
        description="Unless a plan sets it: volts of a level, peak volts of a sine, rms volts of noise, or "
        "the factor on a file's volts. It parks at 0.",
    )
    frequency_hz: PositiveFloat = Field(
        default=1000.0, description="Unless a plan sets it: that of a sine, or the bandwidth of noise."
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Fixes the noise.")
    noise_period_s: PositiveFloat = Field(default=10.0, description="The noise repeats after this long.")
    file: Path | None = Field(
        default=None, description="One column of volts, played over and over.", examples=["waveform.csv"]
    )
    volts: tuple[float, ...] | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_WAVEFORM_SAMPLES,
        description="Those volts, in place of the file.",
        examples=[[0.0, 1.0, 0.0, -1.0]],
    )
    rate_hz: float = Field(default=100_000.0, ge=1, le=10_000_000, description="Updates a second.")
    settle_s: float = Field(default=0.25, ge=0, le=3600, description="The wait after each change.")
    circuits: tuple[Circuit, ...] = Field(default=(), description="The circuits that it is wired into.")
    through: Literal["x", "y"] = Field(default="x", description="The variable whose equation it enters.")
    gain_per_s: float = Field(default=500.0, description="A volt adds so many V/s there: 1/RC of its input.")
    pinning: bool = Field(default=False, description="true if it enters as its difference from the variable.")
    recorded: bool = Field(default=True, description="false to do without it among card.records.")

    def controls(self, name: str) -> list[Control]:
        if (self.waveform == "file") != (bool(self.file) + bool(self.volts) == 1) or (
            self.file and self.volts
        ):
            raise ValueError('waveform = "file" goes with one of file and volts, and no other waveform does.')
        output = Output(
            channel=self.channel,
            shape="array" if self.waveform == "file" else self.waveform,
            limit_v=self.limit_v,
            amplitude=self.amplitude,
            frequency_hz=self.frequency_hz,
            seed=self.seed,
            noise_period_s=self.noise_period_s,
            # The file is read, and held to the limit, as the bench is connected.
            array_v=np.array(self.volts or [0.0]),
            rate_hz=self.rate_hz,
        )
        amplitude = Control(
            name=f"{name}.amplitude",
            driver=WaveformSettings(output=output),
            unit="" if self.waveform == "file" else "V",
            usual=self.amplitude,
            settle_s=self.settle_s,
            move_s=_CHANGE_S,
        )
        frequency = Control(
            name=f"{name}.frequency",
            driver=WaveformSettings(output=output, sets="frequency_hz"),
            unit="Hz",
            usual=self.frequency_hz,
            park=self.frequency_hz,
            settle_s=self.settle_s,
            move_s=_CHANGE_S,
        )
        return [amplitude, frequency] if self.waveform in ("sine", "noise") else [amplitude]

    def discrepancy(
        self, name: str, settings: Mapping[str, float], volts: Volts, rate_hz: float
    ) -> str | None:
        """Say how the recorded `volts` differ from what `settings` should give, if they clearly do."""
        amplitude, seconds = settings[f"{name}.amplitude"], len(volts) / rate_hz
        measured = float(np.sqrt(np.mean(volts**2)))
        if self.waveform == "level":
            measured, expected, cycles = float(volts.mean()), amplitude, math.inf
        elif self.volts:
            expected = amplitude * float(np.sqrt(np.mean(np.square(self.volts))))
            cycles = seconds * self.rate_hz / len(self.volts)
        else:
            frequency_hz = settings[f"{name}.frequency"]
            expected = amplitude / math.sqrt(2) if self.waveform == "sine" else amplitude
            # Sampled near a multiple of half its rate, a sine shows as a slow beat.
            folded_hz = abs(math.remainder(frequency_hz, rate_hz / 2))
            cycles = seconds * (folded_hz if self.waveform == "sine" else min(frequency_hz, rate_hz / 2))
        if amplitude and cycles < _FEWEST_CYCLES:
            return None
        share = _GAIN_SHARE + (
            _STANDARD_ERRORS / math.sqrt(cycles) if self.waveform == "noise" and amplitude else 0
        )
        if abs(measured - expected) <= _FLOOR_V + share * abs(expected):
            return None
        kind = "" if self.waveform == "level" else " rms"
        return f"{name} measures {measured:.2f} V{kind}, but its setting means {expected:.2f} V."
