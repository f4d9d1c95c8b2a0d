"""Every pair's score in rising order, with a threshold that can be dragged over them."""

import numpy as np
import pyqtgraph as pg
from pyqtgraph.GraphicsScene.mouseEvents import MouseDragEvent
from PySide6.QtCore import QSignalBlocker, Qt, Signal

from analysis.links.scoring import pair_values
from analysis.models.wiring import Link, adjacency
from analysis.signals.sampling import Array
from rigapp.gui import theme
from rigapp.gui.widgets.figure import Table
from rigapp.gui.widgets.plot import Plot


class SortedScores(Plot):
    dragged = Signal(float)
    pair_clicked = Signal(int, int)

    def __init__(self) -> None:
        tip = "Drag the line, and the network follows. Up and Down move it by one pair. The wheel zooms."
        super().__init__("Sorted scores", ("Rank of the pair", ""), ("Score", ""), legend=True, tip=tip)
        self.values = np.zeros(0)
        self._pairs: list[Link] = []
        self._names: list[str] = []
        self.box.setMouseEnabled(x=False)
        # A drag that just misses the line is meant for it too, and not to pan the plot.
        self.box.mouseDragEvent = self._drag
        self.line = pg.InfiniteLine(
            angle=0,
            movable=True,
            pen=pg.mkPen(theme.VERMILION, width=2.5),
            hoverPen=pg.mkPen(theme.ORANGE, width=4),
            label="",
            labelOpts={"position": 0.01, "anchors": [(0, 0), (0, 1)], "color": theme.VERMILION},
        )
        self.line.setCursor(Qt.CursorShape.SizeVerCursor)
        self.line.setZValue(10)
        self.line.sigPositionChanged.connect(lambda line: self.dragged.emit(line.value()))
        self.box.addItem(self.line, ignoreBounds=True)

    def set_scores(self, scores: Array, names: list[str], quantity: str, truth: list[Link] | None) -> None:
        values = pair_values(scores)
        order = np.argsort(values, kind="stable")
        self.values, self._names = values[order], names
        self._pairs = [(i, j) for i, j in np.transpose(np.triu_indices(len(scores), 1))[order].tolist()]
        ranks = np.arange(1, len(order) + 1)
        groups = {"pairs": (np.ones(len(order), bool), theme.BLUE)}
        if truth is not None:
            wired = pair_values(adjacency(truth, len(scores)))[order] > 0
            groups = {"not wired": (~wired, theme.GREY), "wired": (wired, theme.BLUE)}
        if groups.keys() != self.curves.keys():
            self.clear()
        for name, (chosen, colour) in groups.items():
            is_new = name not in self.curves
            curve = self.set_curve(name, ranks[chosen], self.values[chosen], colour=colour, style="points")
            if is_new:
                curve.sigPointsClicked.connect(self._tell_pair)
        self.set_axes(("Rank of the pair", ""), (quantity, ""))
        room = 0.05 * (np.ptp(values) or 1)
        self.set_ranges((0, len(order) + 1), (self.values[0] - room, self.values[-1] + room))

    def set_threshold(self, value: float, text: str) -> None:
        low, high = self.box.viewRange()[1]
        with QSignalBlocker(self.line):
            self.line.setValue(value)
        if not self.line.moving and not low <= value <= high:
            self.box.setYRange(min(low, value), max(high, value))
        self.line.label.setFormat(text)

    def level_under(self, count: int) -> float:
        """The threshold above which the `count` highest pairs lie."""
        room = 0.06 * (np.ptp(self.values) or 1)
        falling = np.concatenate(([self.values[-1] + room], self.values[::-1], [self.values[0] - room]))
        count = max(0, min(count, len(self.values)))
        return float(falling[count : count + 2].mean())

    def numbers(self) -> Table:
        ranked = enumerate(zip(self._pairs, self.values.tolist(), strict=True), 1)
        rows = [[rank, self._names[i], self._names[j], value] for rank, ((i, j), value) in ranked]
        return ["rank", "channel", "second channel", "score"], rows

    def _drag(self, event: MouseDragEvent, axis: int | None = None) -> None:
        event.accept()
        if self.line.isVisible():
            self.line.moving = not event.isFinish()
            self.line.setValue(self.box.mapSceneToView(event.scenePos()).y())

    def _tell_pair(self, curve: object, points: list[pg.SpotItem]) -> None:
        self.pair_clicked.emit(*self._pairs[round(points[0].pos().x()) - 1])
