"""The Infer page: the scores and the network of the latest signals, over the intended wiring."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtWidgets import QDoubleSpinBox

from analysis.links.methods import METHODS
from analysis.links.results import Inference
from analysis.signals.sampling import Progress
from rigapp.bench.live.feed import Feed
from rigapp.errors import EXPLAINED
from rigapp.gui.live.connection import Connection
from rigapp.gui.live.coupling_bar import CouplingBar
from rigapp.gui.live.page import Follower, LivePage
from rigapp.gui.live.simulated_faults import SimulatedFaults
from rigapp.gui.page import Shell
from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import card, column, label, panel, row, scrolling, set_tip
from rigapp.gui.widgets.matrix import MatrixView
from rigapp.gui.widgets.method_panel import MethodPanel
from rigapp.gui.widgets.network import NetworkView
from rigapp.studies.wording import counted

_MOST_FINDINGS = 8
_UNHOMED = "Until the potentiometers are homed, each may be anywhere. Set the coupling to check the wiring."


@dataclass(frozen=True)
class _Outcome:
    feed: Feed
    result: Inference
    findings: list[str]


def _analyse(feed: Feed, samples: int, keywords: dict[str, Any], progress: Progress) -> _Outcome | None:
    from analysis import check_wiring, infer

    if (volts := feed.latest(samples)) is None:
        return None
    result = infer(
        volts, feed.rate_hz, delays_s=feed.delays_s, names=feed.channels, progress=progress, **keywords
    )
    checked = feed.wiring is not None and result.verdict == "ok"
    return _Outcome(
        feed, result, check_wiring(result, feed.wiring or [], feed.channels).findings if checked else []
    )


class InferPage(LivePage):
    title, hint = "Infer", "The network, as the signals show it now"

    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__(shell, connection)
        self.coupling, self.method = CouplingBar(connection), MethodPanel()
        self.seconds = QDoubleSpinBox(minimum=0.05, maximum=10, singleStep=0.25, value=0.5, suffix=" s")
        set_tip(self.seconds, "More signal sees weaker links. Less follows a change sooner.")
        self.verdict, self.findings = label(role="heading", wrap=True), label(wrap=True)
        self.choice = label(role="muted", wrap=True)
        self.matrix = MatrixView(
            "Scores", tip="The influence of the column's circuit on the row's. Dots are links."
        )
        self.network = NetworkView("Network")
        self.faults = SimulatedFaults(shell, connection)
        side = scrolling(
            panel(
                column(
                    card("Method", self.method, row(label("From the last"), (self.seconds, 1))),
                    (card("", self.verdict, self.findings, self.choice, None), 1),
                    self.faults,
                )
            )
        )
        side.setFixedWidth(300)
        self.setLayout(column(self.coupling, (row(side, (self.matrix, 1), (self.network, 1)), 1), margin=8))
        self._follower = Follower(shell, "Live inference", 0.3, self._show, self._say)
        self.method.changed.connect(self._follower.drop)
        self.follow_feed()

    def save_state(self) -> dict[str, Any]:
        return {"method": self.method.name, "seconds": self.seconds.value()}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.method.choice.setCurrentText(state.get("method", self.method.name))
        self.seconds.setValue(state.get("seconds", self.seconds.value()))

    def follow_feed(self) -> None:
        self._follower.drop()
        self._say(self.connection.absence or "Reading the first signals…")

    def draw_frame(self) -> None:
        feed = self.connection.feed
        if feed is None or not self._follower.ready():
            return
        try:
            keywords = self.method.keywords()
        except EXPLAINED as error:
            self._say(str(error))
        else:
            self._follower.start(
                partial(_analyse, feed, round(self.seconds.value() * feed.rate_hz), keywords)
            )

    def _say(self, message: str) -> None:
        for text in (self.verdict, self.findings, self.choice):
            text.clear()
        self.matrix.show_message(message)
        self.network.show_message(message)

    def _show(self, outcome: _Outcome) -> None:
        feed, result, findings = outcome.feed, outcome.result, outcome.findings
        decided, functional = result.verdict == "ok", METHODS[result.method].functional
        if result.strengths is None:
            self.matrix.set_title(
                f"Similarity by {result.method}" if functional else f"Scores of {result.method}"
            )
            self.matrix.set_matrix(result.scores, feed.channels, "Score", marked=result.links)
        else:
            self.matrix.set_title("Link strengths")
            self.matrix.set_matrix(result.strengths, feed.channels, "Strength (1/s)", marked=result.links)
        self.network.set_title(
            ("Functional network" if functional else "Network")
            + " over the intended wiring" * (feed.wiring is not None)
        )
        self.network.set_network(
            feed.channels, result.links if decided else None, feed.wiring, left_out=result.left_out
        )
        as_intended = ", as intended" * (feed.wiring is not None and not findings)
        self.verdict.setText(counted(len(result.links), "link") + as_intended if decided else "Undetermined")
        set_role(self.verdict, "heading" if decided else "warning")
        if findings and self.connection.bench_feed and feed.tap is None:
            findings = [_UNHOMED]
        told = [result.reason or "", *result.left_out.values(), *([] if functional else findings)]
        self.findings.setText("\n\n".join([text for text in told if text][:_MOST_FINDINGS]))
        self.choice.setText(result.choice or "")
