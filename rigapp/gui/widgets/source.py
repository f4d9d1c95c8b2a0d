"""The badge that says where signals come from."""

from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import clipped_label, label, row, set_tip

Source = Literal["none", "simulated", "real", "replay"]


class SourceBadge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._detail = clipped_label(role="muted")
        self._detail.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._badge = label()
        layout = row((self._detail, 1), self._badge)
        layout.setAlignment(self._badge, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(layout)
        self.set_source("none")

    @property
    def text(self) -> str:
        return self._badge.text()

    def set_source(self, source: Source, detail: str = "") -> None:
        """`detail` stands beside the badge: the device, the rig file or the recording."""
        self._badge.setText("NOT CONNECTED" if source == "none" else source.upper())
        set_role(self._badge, f"{source}-badge")
        self._detail.setText(detail)
        set_tip(self, detail)
