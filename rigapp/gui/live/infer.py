"""The Infer page: the scores and the network of the latest signals, over the intended wiring."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDoubleSpinBox

from analysis.signals.sampling import Progress
from rigapp.bench.live.feed import Feed
from rigapp.errors import EXPLAINED
from rigapp.gui.figures.graph import GraphView
from rigapp.gui.figures.matrix import MatrixView
from rigapp.gui.figures.panes import Words
from rigapp.gui.live.connection import Connection
from rigapp.gui.live.control_bar import ControlBar
from rigapp.gui.live.page import Follower, LivePage, recording_of
from rigapp.gui.live.simulated_faults import SimulatedFaults
from rigapp.gui.page import Shell
from rigapp.gui.widgets.controls import card, column, label, panel, row, scrolling, set_tip
from rigapp.gui.widgets.study_settings import MethodPanel
from rigapp.studies.presentation import Graph, Matrix, Presentation

_UNHOMED = "Until the potentiometers are homed, each may be anywhere. Set the coupling to check the wiring."
# The colours span at least so many standard errors, so that the noise of an uncoupled bench stays pale.
_LEAST_SCALE_ERRORS = 15


def _analyse(feed: Feed, samples: int, keywords: dict[str, Any], progress: Progress) -> Presentation | None:
    from rigapp.studies.networks import inference_of, network_of

    if (volts := feed.latest(samples)) is None:
        return None
    recording = recording_of(feed, volts)
    signals, analyse = inference_of(recording, keywords.pop("method"), keywords)
    return network_of(recording, analyse(signals.steps[0].signals, progress=progress)).present_pooled()


class InferPage(LivePage):
    title, hint = "Infer", "The network, as the signals show it now"

    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__(shell, connection)
        self.bar, self.method = ControlBar(shell, connection), MethodPanel()
        self.seconds = QDoubleSpinBox(minimum=0.05, maximum=10, singleStep=0.25, value=0.5, suffix=" s")
        set_tip(self.seconds, "More signal sees weaker links. Less follows a change sooner.")
        self.words, self.matrix, self.network = Words(spacing=8), MatrixView("Scores"), GraphView("Network")
        self.faults = SimulatedFaults(shell, connection)
        side = scrolling(
            panel(
                column(
                    card("Method", self.method, row(label("From the last"), (self.seconds, 1))),
                    (self.words, 1),
                    self.faults,
                )
            )
        )
        side.setFixedWidth(300)
        self.setLayout(column(self.bar, (row(side, (self.matrix, 1), (self.network, 1)), 1), margin=8))
        self._follower = Follower(shell, "Live inference", 0.3, self._show, self.forget_findings)
        self.method.changed.connect(self._follower.drop)
        self.follow_feed()

    def save_state(self) -> dict[str, Any]:
        return {"method": self.method.name, "seconds": self.seconds.value()}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.method.choice.setCurrentText(state.get("method", self.method.name))
        self.seconds.setValue(state.get("seconds", self.seconds.value()))

    def follow_feed(self) -> None:
        self.forget_findings(self.connection.absence)

    def forget_findings(self, why: str) -> None:
        self._follower.drop()
        self.words.say(Presentation(headline=""))
        self.matrix.show_message(why)
        self.network.show_message(why)

    def hideEvent(self, event: QHideEvent) -> None:
        """Inference rests while the page is hidden, so what it last found must not greet the return."""
        self.follow_feed()

    def draw_frame(self) -> None:
        feed = self.connection.feed
        if feed is None or not self._follower.ready():
            return
        try:
            keywords = self.method.keywords()
        except EXPLAINED as error:
            self.forget_findings(str(error))
        else:
            self._follower.start(
                partial(_analyse, feed, round(self.seconds.value() * feed.rate_hz), keywords)
            )

    def _show(self, shown: Presentation) -> None:
        items, bench_feed = {item.name: item for item in shown.items}, self.connection.bench_feed
        matrix, network = items.get("strengths", items["scores"]), items["network"]
        assert isinstance(matrix, Matrix)
        assert isinstance(network, Graph)
        if matrix.errors is not None and (errors := matrix.errors[matrix.errors > 0]).size:
            top = max(np.nanmax(matrix.values), _LEAST_SCALE_ERRORS * np.median(errors))
            matrix = replace(matrix, quantity=replace(matrix.quantity, limits=(0, top)))
        self.matrix.show_item(matrix)
        self.network.show_item(network)
        if shown.doubtful and bench_feed and bench_feed.tap is None:
            shown = Presentation(headline="The coupling is unknown.", sentences=[_UNHOMED], doubtful=True)
        self.words.say(shown)
