"""A rig's settings as a form, made from their declarations."""

import copy
import dataclasses
import typing
from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import BaseModel
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QTabWidget, QWidget

from rigapp.gui.live.rig_edits import Settings, add_control, remove_control
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import Part, button, card, column, label, panel, row, scrolling
from rigapp.gui.widgets.form import Entry, caption, form_layout
from rigapp.model.controls.kinds import KINDS
from rigapp.model.rig import Rig
from rigapp.model.wiring import LayerSection

_TABS = {
    "Card": ("card",),
    "Coupling": ("potentiometers", "coupling"),
    "Controls": (),
    "Circuits": ("circuits",),
    "Instruments": ("instruments",),
    "Simulator": ("simulator",),
}
# Lists of lists and of faults have editors of their own, or are kept as the file has them.
_NOT_IN_FORM = ("kind", "links", "one_way", "triangles", "faults", "parts", "own", "volts", "reading")
_CAPTIONS = {
    "address": "Where the card is",
    "device": "Name in NI MAX",
    "inputs": "Analog inputs (AI)",
    "records": "Signal on each input",
    "names": "Channel names",
    "terminal": "Terminal configuration",
    "range_v": "Input range (± V)",
    "rate_hz": "Sample rate (S/s)",
    "silent_below_v": "Power is off below (V)",
    "reconnect_s": "Wait for card or power (s)",
    "up_down": "U/D line",
    "increment": "INC line",
    "chip_select": "CS line",
    "minimum": "Setting at tap 0",
    "maximum": "Setting at tap 99",
    "table": "Setting at every tap",
    "settle_s": "Settling time (s)",
    "park_tap": "Parking tap",
    "calibration": "Calibration file",
    "speeds": "Relative speeds",
    "meter": "Multimeter's VISA address",
    "InstrumentSection.supply": "Supply's VISA address",
    "meter_serial": "Multimeter on RS-232",
    "supply_serial": "Supply on RS-232",
    "OutputSection.channel": "Analog output",
    "OutputSection.rate_hz": "Update rate (S/s)",
    "OutputSection.circuits": "Wired into circuits",
    "OutputSection.recorded": "Recorded on an input",
    "SwitchSection.circuits": "Circuits that it resets",
    "through": "Through the variable",
    "supply_v": "Supply voltage (± V)",
    "link_count": "Number of links",
    "three_body_ratio": "Three-body ratio K₃ / K",
    "tolerance": "Tolerance of the parts",
    "noise_v_per_sqrt_s": "Dynamical noise (V/√s)",
    "knee_width_v": "Width of the diode's knee (V)",
    "rail_v": "Op-amp rails (± V)",
    "coupled": "Coupled through",
    "filter_hz": "Anti-alias filter (Hz)",
    "gain_per_s": "Input gain (1/s)",
    "limit_v": "Limit (± V)",
    "reset_s": "Reset pulse (s)",
}


def _caption(kind: type, key: str) -> str:
    return _CAPTIONS.get(f"{kind.__name__}.{key}") or _CAPTIONS.get(key) or caption(key)


def _declared(kind: Any) -> Iterator[tuple[str, Any, str, Any]]:
    """The key, type, description and default of each setting."""
    if issubclass(kind, BaseModel):
        for key, field in kind.model_fields.items():
            yield (
                key,
                field.annotation,
                field.description or "",
                None if field.is_required() else field.default,
            )
    else:
        hints = typing.get_type_hints(kind, include_extras=True)
        for each in dataclasses.fields(kind):
            yield each.name, hints[each.name], each.metadata.get("help", ""), each.default


class SectionForm(QWidget):
    changed = Signal()

    def __init__(self, kind: type, skip: tuple[str, ...] = ()) -> None:
        super().__init__()
        self.entries: dict[str, Entry] = {}
        self._groups: dict[str, SectionForm] = {}
        self._defaults: Settings = {}
        self.setLayout(layout := form_layout())
        for key, annotation, tip, default in _declared(kind):
            if key in (*_NOT_IN_FORM, *skip):
                continue
            words, tip = _caption(kind, key), f"{tip}\nIn the rig file: {key}".strip()
            if dataclasses.is_dataclass(default) or isinstance(default, BaseModel):
                group = self._groups[key] = SectionForm(type(default))
                group.changed.connect(self.changed)
                layout.addRow(label(words, "heading", tip=tip))
                layout.addRow(group)
                continue
            entry = self.entries[key] = Entry(words, annotation, tip)
            self._defaults[key] = default
            if isinstance(entry.editor, QLineEdit):
                entry.editor.setPlaceholderText("not set" * (default is None))
            entry.edited.connect(self.changed)
            layout.addRow(label(words, tip=tip), entry.editor)

    def show_settings(self, settings: Settings) -> None:
        for key, entry in self.entries.items():
            entry.set(settings.get(key, self._defaults[key]))
        for key, group in self._groups.items():
            group.show_settings(settings.get(key, {}))

    def write_into(self, settings: Settings) -> None:
        settings |= {key: entry.get() for key, entry in self.entries.items()}
        for key, group in self._groups.items():
            group.write_into(settings.setdefault(key, {}))


class RigForm(QTabWidget):
    """Holds a draft, which need not be a valid rig on the way from one to another."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._draft: Settings = {}
        self.forms: dict[tuple[str, ...], SectionForm] = {}
        """By their place in the rig file, such as ("controls", "inter")."""
        self._named: dict[tuple[str, ...], tuple[type, QWidget]] = {}
        self._named_column = column()
        self.add_menu = QMenu(self)
        for kind in KINDS:
            self.add_menu.addAction(f"{kind.capitalize()}…", partial(self._add_control, kind))
        add = button("Add a control", "Anything that a plan can set, beside the coupling")
        add.setMenu(self.add_menu)
        about = label("Further banks of potentiometers, analog outputs and switches.", "muted", wrap=True)
        controls = column(card("", row((about, 1), add)), self._named_column)
        for title, names in _TABS.items():
            cards: list[Part] = [self._card((name,), type(getattr(Rig(), name))) for name in names]
            self.addTab(scrolling(panel(column(*(cards or [controls]), None))), title)

    def show_settings(self, settings: Settings) -> None:
        self._draft = settings
        named: dict[tuple[str, ...], type] = {
            ("controls", name): KINDS[keys["kind"]] for name, keys in settings["controls"].items()
        }
        named |= {("wiring", "layers", name): LayerSection for name in settings["wiring"]["layers"]}
        for place in [place for place, (kind, _) in self._named.items() if named.get(place) is not kind]:
            del self.forms[place]
            self._named.pop(place)[1].deleteLater()
        for place, kind in named.items():
            if place not in self._named:
                self._named[place] = kind, self._card(place, kind)
                self._named_column.addWidget(self._named[place][1])
        for place, form in self.forms.items():
            form.show_settings(_at(settings, place))

    def settings(self, but: tuple[str, ...] = ()) -> Settings:
        """The draft as it is typed. Raises the error that names a value of the wrong type."""
        settings = copy.deepcopy(self._draft)
        for place, form in self.forms.items():
            if place != but:
                form.write_into(_at(settings, place))
        return settings

    def _card(self, place: tuple[str, ...], kind: type) -> QWidget:
        form = self.forms[place] = SectionForm(kind, () if place[0] == "controls" else ("file",))
        form.changed.connect(self.changed)
        about = label((kind.__doc__ or "").partition("\n")[0], "muted", wrap=True)
        if len(place) == 1:
            return card("", about, form)
        remove = button("Remove", "Take it out of the rig", partial(self._remove, place), "quiet")
        heading = label(f"{'Control' if place[0] == 'controls' else 'Layer'} {place[-1]}", "heading")
        return card("", row((heading, 1), remove), about, form)

    def _add_control(self, kind: str) -> None:
        if name := dialogs.text_given(self, "The name of the control, such as inter or drive:"):
            add_control(settings := self.settings(), name, kind)
            self.show_settings(settings)
            self.changed.emit()

    def _remove(self, place: tuple[str, ...]) -> None:
        # What is typed in the section that goes need not be valid.
        settings = self.settings(but=place)
        if place[0] == "controls":
            remove_control(settings, place[-1])
        else:
            del settings["wiring"]["layers"][place[-1]]
        self.show_settings(settings)
        self.changed.emit()


def _at(settings: Settings, place: tuple[str, ...]) -> Settings:
    for key in place:
        settings = settings[key]
    return settings
