"""What the live pages have in common."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from analysis.errors import AnalysisError
from analysis.signals.sampling import Progress
from rigapp.bench.live.feed import Feed
from rigapp.errors import explain
from rigapp.gui.live.connection import Connection
from rigapp.gui.page import Page, Shell
from rigapp.model.recording import Recording, Step, Volts

Result = TypeVar("Result")


class LivePage(Page):
    shown = Signal()

    def __init__(self, shell: Shell, connection: Connection) -> None:
        super().__init__(shell)
        self.connection = connection
        connection.changed.connect(self.follow_feed)
        connection.busy_changed.connect(self.follow_busy)
        connection.frame.connect(self._draw_if_visible)

    def follow_feed(self) -> None:
        """Begin anew, with another feed or none."""

    def follow_busy(self) -> None:
        """Enable what can be done now."""

    def draw_frame(self) -> None:
        """Show the latest samples. Called only while there is a feed and the page is in front."""

    def forget_findings(self, why: str) -> None:
        """Take down what was found in samples that are no longer the latest."""

    def start(self) -> None:
        if self.isVisible():
            self.shown.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self.shown.emit()

    def _draw_if_visible(self) -> None:
        if self.isVisible() and self.connection.stalled:
            self.forget_findings(self.connection.absence)
        elif self.isVisible() and self.connection.feed:
            self.draw_frame()


def recording_of(feed: Feed, volts: Volts) -> Recording:
    """Some of a feed's samples, in the form that the studies take."""
    step = Step(tap=feed.tap, samples=len(volts), source=lambda start, stop: volts[start:stop])
    return Recording(
        path=Path(feed.name),
        channels=feed.channels,
        rate_hz=feed.rate_hz,
        steps=[step],
        delays_s=feed.delays_s,
        wiring=feed.wiring,
        inputs=feed.inputs,
        units=feed.units,
        simulated=feed.simulated,
    )


class Pace:
    """Says yes at most once in each `period_s`."""

    def __init__(self, period_s: float) -> None:
        self._period_s, self._last_s = period_s, 0.0

    def due(self) -> bool:
        if time.monotonic() - self._last_s < self._period_s:
            return False
        self._last_s = time.monotonic()
        return True


class Follower(Generic[Result]):
    """Repeats an analysis of the latest samples in the background, one at a time, skipping what it must."""

    def __init__(
        self,
        shell: Shell,
        name: str,
        period_s: float,
        show: Callable[[Result], None],
        say: Callable[[str], None],
    ) -> None:
        self._shell, self._name, self._show, self._say = shell, name, show, say
        self._pace, self._running = Pace(period_s), False

    def ready(self) -> bool:
        return not self._running and self._pace.due()

    def start(self, work: Callable[[Progress], Result | None]) -> None:
        """`work` returns None while there are too few samples."""
        self._running = True
        self._shell.tasks.start(self._name, work, self._done, failed=self._failed, key=self._name, quiet=True)

    def drop(self) -> None:
        """Forget the analysis in hand, which is of another feed or method."""
        self._shell.tasks.cancel(self._name)
        self._running = False

    def _done(self, result: Result | None) -> None:
        self._running = False
        if result is not None:
            self._show(result)

    def _failed(self, error: Exception) -> None:
        self._say(explain(error))
        # After any other fault it stays stopped, since that would come back several times a second.
        self._running = not isinstance(error, AnalysisError)
        if self._running:
            self._shell.banner.error(error)
