"""The network in sliding windows, and the moments at which a link was cut or made."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray

from analysis.models.wiring import Link
from analysis.signals.sampling import Array
from rigapp.gui import theme
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import Computation, cached_study
from rigapp.gui.reanalysis.panes import Panes
from rigapp.gui.reanalysis.verdict import Verdict
from rigapp.gui.reanalysis.view import View
from rigapp.gui.widgets.controls import column, label, panel
from rigapp.gui.widgets.figure import Table
from rigapp.gui.widgets.form import Entry, form_layout
from rigapp.gui.widgets.network import NetworkView
from rigapp.gui.widgets.plot import Plot
from rigapp.gui.widgets.table import TableCard
from rigapp.studies.wording import counted, named_links, number

if TYPE_CHECKING:
    from rigapp.studies.tracking import StepHistory, TrackStudy

_TIME = ("Time", "s")
_MOST_NAMES = 18


class Timeline(Plot):
    """A lane for each pair that was ever linked, with a bar for as long as it was."""

    def __init__(self) -> None:
        tip = "Drag the upright line to see the network at that time"
        super().__init__("Links in time", _TIME, ("Pair", ""), legend=True, tip=tip)
        self.pairs: list[Link] = []
        self._bars: list[tuple[str, float, float]] = []
        self.cursor_line = pg.InfiniteLine(
            movable=True, pen=pg.mkPen(theme.GREEN, width=2), hoverPen=pg.mkPen(theme.ORANGE, width=3)
        )
        small = self.font()
        small.setPixelSize(10)
        self.sides["left"].setTickFont(small)
        self.cursor_line.setZValue(10)
        self.box.addItem(self.cursor_line, ignoreBounds=True)

    def show_history(self, history: "StepHistory", channels: list[str]) -> None:
        changed = {change.link for change in history.changes}
        ever = {link for window in history.windows for link in window.links}
        self.pairs = [*sorted(changed), *sorted(ever - changed)]
        lane_of = {pair: lane for lane, pair in enumerate(self.pairs)}
        linked = np.zeros((len(self.pairs), len(history.windows)), bool)
        for k, window in enumerate(history.windows):
            linked[[lane_of[link] for link in window.links], k] = True
        names = [named_links([pair], channels) for pair in self.pairs]
        self.clear()
        lanes, ends_s = _runs(linked, history)
        self._bars = [(names[lane], *ends) for lane, ends in zip(lanes, ends_s.tolist(), strict=True)]
        self._draw_bars("linked", lanes, ends_s, theme.BLUE)
        if (open_windows := np.array([[w.verdict != "ok" for w in history.windows]])).any():
            lanes, ends_s = _runs(open_windows, history)
            self._draw_bars("undetermined", lanes - 1, ends_s, theme.ORANGE)
        for kind, colour in (("cut", theme.VERMILION), ("made", theme.GREEN)):
            if changes := [change for change in history.changes if change.kind == kind]:
                places = [change.time_s for change in changes], [-lane_of[change.link] for change in changes]
                self.set_curve(kind, *places, colour=colour, style="points", size=11)
        named = range(0, len(names), 1 + len(names) // (_MOST_NAMES + 1))
        self.name_ticks("left", [-lane for lane in named], [names[lane][:20] for lane in named])
        self.set_ranges((0, history.times_s[-1] + history.window_s / 2), (0.5 - len(names), 1))
        self.cursor_line.setBounds((history.times_s[0], history.times_s[-1]))

    def numbers(self) -> Table:
        return ["pair", "linked from (s)", "to (s)"], self._bars

    def _draw_bars(self, name: str, lanes: NDArray[np.intp], ends_s: Array, colour: str) -> None:
        curve = self.set_curve(name, ends_s.ravel(), -np.repeat(lanes, 2), colour=colour)
        curve.setData(ends_s.ravel(), -np.repeat(lanes, 2), connect="pairs", pen=pg.mkPen(colour, width=4))


def _runs(held: NDArray[np.bool_], history: "StepHistory") -> tuple[NDArray[np.intp], Array]:
    """The lane, and the first and last moment, of each unbroken run of windows. They overlap by half."""
    goes_on = held[:, 1:] & held[:, :-1] & (np.diff(history.times_s) < history.window_s)
    lanes, firsts = np.nonzero(held & ~np.pad(goes_on, ((0, 0), (1, 0))))
    _, lasts = np.nonzero(held & ~np.pad(goes_on, ((0, 0), (0, 1))))
    reach_s = history.window_s / 4
    return lanes, np.column_stack([history.times_s[firsts] - reach_s, history.times_s[lasts] + reach_s])


class LinksInTimeView(View):
    title, hint = "Links in time", "Infer in sliding windows, and locate a link that was cut or made"
    uses_method = True

    def __init__(self, choices: Choices) -> None:
        super().__init__(choices)
        self._study: Computation[TrackStudy] = choices.computation()
        self._history: StepHistory | None = None
        tip = "How long a window lasts. By default, about 400 cycles."
        self.length = Entry("window_s", float | None, tip)
        self.length.edited.connect(choices.changed)
        form = form_layout()
        form.addRow(label("Window (s)", tip=tip), self.length.editor)
        self.controls = panel(form)
        self.verdict, self.timeline = Verdict(), Timeline()
        self.timeline.cursor_line.sigPositionChanged.connect(self._show_moment)
        self.network = NetworkView("Network")
        self.network.pair_clicked.connect(self.show_pair)
        self.course = Plot("One pair", _TIME, ("Score", ""), legend=True)
        self.changes = TableCard(
            "Changes",
            tip="Choose one to see that pair, and the network just after it",
            formats={"at (s)": "{:.6g}".format},
        )
        self.changes.table.row_selected.connect(self._show_change)
        figures = Panes(
            [self.timeline, self.network], [self.course, self.changes], heights=(5, 3), widths=(3, 2)
        )
        self.setLayout(column(self.verdict, (figures, 1)))

    def study(self) -> "TrackStudy":
        opened, step, chosen = self.choices.opened, self.choices.step, self._keywords()
        work = cached_study("track_links", opened.recording, scope=opened.scope(step), **chosen)
        return self._study.answer((step, chosen), "Following the links", work)

    def command(self) -> str:
        return self.choices.opened.command("track", self.choices.step, **self._keywords())

    def refresh(self) -> None:
        study = self.study()
        (history,) = study.steps
        if history is self._history:
            return
        self._history = history
        self.timeline.show_history(history, study.channels)
        self.course.set_title("One pair")
        self.course.show_message("Click a link in the network to see it through time.")
        self.network.select(None)
        self._show_moment()
        rows = [
            [named_links([c.link], study.channels), c.kind, c.time_s, c.within_s] for c in history.changes
        ]
        self.changes.set_table(["pair", "change", "at (s)", "± (s)"], rows, 0 if rows else None)
        if not rows:
            self.changes.show_message("No change was found.")
        decided = f"{len(history.decided)} of {len(history.windows)} windows are decided."
        self.verdict.say(
            "Undetermined." if history.reason else f"{counted(len(rows), 'change')} in the links.",
            history.reason,
            *(change.message for change in history.changes),
            f"{decided} Each lasts {number(history.window_s)} s.",
            *study.failures,
            doubtful=bool(history.reason or rows or study.failures),
        )

    def show_pair(self, i: int, j: int) -> None:
        if not (history := self._history):
            return
        measured = all(window.strengths is not None for window in history.decided)
        matrices = [
            (w.strengths if measured else w.scores) if w.verdict == "ok" else None for w in history.windows
        ]
        names = self.choices.opened.recording.channels
        self.course.set_title(f"{names[i]} and {names[j]}")
        self.course.set_axes(_TIME, ("Strength", "1/s") if measured else ("Score", ""))
        self.course.clear()
        for cell in ((j, i), (i, j)):
            name = f"{names[cell[1]]} → {names[cell[0]]}"
            self.course.set_curve(name, history.times_s, [np.nan if m is None else m[cell] for m in matrices])
        self.network.select((i, j))

    def _keywords(self) -> dict[str, Any]:
        return {**self.choices.method.keywords(), "window_s": self.length.get()}

    def _show_moment(self) -> None:
        if not (history := self._history):
            return
        nearest = int(np.abs(history.times_s - self.timeline.cursor_line.value()).argmin())
        window, recording = history.windows[nearest], self.choices.opened.recording
        decided = window.verdict == "ok"
        self.network.set_title(f"Network at {history.times_s[nearest]:.5g} s")
        self.network.set_caption("" if decided else "This window is undetermined")
        self.network.set_network(
            recording.channels, window.links if decided else None, recording.wiring, left_out=window.left_out
        )

    def _show_change(self, position: int) -> None:
        if history := self._history:
            change = history.changes[position]
            self.timeline.cursor_line.setValue(change.time_s + history.window_s)
            self.show_pair(*change.link)
