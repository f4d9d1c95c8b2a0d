"""Continuous analog input as raw counts."""

import dataclasses
import math
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from nidaqmx.constants import AcquisitionType, ProductCategory, TaskMode, TerminalConfiguration
from nidaqmx.error_codes import DAQmxErrors
from nidaqmx.errors import DaqError, DaqReadError, DaqWarning
from nidaqmx.stream_readers import AnalogUnscaledReader
from numpy.typing import NDArray

from drivers.card_facts import CardFacts, CardSettings
from drivers.errors import DeviceError, DeviceLostError, OverrunError
from drivers.ni.daqmx import Daqmx, translated

_BUFFER_S = 10.0
_READ_TIMEOUT_S = 3.0
# The card's timebase is good to 50 ppm, and a PC's to about 100 ppm.
_CLOCK_ERROR = 2e-4
# What USB can hold between the card's FIFO and the driver's count: four transfers of 32 kB.
_IN_TRANSIT_SAMPLES = 4 * 32_768 // 2
# Put at the front of a buffer, to tell whether a read has filled it. No signal gives these counts in turn.
_UNFILLED = np.array([-32_767, 32_766, -32_765, 32_764], np.int16)
_NO_SUCH_PROPERTY = {DAQmxErrors.ATTRIBUTE_NOT_SUPPORTED_IN_TASK_CONTEXT, DAQmxErrors.ATTR_NOT_SUPPORTED}


class Acquisition:
    """An `AnalogInput`. `check_outputs` raises if the samples just read were not driven as asked."""

    def __init__(self, driver: Daqmx, settings: CardSettings, check_outputs: Callable[[], None]) -> None:
        self._device, self._label = driver.device(settings.device)
        self._real_time, self._check_outputs = settings.real_time, check_outputs
        range_v, rate_hz = settings.range_v, settings.rate_hz
        with translated(self._label), warnings.catch_warnings(record=True, action="always") as warned:
            mode = TerminalConfiguration[settings.terminal]
            simultaneous = self._device.ai_simultaneous_sampling_supported
            self._check_inputs(settings.inputs, mode)
            self._check_range(range_v)
            self._check_rate(1 if simultaneous else len(settings.inputs), rate_hz)
            task = self._task = driver.new_task("signals")
            channels = [
                task.ai_channels.add_ai_voltage_chan(
                    f"{settings.device}/ai{pin}", terminal_config=mode, min_val=-range_v, max_val=range_v
                )
                for pin in settings.inputs
            ]
            task.timing.cfg_samp_clk_timing(
                rate_hz, sample_mode=AcquisitionType.CONTINUOUS, samps_per_chan=math.ceil(_BUFFER_S * rate_hz)
            )
            task.control(TaskMode.TASK_COMMIT)
            if (bits := channels[0].ai_raw_samp_size) != 16:
                raise DeviceError(f"{self._label} gives {bits}-bit samples. Only 16-bit cards are supported.")
            self.facts = CardFacts(
                product=self._device.product_type,
                serial=self._device.serial_num,
                simulated=self._device.is_simulated,
                rate_hz=task.timing.samp_clk_rate,
                convert_rate_hz=None if simultaneous else self._convert_rate_hz(),
                range_v=channels[0].ai_rng_high,
                scaling=tuple(tuple(channel.ai_dev_scaling_coeff) for channel in channels),
                buffer_samples=task.in_stream.input_buf_size,
                fifo_samples=task.in_stream.input_onbrd_buf_size,
            )
            self._reader = AnalogUnscaledReader(task.in_stream)
            self._reader.verify_array_shape = False
            self._start()
        said = (" ".join(str(each.message).split()) for each in warned if each.category is DaqWarning)
        self.facts = dataclasses.replace(self.facts, warnings=tuple(dict.fromkeys(said)))

    def restart(self) -> None:
        # Stopping can report the overrun once more, and stops all the same.
        with suppress(OverrunError), translated(self._label, running=True):
            self._task.stop()
        with translated(self._label, running=True):
            self._start()

    def acquired(self) -> int:
        with translated(self._label, running=True):
            return int(self._task.in_stream.total_samp_per_chan_acquired)

    def taken_at_most(self) -> int:
        """The lesser of two bounds.

        The time since the start gives one, which the clocks' error loosens over hours. The driver's count
        plus all that can be on its way gives the other, which is minutes on a card with a large memory.
        """
        acquired, in_transit = self.acquired(), _IN_TRANSIT_SAMPLES // len(self.facts.scaling)
        if not self._real_time:
            return acquired + min(self.facts.fifo_samples, in_transit)
        by_clock = (time.perf_counter() - self._started_s) * self.facts.rate_hz * (1 + _CLOCK_ERROR)
        by_count = acquired + self.facts.fifo_samples + in_transit
        # A PC's clock may stand still while it sleeps, and then falls behind the count.
        return min(math.ceil(by_clock) + 1, by_count) if by_clock >= acquired else by_count

    def read(self, samples: int) -> NDArray[np.int16]:
        channels = len(self.facts.scaling)
        counts = np.empty((channels, samples), np.int16)
        counts.ravel()[: len(_UNFILLED)] = _UNFILLED[: counts.size]
        with translated(self._label, running=True):
            try:
                samples = self._reader.read_int16(counts, samples, _READ_TIMEOUT_S)
            except DaqReadError as error:
                if error.error_code != DAQmxErrors.SAMPLES_NOT_YET_AVAILABLE:
                    raise
                samples = error.samps_per_chan_read
                if samples and np.array_equal(counts.ravel()[: len(_UNFILLED)], _UNFILLED[: counts.size]):
                    raise OverrunError(
                        f"The server of {self._label} dropped the samples of a slow read. Update NI's gRPC "
                        "Device Server to 2.2 or later."
                    ) from None
        self._check_outputs()
        if not samples:
            raise DeviceLostError(
                f"{self._label} gave no sample for {_READ_TIMEOUT_S:g} s. Check its cable and its power."
            )
        # The driver packs a short read at the front of the buffer, and not at the front of each row.
        return np.ascontiguousarray(counts.ravel()[: channels * samples].reshape(channels, samples).T)

    def _start(self) -> None:
        self._started_s = time.perf_counter()
        self._task.start()

    def _convert_rate_hz(self) -> float | None:
        timing = self._task.timing
        # In a cDAQ each module has a convert clock of its own, and must be named.
        if self._device.product_category is ProductCategory.C_SERIES_MODULE:
            timing = timing[self._device.name]
        try:
            return float(timing.ai_conv_rate)
        except DaqError as error:
            if error.error_code in _NO_SUCH_PROPERTY:
                return None
            raise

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
