"""Where in a sweep a result belongs, and the axis along which a sweep is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rigapp.model.recording import Recording
from rigapp.studies.documents import Row


@dataclass(frozen=True, kw_only=True)
class AtStep:
    position: int
    """Its place in `recording.steps`."""
    tap: int | None
    coupling: float | None
    settings: dict[str, float] = field(default_factory=dict)
    """Every control by name."""

    def first_columns(self, path: Path) -> Row:
        first = {"file": str(path), "step": self.position + 1, "tap": self.tap, "coupling": self.coupling}
        return first | {name: value for name, value in self.settings.items() if name not in first}


def place(recording: Recording, position: int) -> dict[str, Any]:
    """The fields of `AtStep` for that step."""
    step = recording.steps[position]
    return {"position": position, "tap": step.tap, "coupling": step.coupling, "settings": step.settings}


@dataclass(frozen=True)
class Axis:
    name: str
    label: str
    values: list[float]
    """One for each step."""


def axis_of(steps: Sequence[AtStep]) -> Axis:
    """The coupling, or else the best stand-in for it that the file has."""
    for name, label in (("coupling", "Coupling K"), ("tap", "Tap")):
        values = [getattr(step, name) for step in steps]
        if None not in values:
            return Axis(name, label, values)
    return Axis("step", "Step", [step.position + 1 for step in steps])
