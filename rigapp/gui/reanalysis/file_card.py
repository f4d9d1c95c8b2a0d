"""What is open, how it was read, and where its true wiring comes from."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QWidget

from analysis.models.wiring import Wiring
from rigapp.formats.options import WiringOptions
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.widgets.controls import ElidedLabel, button, column, label, row, set_tip
from rigapp.gui.widgets.quantities import channels_text, length_text
from rigapp.gui.widgets.wiring_file import choose_wiring
from rigapp.studies.wording import counted

_ORIGINS = {True: "Simulated", False: "Measured", None: "Imported"}


class FileCard(QWidget):
    def __init__(self, choices: Choices, ask_how_to_read: Callable[[], None]) -> None:
        super().__init__()
        self._choices = choices
        self.name, self.facts = ElidedLabel(role="heading"), label(role="muted", wrap=True)
        wiring = button(
            "Wiring…",
            "Load the true wiring. It serves for scoring only, never for inference.",
            self.choose_truth,
        )
        reading = button("Read options", "Read the file again: its rate, columns, rows…", ask_how_to_read)
        lines = column(self.name, self.facts)
        lines.setSpacing(2)
        self.setLayout(column(lines, row(reading, wiring)))

    def refresh(self) -> None:
        opened, whole = self._choices.opened, self._choices.opened.whole
        seconds = sum(step.samples for step in whole.steps) / whole.rate_hz
        wiring = "not known" if whole.wiring is None else counted(len(whole.wiring), "link")
        self.name.setText(opened.path.name)
        set_tip(
            self.name, f"{opened.path}\nWiring from {opened.truth_path or 'the recording, if it has one'}"
        )
        self.facts.setText(
            f"{_ORIGINS[whole.simulated]}{', unfinished (F5 reads on)' * (not whole.complete)}\n"
            f"{channels_text(len(whole.channels), whole.rate_hz)}\n"
            f"{counted(len(whole.steps), 'step')}, {length_text(seconds)}\nTrue wiring: {wiring}"
        )

    def choose_truth(self) -> None:
        def take(wiring: Wiring, path: Path, options: WiringOptions) -> None:
            if choices.opened.whole is whole:
                wired = replace(whole, wiring=wiring)
                choices.set_opened(
                    replace(choices.opened, whole=wired, truth_path=path, truth_options=options)
                )

        choices, whole = self._choices, self._choices.opened.whole
        choose_wiring(self, choices.shell, whole, take)
