"""The choice of a link inference method and of its options, made from the table of methods."""

from contextlib import suppress
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.links.methods import METHODS
from rigapp.errors import EXPLAINED
from rigapp.gui.widgets.controls import choice, column, label
from rigapp.gui.widgets.form import OptionsForm


class MethodPanel(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = choice(METHODS, "\n".join(f"{m.name}: {m.summary}" for m in METHODS.values()))
        self._summary = label(role="muted", wrap=True)
        self.forms = {name: OptionsForm(method.options) for name, method in METHODS.items()}
        for form in self.forms.values():
            form.changed.connect(self.changed)
        self.setLayout(column(self.choice, self._summary, *self.forms.values()))
        self._shown = self.name
        self.choice.currentIndexChanged.connect(self._switch)
        self._switch()

    @property
    def name(self) -> str:
        return self.choice.currentText()

    def keywords(self) -> dict[str, Any]:
        """The method, and those of its options that are not at their defaults."""
        options = self.forms[self.name].differences()
        METHODS[self.name].options(**options)
        return {"method": self.name, **options}

    def _switch(self) -> None:
        method = METHODS[self.name]
        # So that cc, mi and miop are compared on the same observable and threshold.
        if method.functional and METHODS[self._shown].functional:
            with suppress(*EXPLAINED):
                self.forms[self.name].set_values(self.forms[self._shown].values())
        self._shown = self.name
        self._summary.setText(f"{method.summary}.")
        for name, form in self.forms.items():
            form.setVisible(name == self.name and bool(form.entries))
        self.changed.emit()
