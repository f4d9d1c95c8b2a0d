"""The traces, with an oscilloscope's time base, volts a division, trigger, freeze and cursors."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QScrollBar

from analysis.dynamics.portraits import last_rise
from rigapp.bench.live.feed import Feed
from rigapp.bench.live.history import History
from rigapp.gui import theme
from rigapp.gui.figures.plot import PlotView
from rigapp.gui.live.page import Pace
from rigapp.gui.widgets.controls import ElidedLabel, button, choice, column, label, panel, row, set_tip
from rigapp.output.outline import Outline, Trace
from rigapp.studies.presentation import Axis, Curve, Plot, Rows

_SPANS_S = {
    "5 ms": 0.005,
    "10 ms": 0.01,
    "20 ms": 0.02,
    "50 ms": 0.05,
    "0.2 s": 0.2,
    "0.5 s": 0.5,
    "2 s": 2.0,
}
_DIVISIONS_V = {"auto": None, **{f"{v:g} V": v for v in (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20)}}
_OVERLAY_DIVISIONS = 8
_LEVEL_SAMPLES = 4000


class Traces(PlotView):
    """Stacked, each channel has one division about its mean. Overlaid, all share one axis in volts."""

    def __init__(self, *, with_knobs: bool = True) -> None:
        super().__init__("Signals")
        self.feed: Feed | None = None
        self.circuit = 0
        """The one that triggers, and that the cursors read."""
        self.span = choice(_SPANS_S, "The time across the screen")
        self.span.setCurrentText("20 ms")
        self.scale = choice(_DIVISIONS_V, "Volts a division. Stacked traces are one division apart.")
        self.overlay = QCheckBox("Overlay")
        set_tip(self.overlay, "Draw the ticked circuits on one axis")
        self.trigger = QCheckBox("Trigger")
        self.trigger.setChecked(True)
        set_tip(self.trigger, "Begin where the chosen circuit rises through its mean")
        self.cursors = QCheckBox("Cursors")
        set_tip(self.cursors, "Two lines to drag, which read time and voltage")
        self.freeze = button("Freeze", "Hold the picture, and scroll back through the last 40 s (Space)")
        self.freeze.setCheckable(True)
        self.scroll_back = QScrollBar(Qt.Orientation.Horizontal)
        self.scroll_back.setMaximum(0)
        self.scroll_back.hide()
        self.readout = ElidedLabel(role="muted")
        scales = label("Time base", "muted"), self.span, label("Volts a division", "muted"), self.scale
        knobs = row(*scales, self.overlay, self.trigger, self.cursors, None, self.freeze)
        self.footer.addWidget(controls := panel(column(self.scroll_back, self.readout, knobs)))
        controls.setVisible(with_knobs)
        self.lines = [
            pg.InfiniteLine(movable=True, pen=pg.mkPen(theme.colour("grey"), width=2)) for _ in range(2)
        ]
        for line in self.lines:
            line.hide()
            self.box.addItem(line, ignoreBounds=True)
            line.sigPositionChanged.connect(self._write_readout)
        self.box.setMouseEnabled(y=False)
        self._still: History | None = None
        self._trace, self._times_s = Trace(np.zeros(0, np.int64), np.zeros((0, 0))), np.zeros(0)
        self._pitch_v, self._centres_v, self._drawn_to = 0.0, np.zeros(0), -1
        self._shown: list[int] = []
        self._height = Axis()
        self._rescale = Pace(0.5)
        self.span.currentIndexChanged.connect(self._follow_span)
        self.scale.currentIndexChanged.connect(self._rescale_now)
        self.overlay.toggled.connect(self._rescale_now)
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
        self.feed, self._shown = feed, list(range(len(feed.channels) if feed else 0))
        self.freeze.setChecked(False)
        self.show_message(absence)
        self.readout.clear()
        self._rescale_now()

    def hide_channels(self, hidden: set[int]) -> None:
        self._shown = [k for k in range(len(self.feed.channels) if self.feed else 0) if k not in hidden]
        self._rescale_now()

    def draw_frame(self) -> None:
        if self.end != self._drawn_to:
            self.redraw()

    def redraw(self) -> None:
        history, samples = self.history, self._samples()
        if self.feed is None or history is None or history.end < 2 or not self._shown:
            return
        self._drawn_to = end = self.end
        self._choose_volts(history, end, self.feed.channels)
        if not self._pitch_v:
            return
        origin = self._origin(history, max(history.oldest, end - samples))
        self._trace = Outline(history.as_step(), len(self.feed.channels)).trace(
            int(origin), int(origin) + samples + 1
        )
        self._times_s = (self._trace.positions - origin) / history.rate_hz
        heights = self._trace.values[:, self._shown]
        if not (overlaid := self.overlay.isChecked()):
            heights = (heights - self._centres_v[self._shown]) / self._pitch_v - np.arange(len(self._shown))
        curves = [
            Curve(
                self._times_s,
                height,
                self.feed.channels[k] * overlaid,
                marker=None,
                colour=theme.channel_colour(k),
                weight=0.6,
            )
            for k, height in zip(self._shown, heights.T, strict=True)
        ]
        time = Axis("Time", "s", limits=(0, _SPANS_S[self.span.currentText()]))
        self.show_item(Plot(title="Signals", x=time, y=self._height, curves=curves))
        self._write_readout()

    def numbers(self) -> tuple[list[str], Rows]:
        names = [f"{self.feed.channels[k]} (V)" for k in self._shown] if self.feed else []
        return ["Time (s)", *names], np.column_stack(
            [self._times_s, self._trace.values[:, self._shown]]
        ).tolist()

    def _samples(self) -> int:
        return max(2, round(_SPANS_S[self.span.currentText()] * self.feed.rate_hz)) if self.feed else 0

    def _origin(self, history: History, start: int) -> float:
        if not self.trigger.isChecked() or self.scroll_back.value() < self.scroll_back.maximum():
            return start
        earliest = max(history.oldest, start - _LEVEL_SAMPLES)
        before = history.volts(earliest, start)[:, self.circuit]
        rise = last_rise(before, self._centres_v[self.circuit])
        return start if rise is None else earliest + rise

    def _choose_volts(self, history: History, end: int, names: list[str]) -> None:
        """Choose a round number of volts a division, and keep it while the signals roughly fit."""
        if self._pitch_v and not self._rescale.due():
            return
        recent = history.volts(end - _LEVEL_SAMPLES, end)
        if not len(recent):
            return
        self._centres_v, shown = recent.mean(axis=0), recent[:, self._shown]
        overlaid = self.overlay.isChecked()
        needed_v = 2 * np.abs(shown).max() / _OVERLAY_DIVISIONS if overlaid else np.ptp(shown, axis=0).max()
        chosen_v = _DIVISIONS_V[self.scale.currentText()]
        if self._pitch_v and (chosen_v or 0.5 * self._pitch_v < needed_v <= self._pitch_v):
            return
        self._pitch_v = chosen_v or float(f"{1.1 * max(needed_v, 1e-12):.2g}")
        if overlaid:
            reach_v = self._pitch_v * _OVERLAY_DIVISIONS / 2
            self._height = Axis("Signal", "V", limits=(-reach_v, reach_v))
        else:
            self._height = Axis(
                f"Signal ({self._pitch_v:g} V a division)",
                limits=(0.5 - len(self._shown), 0.5),
                ticks={-lane: names[k] for lane, k in enumerate(self._shown)},
            )

    def _rescale_now(self) -> None:
        self._pitch_v = 0.0
        if self.feed and not self._shown:
            self.show_message("Every trace is hidden. Tick a circuit to see it.")
        self._follow_span()

    def _follow_span(self) -> None:
        if self.feed:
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
