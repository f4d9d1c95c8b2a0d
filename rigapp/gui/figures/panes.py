"""A whole presentation: its words, and under them a card for each of its items."""

import html
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QPushButton, QSplitter, QTabBar, QTextBrowser, QWidget

from rigapp.gui import theme
from rigapp.gui.figures.card import Card
from rigapp.gui.figures.graph import GraphView
from rigapp.gui.figures.matrix import MatrixView
from rigapp.gui.figures.plot import PlotView
from rigapp.gui.figures.table import TableView
from rigapp.gui.widgets.controls import GAP, as_tip, button, choice, column, label, panel, row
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


@dataclass(frozen=True)
class _Part:
    """What one card shows, and the figure of several panels that it belongs to."""

    item: Panel | Table | None
    whole: Panels | None = None
    folded: bool = False
    """True if it stands for the other panels too."""


class Panes(QWidget):
    """Up to six cards at a time, whose borders can be dragged. A card stays with its item's name."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.pages = Words(), QTabBar(expanding=False)
        self.pages.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.pages.currentChanged.connect(self._fill)
        self.cards: dict[str, Any] = {}
        self._pages: list[dict[str, _Part]] = [{}]
        self._presented: tuple[Presentation, Sequence[str] | None] = Presentation(headline=""), None
        self.panel = choice([], "The circuit or run that the figures show")
        self.panel.setSizeAdjustPolicy(self.panel.SizeAdjustPolicy.AdjustToContents)
        self.panel.activated.connect(lambda _: self.present(*self._presented))
        self._chooser = panel(row(label("Show", "muted"), self.panel))
        self._arranged: list[Card[Any]] = []
        self._enlarge: list[QPushButton] = []
        self._rows = [_splitter(Qt.Orientation.Horizontal) for _ in range(2)]
        self._column = _splitter(Qt.Orientation.Vertical, self.words, *self._rows)
        self._column.setStretchFactor(0, 0)
        layout = column((self._column, 1), row(self.pages, None, self._chooser))
        layout.setSpacing(3)
        self.setLayout(layout)
        self.pages.hide()
        self._chooser.hide()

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
        self._presented = shown, names
        self.words.say(shown)
        self._offer_panels([panel.title for group in _foldable(shown.items) for panel in group.panels])
        parts = _parts(shown.items, self.panel.currentText())
        if names is not None:
            parts = {
                name: parts.get(name, _Part(None)) for name in names if name in parts or name in self.cards
            }
        self._pages = _paged(parts)
        with QSignalBlocker(self.pages):
            self._name_pages()
        self._fill()

    def _offer_panels(self, titles: list[str]) -> None:
        if (titles := list(dict.fromkeys(titles))) != [
            self.panel.itemText(k) for k in range(self.panel.count())
        ]:
            self.panel.clear()
            self.panel.addItems(titles)

    def _name_pages(self) -> None:
        pages = len(self._pages)
        while self.pages.count() > pages:
            self.pages.removeTab(pages)
        for page, parts in enumerate(self._pages):
            titles = [
                (part.whole and part.whole.title)
                or (part.item and part.item.title)
                or name.replace("_", " ").capitalize()
                for name, part in parts.items()
            ]
            titles = list(dict.fromkeys(titles))
            if page == self.pages.count():
                self.pages.addTab("")
            self.pages.setTabText(
                page,
                textwrap.shorten(", ".join(titles), max(120 // pages, 12), placeholder="…").replace(
                    "&", "&&"
                ),
            )
            self.pages.setTabToolTip(page, as_tip("\n".join(titles)))
        self.pages.setVisible(pages > 1)

    def _fill(self) -> None:
        parts = self._pages[self.pages.currentIndex()]
        self._chooser.setVisible(any(part.folded for part in parts.values()))
        for name, part in parts.items():
            if item := part.item:
                if not isinstance(self.cards.get(name), _VIEWS[type(item)]):
                    self.add_card(name, _VIEWS[type(item)]())
                self.cards[name].whole = part.whole
                self.cards[name].show_item(item)
        if (cards := [self.cards[name] for name in parts]) != self._arranged:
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


def _foldable(items: Sequence[Table | Figure]) -> list[Panels]:
    """Where the cards would fill more than two pages, the figures with a panel for each circuit or run."""
    groups = [item for item in items if isinstance(item, Panels)]
    cards = len(items) + sum(len(group.panels) - 1 for group in groups)
    named = [
        group for group in groups if len(group.panels) > 2 and all(panel.title for panel in group.panels)
    ]
    return named if cards > 2 * max(_CARDS_IN_ROWS) else []


def _parts(items: Sequence[Table | Figure], chosen: str) -> dict[str, _Part]:
    """Each panel gets a card of its own, or of a folded figure only the panel with the `chosen` title."""
    parts, folded = {}, [id(group) for group in _foldable(items)]
    for place, item in enumerate(items):
        name = item.name or str(place)
        if not isinstance(item, Panels):
            parts[name] = _Part(item)
        elif id(item) in folded:
            shown = max(item.panels, key=lambda panel: panel.title == chosen)
            parts[name] = replace(_part_of(item, shown), folded=True)
        else:
            for number, each in enumerate(item.panels):
                free = each.name and each.name not in parts
                parts[each.name if free else f"{name} {number}"] = _part_of(item, each)
    return parts


def _paged(parts: dict[str, _Part]) -> list[dict[str, _Part]]:
    """Pages of about one size. A figure's panels stay together where a page can hold them."""
    most = max(_CARDS_IN_ROWS)
    usual = math.ceil(len(parts) / (math.ceil(len(parts) / most) or 1))
    pages: list[dict[str, _Part]] = [{}]
    for _, group in groupby(parts.items(), lambda each: id(each[1].whole or each[1])):
        panels = list(group)
        for together in [panels] if len(panels) <= most else [[each] for each in panels]:
            if len(pages[-1]) >= usual or len(pages[-1]) + len(together) > most:
                pages.append({})
            pages[-1].update(together)
    return pages


def _part_of(whole: Panels, panel: Panel) -> _Part:
    title = ": ".join(filter(None, (panel.title, whole.title))) or _quantity(panel)
    return _Part(replace(panel, title=title, caption=panel.caption or whole.caption), whole)


def _quantity(panel: Panel) -> str:
    if isinstance(panel, Graph):
        return ""
    return (panel.y if isinstance(panel, Plot) else panel.quantity).label


def _splitter(orientation: Qt.Orientation, *parts: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=GAP, childrenCollapsible=False)
    for part in parts:
        splitter.addWidget(part)
    return splitter
