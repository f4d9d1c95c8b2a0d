"""Curves against the coupling that grow as a sweep's steps end."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from PySide6.QtWidgets import QWidget

from analysis.signals.sampling import Progress
from rigapp.bench.live.feed import Feed
from rigapp.gui import theme
from rigapp.gui.live.page import Follower
from rigapp.gui.page import Shell
from rigapp.gui.widgets.controls import row
from rigapp.gui.widgets.plot import Plot
from rigapp.model.log import Take
from rigapp.model.recording import Volts

_ANALYSED_SAMPLES = 30_000
_MOST_WAITING = 30
_EMPTY = "A point appears here after each step."


@dataclass(frozen=True)
class _Point:
    step: int
    coupling: float
    order_parameter: float
    links: float
    """NaN where the step is undetermined, like `right`, the number of them that were intended."""
    right: float


def _measure(feed: Feed, take: Take, volts: Volts, progress: Progress) -> _Point:
    from analysis import infer, synchrony

    result = infer(volts, feed.rate_hz, delays_s=feed.delays_s, progress=progress)
    known = 1.0 if result.verdict == "ok" else np.nan
    return _Point(
        step=take.step,
        coupling=take.coupling or 0.0,
        order_parameter=synchrony(volts, feed.rate_hz, feed.delays_s).order_parameter,
        links=known * len(result.links),
        right=known * len(set(result.links) & set(feed.wiring or ())),
    )


class SweepCurves(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        coupling = ("Coupling K", "")
        self.order = Plot("Route to synchrony", coupling, ("Order parameter r", ""), empty=_EMPTY)
        tip = "From each step alone. An undetermined step leaves a gap."
        self.links = Plot("Links", coupling, ("Number of links", ""), legend=True, empty=_EMPTY, tip=tip)
        self.setLayout(row((self.order, 1), (self.links, 1)))
        self.points: dict[int, _Point] = {}
        self._waiting: deque[tuple[Take, Volts]] = deque(maxlen=_MOST_WAITING)
        self._follower = Follower(shell, "Sweep curves", 0, self._add, self.links.show_message)
        self._feed: Feed | None = None

    def begin(self, feed: Feed, couplings: list[float]) -> None:
        self._feed = feed
        self._follower.drop()
        self._waiting.clear()
        self.points.clear()
        span = (min(couplings), max(couplings)) if min(couplings) < max(couplings) else None
        for plot, heights in ((self.order, (0, 1)), (self.links, None)):
            plot.clear()
            plot.set_ranges(span, heights)
            plot.show_message(_EMPTY)

    def keep(self, take: Take) -> None:
        """Called on the reader's thread as a step ends, when the latest samples are that step's."""
        if self._feed:
            self._waiting.append((take, self._feed.history.steady(min(take.samples, _ANALYSED_SAMPLES))))

    def advance(self) -> None:
        if (feed := self._feed) and self._waiting and self._follower.ready():
            take, volts = self._waiting.popleft()
            self._follower.start(lambda progress: _measure(feed, take, volts, progress))

    def _add(self, point: _Point) -> None:
        self.points[point.step] = point
        points = [self.points[step] for step in sorted(self.points)]
        couplings = [each.coupling for each in points]
        self.order.set_curve("r", couplings, [each.order_parameter for each in points], style="line+points")
        if self._feed and self._feed.wiring is not None:
            intended = [len(self._feed.wiring)] * len(points)
            self.links.set_curve("intended", couplings, intended, colour=theme.GREY, style="dashed")
            for name, counts, colour in (
                ("found as intended", [each.right for each in points], theme.BLUE),
                ("extra", [each.links - each.right for each in points], theme.ORANGE),
            ):
                self.links.set_curve(name, couplings, counts, colour=colour, style="line+points")
        else:
            self.links.set_curve("found", couplings, [each.links for each in points], style="line+points")
