"""Everything that a run stores but its samples."""

import itertools
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from analysis.models.wiring import Edge
from analysis.signals.health import Health
from drivers.card_facts import CardFacts
from rigapp.model.calibration import Calibration
from rigapp.model.controls.control import COUPLING
from rigapp.model.plan import Plan
from rigapp.model.recording import Input
from rigapp.model.schedule import Schedule

FORMAT_VERSION = 2
UNPARKED = "The coupling could not be parked"
"""How that warning begins. A file has no other mark of it, so the words are part of the format."""

Ending = Literal["finished", "aborted", "failed"]
EventKind = Literal["note", "gap", "seam", "pause", "supply", "warning", Ending]


@dataclass(frozen=True, kw_only=True)
class Event:
    """A gap is where samples were lost or spoiled, and a seam is where the run was resumed."""

    kind: EventKind
    time: datetime
    text: str
    take: int
    """How many takes had begun."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Take:
    """One attempt at a step: an unbroken stretch of samples. Those that were cut short are kept too."""

    number: int = 0
    step: int
    """Its place in the plan."""
    tap: int | None
    coupling: float | None
    settings: dict[str, float] = field(default_factory=dict)
    """Every control by name. Format version 1 has only `coupling`."""
    other_taps: dict[str, int] = field(default_factory=dict)
    """The tap of each further bank."""
    doubt: str | None = None
    """Why the bench may not have been at these settings."""
    started: datetime
    first_sample: int
    """Counted since the card was connected. Differences are exact where no gap or seam lies between."""
    samples: int = 0
    health: Health | None = None


@dataclass(frozen=True, kw_only=True)
class RunLog:
    run_id: str
    started: datetime
    versions: dict[str, str]
    rig: str
    """The rig file as it was in force, with the contents of the files that it named."""
    calibration: Calibration | None
    channels: tuple[str, ...]
    inputs: tuple[Input, ...] | None = None
    wiring: tuple[tuple[int, int], ...] | None
    edges: tuple[Edge, ...] | None = None
    """Each direction of each link of `wiring`, with its weight and layer."""
    speeds: tuple[float, ...] | None = None
    """How many times as fast as the usual circuit each one is built to run."""
    layer_controls: dict[str, str] = field(default_factory=lambda: {COUPLING: COUPLING})
    layer_switches: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    card: CardFacts
    seed: int | None
    """The simulator's, where the run started it."""
    fast: bool
    plan: Plan
    taps: tuple[int, ...]
    """The coupling's tap at each planned step."""
    positions: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """The same for every other control: a tap, volts, hertz, or 0 and 1."""
    step_samples: int | None
    """None for a free recording that runs until it is stopped."""
    takes: tuple[Take, ...] = ()
    events: tuple[Event, ...] = ()

    @property
    def schedule(self) -> Schedule:
        return Schedule({COUPLING: self.taps, **self.positions})

    @property
    def equal_links(self) -> bool:
        """Whether the links are meant to have one strength at one K."""
        return all(factor == 1 for factor in (*(self.speeds or ()), *(e.weight for e in self.edges or ())))

    @property
    def steps(self) -> list[Take]:
        """The latest whole take of each step in plan order, or every piece of a free recording."""
        if self.plan.free:
            return [take for take in self.takes if take.samples]
        whole = {take.step: take for take in self.takes if take.samples == self.step_samples}
        return [whole[step] for step in sorted(whole)]

    @property
    def ending(self) -> Event | None:
        """Why the run ended, or None if it is running or was interrupted."""
        last = self.of_kind("seam", "finished", "aborted", "failed")[-1:]
        return last[0] if last and last[0].kind != "seam" else None

    @property
    def complete(self) -> bool:
        if self.step_samples is None:
            return self.ending is not None and self.ending.kind == "finished"
        return sum(take.samples for take in self.steps) >= len(self.taps) * self.step_samples

    @property
    def left_unparked(self) -> bool:
        """Whether the run was interrupted, or failed to park, since it was last resumed."""
        latest = itertools.takewhile(lambda event: event.kind != "seam", reversed(self.events))
        return self.ending is None or any(
            event.kind == "warning" and event.text.startswith(UNPARKED) for event in latest
        )

    def of_kind(self, *kinds: EventKind) -> list[Event]:
        return [event for event in self.events if event.kind in kinds]


def now() -> datetime:
    return datetime.now().astimezone()
