"""The slider that steps through a sweep."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import ElidedLabel, button, row, set_tip
from rigapp.studies.wording import number


class StepBar(QWidget):
    def __init__(self, choices: Choices) -> None:
        super().__init__()
        self._choices = choices
        self.all_steps = button("All steps", "Analyse the whole sweep, or one step (A)", self.switch_all)
        self.all_steps.setCheckable(True)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(1)
        set_tip(self.slider, "Step through the sweep (Page Up, Page Down)")
        self.slider.valueChanged.connect(lambda step: choices.go_to(step))
        self.place = ElidedLabel()
        self.place.setMinimumWidth(270)
        back = button("◀", "The step before (Page Up)", lambda: self.move_by(-1))
        forward = button("▶", "The next step (Page Down)", lambda: self.move_by(1))
        self.setLayout(row(self.all_steps, back, (self.slider, 1), forward, (self.place, 1)))

    def move_by(self, steps: int) -> None:
        self._choices.go_to(self._choices.step + steps)

    def switch_all(self) -> None:
        self._choices.go_to(self._choices.step, all_steps=not self._choices.all_steps)

    def refresh(self, steps: str) -> None:
        """`steps` is the view's own word for what it can show."""
        choices = self._choices
        count, step = len(choices.opened.whole.steps), choices.opened.whole.steps[choices.step]
        self.setVisible(count > 1 and steps != "all")
        self.all_steps.setVisible(steps == "one or all")
        self.all_steps.setChecked(choices.all_steps)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(count - 1)
            self.slider.setValue(choices.step)
        words = [f"Step {choices.step + 1} of {count}"]
        words += [f"tap {step.tap}"] * (step.tap is not None)
        units = choices.opened.whole.units
        words += [
            f"{'K' if name == 'coupling' else name} = {number(value)} {units.get(name, '')}".strip()
            for name, value in step.settings.items()
        ]
        words += ["in doubt"] * bool(step.doubt)
        set_role(self.place, "warning" if step.doubt else "")
        set_tip(self.place, step.doubt or "\n".join(words))
        pooled = choices.all_steps and steps == "one or all"
        self.place.setText(f"All {count} steps" if pooled else "  ·  ".join(words))
