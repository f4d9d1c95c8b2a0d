"""The result in a line, and under it the reason or what to do."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import card, clipped_label, column, label, set_tip

if TYPE_CHECKING:
    from rigapp.studies.network_results import NetworkStudy


class Verdict(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._heading, self._detail = clipped_label(role="heading"), label(role="muted", wrap=True)
        self._detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._detail.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        # Of one height, so that the figures under it stand still from step to step.
        self._detail.setFixedHeight(30)
        lines = column(self._heading, self._detail)
        lines.setSpacing(1)
        frame = card("", lines)
        frame.setContentsMargins(0, -4, 0, -6)
        self.setLayout(column(frame))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)

    @property
    def text(self) -> str:
        return f"{self._heading.text()}\n{self._detail.text()}"

    def say(self, heading: str, *details: str | None, doubtful: bool = False) -> None:
        lines = [line for line in details if line]
        self._heading.setText(heading)
        self._detail.setText(" ".join(lines))
        set_role(self._detail, "warning" if doubtful else "muted")
        set_tip(self, "\n".join(lines))

    def say_of_network(self, study: "NetworkStudy") -> None:
        from rigapp.studies.network_wording import evidence, headline

        if study.verdict == "ok":
            faulty = study.wiring_check is not None and not study.wiring_check.ok
            self.say(headline(study), *evidence(study), doubtful=faulty)
        else:
            self.say("Undetermined.", study.reason, *evidence(study), doubtful=True)
