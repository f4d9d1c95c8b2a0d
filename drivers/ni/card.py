"""One card, held until it is closed."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress

from drivers.card_facts import CardSettings, DetectedCard
from drivers.errors import DeviceError
from drivers.ni.analog_input import Acquisition
from drivers.ni.analog_output import AnalogOutputs
from drivers.ni.daqmx import Daqmx, translated
from drivers.ni.digital_lines import DigitalLines
from drivers.waveforms import Output


def detected_cards(server: str | None) -> list[DetectedCard]:
    with closing(Daqmx(server)) as driver, translated(server or "The NI driver"):
        return [
            DetectedCard(device.name, device.product_type, len(device.ai_physical_chans), device.is_simulated)
            for device in driver.system().devices
        ]


def installed_version(server: str | None) -> str:
    with closing(Daqmx(server)) as driver, translated(server or "The NI driver"):
        return ".".join(map(str, driver.system().driver_version))


class Card:
    """`CardOutputs` for the controls, and the source of the analog input."""

    def __init__(self, settings: CardSettings, lines: Sequence[str], outputs: Sequence[Output]) -> None:
        self._settings = settings
        with ExitStack() as on_failure:
            self._driver = on_failure.enter_context(closing(Daqmx(settings.server)))
            self._driver.device(settings.device)
            self._driver.claim(settings.device)
            self._outputs = AnalogOutputs(self._driver, settings.device, outputs)
            self._lines = DigitalLines(self._driver, settings.device, lines)
            on_failure.pop_all()

    def close(self) -> None:
        # A card that is gone cannot be written to.
        with closing(self._driver), suppress(DeviceError):
            self._outputs.zero()

    def start_input(self) -> Acquisition:
        return Acquisition(self._driver, self._settings, self._outputs.check_running)

    def set_line(self, line: str, high: bool) -> None:
        self._lines.set(line, high)

    def wait(self, seconds: float) -> None:
        if self._settings.real_time:
            time.sleep(seconds)

    def play(self, output: Output) -> None:
        self._outputs.play(output)

    def playing(self, channel: str) -> Output:
        return self._outputs.playing[channel]
