"""The form of a plan, with presets and what the plan will cost."""

from functools import partial
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QSpinBox, QWidget

from rigapp.errors import RigappError
from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import button, choice, column, label, row, set_tip
from rigapp.gui.widgets.form import form_layout, typed_number
from rigapp.model.controls.control import COUPLING
from rigapp.model.plan import GRIDS, MAX_STEPS, ORDERS, Plan, parse_taps, parse_values, values_text
from rigapp.model.rig import Rig
from rigapp.studies.wording import counted

PRESETS = {
    "Standard: every third tap": Plan(),
    "Quick look": Plan(taps=range(0, 100, 11), samples=10_000),
    "Find the wiring: weak coupling": Plan(taps=range(0, 41, 4)),
    "Every tap, three times": Plan(taps=range(100), repeats=3),
    "Hysteresis: up and down": Plan(order="up-down"),
}
_VALUES_TIP = "A list such as 0,5,10, a range such as 0:99:3, or both"
# A large grid takes a while to cost, which must not be spent on each key.
_TYPING_MS = 150


def cost_text(rig: Rig, plan: Plan) -> str:
    cost = plan.cost(rig)
    return f"{counted(cost.steps, 'step')}, {cost}"


class PlanEditor(QWidget):
    same_as_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._rig, self._shuffle_seed = Rig(), 0
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._estimate)
        self.scale = choice(
            ["Taps", "K"], "Give the steps as taps, or as couplings that are taken at the nearest tap"
        )
        self.values, self.length = QLineEdit(), QLineEdit()
        set_tip(self.values, _VALUES_TIP)
        self.settings: dict[str, QLineEdit] = {}
        """A line for each further control."""
        self.grid = choice(
            GRIDS, "A snake takes every other row backwards. A path moves the controls together."
        )
        self.order = choice(ORDERS, "Up and down does not home at the turn, so it can show hysteresis")
        self.repeats, self.loops = (QSpinBox(minimum=1, maximum=MAX_STEPS) for _ in range(2))
        set_tip(self.repeats, "Steps in a row at each point")
        set_tip(self.loops, "How often the whole plan is gone through")
        self.unit = choice(["samples", "seconds", "cycles"], "Cycles are measured when the run begins")
        self.estimate = label(wrap=True)
        self.presets = button("Presets", "Fill the form with a usual plan, or with that of an earlier run")
        menu = QMenu(self)
        for name, plan in PRESETS.items():
            menu.addAction(name, partial(self.set_plan, plan))
        menu.addSeparator()
        menu.addAction("Same as that run…", self.same_as_requested.emit)
        self.presets.setMenu(menu)
        self._form = form_layout()
        self._form.addRow(self.scale, self.values)
        self._form.addRow(label("Order"), row((self.order, 1), self.grid))
        self._form.addRow(label("Repeats"), row((self.repeats, 1), label("Loops"), (self.loops, 1)))
        self._form.addRow(label("Each step"), row((self.length, 1), self.unit))
        self.setLayout(column(row((label("Plan", "heading"), 1), self.presets), self._form, self.estimate))
        for edited in (
            *(line.textChanged for line in (self.values, self.length)),
            *(box.valueChanged for box in (self.repeats, self.loops)),
            *(chooser.currentIndexChanged for chooser in (self.scale, self.order, self.grid, self.unit)),
        ):
            edited.connect(lambda _: self._typing.start())
        self.set_plan(Plan())

    def set_rig(self, rig: Rig) -> None:
        self._rig = rig
        self._list_controls(
            {name: line.text() for name, line in self.settings.items() if name in rig.control_table}
        )

    def set_plan(self, plan: Plan) -> None:
        self._shuffle_seed, values = plan.shuffle_seed, plan.values
        couplings = plan.couplings or values.pop(COUPLING, None)
        self.scale.setCurrentText("K" if couplings else "Taps")
        self.values.setText(values_text(couplings or plan.listed_taps))
        self.order.setCurrentText(plan.order)
        self.grid.setCurrentText(plan.grid)
        self.repeats.setValue(plan.repeats)
        self.loops.setValue(plan.loops)
        self.unit.setCurrentText("seconds" if plan.seconds else "cycles" if plan.cycles else "samples")
        self.length.setText(f"{plan.seconds or plan.cycles or plan.samples or Plan().step_samples(1):.12g}")
        self._list_controls({name: values_text(each) for name, each in values.items()})

    def plan(self) -> Plan:
        text, unit = self.values.text().strip(), self.unit.currentText()
        keywords: dict[str, Any] = {unit: typed_number(self.length.text(), "The length of a step")}
        settings = {
            name: parse_values(line.text()) for name, line in self.settings.items() if line.text().strip()
        }
        if text or not settings:
            by_tap = self.scale.currentText() == "Taps"
            keywords |= {"taps": parse_taps(text)} if by_tap else {"couplings": parse_values(text)}
        return Plan(
            settings=settings,
            grid=GRIDS[self.grid.currentIndex()],
            order=ORDERS[self.order.currentIndex()],
            repeats=self.repeats.value(),
            loops=self.loops.value(),
            shuffle_seed=self._shuffle_seed,
            **keywords,
        )

    def _list_controls(self, typed: dict[str, str]) -> None:
        """A control that this rig lacks keeps its line, so that the estimate can name it."""
        while self.settings:
            self._form.removeRow(self.settings.popitem()[1])
        controls = self._rig.control_table
        for name in [name for name in {**controls, **typed} if name != COUPLING]:
            line = self.settings[name] = QLineEdit(typed.get(name, ""))
            unit = self._rig.units.get(name)
            if control := controls.get(name):
                line.setPlaceholderText(f"stays at {control.setting(control.usual):g}")
            set_tip(line, f"{_VALUES_TIP}. Several controls give a grid.")
            line.textChanged.connect(lambda _: self._typing.start())
            self._form.insertRow(len(self.settings), label(f"{name} ({unit})" if unit else name), line)
        self.grid.setVisible(bool(self.settings))
        self._estimate()

    def _estimate(self) -> None:
        try:
            text, role = f"{cost_text(self._rig, self.plan())}.", "muted"
        except RigappError as error:
            text, role = str(error), "error"
        self.estimate.setText(text)
        set_role(self.estimate, role)
