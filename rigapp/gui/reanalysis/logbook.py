"""A run's notes and events, on its axis of time and in a list, with room for one more."""

from datetime import timedelta

import numpy as np

from rigapp.gui.figures.panes import Panes
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.view import View
from rigapp.gui.widgets.controls import column
from rigapp.gui.widgets.logbook import NoteEntry
from rigapp.model.log import Event, RunLog
from rigapp.model.recording import Recording
from rigapp.storage.logbook import annotations
from rigapp.studies.presentation import Axis, Colour, Curve, Mark, Plot, Presentation, Table
from rigapp.studies.wording import counted

_COLOURS: dict[str, Colour] = {"note": "green", "gap": "red", "warning": "orange", "failed": "red"}
_LONGEST_LABEL = 28


class LogbookView(View):
    steps = "all"

    def __init__(self, choices: Choices) -> None:
        super().__init__(choices)
        self.panes, self.entry = Panes(), NoteEntry(choices.shell, with_tags=False)
        self.entry.written.connect(choices.reread_requested)
        self.setLayout(column((self.panes, 1), self.entry))

    def refresh(self) -> None:
        opened = self.choices.opened
        self.entry.follow(opened.path)
        if log := opened.whole.log:
            events = [event for event in log.events if event.kind != "supply"]
        else:
            events = [
                Event(kind="note", time=note.time, text=note.text, take=0)
                for note in annotations(opened.path).notes
            ]
        rows = [[f"{event.time:%Y-%m-%d %H:%M:%S}", event.kind, event.text] for event in events]
        counts = {kind: sum(event.kind == kind for event in events) for kind in ("note", "gap", "warning")}
        table = Table(name="events", title="Notes and events", header=["time", "kind", "text"], rows=rows)
        self.panes.present(
            Presentation(
                headline=", ".join(counted(count, kind) for kind, count in counts.items()) + ".",
                sentences=["A note that is added here never touches the samples."],
                items=[_timeline(log, events), table] if log else [table],
                doubtful=bool(counts["gap"] or counts["warning"]),
            )
        )


def event_marks(recording: Recording, step: int) -> list[Mark]:
    """The events while a step was taken, at their time from its start."""
    if not (log := recording.log):
        return []
    take = log.steps[step]
    marks = (
        _mark(event, (event.time - take.started).total_seconds())
        for event in log.of_kind("note", "gap", "warning")
    )
    return [mark for mark in marks if 0 <= mark.at <= take.samples / recording.rate_hz]


def _timeline(log: RunLog, events: list[Event]) -> Plot:
    kept, curves = {take.number for take in log.steps}, []
    starts_s = np.array([(take.started - log.started).total_seconds() for take in log.takes])
    # An unpaced simulator takes a step in less time than its samples span.
    ends_s = np.minimum(
        starts_s + [take.samples / log.card.rate_hz for take in log.takes], [*starts_s[1:], np.inf]
    )
    bars = np.column_stack([starts_s, ends_s, np.nan * starts_s])
    steps = np.array([take.step + 1 for take in log.takes], float)
    for label, is_kept in (("kept", True), ("cut short or taken again", False)):
        if (chosen := np.array([(take.number in kept) == is_kept for take in log.takes])).any():
            colour: Colour = "blue" if is_kept else "grey"
            curves.append(
                Curve(
                    bars[chosen].ravel(), steps[chosen].repeat(3), label, marker=None, colour=colour, weight=3
                )
            )
    last = log.ending.time if log.ending else log.started + timedelta(seconds=ends_s.max())
    return Plot(
        name="timeline",
        title="The run in time",
        x=Axis(f"Time since {log.started:%H:%M:%S}", "s"),
        y=Axis("Step", limits=(0, 1.15 * steps.max() + 0.5)),
        curves=curves,
        marks=[
            _mark(event, (event.time - log.started).total_seconds()) for event in events if event.time <= last
        ],
    )


def _mark(event: Event, at_s: float) -> Mark:
    words = event.text[:_LONGEST_LABEL] if event.kind == "note" else event.kind
    return Mark("x", at_s, label=words, colour=_COLOURS.get(event.kind, "grey"))
