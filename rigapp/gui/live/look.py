"""The Look page: the traces, each circuit's health, and closer views of one or two circuits."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QSignalBlocker
from PySide6.QtWidgets import QSplitter, QTabWidget

from analysis.signals.health import Health, health
from rigapp.bench.live.feed import Feed
from rigapp.gui.live.connection import Connection
from rigapp.gui.live.control_bar import ControlBar
from rigapp.gui.live.health_views import HealthLights, Trim
from rigapp.gui.live.page import Follower, LivePage, Pace, recording_of
from rigapp.gui.live.portraits import FEWEST_SAMPLES, Latest, Portrait, portraits
from rigapp.gui.live.traces import Traces
from rigapp.gui.page import Shell
from rigapp.gui.widgets.controls import card, choice, column, label, panel, row

if TYPE_CHECKING:
    from rigapp.bench.connection import Bench

_EXAMINED_SAMPLES = 12_000
_PORTRAIT_SAMPLES = 8192


def _examine(feed: Feed, bench: "Bench | None") -> Health | None:
    """Of the circuits, and not of a drive or a second variable."""
    from rigapp.bench.circuit_signals import circuit_health
    from rigapp.studies.channels import circuits_of

    if (volts := feed.latest(_EXAMINED_SAMPLES)) is None:
        return None
    if bench:
        return circuit_health(bench, volts, feed.settings or {})
    circuits = circuits_of(recording_of(feed, volts))
    return health(
        circuits.steps[0].signals,
        feed.rate_hz,
        range_v=feed.range_v,
        names=circuits.channels,
        uncoupled=feed.coupling == 0,
    )


class LookPage(LivePage):
    title, hint = "Look", "The signals as they come"

    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__(shell, connection)
        self.bar, self.traces = ControlBar(shell, connection), Traces()
        self.lights, self.trim = HealthLights(), Trim(self.bar.uncouple)
        self.reason = label(role="muted", wrap=True)
        self.first = choice([], "The circuit that triggers, and that the views show")
        self.second = choice([], "The circuit to compare it with")
        self.views: list[Portrait | Trim] = [*portraits(), self.trim]
        self.tabs = QTabWidget()
        for view in self.views:
            self.tabs.addTab(view, view.title)
        chooser = row(label("Circuit"), (self.first, 1), label("against"), (self.second, 1))
        self._splitter = QSplitter(childrenCollapsible=False)
        self._splitter.addWidget(card("Circuits", (self.lights, 1), self.reason))
        self._splitter.addWidget(self.traces)
        self._splitter.addWidget(panel(column(chooser, (self.tabs, 1))))
        self._splitter.setSizes([200, 700, 440])
        self.setLayout(column(self.bar, (self._splitter, 1), margin=8))
        self._health: Health | None = None
        self._examiner = Follower(shell, "Health", 0.5, self._show_health, self._show_no_health)
        self._examined_uncoupled = False
        self._portrait_pace = Pace(0.12)
        self.lights.itemChanged.connect(self._follow_ticks)
        self.first.currentIndexChanged.connect(self._follow_choice)
        self.lights.currentItemChanged.connect(self._choose_clicked)
        self.add_shortcut("Space", "Freeze or release the traces", self.traces.freeze.toggle)
        self.follow_feed()

    def save_state(self) -> dict[str, Any]:
        return {
            "span": self.traces.span.currentText(),
            "trigger": self.traces.trigger.isChecked(),
            "scale": self.traces.scale.currentText(),
            "view": self.tabs.currentIndex(),
            "splitter": bytes(self._splitter.saveState().toBase64().data()).decode(),
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        if not state:
            self.shell.show_page(self.title)
            return
        self.traces.span.setCurrentText(state["span"])
        self.traces.trigger.setChecked(state["trigger"])
        self.traces.scale.setCurrentText(state.get("scale", ""))
        self.tabs.setCurrentIndex(state["view"])
        self._splitter.restoreState(QByteArray.fromBase64(state["splitter"].encode()))

    def follow_feed(self) -> None:
        feed = self.connection.feed
        names = feed.channels if feed else []
        self.traces.circuit = 0
        for position, chooser in enumerate((self.first, self.second)):
            with QSignalBlocker(chooser):
                chooser.clear()
                chooser.addItems(names)
                chooser.setCurrentIndex(min(position, len(names) - 1))
        self.lights.set_circuits(names)
        self.traces.follow(feed, self.connection.absence)
        self.forget_findings(self.connection.absence if feed else "No signals.")

    def forget_findings(self, why: str) -> None:
        self._examiner.drop()
        self._show_no_health(why)
        for view in self.views:
            view.show_message(why)

    def draw_frame(self) -> None:
        feed, history = self.connection.feed, self.traces.history
        assert feed
        assert history
        self.traces.draw_frame()
        view = self.tabs.currentWidget()
        if isinstance(view, Portrait) and self._portrait_pace.due():
            volts = history.volts(self.traces.end - _PORTRAIT_SAMPLES, self.traces.end)
            if len(volts) >= max(
                FEWEST_SAMPLES, len(feed.channels), min(_PORTRAIT_SAMPLES, feed.rate_hz / 4)
            ):
                view.show_latest(Latest(feed, volts, self.first.currentIndex(), self.second.currentIndex()))
        if self._examiner.ready():
            self._examined_uncoupled = self.bar.uncoupled
            bench = self.connection.bench_feed.bench if self.connection.bench_feed else None
            self._examiner.start(lambda progress: _examine(feed, bench))

    def _show_no_health(self, why: str) -> None:
        self._health = None
        self.lights.put_out()
        self.reason.setText(why)
        self.trim.show_message(why)

    def _show_health(self, found: Health) -> None:
        self._health = found
        self.lights.show_health(found)
        self._follow_choice()

    def _follow_choice(self) -> None:
        self.traces.circuit = max(0, self.first.currentIndex())
        if self._health:
            circuits = self._health.circuits
            chosen = next((k for k, each in enumerate(circuits) if each.name == self.first.currentText()), 0)
            told = next((c for c in (circuits[chosen], *circuits) if c.findings), None)
            self.reason.setText(f"{told.name}: {told.findings[0]}" if told else "")
            if self._examined_uncoupled:
                self.trim.show_health(self._health, chosen)
            elif feed := self.connection.feed:
                self.trim.ask_to_uncouple(feed.coupling is not None)

    def _follow_ticks(self, item: object, column: int) -> None:
        if column == 0:
            self.traces.hide_channels(self.lights.unticked)

    def _choose_clicked(self) -> None:
        if (chosen := self.lights.currentIndex().row()) >= 0:
            self.first.setCurrentIndex(chosen)
