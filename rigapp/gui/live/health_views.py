"""The two views of the circuits' health: a light for each, and one circuit among the others for trimming."""

import statistics
from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from analysis.signals.health import Health
from rigapp.gui import theme
from rigapp.gui.widgets.controls import as_tip
from rigapp.gui.widgets.plot import Plot

_LIGHTS = {"ok": ("●", theme.GREEN), "advice": ("▲", theme.ORANGE), "fault": ("✖", theme.VERMILION)}


class HealthLights(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setColumnCount(3)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.header().setMinimumSectionSize(10)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self._rows: list[QTreeWidgetItem] = []

    @property
    def verdicts(self) -> list[str]:
        return [item.text(2) for item in self._rows]

    def set_circuits(self, names: list[str]) -> None:
        self.clear()
        self._rows = [QTreeWidgetItem(self, ["○", name, ""]) for name in names]
        for item in self._rows:
            item.setSizeHint(0, QSize(22, 24))

    def show_health(self, health: Health) -> None:
        for item, circuit in zip(self._rows, health.circuits, strict=True):
            symbol, colour = _LIGHTS[circuit.status]
            item.setText(0, symbol)
            item.setForeground(0, QColor(colour))
            item.setText(2, ", ".join(finding.kind for finding in circuit.findings) or "healthy")
            for column in range(3):
                item.setToolTip(column, as_tip("\n".join(map(str, circuit.findings)) or "Nothing is amiss."))


class Trim(Plot):
    tab = "Trim"

    def __init__(self) -> None:
        tip = "Turn the circuit's trimmer until its point lies among the others."
        super().__init__("Trim", ("Frequency", "Hz"), ("Amplitude", "V"), legend=True, tip=tip)
        self._chosen = ""
        self._spans: list[tuple[float, float]] = []

    def show_health(self, health: Health, chosen: int) -> None:
        one = health.circuits[chosen]
        others = [(c.frequency_hz, c.amplitude_v) for c in health.circuits if c is not one and c.frequency_hz]
        if not one.frequency_hz or not others:
            self.show_message(f"{one.name} and at least one other circuit must oscillate.")
            return
        if one.name != self._chosen:
            self._chosen, self._spans = one.name, []
            self.clear()
        frequencies_hz, amplitudes_v = zip(*others, strict=True)
        usual_hz, usual_v = statistics.median(frequencies_hz), statistics.median(amplitudes_v)
        self.set_curve("the others", frequencies_hz, amplitudes_v, colour=theme.GREY, style="points")
        self.set_curve(
            one.name, [one.frequency_hz], [one.amplitude_v], colour=theme.VERMILION, style="points", size=12
        )
        self._frame((*frequencies_hz, one.frequency_hz), (*amplitudes_v, one.amplitude_v))
        self.set_title(
            f"{one.name}: {one.frequency_hz:.0f} Hz ({one.frequency_hz / usual_hz - 1:+.1%}), "
            f"{one.amplitude_v:.2f} V ({one.amplitude_v / usual_v - 1:+.1%})"
        )

    def _frame(self, frequencies_hz: Sequence[float], amplitudes_v: Sequence[float]) -> None:
        """Move the axes only when a point leaves them, so that the eye can follow a trimmer."""
        spans = [(min(values), max(values)) for values in (frequencies_hz, amplitudes_v)]
        if not self._spans or any(
            low < outer_low or high > outer_high
            for (low, high), (outer_low, outer_high) in zip(spans, self._spans, strict=True)
        ):
            self._spans = [
                (low * (1 - margin), high * (1 + margin))
                for (low, high), margin in zip(spans, (0.01, 0.05), strict=True)
            ]
            self.set_ranges(*self._spans)
