"""Which channels of a recording are circuits, and which are drives."""

from rigapp.formats.options import ReadOptions
from rigapp.formats.selection import select
from rigapp.model.recording import Recording


def circuits_of(recording: Recording) -> Recording:
    """Keep one channel for each circuit: its x, or else its y or z. A study's nodes are these channels."""
    return _only(recording, _circuit_channels(recording))


def with_drives(recording: Recording) -> tuple[Recording, int]:
    """Return the channels of `circuits_of` and then the drives, and the number of drives."""
    drives = [k for k, each in enumerate(recording.inputs or ()) if each.variable == "drive"]
    return _only(recording, _circuit_channels(recording) + drives), len(drives)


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
    return select(recording, ReadOptions(channels=[k + 1 for k in kept]))
