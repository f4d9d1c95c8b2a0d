"""Channels one under another."""

import numpy as np

from rigapp.gui import theme
from rigapp.gui.widgets.figure import Table
from rigapp.gui.widgets.plot import Plot
from rigapp.output.outline import Trace

MOST_LANES = 32
_TIME = ("Time", "s")


class TracePlot(Plot):
    def __init__(self) -> None:
        super().__init__("Signals", _TIME, ("Channel", ""), tip="Drag to scroll. The wheel zooms.")
        self.trace: Trace | None = None
        self._names: list[str] = []
        self._rate_hz, self._lane_v, self._middles_v = 1.0, 0.0, np.zeros(0)
        self.box.setMouseEnabled(y=False)
        self.box.disableAutoRange()
        self.box.sigRangeChangedManually.disconnect()

    def start(self, names: list[str], rate_hz: float) -> None:
        self._lane_v, self._rate_hz, self.trace = 0.0, rate_hz, None
        if names != self._names:
            self.clear()
            self._names = names

    def show_trace(self, trace: Trace, left_out: frozenset[int], first: int, own_scales: bool) -> None:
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
        scale = "each on its own scale" if own_scales else f"{self._lane_v:g} V apart"
        self.set_axes(_TIME, (f"Channel, {scale}", ""))
        shown = range(len(self._names))[first : first + MOST_LANES]
        self.name_ticks("left", [-k for k in shown], [self._names[k][:16] for k in shown])
        self.box.setYRange(0.45 - shown.stop, 0.55 - first, padding=0)
        for k in shown:
            # A channel that is left out may be wild, and must not cover the others.
            lane = heights[:, k].clip(-1, 1) - k
            curve = self.set_curve(
                self._names[k], trace.positions / self._rate_hz, lane, colour=theme.series(k), style="trace"
            )
            curve.setOpacity(0.2 if k in left_out else 1)
        for k, name in enumerate(self._names):
            if name in self.curves:
                self.curves[name].setVisible(k in shown)

    def numbers(self) -> Table:
        header = ["Time (s)", *(f"{name} (V)" for name in self._names)]
        if self.trace is None:
            return header, []
        return header, np.column_stack([self.trace.positions / self._rate_hz, self.trace.values]).tolist()
