"""A rig's settings as a form, made from their declarations."""

import dataclasses
from typing import Any

from pydantic import BaseModel
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QTabWidget

from rigapp.gui.widgets.controls import card, label, scrolling
from rigapp.gui.widgets.form import Entry, OptionsForm, caption, form_layout
from rigapp.model.rig import Rig
from rigapp.storage.rig_file import changed

# Lists of lists and of faults have editors of their own, or are kept as the file has them.
_NOT_IN_FORM = (
    "wiring",
    "controls",
    "links",
    "one_way",
    "file",
    "reading",
    "triangles",
    "faults",
    "parts",
)


class RigForm(QTabWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.entries: dict[tuple[str, str], Entry] = {}
        self._groups: dict[tuple[str, str], OptionsForm] = {}
        for name, section in Rig():
            if name not in _NOT_IN_FORM:
                self.addTab(scrolling(self._make_section(name, section)), caption(name))

    def show_rig(self, rig: Rig) -> None:
        for (section, key), entry in self.entries.items():
            entry.set(getattr(getattr(rig, section), key))
        for (section, key), group in self._groups.items():
            group.set_values(vars(getattr(getattr(rig, section), key)))

    def applied_to(self, rig: Rig) -> Rig:
        """Return `rig` with the form's settings, or raise the error that names a wrong one."""
        sections: dict[str, dict[str, Any]] = {name: {} for name, _ in rig}
        for (section, key), entry in self.entries.items():
            sections[section][key] = entry.get()
        for (section, key), group in self._groups.items():
            sections[section][key] = dataclasses.asdict(getattr(getattr(rig, section), key)) | group.values()
        return changed(rig, **sections)

    def _make_section(self, name: str, section: BaseModel) -> QFrame:
        layout = form_layout()
        for key, field in type(section).model_fields.items():
            tip = field.description or ""
            if key in _NOT_IN_FORM:
                continue
            if dataclasses.is_dataclass(field.default):
                group = self._groups[name, key] = OptionsForm(type(field.default), skip=_NOT_IN_FORM)
                group.changed.connect(self.changed)
                layout.addRow(label(caption(key), "heading", tip=tip))
                layout.addRow(group)
            else:
                entry = self.entries[name, key] = Entry(key, field.annotation, tip)
                if isinstance(entry.editor, QLineEdit):
                    entry.editor.setPlaceholderText("not set" * (field.default is None))
                entry.edited.connect(self.changed)
                layout.addRow(label(caption(key), tip=tip), entry.editor)
        return card("", label(type(section).__doc__ or "", "muted", wrap=True), layout, None)
