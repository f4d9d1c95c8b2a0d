"""Curves on axes with units, which follow the theme and are quick enough to redraw at every frame."""

import html
from itertools import accumulate
from typing import Any, Literal

import numpy as np
import pyqtgraph as pg
from pyqtgraph.GraphicsScene.mouseEvents import MouseClickEvent, MouseDragEvent
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QGraphicsGridLayout, QSizePolicy

from rigapp.gui import theme
from rigapp.gui.figures.card import Card
from rigapp.gui.figures.curves import Curves, Scale, legend
from rigapp.gui.widgets.controls import button, column, label, panel
from rigapp.studies.presentation import Axis, Mark, Plot, Values

Side = Literal["x", "y"]
_RIGHT_MARGIN = 12
# About four lines of a small card.
_LEGEND_LETTERS = 140
# Where an axis may change to ms, mV or kHz. A pure number is never scaled.
_PREFIXED_RANGES = {"s": ((0.0, 1.0),), "V": ((0.0, 0.1),), "Hz": ((1e4, np.inf),)}


class PlotView(Card[Plot]):
    """`box` is pyqtgraph's ViewBox, for whatever is not offered here."""

    clicked = Signal(float, float)
    dragged = Signal(float)
    ranged: tuple[Side, ...] = ("x", "y")
    """The axes whose range the plot's data decide."""

    def __init__(self, title: str = "", empty: str = "") -> None:
        self.view, self.legend = pg.GraphicsView(), label(role="legend", wrap=True)
        self.view.setMinimumSize(160, 90)
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.legend.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.legend.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = column(self.legend, (self.view, 1))
        layout.setSpacing(0)
        super().__init__(panel(layout), title, empty)
        # A PlotItem would bring a hidden menu of some sixty widgets, slow to make and to restyle.
        frame = pg.GraphicsWidget()
        grid = QGraphicsGridLayout(frame)
        grid.setSpacing(0)
        grid.setContentsMargins(0, 6, _RIGHT_MARGIN, 2)
        self.box = pg.ViewBox(enableMenu=False)
        self.box.disableAutoRange()
        self._axes = {
            "x": pg.AxisItem("bottom", linkView=self.box),
            "y": pg.AxisItem("left", linkView=self.box),
        }
        # A number at the end of the axis may reach into the margin.
        self._axes["x"].setStyle(hideOverlappingLabels=_RIGHT_MARGIN)
        grid.addItem(self._axes["y"], 0, 0)
        grid.addItem(self.box, 0, 1)
        grid.addItem(self._axes["x"], 1, 1)
        grid.setRowStretchFactor(0, 1)
        grid.setColumnStretchFactor(1, 1)
        self.view.setCentralItem(frame)
        self._curves = Curves()
        self.box.addItem(self._curves, ignoreBounds=True)
        self._marks: list[Any] = []
        self._scales: dict[Side, Scale] = {}
        self._spans: dict[Side, tuple[float, float]] = {}
        self._zoomed = self._dragging = False
        self._fit = button("Fit", "Undo the zoom", self.fit, "quiet")
        self.tools.addWidget(self._fit)
        self._fit.hide()
        self.box.sigRangeChangedManually.connect(self._note_zoom)
        self.box.mouseClickEvent = self._click
        theme.follow(self._restyle)

    def drag_along(self, side: Side) -> None:
        """Let a drag tell its place on that axis, instead of panning."""

        def drag(event: MouseDragEvent, axis: int | None = None) -> None:
            event.accept()
            self._dragging = not event.isFinish()
            self.dragged.emit(self._value_at(event.scenePos(), side))

        self.box.mouseDragEvent = drag
        self.box.setCursor(Qt.CursorShape.SizeVerCursor if side == "y" else Qt.CursorShape.SizeHorCursor)

    def point_at(self, x: float, y: float) -> QPointF:
        """Where data lie in `view`."""
        place = QPointF(float(self._scales["x"].place(x)), float(self._scales["y"].place(y)))
        return QPointF(self.view.mapFromScene(self.box.mapViewToScene(place)))

    def draw(self, item: Plot, before: Plot | None) -> None:
        if not self._dragging:
            self._scale(item, before)
        self._curves.show_plot(item, self._scales["x"], self._scales["y"])
        self._write_legend(legend(item))
        for drawn in self._marks:
            self.box.removeItem(drawn)
        self._marks = [self._drawn_mark(mark) for mark in item.marks]
        for drawn in self._marks:
            self.box.addItem(drawn, ignoreBounds=True)

    def fit(self) -> None:
        self._zoomed = False
        self._fit.hide()
        self.box.setRange(**{f"{side}Range": span for side, span in self._spans.items()}, padding=0.04)

    def _scale(self, item: Plot, before: Plot | None) -> None:
        sides: dict[Side, Axis] = {"x": item.x, "y": item.y}
        for side, axis in sides.items():
            self._scales[side] = Scale(axis, _values_along(item, side))
            if before is None or axis.log or axis != getattr(before, side):
                self._label(side, axis)
        spans = {side: self._scales[side].span() for side in self.ranged}
        other_axes = before is None or (before.x, before.y) != (item.x, item.y)
        if other_axes or (spans != self._spans and not self._zoomed):
            self._spans = spans
            self.box.setAspectLocked(item.equal_scales)
            self.fit()

    def _label(self, side: Side, axis: Axis) -> None:
        ticks = self._scales[side].ticks()
        if ticks is None:
            self._axes[side].setTicks(None)
            self._axes[side].setStyle(
                maxTickLevel=1, maxTextLevel=1, textFillLimits=[(0, 0.42 if side == "x" else 0.6)]
            )
        else:
            # pyqtgraph writes as many levels as fit, so crowded names are thinned evenly.
            strides = [2**k for k in reversed(range(len(ticks).bit_length()))]
            self._axes[side].setTicks([ticks[:1], *(ticks[stride :: 2 * stride] for stride in strides)])
            self._axes[side].setStyle(
                maxTextLevel=len(strides), textFillLimits=[(0, 0.75 if side == "x" else 1.05)]
            )
        self._axes[side].setLabel(
            html.escape(axis.label),
            html.escape(axis.unit),
            siPrefixEnableRanges=_PREFIXED_RANGES.get(axis.unit, ()) if ticks is None else (),
            **{"color": theme.colours().muted, "font-size": "11px"},
        )

    def _drawn_mark(self, mark: Mark) -> Any:
        place, colour = self._scales[mark.axis].place, theme.colour(mark.colour)
        if mark.to is not None:
            lie = "vertical" if mark.axis == "x" else "horizontal"
            shade = theme.tint(colour, 0.25)
            drawn = pg.LinearRegionItem(place([mark.at, mark.to]), lie, shade, pg.mkPen(None), movable=False)
            line = drawn.lines[0]
        else:
            pen = pg.mkPen(colour, width=1.6, style=Qt.PenStyle.DashLine)
            drawn = line = pg.InfiniteLine(float(place(mark.at)), 90 if mark.axis == "x" else 0, pen)
        if mark.label:
            # A label is a format to pyqtgraph.
            words = mark.label.replace("{", "{{").replace("}", "}}")
            along, anchors = (0.99, [(0, 0), (1, 0)]) if mark.axis == "x" else (0.01, [(0, 0), (0, 1)])
            pg.InfLineLabel(line, words, position=along, anchors=anchors, color=colour)
        return drawn

    def _write_legend(self, entries: dict[str, str]) -> None:
        """What would take the plot's room is left to the tooltip."""
        fitting = sum(letters <= _LEGEND_LETTERS for letters in accumulate(map(len, entries)))
        shown, more = list(entries.values())[:fitting], len(entries) - fitting
        self.legend.setText(" &nbsp; ".join(shown + [f"and&nbsp;{more}&nbsp;more"] * bool(more)))
        self.legend.setToolTip("<br>".join(entries.values()) if more else "")
        self.legend.setVisible(bool(entries))

    def _note_zoom(self) -> None:
        self._zoomed = True
        self._fit.setVisible("x" in self.ranged)

    def _value_at(self, scene_place: QPointF, side: Side) -> float:
        place = self.box.mapSceneToView(scene_place)
        low, high = self.box.viewRange()[side == "y"]
        return self._scales[side].value(min(max(getattr(place, side)(), low), high))

    def _click(self, event: MouseClickEvent) -> None:
        self.clicked.emit(self._value_at(event.scenePos(), "x"), self._value_at(event.scenePos(), "y"))

    def _restyle(self) -> None:
        colours = theme.colours()
        self.view.setBackground(colours.surface)
        for axis in self._axes.values():
            axis.setPen(colours.muted)
            axis.setTextPen(colours.muted)
        if self.item:
            self.draw(self.item, None)


def _values_along(plot: Plot, side: Side) -> list[Values]:
    values: list[Values] = [getattr(curve, side) for curve in plot.curves]
    if side == "y":
        values += [end for curve in plot.curves for end in (curve.low, curve.high) if end is not None]
    return [*values, [mark.at for mark in plot.marks if mark.axis == side]]
