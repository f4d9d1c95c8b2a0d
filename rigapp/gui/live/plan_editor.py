"""The form of a plan, with presets and what the plan will cost."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QSpinBox, QWidget

from rigapp.errors import RigappError
from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import button, choice, column, label, row, set_tip
from rigapp.gui.widgets.form import form_layout
from rigapp.model.plan import ORDERS, Plan, parse_taps, parse_values, values_text
from rigapp.model.rig import Rig
from rigapp.studies.wording import counted

PRESETS = {
    "Standard: every third tap": Plan(),
    "Quick look": Plan(taps=range(0, 100, 11), samples=10_000),
    "Find the wiring: weak coupling": Plan(taps=range(0, 41, 4)),
    "Every tap, three times": Plan(taps=range(100), repeats=3),
    "Hysteresis: up and down": Plan(order="up-down"),
}


class PlanEditor(QWidget):
    same_as_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._rig, self._shuffle_seed = Rig(), 0
        self.scale = choice(
            ["Taps", "K"], "Give the steps as taps, or as couplings that are taken at the nearest tap"
        )
        self.values, self.length = QLineEdit(), QLineEdit()
        set_tip(self.values, "A list such as 0,5,10, a range such as 0:99:3, or both")
        self.order = choice(ORDERS, "Up and down does not home at the turn, so it can show hysteresis")
        self.repeats = QSpinBox(minimum=1, maximum=1000)
        set_tip(self.repeats, "Steps in a row at each tap")
        self.unit = choice(["samples", "seconds", "cycles"], "Cycles are measured when the run begins")
        self.estimate = label(wrap=True)
        self.presets = button("Presets", "Fill the form with a usual plan, or with that of an earlier run")
        menu = QMenu(self)
        for name, plan in PRESETS.items():
            menu.addAction(name, partial(self.set_plan, plan))
        menu.addSeparator()
        menu.addAction("Same as that run…", self.same_as_requested.emit)
        self.presets.setMenu(menu)
        form = form_layout()
        form.addRow(self.scale, self.values)
        form.addRow(label("Order"), row((self.order, 1), label("Repeats"), self.repeats))
        form.addRow(label("Each step"), row((self.length, 1), self.unit))
        self.setLayout(column(row((label("Plan", "heading"), 1), self.presets), form, self.estimate))
        for edited in (
            self.values.textChanged,
            self.length.textChanged,
            self.repeats.valueChanged,
            *(chooser.currentIndexChanged for chooser in (self.scale, self.order, self.unit)),
        ):
            edited.connect(self._estimate)
        self.set_plan(Plan())

    def set_rig(self, rig: Rig) -> None:
        self._rig = rig
        self._estimate()

    def set_plan(self, plan: Plan) -> None:
        self._shuffle_seed = plan.shuffle_seed
        self.scale.setCurrentText("K" if plan.couplings else "Taps")
        self.values.setText(values_text(plan.couplings or plan.listed_taps))
        self.order.setCurrentText(plan.order)
        self.repeats.setValue(plan.repeats)
        self.unit.setCurrentText("seconds" if plan.seconds else "cycles" if plan.cycles else "samples")
        self.length.setText(f"{plan.seconds or plan.cycles or plan.samples or Plan().step_samples(1):.12g}")

    def plan(self) -> Plan:
        text, unit = self.values.text(), self.unit.currentText()
        try:
            lengths: dict[str, Any] = {unit: float(self.length.text())}
        except ValueError:
            raise RigappError(f"The length of a step must be a number, not {self.length.text()!r}.") from None
        by_tap = self.scale.currentText() == "Taps"
        return Plan(
            taps=parse_taps(text) if by_tap else None,
            couplings=None if by_tap else parse_values(text),
            order=ORDERS[self.order.currentIndex()],
            repeats=self.repeats.value(),
            shuffle_seed=self._shuffle_seed,
            **lengths,
        )

    def summary(self, plan: Plan) -> str:
        taps = plan.step_taps(self._rig)
        total = plan.cost(self._rig)
        return f"{counted(len(taps), 'step')}, {total}"

    def _estimate(self) -> None:
        try:
            text, role = f"{self.summary(self.plan())}.", "muted"
        except RigappError as error:
            text, role = str(error), "error"
        self.estimate.setText(text)
        set_role(self.estimate, role)
