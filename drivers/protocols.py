"""What the bench asks of its devices. Importing this loads neither numpy nor a vendor's library.

Every failure is a `DeviceError`. All calls come from one thread at a time.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from drivers.card_facts import CardFacts
    from drivers.waveforms import Output


class AnalogInput(Protocol):
    """A running acquisition. Samples are counted for each channel, from 0 at each start."""

    facts: CardFacts

    def read(self, samples: int) -> NDArray[np.int16]:
        """Return the next rows of counts (samples x channels): at least one, and at most `samples`."""

    def acquired(self) -> int:
        """Samples that have reached the PC, read or not."""

    def taken_at_most(self) -> int:
        """A count that the card has not passed yet: every sample from it on is taken after this call."""

    def restart(self) -> None:
        """Sample again after an `OverrunError`."""


class Control(Protocol):
    """Anything that a plan can set. Its position is a tap, volts, hertz, or 0 and 1 for a switch."""

    @property
    def position(self) -> float | None:
        """None where it is unknown: before the first move, after one that failed, and after `forget`."""

    def move_to(self, position: float) -> None:
        """Go there, homing first if the position is unknown. Do nothing if it is there already."""

    def forget(self) -> None:
        """Distrust the position, as after a power cut."""

    def close(self) -> None:
        """Release what the control opened for itself."""


class CardOutputs(Protocol):
    """What the card lends to controls."""

    def set_line(self, line: str, high: bool) -> None: ...

    def wait(self, seconds: float) -> None:
        """Let a chip's timing pass before the next write."""

    def play(self, output: Output) -> None:
        """Put this on its analog output, in place of what was there."""

    def playing(self, channel: str) -> Output: ...


class ControlSettings(Protocol):
    """How a control is cabled: a frozen dataclass, which needs no device until `open`."""

    @property
    def lines(self) -> Sequence[str]:
        """The card's digital lines that it needs."""

    def check(self, position: float) -> None:
        """Raise `ValueError`, with the reason, if the control cannot go there."""

    def open(self, card: CardOutputs) -> Control:
        """Return the control, without moving it."""
