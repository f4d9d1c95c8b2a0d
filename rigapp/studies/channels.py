"""Which channels of a recording are circuits, and which are drives."""

import re
from dataclasses import replace
from typing import Literal, cast

from rigapp.formats.options import ReadOptions
from rigapp.formats.selection import Selection, select
from rigapp.model.recording import Input, Recording

Variable = Literal["x", "y", "z"]


def circuits_of(recording: Recording) -> Recording:
    """Keep one channel for each circuit: its x, or else its y or z. A study's nodes are these channels."""
    return _only(recording, _circuit_channels(recording))


def with_drives(recording: Recording) -> tuple[Recording, int]:
    """Return the channels of `circuits_of` and then the drives, and the number of drives."""
    drives = [k for k, each in enumerate(recording.inputs or ()) if each.variable == "drive"]
    return _only(recording, _circuit_channels(recording) + drives), len(drives)


def with_y(recording: Recording) -> Recording | None:
    """Return the channels of `with_drives` and then each circuit's y, if every circuit has both x and y."""
    inputs, circuits = recording.inputs or (), _circuit_channels(recording)
    y_of = {
        each.circuit: k for k, each in enumerate(inputs) if each.variable == "y" and each.circuit is not None
    }
    if not y_of or not all(inputs[k].variable == "x" and inputs[k].circuit in y_of for k in circuits):
        return None
    drives = [k for k, each in enumerate(inputs) if each.variable == "drive"]
    return _only(recording, circuits + drives + [y_of[inputs[k].circuit or 0] for k in circuits])


def circuit_variables(recording: Recording) -> tuple[Recording, list[tuple[Variable, int]]]:
    """Drop the drives, and return each other channel's variable and its circuit's place in `circuits_of`.

    Where the file does not say, channels that are all named as x1, y1, x2, ... are taken at their word.
    """
    named = [match for name in recording.channels if (match := re.fullmatch(r"([xyz])([0-9]{1,6})", name))]
    if recording.inputs is None and len(named) == len(recording.channels):
        recording = replace(recording, inputs=tuple(Input(cast(Variable, m[1]), int(m[2])) for m in named))
    if recording.inputs is None:
        return recording, [("x", k) for k in range(len(recording.channels))]
    signals = _only(recording, [k for k, each in enumerate(recording.inputs) if each.variable != "drive"])
    inputs = signals.inputs or ()
    keys = [
        name if each.circuit is None else each.circuit
        for name, each in zip(signals.channels, inputs, strict=True)
    ]
    order = [keys[k] for k in _circuit_channels(signals)]
    return signals, [
        (cast(Variable, each.variable), order.index(key)) for each, key in zip(inputs, keys, strict=True)
    ]


def is_bench(recording: Recording) -> bool:
    """Whether advice about taps, rails and wires can apply."""
    return recording.log is not None or any(step.tap is not None for step in recording.steps)


def _circuit_channels(recording: Recording) -> list[int]:
    if recording.inputs is None:
        return list(range(len(recording.channels)))
    chosen: dict[object, int] = {}
    for k, each in sorted(enumerate(recording.inputs), key=lambda pair: pair[1].variable):
        if each.variable != "drive":
            chosen.setdefault(recording.channels[k] if each.circuit is None else each.circuit, k)
    return sorted(chosen.values())


def _only(recording: Recording, kept: list[int]) -> Recording:
    if kept == list(range(len(recording.channels))):
        return recording
    fewer = select(recording, ReadOptions(channels=[k + 1 for k in kept]))
    assert isinstance(fewer, Selection)
    # A wiring file numbers the circuits, and does not count their other variables or the drives.
    dropped = set(recording.channels) - set(fewer.channels)
    return replace(fewer, all_channels=[name for name in fewer.all_channels if name not in dropped])
