"""A recording, whatever file it came from. Samples stay on disk until a step is read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from rigapp.model.log import RunLog

Volts = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class Step:
    """An unbroken stretch of samples at one setting of every control."""

    tap: int | None = None
    coupling: float | None = None
    settings: dict[str, float] = field(default_factory=dict)
    """Every control by name, "coupling" among them, where the file says."""
    doubt: str | None = None
    """Why the bench may not have been at these settings, if the run had cause to doubt it."""
    started: datetime | None = field(default=None, compare=False)
    samples: int
    source: Callable[[int, int], Volts] = field(repr=False, compare=False)
    """Returns the rows from `start` up to `stop`, both within the step. It can be pickled."""

    def __post_init__(self) -> None:
        if self.coupling is not None:
            object.__setattr__(self, "settings", {**self.settings, "coupling": self.coupling})

    @property
    def signals(self) -> Volts:
        """All samples x channels, in volts, read anew at each use."""
        return self.read()

    def read(self, start: int = 0, stop: int | None = None) -> Volts:
        """Return `signals[start:stop]` without reading the rest."""
        start, stop, _ = slice(start, stop).indices(self.samples)
        return self.source(start, max(start, stop))


@dataclass(frozen=True)
class Input:
    """What a channel records: a variable of a circuit, counted from 0, or a drive that the card gave."""

    variable: Literal["x", "y", "z", "drive"]
    circuit: int | None = None


@dataclass(frozen=True, kw_only=True)
class Recording:
    """The finished steps of a run, or the one step of a file that holds a single time series."""

    path: Path
    channels: list[str]
    rate_hz: float
    steps: list[Step]
    complete: bool = True
    """False for a run that is still being written, or that ended before its plan did."""
    delays_s: tuple[float, ...] | None = None
    """How long after the sample clock each channel was read, where the file says."""
    wiring: list[tuple[int, int]] | None = None
    """The intended links, as positions in `channels`. For scoring only: inference never receives it.

    Where directions, weights or layers are known it is an `analysis.Wiring`, which holds them.
    """
    inputs: tuple[Input, ...] | None = None
    """What each channel records, where the file says."""
    units: dict[str, str] = field(default_factory=dict)
    """The unit of each control that has one."""
    layer_controls: dict[str, str] = field(default_factory=dict)
    """For each layer of the wiring, the control that sets its coupling."""
    layer_switches: dict[str, str] = field(default_factory=dict)
    """For a layer that relays connect, the control that is 1 while they do, and otherwise 0."""
    rate_assumption: str | None = None
    """What was assumed to get `rate_hz`, such as that a time column with no unit is in seconds."""
    simulated: bool | None = None
    """None where the file does not say."""
    log: "RunLog | None" = None
    """For rigapp's own runs: the rig, plan, notes, gaps, health and why the run ended."""
