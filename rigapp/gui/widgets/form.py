"""A form that is built from an options dataclass, so that an option is declared once."""

import dataclasses
import itertools
import math
import re
import types
import typing
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, TypeVar

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QLineEdit, QStyle, QWidget

from rigapp.errors import EXPLAINED, RigappError
from rigapp.gui.theme import set_role
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import button, choice, column, label, row, set_tip

Options = TypeVar("Options")

_UNITS = {"hz": "Hz", "s": "s", "ms": "ms", "v": "V", "ohm": "Ω", "rad": "rad", "percent": "%"}
_SYMBOLS = {"fdr": "FDR", "n": "n"}
_UNSET = "automatic"
_WORDS = {"None": _UNSET, "True": "yes", "False": "no"}


def caption(name: str) -> str:
    """`rate_hz` becomes "Rate (Hz)"."""
    *words, last = name.split("_")
    if words and last in _UNITS and "per" not in words:
        return f"{' '.join(words).capitalize()} ({_UNITS[last]})"
    return _SYMBOLS.get(name) or name.replace("_", " ").capitalize()


def typed_number(text: str, what: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise RigappError(f"{what} must be a number, not {text!r}.") from None


def ranges_text(numbers: Sequence[int]) -> str:
    """0, 1, 2, 5 becomes "0-2, 5"."""
    runs = (
        [n for _, n in run]
        for _, run in itertools.groupby(enumerate(numbers), lambda each: each[1] - each[0])
    )
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)


def _in_range(item: str) -> list[str]:
    if not (ends := re.fullmatch(r"(\d{1,4}) *[-–] *(\d{1,4})", item)):
        return [item]
    first, last = map(int, ends.groups())
    return [str(k) for k in (range(first, last + 1) or range(first, last - 1, -1))]


def _as_typed(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def form_layout() -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=8, verticalSpacing=5)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


class _Ticks(QWidget):
    toggled = Signal()

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.boxes = {name: QCheckBox(name) for name in names}
        for box in self.boxes.values():
            box.toggled.connect(self.toggled)
        self.setLayout(layout := column(*self.boxes.values()))
        layout.setSpacing(2)


class Entry:
    """The editor of one value: a tick box for bool, a list for Literal, and otherwise a line of text.

    Where the type allows None, an empty line or "automatic" means that. A tuple or list is typed with commas,
    and whole numbers in it also as ranges, such as 0-27.
    """

    def __init__(self, name: str, kind: Any, tip: str = "") -> None:
        self.name, self._kind = name, kind
        bare = typing.get_args(kind)[0] if typing.get_origin(kind) is typing.Annotated else kind
        parts = (
            typing.get_args(bare) if typing.get_origin(bare) in (types.UnionType, typing.Union) else (bare,)
        )
        self._optional = types.NoneType in parts
        parts = tuple(part for part in parts if part is not types.NoneType)
        self._many = any(typing.get_origin(part) in (tuple, list) for part in parts)
        member = typing.get_args(parts[0])[0] if self._many else None
        self._whole = int in (member, *typing.get_args(member)[:1])
        if parts == (bool,) and self._optional:
            parts = (Literal[True, False],)
        self._choices: list[Any] = []
        self.editor: QCheckBox | QComboBox | QLineEdit | _Ticks
        if bare is bool:
            self.editor = QCheckBox()
            self.edited = self.editor.toggled
        elif typing.get_origin(member) is Literal:
            self.editor = _Ticks(typing.get_args(member))
            self.edited = self.editor.toggled
        elif all(typing.get_origin(part) is Literal for part in parts):
            self._choices = [None] * self._optional + [
                each for part in parts for each in typing.get_args(part)
            ]
            self.editor = choice(_WORDS.get(str(each), str(each)) for each in self._choices)
            self.edited = self.editor.currentIndexChanged
        else:
            example = re.search(r"as in (\S+?)\.?(?: |$)", tip)
            self.editor = QLineEdit(
                placeholderText=f"such as {example[1]}" if example else _UNSET * self._optional
            )
            self.edited = self.editor.editingFinished
        set_tip(self.editor, tip)

    def offer_files(self) -> None:
        def choose() -> None:
            if path := dialogs.file_to_open(line, self.name):
                line.setText(str(path))
                self.edited.emit()

        line = typing.cast(QLineEdit, self.editor)
        folder = line.style().standardIcon(QStyle.StandardPixmap.SP_DirOpenIcon)
        line.addAction(folder, QLineEdit.ActionPosition.TrailingPosition).triggered.connect(choose)

    def set(self, value: Any) -> None:
        with QSignalBlocker(self.editor):
            if isinstance(self.editor, QCheckBox):
                self.editor.setChecked(bool(value))
            elif isinstance(self.editor, _Ticks):
                for name, box in self.editor.boxes.items():
                    box.setChecked(name in (value or ()))
            elif isinstance(self.editor, QComboBox):
                if value in self._choices:
                    self.editor.setCurrentIndex(self._choices.index(value))
            else:
                items = value if isinstance(value, list | tuple) else [] if value is None else [value]
                self.editor.setText(ranges_text(items) if self._whole else ", ".join(map(_as_typed, items)))
                self.editor.setCursorPosition(0)
                set_role(self.editor, "")

    def get(self) -> Any:
        """Return the value, or mark the editor and raise a `RigappError`."""
        if isinstance(self.editor, QCheckBox):
            return self.editor.isChecked()
        if isinstance(self.editor, _Ticks):
            return tuple(name for name, box in self.editor.boxes.items() if box.isChecked())
        if isinstance(self.editor, QComboBox):
            return self._choices[self.editor.currentIndex()]
        set_role(self.editor, "")
        text = self.editor.text().strip()
        if not text and self._optional:
            return None
        # Imported at first use, because it would add a tenth of a second to the window's start.
        from pydantic import TypeAdapter, ValidationError

        try:
            items = [item.strip() for item in text.split(",") if item.strip()]
            items = [number for item in items for number in _in_range(item)] if self._whole else items
            value = TypeAdapter(self._kind).validate_python(items if self._many else text)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].split(", unable to")[0].replace("Input", "It")
        else:
            if not isinstance(value, float) or math.isfinite(value):
                return value
            problem = "It should be a finite number"
        set_role(self.editor, "error")
        raise RigappError(f"{self.name} cannot be {text!r}. {problem}.")


class OptionsForm(QWidget):
    """One row for each field of `kind`, with the field's `metadata["help"]` as its tooltip."""

    changed = Signal()

    def __init__(self, kind: type, *, skip: Collection[str] = ()) -> None:
        super().__init__()
        self.kind = kind
        self.entries: dict[str, Entry] = {}
        self._defaults: dict[str, Any] = {}
        hints = typing.get_type_hints(kind, include_extras=True)
        layout = form_layout()
        for field in dataclasses.fields(kind):
            if field.name in skip:
                continue
            tip = field.metadata.get("help", "")
            entry = self.entries[field.name] = Entry(caption(field.name), hints[field.name], tip)
            entry.edited.connect(self.changed)
            if field.metadata.get("file"):
                entry.offer_files()
            layout.addRow(label(caption(field.name), tip=tip), entry.editor)
            if field.default is not dataclasses.MISSING:
                self._defaults[field.name] = field.default
        self.setLayout(layout)
        self.reset()

    def reset(self) -> None:
        self.set_values(self._defaults)

    def set_values(self, values: Mapping[str, Any]) -> None:
        """Fill in the fields that are named, without a `changed`. Other names are ignored."""
        for name in self.entries.keys() & values.keys():
            self.entries[name].set(values[name])

    def values(self) -> dict[str, Any]:
        return {name: entry.get() for name, entry in self.entries.items()}

    def differences(self) -> dict[str, Any]:
        """The values that are not their field's default."""
        unset = dataclasses.MISSING
        return {
            name: value for name, value in self.values().items() if value != self._defaults.get(name, unset)
        }


def ask_options(parent: QWidget, question: str, given: Options) -> Options | None:
    """Let the user change a dataclass of options. None if they decline."""
    dialog, form, problem = QDialog(parent), OptionsForm(type(given)), label(question, wrap=True)
    form.set_values(vars(given))
    buttons = row(None, button("OK", "", dialog.accept, "primary"), button("Cancel", "", dialog.reject))
    dialog.setLayout(column(problem, form, buttons, margin=12))
    dialog.setMinimumWidth(460)
    dialog.setWindowTitle("rigapp")
    try:
        while dialog.exec():
            try:
                return type(given)(**form.values())
            except EXPLAINED as error:
                problem.setText(str(error))
        return None
    finally:
        dialog.deleteLater()
