"""Open a bench's devices. Vendor libraries are loaded only then."""

import itertools
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass

from drivers.card_facts import CardSettings, DetectedCard
from drivers.potentiometers import X9C104Settings
from drivers.protocols import AnalogInput, Control, ControlSettings
from drivers.waveforms import Output, WaveformSettings, loop_samples


@dataclass(frozen=True)
class Devices:
    input: AnalogInput
    controls: Mapping[str, Control]
    _opened: ExitStack

    def close(self) -> None:
        """Put the analog outputs to 0 V where the card still answers, and let go of everything."""
        self._opened.close()


def open_devices(card: CardSettings, controls: Mapping[str, ControlSettings]) -> Devices:
    """Claim the card, put its outputs to 0 V and start sampling. No potentiometer or switch is moved."""
    from drivers.ni.card import Card

    check_cabling(controls)
    lines = dict.fromkeys(line for settings in controls.values() for line in settings.lines)
    with ExitStack() as stack:
        opened = stack.enter_context(closing(Card(card, list(lines), _outputs(controls))))
        named = {name: stack.enter_context(closing(each.open(opened))) for name, each in controls.items()}
        return Devices(opened.start_input(), named, stack.pop_all())


def find_cards(server: str | None = None) -> list[DetectedCard]:
    from drivers.ni.card import detected_cards

    return detected_cards(server)


def driver_version(server: str | None = None) -> str:
    from drivers.ni.card import installed_version

    return installed_version(server)


def check_cabling(controls: Mapping[str, ControlSettings]) -> None:
    """Raise `ValueError` if setting one control would disturb another. This needs no device."""
    for name, settings in controls.items():
        if len(set(settings.lines)) < len(settings.lines):
            raise ValueError(f"{name} has the lines {', '.join(settings.lines)}, but each must differ.")
    for (name, one), (other_name, other) in itertools.combinations(controls.items(), 2):
        if clash := _clash(one, other):
            raise ValueError(f"{name} and {other_name} {clash}")
    clocked = [output for output in _outputs(controls) if output.shape != "level"]
    if len({output.rate_hz for output in clocked}) > 1:
        raise ValueError("The analog outputs share one clock. Give them the same rate_hz.")
    if clocked:
        loop_samples(clocked, clocked[0].rate_hz)


def _clash(one: ControlSettings, other: ControlSettings) -> str | None:
    if isinstance(one, WaveformSettings) and isinstance(other, WaveformSettings):
        if one.output.channel == other.output.channel and (
            one.sets == other.sets or one.output != other.output
        ):
            return f"both use {one.output.channel}. Give each waveform an output of its own."
        return None
    shared = set(one.lines) & set(other.lines)
    if isinstance(one, X9C104Settings) and isinstance(other, X9C104Settings):
        shared -= {one.up_down} & {other.up_down}
        if one.chip_select and other.chip_select:
            shared -= {one.increment} & {other.increment}
    if shared:
        return (
            f"both use {min(shared)}. Only banks of potentiometers can share lines: U/D, and INC if each has "
            "a chip_select of its own."
        )
    return None


def _outputs(controls: Mapping[str, ControlSettings]) -> list[Output]:
    waveforms = (settings.output for settings in controls.values() if isinstance(settings, WaveformSettings))
    return list({output.channel: output for output in waveforms}.values())
