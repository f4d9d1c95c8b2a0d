"""Curves on axes with units, which follow the theme and can be exported."""

import html
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, Literal

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGraphicsGridLayout

from rigapp.gui import theme
from rigapp.gui.widgets.controls import button
from rigapp.gui.widgets.figure import Figure, Table

Axis = tuple[str, str]
"""A quantity and its unit, which is empty for a pure number."""
Style = Literal["line", "dashed", "points", "line+points", "trace"]
"""A trace is a line that is quick to redraw, for a plot whose ranges never follow the data."""

_SYMBOLS = ("o", "s", "t1", "d", "t", "x")
_LEGEND_COLUMNS, _LEGEND_LINE, _RIGHT_MARGIN = 6, 22, 12
# Where an axis may change to ms, mV or kHz. A pure number is never scaled.
_PREFIXED_RANGES = {"s": ((0.0, 1.0),), "V": ((0.0, 0.1),), "Hz": ((1e4, np.inf),)}


class _Trace(pg.PlotCurveItem):
    def boundingRect(self) -> QRectF:
        """All that is in view, since searching the data for its bounds takes as long as drawing it."""
        box = self.getViewBox()
        return QRectF(box.viewRect()) if isinstance(box, pg.ViewBox) else QRectF()


class Plot(Figure):
    """`box` is pyqtgraph's ViewBox, and `sides` has its two AxisItems, for whatever is not offered here."""

    def __init__(
        self, title: str, x: Axis, y: Axis, *, legend: bool = False, empty: str = "", tip: str = ""
    ) -> None:
        self.view = pg.GraphicsView()
        self.view.setMinimumSize(160, 100)
        super().__init__(title, self.view, empty=empty, tip=tip)
        # A PlotItem would bring a hidden menu of some sixty widgets, slow to make and to restyle.
        frame = pg.GraphicsWidget()
        grid = self._grid = QGraphicsGridLayout(frame)
        grid.setSpacing(0)
        self.box = pg.ViewBox(enableMenu=False)
        self.sides = {side: pg.AxisItem(side, linkView=self.box) for side in ("bottom", "left")}
        # A number at the end of the axis may reach into the margin.
        self.sides["bottom"].setStyle(hideOverlappingLabels=_RIGHT_MARGIN)
        grid.addItem(self.sides["left"], 0, 0)
        grid.addItem(self.box, 0, 1)
        grid.addItem(self.sides["bottom"], 1, 1)
        grid.setRowStretchFactor(0, 1)
        grid.setColumnStretchFactor(1, 1)
        self.view.setCentralItem(frame)
        self.curves: dict[str, Any] = {}
        self._legend = None
        if legend:
            # Above the axes, where it covers no data.
            self._legend = pg.LegendItem(colCount=_LEGEND_COLUMNS, horSpacing=4, verSpacing=0)
            self._legend.layout.setContentsMargins(0, 0, 0, 0)
            self._legend.setParentItem(frame)
            self._legend.anchor((1, 0), (1, 0), (-10, -2))
        self._make_room(int(legend))
        self._fit = button("Fit", "Undo the zoom", self.fit, "quiet")
        self._fit.hide()
        self.tools.addWidget(self._fit)
        self.box.sigRangeChangedManually.connect(self._fit.show)
        self._fixed_ranges: dict[str, tuple[float, float] | None] = {"x": None, "y": None}
        self._axes = {"bottom": x, "left": y}
        theme.follow(self._restyle)

    def set_axes(self, x: Axis, y: Axis) -> None:
        if (x, y) != self.axes:
            self._axes = {"bottom": x, "left": y}
            self._label_axes()

    def _label_axes(self) -> None:
        for side, (quantity, unit) in self._axes.items():
            self.sides[side].setLabel(
                html.escape(quantity),
                html.escape(unit),
                siPrefixEnableRanges=_PREFIXED_RANGES.get(unit, ()),
                color=theme.colours().muted,
            )

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return self._axes["bottom"], self._axes["left"]

    def set_ranges(self, x: tuple[float, float] | None = None, y: tuple[float, float] | None = None) -> None:
        """Say what Fit returns to. An axis without a range follows the data."""
        self._fixed_ranges = {"x": x, "y": y}
        self.fit()

    def fit(self) -> None:
        self._fit.hide()
        for name, limits in self._fixed_ranges.items():
            if limits:
                self.box.setRange(**{f"{name}Range": limits}, padding=0.03)
            else:
                self.box.enableAutoRange(name)

    def set_curve(
        self,
        name: str,
        x: ArrayLike,
        y: ArrayLike,
        *,
        colour: str | None = None,
        style: Style = "line",
        size: int = 7,
    ) -> Any:
        """Draw the curve of that name, or give it new data. NaN leaves a gap. Returns pyqtgraph's item."""
        if name not in self.curves:
            self.curves[name] = self._new_curve(name, colour, style, size)
        self.curves[name].setData(np.asarray(x, float), np.asarray(y, float))
        if self.message:
            self.show_message("")
        return self.curves[name]

    def clear(self) -> None:
        """Remove the curves, and leave any other item."""
        while self.curves:
            self.box.removeItem(self.curves.popitem()[1])
        if self._legend is not None:
            self._legend.clear()

    def name_ticks(self, side: str, positions: Sequence[float], names: Sequence[str]) -> None:
        self.sides[side].setTicks([list(zip(positions, names, strict=True)), []])

    def draw(self, painter: QPainter) -> None:
        self.view.render(painter, QRectF(self.view.rect()), self.view.viewport().rect())

    def numbers(self) -> Table:
        x_name, y_name = (f"{what} ({unit})" if unit else what for what, unit in self._axes.values())
        header, columns, last_x = [], [], None
        for name, curve in self.curves.items():
            x, y = curve.getData()
            if x is None:
                continue
            if last_x is None or not np.array_equal(x, last_x):
                header.append(x_name)
                columns.append(x.tolist())
            header.append(f"{name}: {y_name}")
            columns.append(y.tolist())
            last_x = x
        return header, zip_longest(*columns)

    def _new_curve(self, name: str, colour: str | None, style: Style, size: int) -> Any:
        # When the colours come round again, lines are dashed and points have another symbol.
        laps, place = divmod(len(self.curves), len(theme.SERIES))
        if laps and style == "line" and not colour:
            style = "dashed"
        colour = colour or theme.series(place)
        # Only a pen one pixel wide is drawn fast enough for long traces.
        thin = style in ("line", "trace")
        pen = pg.mkPen(colour, width=1 if thin else 1.6)
        if style == "dashed":
            pen.setStyle(Qt.PenStyle.DashLine)
        if style == "trace":
            curve = _Trace(pen=pen, connect="finite")
        else:
            curve = pg.PlotDataItem(
                pen=None if style == "points" else pen,
                antialias=not thin,
                connect="finite",
                symbol=_SYMBOLS[(laps + place) % len(_SYMBOLS)] if "points" in style else None,
                symbolSize=size,
                symbolPen=None,
                symbolBrush=colour,
                # With a limit, every point is set again whenever the range changes.
                dynamicRangeLimit=None,
            )
        self.box.addItem(curve)
        if self._legend is not None:
            self._legend.addItem(curve, html.escape(name))
            self._make_room(1 + len(self.curves) // _LEGEND_COLUMNS)
        return curve

    def _make_room(self, legend_rows: int) -> None:
        self._grid.setContentsMargins(0, max(6, legend_rows * _LEGEND_LINE), _RIGHT_MARGIN, 2)

    def _restyle(self) -> None:
        colours = theme.colours()
        self.view.setBackground(colours.surface)
        for axis in self.sides.values():
            axis.setPen(colours.muted)
            axis.setTextPen(colours.muted)
            axis.setStyle(maxTickLevel=1)
        self._label_axes()
        if self._legend is not None:
            self._legend.setLabelTextColor(colours.text)
            for _, text in self._legend.items:
                text.setText(text.text)
