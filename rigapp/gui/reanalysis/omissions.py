"""The channels and spans that are left out of every analysis."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem, QWidget

from rigapp.gui.reanalysis.desk import Desk
from rigapp.gui.reanalysis.subject import Subject
from rigapp.gui.widgets.controls import as_tip, button, column, label, set_tip
from rigapp.model.scope import Span

_LINE = 21


class Omissions(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._shown: Subject | None = None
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
        subject, before = self._desk.subject, self._shown
        if subject is before:
            return
        self._shown = subject
        with QSignalBlocker(self.channels):
            if before is None or before.whole.channels != subject.whole.channels:
                self._list_channels(subject.whole.channels)
            for k in range(self.channels.count()):
                state = Qt.CheckState.Unchecked if k in subject.left_out else Qt.CheckState.Checked
                self.channels.item(k).setCheckState(state)
        self.spans.clear()
        self.spans.addItems([_in_words(span, len(subject.whole.steps)) for span in subject.spans])
        self.spans.setCurrentRow(len(subject.spans) - 1)
        self.spans.setFixedHeight(min(len(subject.spans), 4) * self.spans.sizeHintForRow(0) + 6)
        self._hint.setVisible(not subject.spans)
        for part in (self.spans, self.put_back):
            part.setVisible(bool(subject.spans))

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
        self._desk.set_subject(replace(self._desk.subject, left_out=unticked))

    def _put_span_back(self) -> None:
        subject, chosen = self._desk.subject, self.spans.currentRow()
        spans = tuple(span for k, span in enumerate(subject.spans) if k != chosen)
        self._desk.set_subject(replace(subject, spans=spans))


def _in_words(span: Span, steps: int) -> str:
    where = "" if steps == 1 else ", every step" if span.step is None else f", step {span.step + 1}"
    return f"{span.start_s:.10g} to {span.stop_s:.10g} s{where}"
