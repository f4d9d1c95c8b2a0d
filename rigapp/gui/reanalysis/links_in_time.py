"""The study of links in time, with a cursor for the network of one moment, and any pair's course."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

from analysis.models.wiring import Link
from rigapp.gui.figures.graph import GraphView
from rigapp.gui.figures.plot import PlotView
from rigapp.gui.figures.table import TableView
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.logbook import event_marks
from rigapp.gui.reanalysis.view import StudyView
from rigapp.studies.presentation import Mark, Plot
from rigapp.studies.table import Study

if TYPE_CHECKING:
    from rigapp.studies.tracking import TrackStudy


class LinksInTimeView(StudyView):
    def __init__(self, choices: Choices, study: Study) -> None:
        super().__init__(choices, study)
        self._shown: TrackStudy | None = None
        self.timeline, self.network, self.course, self.changes = (
            PlotView(),
            GraphView(),
            PlotView(),
            TableView(),
        )
        for name, card in (
            ("timeline", self.timeline),
            ("network", self.network),
            ("course", self.course),
            ("changes", self.changes),
        ):
            self.panes.add_card(name, card)
        self.timeline.drag_along("x")
        self.timeline.dragged.connect(self.show_moment)
        self.timeline.clicked.connect(lambda time_s, lane: self.show_moment(time_s))
        self.network.pair_clicked.connect(lambda *pair: self.show_pair(pair))
        self.changes.table.row_selected.connect(self._show_change)

    def draw(self) -> None:
        if (study := cast("TrackStudy", self.result())) is self._shown:
            return
        self._shown = study
        self.course.show_message("Click a link in the network to see it through time.", "One pair")
        self.network.select(None)
        self.panes.present(study.present(), ("timeline", "network", "course", "changes"))
        self.show_moment(study.steps[0].times_s[0])
        if study.steps[0].changes:
            self.changes.table.select(0)
        else:
            self.changes.show_message("No change was found.")

    def show_moment(self, time_s: float) -> None:
        if self._shown and isinstance(plot := self.timeline.item, Plot):
            marks = [
                *event_marks(self.choices.opened.whole, self.choices.step),
                Mark("x", time_s, colour="ink"),
            ]
            self.timeline.show_item(
                replace(plot, marks=marks, caption="Drag to see the network at that time.")
            )
            self.network.show_item(self._shown.network_at(None, time_s))

    def show_pair(self, pair: Link) -> None:
        if self._shown:
            self.course.show_item(self._shown.course(None, *pair))
            self.network.select(pair)

    def _show_change(self, position: int) -> None:
        if self._shown:
            (history,) = self._shown.steps
            self.show_moment(history.changes[position].time_s + history.window_s)
            self.show_pair(history.changes[position].link)
