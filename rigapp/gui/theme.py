"""The window's one design, in light and dark.

A widget gets its look from a `role` property, which the style sheet reads. One that paints itself takes
its colours from `colours()`, and one that must be restyled by hand uses `follow`.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from rigapp.studies.presentation import Colour, Line

# The colours of the files' figures, shifted to a middle lightness so that one set reads on both backgrounds.
_SHADES: dict[Colour, str] = {
    "blue": "#2a85cc",
    "red": "#dd5a10",
    "green": "#009e73",
    "orange": "#dd9200",
    "purple": "#cc79a7",
    "sky": "#4fb0e5",
    "grey": "#868e9b",
}
_CHANNEL_COLOURS: tuple[Colour, ...] = ("blue", "orange", "green", "purple", "red", "sky")
DASHES: dict[Line, Qt.PenStyle] = {
    "solid": Qt.PenStyle.SolidLine,
    "dashed": Qt.PenStyle.DashLine,
    "dotted": Qt.PenStyle.DotLine,
}


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    highlight: str
    error: str
    error_surface: str
    warning: str
    warning_surface: str


LIGHT = Colours(
    window="#eef0f4",
    surface="#ffffff",
    border="#ccd2db",
    text="#1b212b",
    muted="#5a6473",
    accent="#0b68b0",
    on_accent="#ffffff",
    highlight="#dcebf8",
    error="#a83c00",
    error_surface="#fde8db",
    warning="#7d5300",
    warning_surface="#fcf1d3",
)
DARK = Colours(
    window="#14181e",
    surface="#1e242d",
    border="#39424f",
    text="#e4e8ee",
    muted="#9ba5b4",
    accent="#5db1ef",
    on_accent="#0c1520",
    highlight="#24405a",
    error="#ff9d66",
    error_surface="#452515",
    warning="#f2c14e",
    warning_surface="#3d3214",
)


class _Choice(QObject):
    changed = Signal()
    colours = LIGHT


_choice = _Choice()


def colours() -> Colours:
    return _choice.colours


def is_dark() -> bool:
    return _choice.colours is DARK


def colour(name: Colour) -> str:
    return colours().text if name == "ink" else _SHADES[name]


def channel_colour(position: int) -> Colour:
    return _CHANNEL_COLOURS[position % len(_CHANNEL_COLOURS)]


def tint(shade: str, opacity: float) -> QColor:
    tinted = QColor(shade)
    tinted.setAlphaF(opacity)
    return tinted


def follow(restyle: Callable[[], None]) -> None:
    """Call a widget's method now and at each change of theme, for as long as the widget lives."""
    _choice.changed.connect(restyle)
    restyle()


def set_role(widget: QWidget, role: str) -> None:
    """Give a widget one of the looks in `theme.qss`."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().polish(widget)


def apply(dark: bool) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    chosen = DARK if dark else LIGHT
    if chosen is _choice.colours and application.styleSheet():
        return
    _choice.colours = chosen
    if not application.styleSheet():
        application.setStyle("Fusion")
    # Going from one sheet straight to another takes Qt four times as long.
    application.setStyleSheet("")
    application.setPalette(_palette(chosen))
    sheet = Template(Path(__file__).with_suffix(".qss").read_text("utf-8"))
    tick = Path(__file__).with_name("tick.svg").as_posix()
    application.setStyleSheet(sheet.substitute(asdict(chosen), **_SHADES, tick=tick))
    _choice.changed.emit()


def system_is_dark() -> bool:
    return QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.surface), QColor(chosen.window))
    for shade, roles in (
        (chosen.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (chosen.surface, (role.Base, role.Button, role.ToolTipBase)),
        (chosen.window, (role.AlternateBase,)),
        (chosen.muted, (role.PlaceholderText,)),
        (chosen.accent, (role.Highlight, role.Link, role.Accent)),
        (chosen.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(shade))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(_SHADES["grey"]))
    return palette
