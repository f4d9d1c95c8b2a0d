"""Analog outputs, which the card repeats from a buffer by its own clock, so that no thread can be late.

A card holds its last voltage when a task stops or is cleared. Only a write puts it to 0 V.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from nidaqmx.constants import AcquisitionType
from nidaqmx.stream_writers import AnalogMultiChannelWriter

from drivers.errors import DeviceError
from drivers.ni.daqmx import Daqmx, locate, translated
from drivers.waveforms import Output, loop_samples


class AnalogOutputs:
    """A card has one output clock, so all outputs are one task, and a change to one restarts them all."""

    def __init__(self, driver: Daqmx, card: str, outputs: Sequence[Output]) -> None:
        self._driver, self._card, self._label = driver, card, card
        self._clocked: Any = None
        self.playing = {output.channel: output for output in outputs}
        for output in outputs:
            self._check(output)
        # A program that was killed may have left a voltage, or on a server a whole waveform.
        with translated(self._label):
            self._zero()

    def play(self, output: Output) -> None:
        self.playing[output.channel] = output
        with translated(self._label, running=True):
            self._write()

    def zero(self) -> None:
        with translated(self._label, running=True):
            self._zero()

    def check_running(self) -> None:
        """A waveform stops, and tells nobody, if the bus is late to fill the card's FIFO."""
        if self._clocked:
            with translated(f"The analog output of {self._label}", running=True):
                self._clocked.is_task_done()

    def _zero(self) -> None:
        self.playing = {name: dataclasses.replace(each, amplitude=0.0) for name, each in self.playing.items()}
        if self.playing:
            self._write()

    def _write(self) -> None:
        outputs, self._clocked = list(self.playing.values()), None
        task = self._driver.new_task("outputs")
        for output in outputs:
            name = "/".join(locate(output.channel, self._card))
            task.ao_channels.add_ao_voltage_chan(name, min_val=-output.limit_v, max_val=output.limit_v)
        writer = AnalogMultiChannelWriter(task.out_stream, auto_start=False)
        if all(output.steady for output in outputs):
            task.start()
            writer.write_one_sample(np.array([output.amplitude for output in outputs], float))
            return
        asked_hz = next(output.rate_hz for output in outputs if not output.steady)
        task.timing.cfg_samp_clk_timing(asked_hz, sample_mode=AcquisitionType.CONTINUOUS)
        rate_hz = task.timing.samp_clk_rate
        samples = loop_samples(outputs, rate_hz)
        # The first write sets the size of the buffer, and by default the card repeats it.
        writer.write_many_sample(np.array([output.volts(samples, rate_hz) for output in outputs]))
        task.start()
        self._clocked = task

    def _check(self, output: Output) -> None:
        name, pin = locate(output.channel, self._card)
        device, self._label = self._driver.device(name)
        with translated(self._label):
            offered = [each.partition("/")[2].lower() for each in device.ao_physical_chans.channel_names]
            if pin not in offered:
                raise DeviceError(
                    f"{pin} is not an analog output of {self._label}, which has "
                    f"{', '.join(offered) or 'none'}. Change it in the rig file."
                )
            if output.limit_v > (widest_v := max(device.ao_voltage_rngs)):
                raise DeviceError(
                    f"{self._label} gives up to {widest_v:g} V. Lower limit_v of {pin} to that."
                )
            if output.shape != "level" and output.rate_hz > (fastest_hz := device.ao_max_rate):
                raise DeviceError(
                    f"{self._label} updates its outputs at up to {fastest_hz:g} S/s. Lower rate_hz of {pin} "
                    "to that."
                )
