"""Where in a sweep a result belongs, and the axis along which a sweep is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rigapp.model.recording import Recording
from rigapp.studies.documents import Row
from rigapp.studies.presentation import Table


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


def step_table(rows: Sequence[Row], steps: Sequence[AtStep], columns: Mapping[str, str]) -> Table:
    """The steps' settings and these `columns` of their rows, under those titles, less the empty ones."""
    settings = {name: name for step in steps for name in step.settings if name != "coupling"}
    titles = {"step": "step", "tap": "tap", "coupling": "K", **settings, **columns}
    shown = [name for name in titles if any(row.get(name) is not None for row in rows)]
    return Table(
        name="steps",
        title="The result at each step",
        header=[titles[name] for name in shown],
        rows=[[row.get(name) for name in shown] for row in rows],
    )
