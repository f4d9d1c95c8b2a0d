"""The channels and spans that are left out of every analysis."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QWidget

from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.open_recording import OpenRecording
from rigapp.gui.widgets.controls import as_tip, button, column, label, set_tip
from rigapp.model.scope import Span

_LINE = 21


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
        self.channels.setFixedHeight(min(-(-len(names) // across), 5) * _LINE + 6)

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
