"""Pause, abort and annotate a running sweep from another thread, and read its progress."""

import dataclasses
import queue
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from rigapp.model.log import Event, RunLog, Take

if TYPE_CHECKING:
    from rigapp.storage.ownership import Disk

State = Literal["starting", "settling", "recording", "paused", "recovering", "parking", "finalising", "ended"]


@dataclass(frozen=True, kw_only=True)
class Status:
    state: State = "starting"
    step: int | None = None
    """The place in the plan of the step in hand."""
    settings: dict[str, float] | None = None
    """Of the step in hand."""
    steps_done: int = 0
    steps: int = 0
    samples: int = 0
    """Of the step in hand."""
    fraction: float = 0.0
    remaining_s: float | None = None
    buffer_fraction: float = 0.0
    """How full the driver's buffer is. At 1, samples are lost."""
    disk: "Disk | None" = None
    earlier: RunLog | None = None
    """The log as this start found it: the plan and, after a resume, the earlier takes and events."""


@dataclass
class Controls:
    """Pass one to a run. The callbacks are made on the run's threads, and must return quickly."""

    on_status: Callable[[Status], None] = lambda status: None
    on_step: Callable[[Take], None] = lambda take: None
    on_event: Callable[[Event], None] = lambda event: None
    paused: bool = False
    """Set it to pause after the step in hand, and clear it to go on."""
    aborted: bool = False
    """Set it to stop at once. The data are kept and the controls are parked."""
    status: Status = dataclasses.field(default_factory=Status)
    notes: queue.SimpleQueue[str] = dataclasses.field(default_factory=queue.SimpleQueue)
    retakes: queue.SimpleQueue[int] = dataclasses.field(default_factory=queue.SimpleQueue)

    def note(self, text: str) -> None:
        self.notes.put(text)

    def take_again(self, step: int) -> None:
        """Repeat a finished step next. The new take becomes the step, and the old one stays in the file."""
        self.retakes.put(step)

    def show(self, **changes: Any) -> None:
        self.status = dataclasses.replace(self.status, **changes)
        self.on_status(self.status)
