"""The settings of a study and of a method of link inference, as forms made from their tables."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from analysis.links.methods import METHODS
from analysis.links.similarity.options import SimilarityOptions
from rigapp.errors import EXPLAINED
from rigapp.gui.widgets.controls import choice, column, label
from rigapp.gui.widgets.form import OptionsForm
from rigapp.model.recording import Recording
from rigapp.studies.table import Study


class StudySettings(QWidget):
    changed = Signal()

    def __init__(self, study: Study, skip: Sequence[str] = ()) -> None:
        super().__init__()
        self.forms = [OptionsForm(study.options, skip=skip)]
        if study.link_method == "similarity":
            self.forms.append(OptionsForm(SimilarityOptions, skip=("observable",)))
        self.axes = choice([], "The control of the curves, or the two of the maps")
        self._against: list[tuple[str, ...]] = []
        self.setLayout(
            column(
                label(study.summary, "muted", wrap=True),
                *(form for form in self.forms if form.entries),
                self.axes,
            )
        )
        self.axes.hide()
        self.axes.currentIndexChanged.connect(self.changed)
        for form in self.forms:
            form.changed.connect(self.changed)

    @property
    def against(self) -> tuple[str, ...]:
        return self._against[self.axes.currentIndex()] if self._against else ()

    def keywords(self) -> dict[str, Any]:
        """Those that are not at their defaults."""
        return {name: value for form in self.forms for name, value in form.differences().items()}

    def offer_controls_of(self, recording: Recording) -> None:
        steps = recording.steps
        swept = [name for name in steps[0].settings if len({step.settings.get(name) for step in steps}) > 1]
        against = [(), *((name,) for name in swept), *permutations(swept, 2)] if len(swept) > 1 else []
        if against != self._against:
            self._against = against
            with QSignalBlocker(self.axes):
                self.axes.clear()
                self.axes.addItems(
                    [f"Against {' and '.join(names) or 'what was swept'}" for names in against]
                )
            self.axes.setVisible(bool(against))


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
