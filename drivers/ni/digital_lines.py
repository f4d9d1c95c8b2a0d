"""Software-timed digital output."""

from collections.abc import Sequence

import numpy as np
from nidaqmx.constants import LineGrouping, TaskMode
from nidaqmx.stream_writers import DigitalMultiChannelWriter

from drivers.errors import DeviceError
from drivers.ni.daqmx import Daqmx, locate, translated


class DigitalLines:
    """Each line is a task of its own, so that a write can change no other.

    All are reserved before any starts, since a module such as the NI 9401 cannot turn a line into an output
    while another task runs. A line is not driven until it is first set.
    """

    def __init__(self, driver: Daqmx, card: str, lines: Sequence[str]) -> None:
        self._tasks, self._labels = {}, {}
        self._writers: dict[str, DigitalMultiChannelWriter] = {}
        for line in lines:
            name, pin = locate(line, card)
            device, label = driver.device(name)
            with translated(label):
                outputs = [each.partition("/")[2].lower() for each in device.do_lines.channel_names]
                if pin not in outputs:
                    offered = (
                        f"Its outputs run from {outputs[0]} to {outputs[-1]}" if outputs else "It has none"
                    )
                    raise DeviceError(
                        f"{pin} of {label} is not a digital output. {offered}. Change that line in the rig "
                        f"file. A line on another module is written as in cDAQ1Mod2/{pin}."
                    )
                task = driver.new_task(f"{name} {pin}".lower().replace("/", " "))
                task.do_channels.add_do_chan(f"{name}/{pin}", line_grouping=LineGrouping.CHAN_PER_LINE)
                task.control(TaskMode.TASK_RESERVE)
            self._tasks[line], self._labels[line] = task, label

    def set(self, line: str, high: bool) -> None:
        with translated(self._labels[line], running=True):
            if line not in self._writers:
                self._tasks[line].start()
                self._writers[line] = DigitalMultiChannelWriter(
                    self._tasks[line].out_stream, auto_start=False
                )
                self._writers[line].verify_array_shape = False
            self._writers[line].write_one_sample_one_line(np.array([high]))
