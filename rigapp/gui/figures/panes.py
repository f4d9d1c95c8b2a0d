"""A whole presentation: its words, and under them a card for each of its items."""

import html
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QSplitter, QTabBar, QTextBrowser, QWidget

from rigapp.gui import theme
from rigapp.gui.figures.card import Card
from rigapp.gui.figures.graph import GraphView
from rigapp.gui.figures.matrix import MatrixView
from rigapp.gui.figures.plot import PlotView
from rigapp.gui.figures.table import TableView
from rigapp.gui.widgets.controls import GAP, as_tip, button, column
from rigapp.studies.presentation import Figure, Graph, Map, Matrix, Panel, Panels, Plot, Presentation, Table

_VIEWS: dict[type, type[PlotView | MatrixView | GraphView | TableView]] = {
    Plot: PlotView,
    Matrix: MatrixView,
    Map: MatrixView,
    Graph: GraphView,
    Table: TableView,
}
_CARDS_IN_ROWS = {0: (), 1: (1,), 2: (2,), 3: (2, 1), 4: (2, 2), 5: (3, 2), 6: (3, 3)}
_WORDS_HEIGHT, _USUAL_HEIGHT = 72, 560


class Words(QTextBrowser):
    """The warnings first, then the headline, the sentences and the notes."""

    def __init__(self, spacing: int = 0) -> None:
        """With `spacing`, in pixels, each sentence is a paragraph."""
        super().__init__()
        self._spacing = spacing
        self.setMinimumHeight(40)
        self.document().setDocumentMargin(7)
        self._shown = Presentation(headline="")
        theme.follow(self._write)

    @property
    def text(self) -> str:
        return self.toPlainText()

    def say(self, shown: Presentation) -> None:
        if (words := replace(shown, items=())) != self._shown:
            self._shown = words
            # Warnings must not push the headline out of sight.
            self.setMinimumHeight(40 + 34 * min(len(shown.warnings), 3))
            self._write()

    def _write(self) -> None:
        shown, colours = self._shown, theme.colours()
        lines = [(colours.error, "bold", warning) for warning in shown.warnings]
        lines += [(colours.warning if shown.doubtful else colours.text, "bold", shown.headline)]
        paragraphs = shown.sentences if self._spacing else [" ".join(shown.sentences)]
        lines += [(colours.text, "normal", paragraph) for paragraph in paragraphs]
        lines += [(colours.muted, "normal", note) for note in shown.notes]
        scrolled = self.verticalScrollBar().value()
        self.setHtml(
            "".join(
                f'<p style="margin: 0 0 {self._spacing or 2}px; color: {colour}; font-weight: {weight}">'
                f"{html.escape(text)}</p>"
                for colour, weight, text in lines
                if text
            )
        )
        self.verticalScrollBar().setValue(scrolled)


class Panes(QWidget):
    """Up to six cards at a time, whose borders can be dragged. A card stays with its item's name."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.pages = Words(), QTabBar(expanding=False)
        self.pages.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.pages.currentChanged.connect(self._fill)
        self.cards: dict[str, Any] = {}
        self._items: list[dict[str, Panel | Table | None]] = [{}]
        self._arranged: list[Card[Any]] = []
        self._enlarge: list[QPushButton] = []
        self._rows = [_splitter(Qt.Orientation.Horizontal) for _ in range(2)]
        self._column = _splitter(Qt.Orientation.Vertical, self.words, *self._rows)
        self._column.setStretchFactor(0, 0)
        layout = column((self._column, 1), self.pages)
        layout.setSpacing(0)
        self.setLayout(layout)
        self.pages.hide()

    def add_card(self, name: str, card: Card[Any]) -> None:
        """Give the item of that name this card, which the caller can listen to."""
        self.cards[name] = card
        toggle = button("⤢", "Give this all the room, or go back", role="quiet")
        toggle.setCheckable(True)
        toggle.toggled.connect(partial(self._show_alone, card))
        card.tools.addWidget(toggle)
        self._enlarge.append(toggle)

    def present(self, shown: Presentation, names: Sequence[str] | None = None) -> None:
        """Show all items, or those named. A name with no item shows its added card as it stands."""
        self.words.say(shown)
        items: dict[str, Panel | Table | None] = dict(_single(shown.items))
        if names is not None:
            items = {name: items.get(name) for name in names if name in items or name in self.cards}
        listed, pages = list(items.items()), math.ceil(len(items) / max(_CARDS_IN_ROWS)) or 1
        each = math.ceil(len(items) / pages)
        self._items = [dict(listed[page * each : (page + 1) * each]) for page in range(pages)]
        self.pages.blockSignals(True)
        while self.pages.count() > pages:
            self.pages.removeTab(pages)
        for page, on_page in enumerate(self._items):
            titles = [
                (item and item.title) or name.replace("_", " ").capitalize() for name, item in on_page.items()
            ]
            if page == self.pages.count():
                self.pages.addTab("")
            self.pages.setTabText(page, ", ".join(titles)[: 130 // pages].replace("&", "&&") + "…")
            self.pages.setTabToolTip(page, as_tip("\n".join(titles)))
        self.pages.blockSignals(False)
        self.pages.setVisible(pages > 1)
        self._fill()

    def _fill(self) -> None:
        items = self._items[self.pages.currentIndex()]
        for name, item in items.items():
            if item and not isinstance(self.cards.get(name), _VIEWS[type(item)]):
                self.add_card(name, _VIEWS[type(item)]())
            if item:
                self.cards[name].show_item(item)
        if (cards := [self.cards[name] for name in items]) != self._arranged:
            self._arrange(cards)

    def _arrange(self, cards: list[Card[Any]]) -> None:
        for toggle in self._enlarge:
            toggle.setChecked(False)
        for card in self._arranged:
            card.hide()
        self._arranged, waiting = cards, iter(cards)
        for line, count in zip(self._rows, (*_CARDS_IN_ROWS[len(cards)], 0, 0), strict=False):
            for _ in range(count):
                line.addWidget(card := next(waiting))
                card.show()
            line.setSizes([1000] * line.count())
            line.setVisible(count > 0)
        for place, share in enumerate((0, 6, 5)):
            self._column.setStretchFactor(place, share)
        room = max(self.height(), _USUAL_HEIGHT) - _WORDS_HEIGHT
        self._column.setSizes([_WORDS_HEIGHT, room * 6 // 11, room * 5 // 11])

    def _show_alone(self, chosen: QWidget, alone: bool) -> None:
        for card in self._arranged:
            card.setVisible(card is chosen or not alone)
        for line in self._rows:
            line.setVisible(any(card.parent() is line and not card.isHidden() for card in self._arranged))


def _single(items: Sequence[Table | Figure]) -> Iterator[tuple[str, Panel | Table]]:
    """Each panel gets a card of its own."""
    for place, item in enumerate(items):
        if not isinstance(item, Panels):
            yield item.name or str(place), item
            continue
        for number, panel in enumerate(item.panels):
            title = (
                ": ".join(filter(None, (panel.title, item.title)))
                if panel.title
                else _quantity(panel) or item.title
            )
            yield (
                panel.name or f"{item.name} {number}",
                replace(panel, title=title, caption=panel.caption or item.caption),
            )


def _quantity(panel: Panel) -> str:
    if isinstance(panel, Graph):
        return ""
    return (panel.y if isinstance(panel, Plot) else panel.quantity).label


def _splitter(orientation: Qt.Orientation, *parts: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=GAP, childrenCollapsible=False)
    for part in parts:
        splitter.addWidget(part)
    return splitter
