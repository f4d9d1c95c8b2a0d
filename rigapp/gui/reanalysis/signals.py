"""The traces of a step of any length, and the marking of spans to leave out."""

import math
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QScrollBar

from rigapp.gui import theme
from rigapp.gui.figures.plot import PlotView
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.logbook import event_marks
from rigapp.gui.reanalysis.view import View
from rigapp.gui.shortcuts import Shortcut
from rigapp.gui.widgets.controls import ElidedLabel, button, column, row, set_tip
from rigapp.model.recording import Step
from rigapp.model.scope import Span
from rigapp.output.outline import Outline, Trace
from rigapp.studies.presentation import Axis, Curve, Mark, Plot, Rows

_FIRST_SAMPLES, _FEWEST_SAMPLES = 1500, 8
_BAR_STEPS = 10**9


MOST_LANES = 32


class SignalsView(View):
    shortcuts = (
        Shortcut("-", "Zoom out", lambda self: self.zoom(2)),
        Shortcut("+", "Zoom in", lambda self: self.zoom(0.5)),
        Shortcut("0", "Show the whole step", lambda self: self.show_whole()),
        Shortcut("M", "Mark a span", lambda self: self.mark.click()),
        Shortcut("Left", "Scroll back", lambda self: self.scroll_by(-0.25)),
        Shortcut("Right", "Scroll on", lambda self: self.scroll_by(0.25)),
    )

    def __init__(self, choices: Choices) -> None:
        super().__init__(choices)
        self.plot = TracePlot()
        self.plot.box.sigXRangeChanged.connect(self._read)
        self._steps: list[Step] = []
        self._step = 0
        self._outline: Outline | None = None
        self._reading = self._moved_meanwhile = self._summarising = False
        self.marker = pg.LinearRegionItem(
            brush=theme.tint(theme.colour("sky"), 0.2),
            hoverBrush=theme.tint(theme.colour("sky"), 0.3),
            pen=pg.mkPen(theme.colour("blue"), width=2),
            hoverPen=pg.mkPen(theme.colour("orange"), width=3),
        )
        self.plot.box.addItem(self.marker, ignoreBounds=True)
        self.bar = QScrollBar(Qt.Orientation.Horizontal)
        set_tip(self.bar, "Scroll through the step (Left, Right)")
        self.bar.valueChanged.connect(self._follow_bar)
        self.lanes = QScrollBar(Qt.Orientation.Vertical)
        self.lanes.setPageStep(MOST_LANES)
        set_tip(self.lanes, "Scroll through the channels")
        self.lanes.valueChanged.connect(self._read)
        self.own_scales = button("Own scales", "Let each channel fill its lane", self._read, "quiet")
        self.own_scales.setCheckable(True)
        self.plot.tools.addWidget(self.own_scales)
        self.mark = button("Mark a span", "Choose a span to leave out of the analysis (M)", self._show_marker)
        self.mark.setCheckable(True)
        self.leave_out = button(
            "Leave it out", "Of this step", lambda: self._leave_out(choices.step), "primary"
        )
        self.leave_out_of_all = button(
            "…of every step", "Leave it out of each", lambda: self._leave_out(None)
        )
        self.note = ElidedLabel(role="muted")
        zoom = (
            button("−", "Zoom out (-)", lambda: self.zoom(2)),
            button("+", "Zoom in (+)", lambda: self.zoom(0.5)),
            button("Whole", "Show the whole step (0)", self.show_whole),
        )
        tools = row(self.mark, self.leave_out, self.leave_out_of_all, (self.note, 1), *zoom)
        self.setLayout(column((row((self.plot, 1), self.lanes), 1), self.bar, tools))
        self._show_marker()

    @property
    def span_s(self) -> tuple[float, float]:
        start_s, stop_s = self.plot.box.viewRange()[0]
        return start_s, stop_s

    def refresh(self) -> None:
        choices, whole = self.choices, self.choices.opened.whole
        same_file = whole.steps is self._steps
        if not same_file or choices.step != self._step:
            self._steps, self._step = whole.steps, choices.step
            # Nothing is read until the span to show has settled.
            self._outline, self._summarising = None, False
            choices.shell.tasks.cancel("outline")
            self.plot.start(whole.channels, whole.rate_hz)
            self.lanes.setMaximum(max(0, len(whole.channels) - MOST_LANES))
            self.lanes.setVisible(self.lanes.maximum() > 0)
            shortest_s = min(_FEWEST_SAMPLES / whole.rate_hz, self._duration_s)
            self.plot.box.setLimits(xMin=0, xMax=self._duration_s, minXRange=shortest_s)
            self.marker.setBounds((0, self._duration_s))
            if not same_file:
                self.mark.setChecked(False)
                self._show_marker()
                self.show_span(0, _FIRST_SAMPLES / whole.rate_hz)
            self._outline = Outline(whole.steps[choices.step], len(whole.channels))
        self._read()

    def show_span(self, start_s: float, stop_s: float) -> None:
        self.plot.box.setXRange(start_s, stop_s, padding=0)

    def show_whole(self) -> None:
        self.show_span(0, self._duration_s)

    def zoom(self, factor: float) -> None:
        self.plot.box.scaleBy(x=factor)

    def scroll_by(self, screens: float) -> None:
        start_s, stop_s = self.span_s
        self.plot.box.translateBy(x=screens * (stop_s - start_s))

    @property
    def _duration_s(self) -> float:
        whole = self.choices.opened.whole
        return whole.steps[self.choices.step].samples / whole.rate_hz

    def _follow_bar(self, value: int) -> None:
        start_s, stop_s = self.span_s
        moved_to_s = value / _BAR_STEPS * self._duration_s
        self.show_span(moved_to_s, moved_to_s + stop_s - start_s)

    def _read(self) -> None:
        """One read runs at a time and each is drawn, so that a drag shows frames on its way."""
        if not (outline := self._outline):
            return
        start, stop = (round(time_s / self._duration_s * _BAR_STEPS) for time_s in self.span_s)
        with QSignalBlocker(self.bar):
            self.bar.setRange(0, _BAR_STEPS - (stop - start))
            self.bar.setPageStep(stop - start)
            self.bar.setSingleStep((stop - start) // 10 + 1)
            self.bar.setValue(start)
        self._moved_meanwhile = self._reading
        if self._reading:
            return
        self._reading = True
        first, last = (int(time_s * self.choices.opened.whole.rate_hz) for time_s in self.span_s)
        self.choices.shell.tasks.start(
            "Reading the traces",
            lambda progress: outline.trace(first, last + 2),
            lambda trace: self._draw(outline, trace),
            failed=self._fail,
            quiet=True,
        )

    def _draw(self, outline: Outline, trace: Trace) -> None:
        self._reading = False
        if self._moved_meanwhile:
            self._read()
        if outline is not self._outline:
            return
        self.plot.show_trace(
            trace,
            self.choices.opened.left_out,
            self._marks(),
            self.lanes.value(),
            self.own_scales.isChecked(),
        )
        self.note.setText(
            self._health() if trace.exact else "Drawn from short pieces until the whole step has been read."
        )
        if not trace.exact and not self._summarising:
            self._summarising = True
            self.choices.shell.tasks.start(
                "Reading the whole step", outline.summarise, lambda _: self._read(), key="outline"
            )

    def _health(self) -> str:
        log = self.choices.opened.whole.log
        health = log.steps[self.choices.step].health if log else None
        return f"When recorded: {health.summary()}" if health else ""

    def _fail(self, error: Exception) -> None:
        self._reading = False
        self.plot.show_message("These samples cannot be read.")
        self.choices.shell.banner.error(error)
        if self._moved_meanwhile:
            self._read()

    def _show_marker(self) -> None:
        marking, (start_s, stop_s) = self.mark.isChecked(), self.span_s
        self.marker.setRegion(np.interp((0.4, 0.6), (0, 1), (start_s, stop_s)))
        self.marker.setVisible(marking)
        self.leave_out.setVisible(marking)
        self.leave_out_of_all.setVisible(marking and len(self.choices.opened.whole.steps) > 1)

    def _leave_out(self, step: int | None) -> None:
        opened = self.choices.opened
        digits = math.ceil(math.log10(opened.whole.rate_hz))
        with self.choices.shell.banner.catching():
            start_s, stop_s = (round(float(time_s), digits) for time_s in self.marker.getRegion())
            self.choices.set_opened(replace(opened, spans=(*opened.spans, Span(start_s, stop_s, step))))
            self.mark.click()

    def _marks(self) -> list[Mark]:
        spans = (span for span in self.choices.opened.spans if span.step in (None, self.choices.step))
        return [Mark("x", span.start_s, span.stop_s, "left out") for span in spans] + event_marks(
            self.choices.opened.whole, self.choices.step
        )


class TracePlot(PlotView):
    """Channels one under another. The user decides the span of time, and the data the rest."""

    ranged = ("y",)

    def __init__(self) -> None:
        super().__init__("Signals")
        self.trace: Trace | None = None
        self._names: list[str] = []
        self._rate_hz, self._lane_v, self._middles_v = 1.0, 0.0, np.zeros(0)
        self.box.setMouseEnabled(y=False)

    def start(self, names: list[str], rate_hz: float) -> None:
        self._names, self._lane_v, self._rate_hz, self.trace = names, 0.0, rate_hz, None

    def show_trace(
        self, trace: Trace, left_out: frozenset[int], marks: list[Mark], first: int, own_scales: bool
    ) -> None:
        """Draw the channels from `first` on, all on one scale unless each is to fill its own lane."""
        if not len(trace.values):
            return
        self.trace = trace
        low, high = trace.values.min(axis=0), trace.values.max(axis=0)
        kept = [k for k in range(len(low)) if k not in left_out] or slice(None)
        widest = float((high - low)[kept].max()) or 1.0
        # The scale holds still while the user scrolls, unless the traces no longer suit it.
        suits = 0.3 * self._lane_v < widest <= self._lane_v
        if not suits or np.abs((low + high) / 2 - self._middles_v)[kept].max() > self._lane_v / 4:
            self._lane_v, self._middles_v = float(f"{1.15 * widest:.2g}"), (low + high) / 2
        if own_scales:
            heights = (trace.values - (low + high) / 2) / np.where(high > low, 1.15 * (high - low), 1)
        else:
            heights = (trace.values - self._middles_v) / self._lane_v
        shown, times_s = range(len(self._names))[first : first + MOST_LANES], trace.positions / self._rate_hz
        lanes = Axis(
            "Channel, " + ("each on its own scale" if own_scales else f"{self._lane_v:g} V apart"),
            limits=(0.5 - shown.stop, 0.5 - first),
            ticks={-k: self._names[k][:16] for k in shown},
        )
        # A channel that is left out may be wild, and must not cover the others.
        curves = [
            Curve(
                times_s,
                heights[:, k].clip(-1, 1) - k,
                marker=None,
                colour="grey" if k in left_out else theme.channel_colour(k),
                weight=0.6,
            )
            for k in shown
        ]
        marks = [mark for mark in marks if mark.at <= times_s[-1] and (mark.to or mark.at) >= times_s[0]]
        tip = "Drag to scroll. The wheel zooms."
        self.show_item(
            Plot(title="Signals", caption=tip, x=Axis("Time", "s"), y=lanes, curves=curves, marks=marks)
        )

    def numbers(self) -> tuple[list[str], Rows]:
        header = ["Time (s)", *(f"{name} (V)" for name in self._names)]
        if self.trace is None:
            return header, []
        return header, np.column_stack([self.trace.positions / self._rate_hz, self.trace.values]).tolist()
