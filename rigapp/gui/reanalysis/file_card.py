"""What is open, how it was read, and where its true wiring comes from."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import button, clipped_label, column, label, row, set_tip
from rigapp.gui.widgets.quantities import channels_text, length_text
from rigapp.studies.wording import counted

_ORIGINS = {True: "Simulated", False: "Measured", None: "Imported"}


class FileCard(QWidget):
    def __init__(self, choices: Choices, ask_how_to_read: Callable[[], None]) -> None:
        super().__init__()
        self._choices = choices
        self.name, self.facts = clipped_label(role="heading"), label(role="muted", wrap=True)
        wiring = button("Wiring", "Load the true wiring. It serves for scoring only, never for inference.")
        menu = QMenu(self)
        menu.addAction("Load a wiring file…", self.choose_truth)
        for first_node in (0, 1):
            menu.addAction(f"Load one that counts from {first_node}…", partial(self.choose_truth, first_node))
        wiring.setMenu(menu)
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

    def choose_truth(self, first_node: int | None = None) -> None:
        from rigapp.formats.wirings import load_wiring

        choices = self._choices
        if not (path := dialogs.file_to_open(self, "Load the true wiring")):
            return
        whole = choices.opened.whole

        def take(wiring: list[tuple[int, int]]) -> None:
            if choices.opened.whole is whole:
                wired = replace(whole, wiring=wiring)
                choices.set_opened(
                    replace(choices.opened, whole=wired, truth_path=path, first_node=first_node)
                )

        choices.shell.tasks.start(
            "Reading the wiring", lambda _: load_wiring(path, whole, first_node=first_node), take
        )
