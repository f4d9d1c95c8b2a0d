"""Save a figure through the report's renderer, after a look at what the file will hold."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QApplication, QCheckBox, QDialog, QDoubleSpinBox, QSpinBox, QWidget

from analysis.signals.sampling import Progress
from rigapp.errors import explain
from rigapp.gui.settings import Settings
from rigapp.gui.tasks import Tasks
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import button, column, label, row, set_tip
from rigapp.storage.safe_write import write_bytes
from rigapp.studies.presentation import Figure, Map, Panels, Plot, Rows

Numbers = tuple[Sequence[str], Rows]
_KINDS = "Vector (*.pdf);;Vector (*.svg);;Image (*.png)"
_PREVIEW = (860, 480)
# In a narrower panel, the numbers on the axis run into one another.
_PANEL_MM_PER_PT = 5


class ExportDialog(QDialog):
    """Holds the figure as it was when the dialog opened, however a live view moves on."""

    def __init__(
        self, parent: QWidget, title: str, figure: Figure, numbers: Numbers, whole: Panels | None
    ) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(f"Export: {title}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._title, self._figure, self._image = title, figure, QImage()
        self._whole, self._settings = whole, Settings()
        self.tasks = Tasks(self, lambda error: self.preview.setText(explain(error)))
        self.preview = label("Drawing…", "muted", wrap=True)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setFixedSize(*_PREVIEW)
        self.width_mm = QSpinBox(minimum=40, maximum=400, singleStep=2, suffix=" mm")
        self.width_mm.setValue(self._settings.get("export/width_mm", 86))
        set_tip(self.width_mm, "A journal's column is 86 mm wide, and its page 178 mm")
        self.font_pt = QDoubleSpinBox(minimum=4, maximum=24, decimals=1, suffix=" pt")
        self.font_pt.setValue(self._settings.get("export/font_pt", 8.0))
        self.log_x, self.log_y = QCheckBox("Log x"), QCheckBox("Log y")
        for tick, side in ((self.log_x, "x"), (self.log_y, "y")):
            tick.setEnabled(isinstance(figure, Plot | Map) and getattr(figure, side).ticks is None)
            tick.setChecked(tick.isEnabled() and getattr(figure, side).log)
            tick.toggled.connect(self._redraw)
        self.titled = QCheckBox("Title")
        self.titled.setChecked(True)
        self.titled.toggled.connect(self._redraw)
        self.all_panels = QCheckBox("All panels")
        self.all_panels.toggled.connect(self._redraw)
        for box in (self.width_mm, self.font_pt):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self._redraw)
        self.copy = button(
            "Copy image", "To the clipboard", lambda: QApplication.clipboard().setImage(self._image)
        )
        self.numbers = button(
            "Numbers…",
            "Save them as CSV",
            lambda: save_numbers(
                self, title, whole.numbers() if whole and self.all_panels.isChecked() else numbers
            ),
        )
        self.save = button("Save…", "As PDF, SVG or PNG", self._save, "primary")
        for each in (self.copy, self.numbers, self.save):
            each.setAutoDefault(False)
        choices = (
            label("Width"),
            self.width_mm,
            label("Font"),
            self.font_pt,
            self.log_x,
            self.log_y,
            self.titled,
            self.all_panels,
        )
        self.setLayout(
            column(self.preview, row(*choices, None, self.copy, self.numbers, self.save), margin=10)
        )
        self.all_panels.setVisible(whole is not None)
        self.finished.connect(self.tasks.close)
        self._redraw()

    def _chosen(self) -> Figure:
        figure = replace(self._figure, title=self._title)
        if self._whole and self.all_panels.isChecked():
            fitting = int(self.width_mm.value() / (_PANEL_MM_PER_PT * self.font_pt.value())) or 1
            figure = replace(self._whole, columns=min(self._whole.columns, fitting))
        return figure if self.titled.isChecked() else replace(figure, title="")

    def _style(self) -> dict[str, Any]:
        style: dict[str, Any] = {"width_mm": self.width_mm.value(), "font_pt": self.font_pt.value()}
        for name, value in style.items():
            self._settings.set(f"export/{name}", value)
        return style | {"log_x": self.log_x.isChecked(), "log_y": self.log_y.isChecked()}

    def _redraw(self) -> None:
        def draw(progress: Progress) -> QImage:
            from rigapp.output.figures import Style, render

            return QImage.fromData(render(figure, [".png"], Style(**style), dpi=150)[".png"])

        figure, style = self._chosen(), self._style()
        self.copy.setEnabled(False)
        self.tasks.start("Drawing the preview", draw, self._show, key="preview")

    def _show(self, image: QImage) -> None:
        self._image, density = image, self.devicePixelRatio()
        fit = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        picture = QPixmap.fromImage(image.scaled(self.preview.size() * density, *fit))
        picture.setDevicePixelRatio(density)
        self.preview.setPixmap(picture)
        self.copy.setEnabled(True)

    def _save(self) -> None:
        def save(path: Path) -> None:
            from rigapp.output.figures import Style, render
            from rigapp.output.result_files import check_suffix

            check_suffix(path)
            (content,) = render(figure, [path.suffix.lower()], Style(**style)).values()
            write_bytes(path, content, replace=True)

        figure, style = self._chosen(), self._style()
        if path := dialogs.file_to_save(self, "Export", f"{_stem(self._title)}.pdf", _KINDS):
            self.tasks.start(f"Writing {path.name}", lambda progress: save(path), lambda _: self.accept())


def save_numbers(parent: QWidget, title: str, numbers: Numbers) -> None:
    from rigapp.formats.tables import write_csv

    if path := dialogs.file_to_save(parent, "Export", f"{_stem(title)}.csv"):
        write_csv(path, *numbers)


def _stem(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower()).strip("-")[:60] or "figure"
