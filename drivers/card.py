"""An NI multifunction card: continuous analog input as raw counts, and software-timed digital output."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from nidaqmx.constants import AcquisitionType, LineGrouping, TaskMode, TerminalConfiguration
from nidaqmx.error_codes import DAQmxErrors
from nidaqmx.errors import DaqReadError
from nidaqmx.stream_readers import AnalogUnscaledReader
from nidaqmx.stream_writers import DigitalMultiChannelWriter
from numpy.typing import NDArray

from drivers.card_facts import CardFacts
from drivers.errors import DeviceError, DeviceLostError
from drivers.ni.daqmx import Daqmx, translated

_BUFFER_S = 10.0
_READ_TIMEOUT_S = 3.0


@dataclass(frozen=True)
class DetectedCard:
    device: str
    product: str
    inputs: int
    simulated: bool


def find_cards(server: str | None = None) -> list[DetectedCard]:
    with closing(Daqmx(server)) as driver, translated(server or "The NI driver"):
        return [
            DetectedCard(device.name, device.product_type, len(device.ai_physical_chans), device.is_simulated)
            for device in driver.system().devices
        ]


class Card:
    """One device, held until `close`. All calls come from one thread at a time."""

    def __init__(self, device: str, server: str | None = None) -> None:
        self._name = device
        self._driver = Daqmx(server)
        try:
            with translated(device):
                devices = self._driver.system().devices
                names = devices.device_names
                if device.lower() not in map(str.lower, names):
                    raise DeviceLostError(
                        f"There is no device {device}. The driver sees {', '.join(names) or 'none'}. Check "
                        "its cable, or card.device in the rig file."
                    )
                self._device = devices[device]
                self._label = f"{self._device.product_type} ({device})"
            self._driver.claim(device)
        except BaseException:
            self._driver.close()
            raise

    def close(self) -> None:
        self._driver.close()

    def digital_output(self, lines: Sequence[str]) -> Callable[[Sequence[bool]], None]:
        """Return a function that sets `lines` (such as port0/line0) to one level each."""
        with translated(self._label):
            outputs = [name.partition("/")[2].lower() for name in self._device.do_lines.channel_names]
            if refused := [line for line in lines if line not in outputs]:
                offered = f"Its outputs run from {outputs[0]} to {outputs[-1]}" if outputs else "It has none"
                raise DeviceError(
                    f"{refused[0]} of {self._label} is not a digital output. {offered}. Change the lines "
                    "under [potentiometers] in the rig file."
                )
            task = self._driver.new_task("lines")
            for line in lines:
                task.do_channels.add_do_chan(f"{self._name}/{line}", line_grouping=LineGrouping.CHAN_PER_LINE)
            task.start()
            writer = DigitalMultiChannelWriter(task.out_stream, auto_start=False)
            writer.verify_array_shape = False

        def write(levels: Sequence[bool]) -> None:
            with translated(self._label, running=True):
                writer.write_one_sample_one_line(np.array(levels, bool))

        return write

    def start(self, inputs: Sequence[int], *, terminal: str, range_v: float, rate_hz: float) -> CardFacts:
        """Begin to sample the analog `inputs`, and return what the card really does."""
        with translated(self._label):
            mode = TerminalConfiguration[terminal]
            simultaneous = self._device.ai_simultaneous_sampling_supported
            self._check_inputs(inputs, mode)
            self._check_range(range_v)
            self._check_rate(1 if simultaneous else len(inputs), rate_hz)
            task = self._task = self._driver.new_task("signals")
            channels = [
                task.ai_channels.add_ai_voltage_chan(
                    f"{self._name}/ai{pin}", terminal_config=mode, min_val=-range_v, max_val=range_v
                )
                for pin in inputs
            ]
            task.timing.cfg_samp_clk_timing(
                rate_hz, sample_mode=AcquisitionType.CONTINUOUS, samps_per_chan=math.ceil(_BUFFER_S * rate_hz)
            )
            task.control(TaskMode.TASK_COMMIT)
            if (bits := channels[0].ai_raw_samp_size) != 16:
                raise DeviceError(f"{self._label} gives {bits}-bit samples. Only 16-bit cards are supported.")
            self._facts = CardFacts(
                product=self._device.product_type,
                serial=self._device.serial_num,
                simulated=self._device.is_simulated,
                rate_hz=task.timing.samp_clk_rate,
                convert_rate_hz=None if simultaneous else task.timing.ai_conv_rate,
                range_v=channels[0].ai_rng_high,
                scaling=tuple(tuple(channel.ai_dev_scaling_coeff) for channel in channels),
                buffer_samples=task.in_stream.input_buf_size,
                fifo_samples=task.in_stream.input_onbrd_buf_size,
            )
            self._reader = AnalogUnscaledReader(task.in_stream)
            self._reader.verify_array_shape = False
            task.start()
        return self._facts

    def restart(self) -> None:
        """Sample again after an overrun. The count begins anew at 0."""
        with translated(self._label, running=True):
            self._task.stop()
            self._task.start()

    def acquired(self) -> int:
        """Samples of each channel that have reached the PC, read or not. More may wait in the card's FIFO."""
        with translated(self._label, running=True):
            return int(self._task.in_stream.total_samp_per_chan_acquired)

    def read(self, samples: int) -> NDArray[np.int16]:
        """Return the next rows of counts (samples x channels): fewer than asked if the card was slow."""
        channels = len(self._facts.scaling)
        counts = np.empty((channels, samples), np.int16)
        with translated(self._label, running=True):
            try:
                samples = self._reader.read_int16(counts, samples, _READ_TIMEOUT_S)
            except DaqReadError as error:
                if error.error_code != DAQmxErrors.SAMPLES_NOT_YET_AVAILABLE:
                    raise
                samples = error.samps_per_chan_read
        if not samples:
            raise DeviceLostError(
                f"{self._label} gave no sample for {_READ_TIMEOUT_S:g} s. Check its cable and its power."
            )
        # The driver packs a short read at the front of the buffer, and not at the front of each row.
        return np.ascontiguousarray(counts.ravel()[: channels * samples].reshape(channels, samples).T)

    def _check_inputs(self, inputs: Sequence[int], mode: TerminalConfiguration) -> None:
        offered = {pin.name.partition("/")[2].lower(): pin for pin in self._device.ai_physical_chans}
        for name in (f"ai{pin}" for pin in inputs):
            if name not in offered:
                raise DeviceError(
                    f"{self._label} has {len(offered)} analog inputs, and {name} is not among them. Change "
                    "card.inputs in the rig file."
                )
            if mode not in (modes := offered[name].ai_term_cfgs):
                raise DeviceError(
                    f"{name} of {self._label} cannot be used as {mode.name}. Set card.terminal to "
                    f"{' or '.join(allowed.name for allowed in modes)}, or choose other inputs."
                )

    def _check_range(self, range_v: float) -> None:
        if range_v > (widest_v := max(self._device.ai_voltage_rngs)):
            raise DeviceError(f"{self._label} reads up to {widest_v:g} V. Set card.range_v to that or less.")

    def _check_rate(self, channels: int, rate_hz: float) -> None:
        limit_hz = min(self._device.ai_max_multi_chan_rate, channels * self._device.ai_max_single_chan_rate)
        if channels * rate_hz > limit_hz:
            raise DeviceError(
                f"{channels} channels at {rate_hz:g} S/s need {channels * rate_hz / 1000:g} kS/s, but "
                f"{self._label} gives {limit_hz / 1000:g} kS/s. Set rate_hz to {limit_hz // channels:.0f} or "
                "less."
            )
