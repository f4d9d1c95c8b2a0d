"""The stacked traces, with an oscilloscope's time base, trigger, freeze, scroll-back and cursors."""

from typing import cast

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QScrollBar

from analysis.dynamics.portraits import last_rise
from rigapp.bench.live.feed import Feed
from rigapp.bench.live.history import History
from rigapp.gui import theme
from rigapp.gui.live.page import Pace
from rigapp.gui.widgets.controls import button, choice, clipped_label, column, label, set_tip
from rigapp.gui.widgets.figure import Table
from rigapp.gui.widgets.plot import Plot
from rigapp.output.outline import Outline, Trace

_SPANS_S = {
    "5 ms": 0.005,
    "10 ms": 0.01,
    "20 ms": 0.02,
    "50 ms": 0.05,
    "0.2 s": 0.2,
    "0.5 s": 0.5,
    "2 s": 2.0,
}
_LEVEL_SAMPLES = 4000


class Traces(Plot):
    def __init__(self) -> None:
        super().__init__("Signals", ("Time", "s"), ("Circuit", ""))
        self.feed: Feed | None = None
        self.circuit = 0
        """The one that triggers, and that the cursors read."""
        self.span = choice(_SPANS_S, "The time across the screen")
        self.span.setCurrentText("20 ms")
        self.trigger = QCheckBox("Trigger")
        self.trigger.setChecked(True)
        set_tip(self.trigger, "Begin where the chosen circuit rises through its mean")
        self.cursors = QCheckBox("Cursors")
        set_tip(self.cursors, "Two lines to drag, which read time and voltage")
        self.freeze = button("Freeze", "Hold the picture, and scroll back through the last 40 s (Space)")
        self.freeze.setCheckable(True)
        for tool in (label("Time base", "muted"), self.span, self.trigger, self.cursors, self.freeze):
            self.tools.addWidget(tool)
        self.scroll_back = QScrollBar(Qt.Orientation.Horizontal)
        self.scroll_back.setMaximum(0)
        self.scroll_back.hide()
        self.readout = clipped_label(role="muted")
        cast(QBoxLayout, self.layout()).addLayout(column(self.scroll_back, self.readout))
        self.lines = [pg.InfiniteLine(movable=True, pen=pg.mkPen(theme.GREY, width=2)) for _ in range(2)]
        for line in self.lines:
            line.hide()
            self.box.addItem(line, ignoreBounds=True)
            line.sigPositionChanged.connect(self._write_readout)
        self.box.setMouseEnabled(y=False)
        self._still: History | None = None
        self._trace, self._times_s = Trace(np.zeros(0, np.int64), np.zeros((0, 0))), np.zeros(0)
        self._pitch_v, self._centres_v, self._drawn_to = 0.0, np.zeros(0), -1
        self._rescale = Pace(0.5)
        self.span.currentIndexChanged.connect(self._follow_span)
        self.trigger.toggled.connect(self.redraw)
        self.cursors.toggled.connect(self._place_cursors)
        self.freeze.toggled.connect(self._follow_freeze)
        self.scroll_back.valueChanged.connect(self.redraw)

    @property
    def history(self) -> History | None:
        return self._still or (self.feed.history if self.feed else None)

    @property
    def end(self) -> int:
        """The row at the right-hand edge, at which the other views end too."""
        if self._still:
            return self._still.oldest + self.scroll_back.value()
        return self.feed.history.end if self.feed else 0

    def follow(self, feed: Feed | None, absence: str) -> None:
        self.feed, self._pitch_v = feed, 0.0
        self.freeze.setChecked(False)
        self.clear()
        self.show_message(absence or "Waiting for samples…")
        self.readout.clear()
        if feed:
            self.name_ticks("left", [-k for k in range(len(feed.channels))], feed.channels)
            self._follow_span()

    def draw_frame(self) -> None:
        if self.end != self._drawn_to:
            self.redraw()

    def redraw(self) -> None:
        history, samples = self.history, self._samples()
        if self.feed is None or history is None or history.end < 2:
            return
        self._drawn_to = end = self.end
        self._scale(history, end)
        origin = self._origin(history, max(history.oldest, end - samples))
        self._trace = Outline(history.as_step(), len(self.feed.channels)).trace(
            int(origin), int(origin) + samples + 1
        )
        self._times_s = (self._trace.positions - origin) / history.rate_hz
        heights = (self._trace.values - self._centres_v) / self._pitch_v - np.arange(len(self._centres_v))
        for name, height in zip(self.feed.channels, heights.T, strict=True):
            self.set_curve(name, self._times_s, height, style="trace")
        self._write_readout()

    def numbers(self) -> Table:
        names = [f"{name} (V)" for name in self.curves]
        return ["Time (s)", *names], np.column_stack([self._times_s, self._trace.values]).tolist()

    def _samples(self) -> int:
        return max(2, round(_SPANS_S[self.span.currentText()] * self.feed.rate_hz)) if self.feed else 0

    def _origin(self, history: History, start: int) -> float:
        if not self.trigger.isChecked() or self.scroll_back.value() < self.scroll_back.maximum():
            return start
        earliest = max(history.oldest, start - _LEVEL_SAMPLES)
        before = history.volts(earliest, start)[:, self.circuit]
        rise = last_rise(before, self._centres_v[self.circuit])
        return start if rise is None else earliest + rise

    def _scale(self, history: History, end: int) -> None:
        """Choose a round number of volts between traces, and keep it while the signals roughly fit."""
        if self._pitch_v and not self._rescale.due():
            return
        recent = history.volts(end - _LEVEL_SAMPLES, end)
        if not len(recent):
            return
        self._centres_v, swing_v = recent.mean(axis=0), max(float(np.ptp(recent, axis=0).max()), 1e-12)
        if not 0.5 * self._pitch_v < swing_v <= self._pitch_v:
            self._pitch_v = float(f"{1.1 * swing_v:.2g}")
            self.set_axes(("Time", "s"), (f"Signal ({self._pitch_v:g} V from one trace to the next)", ""))

    def _follow_span(self) -> None:
        if self.feed:
            self.set_ranges((0, _SPANS_S[self.span.currentText()]), (0.5 - len(self.feed.channels), 0.5))
            self.scroll_back.setPageStep(self._samples())
            self.scroll_back.setSingleStep(max(1, self._samples() // 10))
            self._place_cursors()
            self.redraw()

    def _follow_freeze(self, frozen: bool) -> None:
        self._still = self.feed.history.frozen() if frozen and self.feed else None
        with QSignalBlocker(self.scroll_back):
            held = self._still.end - self._still.oldest if self._still else 0
            self.scroll_back.setRange(min(held, self._samples()), held)
            self.scroll_back.setValue(held)
        self.scroll_back.setVisible(self._still is not None)
        self.redraw()

    def _place_cursors(self) -> None:
        for share, line in zip((0.3, 0.7), self.lines, strict=True):
            line.setVisible(self.cursors.isChecked())
            line.setValue(share * _SPANS_S[self.span.currentText()])
        self._write_readout()

    def _write_readout(self) -> None:
        parts = []
        if self._still:
            parts.append(f"Frozen, {(self._still.end - self.end) / self._still.rate_hz:.3f} s back")
        if self.cursors.isChecked() and self.feed and self._trace.values.shape[1] > self.circuit:
            first_s, second_s = (line.value() for line in self.lines)
            volts = np.interp([first_s, second_s], self._times_s, self._trace.values[:, self.circuit])
            apart_s = max(abs(second_s - first_s), 1e-9)
            parts.append(f"Δt = {1000 * apart_s:.4g} ms ({1 / apart_s:.4g} Hz)")
            parts.append(f"{self.feed.channels[self.circuit]} = {volts[0]:.3f} V and {volts[1]:.3f} V")
        self.readout.setText("    ".join(parts))
