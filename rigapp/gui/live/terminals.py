"""A picture of the card, with what goes to each of its terminals. They are named as NI labels them."""

import re
from collections import defaultdict

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from rigapp.gui import theme
from rigapp.gui.figures.card import write
from rigapp.model.rig import Rig
from rigapp.studies.presentation import Colour

Lead = tuple[str, str, Colour]
"""The card's terminal, what it goes to, and the colour of the wire."""

_ROW, _TOP, _CARD_WIDTH, _WIRE = 22, 44, 150, 22
_PINS = {"up_down": "U/D", "increment": "INC", "chip_select": "CS"}


def analog_leads(rig: Rig) -> list[Lead]:
    leads: list[Lead] = []
    for k, (pin, name, recorded) in enumerate(zip(rig.card.inputs, rig.channels, rig.inputs, strict=True)):
        circuit = "output" if recorded.circuit is None else f"circuit {recorded.circuit + 1}"
        leads.append((f"AI {pin}", f"{name}, {circuit}", theme.channel_colour(k)))
        if rig.card.terminal == "DIFF":
            leads.append((f"AI {pin + 8}", f"ground at {name}", "grey"))
    ground = "AI SENSE" if rig.card.terminal == "NRSE" else "AI GND"
    return [*leads, (ground, "the bench's ground", "grey")]


def control_leads(rig: Rig) -> list[Lead]:
    ends = defaultdict(list)
    for name, section in rig.control_sections.items():
        for key, value in section:
            if isinstance(value, str) and re.search(r"(port\d+/line|ao)\d+$", value):
                terminal = re.sub(r"port(\d+)/line", r"P\1.", value).replace("ao", "AO ")
                ends[terminal].append(f"{_PINS[key]} of {name}" if key in _PINS else name)
    leads: list[Lead] = [(terminal, ", ".join(names), "ink") for terminal, names in ends.items()]
    leads.append(("D GND", "the chips' ground", "grey"))
    if rig.outputs:
        leads.append(("AO GND", "the bench's ground", "grey"))
    return leads


class Terminals(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.sides: tuple[list[Lead], list[Lead]] = [], []
        self._device = ""

    def show_rig(self, rig: Rig) -> None:
        self.sides, self._device = (analog_leads(rig), control_leads(rig)), rig.card.device
        self.setMinimumHeight(_TOP + _ROW * (1 + max(map(len, self.sides))))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        body = QRectF(0.44 * self.width() - _CARD_WIDTH / 2, 6, _CARD_WIDTH, self.minimumHeight() - 16)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.muted))
            painter.setBrush(QColor(colours.highlight))
            painter.drawRoundedRect(body, 6, 6)
            write(painter, QRectF(body.left(), 12, _CARD_WIDTH, _ROW), self._device, colour=colours.text)
            for leads, edge, outwards in zip(self.sides, (body.left(), body.right()), (-1, 1), strict=True):
                for place, lead in enumerate(leads):
                    self._paint_lead(painter, lead, edge, outwards, _TOP + _ROW * (place + 0.5))

    def _paint_lead(self, painter: QPainter, lead: Lead, edge: float, outwards: int, y: float) -> None:
        def between(first: float, second: float) -> QRectF:
            return QRectF(min(first, second), y - _ROW / 2, abs(second - first), _ROW)

        terminal, end, colour = lead
        wire, ink = QLineF(edge, y, edge + outwards * _WIRE, y), theme.colours().text
        painter.setPen(QPen(QColor(theme.colour(colour)), 2))
        painter.setBrush(QColor(theme.colours().surface))
        painter.drawLine(wire)
        painter.drawEllipse(wire.p1(), 4, 4)
        inner, outer = (Qt.AlignmentFlag.AlignRight, Qt.AlignmentFlag.AlignLeft)[::outwards]
        write(painter, between(edge - outwards * 9, edge - outwards * _CARD_WIDTH / 2), terminal, inner, ink)
        write(painter, between(wire.x2() + outwards * 5, self.width() * (outwards > 0)), end, outer, ink)
