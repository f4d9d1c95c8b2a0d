"""What is open, how it was read, its true wiring, and the channels and spans that are left out."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QWidget

from analysis.models.wiring import Wiring
from rigapp.formats.options import WiringOptions
from rigapp.formats.selection import links_among
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.open_recording import OpenRecording
from rigapp.gui.widgets.controls import ElidedLabel, as_tip, button, column, label, row, set_tip
from rigapp.gui.widgets.logbook import channels_text, length_text
from rigapp.gui.widgets.wiring_file import choose_wiring
from rigapp.model.scope import Span
from rigapp.studies.channels import circuits_of
from rigapp.studies.wording import counted

_ORIGINS = {True: "Simulated", False: "Measured", None: "Imported"}


_LINE = 21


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
                places = [
                    circuits.channels.index(n) if n in circuits.channels else -1 for n in whole.channels
                ]
                wired = replace(whole, wiring=links_among(wiring, places))
                choices.set_opened(
                    replace(choices.opened, whole=wired, truth_path=path, truth_options=options)
                )

        choices, whole = self._choices, self._choices.opened.whole
        # As for --truth, the nodes are the circuits, and not each one's y or the drives.
        circuits = circuits_of(whole)
        choose_wiring(self, choices.shell, circuits, take)


class Omissions(QWidget):
    def __init__(self, choices: Choices) -> None:
        super().__init__()
        self._choices = choices
        self._shown: OpenRecording | None = None
        self.channels = QListWidget()
        self.channels.setFlow(QListView.Flow.LeftToRight)
        self.channels.setWrapping(True)
        self.channels.setResizeMode(QListView.ResizeMode.Adjust)
        self.channels.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.channels.itemChanged.connect(self._take_ticks)
        self.spans = QListWidget()
        set_tip(self.spans, "These spans are left out")
        self.put_back = button("Put the span back", "Analyse the chosen span again", self._put_span_back)
        self._hint = label("Untick a channel to leave it out. Mark spans under Signals.", "muted", wrap=True)
        self.setLayout(column(self.channels, self._hint, self.spans, self.put_back))

    def refresh(self) -> None:
        opened, before = self._choices.opened, self._shown
        if opened is before:
            return
        self._shown = opened
        with QSignalBlocker(self.channels):
            if before is None or before.whole.channels != opened.whole.channels:
                self._list_channels(opened.whole.channels)
            for k in range(self.channels.count()):
                state = Qt.CheckState.Unchecked if k in opened.left_out else Qt.CheckState.Checked
                self.channels.item(k).setCheckState(state)
        self.spans.clear()
        self.spans.addItems([_in_words(span, len(opened.whole.steps)) for span in opened.spans])
        self.spans.setCurrentRow(len(opened.spans) - 1)
        self.spans.setFixedHeight(min(len(opened.spans), 4) * self.spans.sizeHintForRow(0) + 6)
        self._hint.setVisible(not opened.spans)
        for part in (self.spans, self.put_back):
            part.setVisible(bool(opened.spans))

    def _list_channels(self, names: list[str]) -> None:
        self.channels.clear()
        widest = max(map(self.fontMetrics().horizontalAdvance, names))
        across = max(1, 204 // (widest + 28))
        for name in names:
            item = QListWidgetItem(name, self.channels)
            item.setToolTip(as_tip(name))
            item.setSizeHint(QSize(204 // across, _LINE))
        self.channels.setFixedHeight(min(-(-len(names) // across), 8) * _LINE + 6)

    def _take_ticks(self) -> None:
        items = map(self.channels.item, range(self.channels.count()))
        unticked = frozenset(k for k, item in enumerate(items) if item.checkState() != Qt.CheckState.Checked)
        self._choices.set_opened(replace(self._choices.opened, left_out=unticked))

    def _put_span_back(self) -> None:
        opened, chosen = self._choices.opened, self.spans.currentRow()
        spans = tuple(span for k, span in enumerate(opened.spans) if k != chosen)
        self._choices.set_opened(replace(opened, spans=spans))


def _in_words(span: Span, steps: int) -> str:
    where = "" if steps == 1 else ", every step" if span.step is None else f", step {span.step + 1}"
    return f"{span.start_s:.10g} to {span.stop_s:.10g} s{where}"
