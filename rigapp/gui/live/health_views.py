"""The two views of the circuits' health: a light for each, and one circuit among the others for trimming."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from analysis.signals.health import Health
from rigapp.gui import theme
from rigapp.gui.figures.plot import PlotView
from rigapp.gui.widgets.controls import as_tip, button
from rigapp.studies.presentation import Axis, Colour, Curve, Plot

_LIGHTS: dict[str, tuple[str, Colour]] = {
    "ok": ("●", "green"),
    "advice": ("▲", "orange"),
    "fault": ("✖", "red"),
}


class HealthLights(QTreeWidget):
    """A row for each circuit, whose tick shows or hides its trace."""

    def __init__(self) -> None:
        super().__init__()
        self.setColumnCount(3)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.header().setMinimumSectionSize(10)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self._rows: list[QTreeWidgetItem] = []

    @property
    def verdicts(self) -> list[str]:
        return [item.text(2) for item in self._rows]

    @property
    def unticked(self) -> set[int]:
        return {k for k, item in enumerate(self._rows) if item.checkState(0) != Qt.CheckState.Checked}

    def set_circuits(self, names: list[str]) -> None:
        self.clear()
        self._rows = [QTreeWidgetItem(self, [name]) for name in names]
        for item in self._rows:
            item.setSizeHint(1, QSize(18, 24))
            item.setCheckState(0, Qt.CheckState.Checked)

    def put_out(self) -> None:
        for item in self._rows:
            item.setText(1, "○")
            item.setData(1, Qt.ItemDataRole.ForegroundRole, None)
            item.setText(2, "")

    def show_health(self, health: Health) -> None:
        rows = {item.text(0): item for item in self._rows}
        for circuit in health.circuits:
            item = rows[circuit.name]
            symbol, colour = _LIGHTS[circuit.status]
            item.setText(1, symbol)
            item.setForeground(1, QColor(theme.colour(colour)))
            item.setText(2, ", ".join(finding.kind for finding in circuit.findings) or "healthy")
            for column in range(3):
                item.setToolTip(column, as_tip("\n".join(map(str, circuit.findings)) or "Nothing is amiss."))


class Trim(PlotView):
    def __init__(self, uncouple: Callable[[], None]) -> None:
        super().__init__("Trim")
        self.uncouple = button(
            "Uncouple the circuits", "Home, and go to the least coupling", uncouple, "primary"
        )
        self.footer.addWidget(self.uncouple)
        self.uncouple.hide()

    def ask_to_uncouple(self, coupling_known: bool) -> None:
        self.uncouple.show()
        self.show_message(
            ("The circuits are coupled." if coupling_known else "The coupling is unknown until it is homed.")
            + " Coupled circuits pull one another to one frequency, which hides what needs trimming.",
            "Trim",
        )

    def show_health(self, health: Health, chosen: int) -> None:
        self.uncouple.hide()
        one = health.circuits[chosen]
        others = {
            c.name: (c.frequency_hz, c.amplitude_v)
            for c in health.circuits
            if c is not one and c.frequency_hz
        }
        if not one.frequency_hz or not others:
            self.show_message(f"{one.name} and at least one other circuit must oscillate.", "Trim")
            return
        frequencies_hz, amplitudes_v = zip(*others.values(), strict=True)
        usual_hz, usual_v = statistics.median(frequencies_hz), statistics.median(amplitudes_v)
        before = (
            (self.item.x, self.item.y) if self.item else (Axis("Frequency", "Hz"), Axis("Amplitude", "V"))
        )
        self.show_item(
            Plot(
                title=f"{one.name}: {one.frequency_hz:.0f} Hz ({one.frequency_hz / usual_hz - 1:+.1%}), "
                f"{one.amplitude_v:.2f} V ({one.amplitude_v / usual_v - 1:+.1%})",
                caption="Turn the circuit's trimmer until its point lies among the others.",
                x=_holding(before[0], [*frequencies_hz, one.frequency_hz], 0.01),
                y=_holding(before[1], [*amplitudes_v, one.amplitude_v], 0.05),
                curves=[
                    Curve(frequencies_hz, amplitudes_v, line=None, colour="grey", names=list(others)),
                    Curve(
                        [one.frequency_hz],
                        [one.amplitude_v],
                        line=None,
                        colour="red",
                        weight=1.7,
                        names=[one.name],
                    ),
                ],
            )
        )


def _holding(axis: Axis, values: Sequence[float], margin: float) -> Axis:
    """Move an axis only when the points leave it or shrink in it, so that the eye can follow a trimmer."""
    (low, high), wanted = axis.limits, (min(values) * (1 - margin), max(values) * (1 + margin))
    if low is None or high is None or min(values) < low or max(values) > high:
        return replace(axis, limits=wanted)
    return axis if high - low < 2 * (wanted[1] - wanted[0]) else replace(axis, limits=wanted)
