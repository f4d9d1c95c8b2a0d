"""Keys that work while a widget is on the screen, and the list of them under F1."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from rigapp.gui.widgets.controls import card, column, label, row

Listing = Mapping[str, Sequence[tuple[str, str]]]
"""Under each heading, the keys and what they do."""

_COLUMNS = 4
_HEADING_LINES = 3


@dataclass(frozen=True)
class Shortcut:
    """Declared on the class of a widget that is made late, so that it is listed before then."""

    keys: str
    text: str
    act: Callable[[Any], object]
    """Called with the widget."""


def add_shortcut(widget: QWidget, keys: str, text: str, act: Callable[[], object]) -> None:
    action = QAction(text, widget)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: act())
    widget.addAction(action)


def bind(widget: QWidget, shortcuts: Iterable[Shortcut]) -> None:
    for each in shortcuts:
        add_shortcut(widget, each.keys, each.text, partial(each.act, widget))


def keys_of(actions: Iterable[QAction]) -> list[tuple[str, str]]:
    return [(keys, action.text()) for action in actions if (keys := action.shortcut().toString())]


def shortcut_dialog(parent: QWidget, listing: Listing) -> QDialog:
    columns, lengths = [column() for _ in range(_COLUMNS)], [0] * _COLUMNS
    for title, lines in listing.items():
        if not lines:
            continue
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=3)
        for keys, text in lines:
            form.addRow(
                label(QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText), "muted"),
                label(text),
            )
        shortest = lengths.index(min(lengths))
        lengths[shortest] += len(lines) + _HEADING_LINES
        columns[shortest].addWidget(card(title, form, None))
    dialog = QDialog(parent)
    dialog.setWindowTitle("Shortcuts")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(row(*columns, margin=10))
    return dialog
