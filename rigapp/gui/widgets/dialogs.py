"""The few questions that have to be answered before anything else can happen."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QMessageBox, QPlainTextEdit, QWidget

from rigapp.gui.settings import Settings
from rigapp.gui.widgets.controls import column


def confirm(parent: QWidget, question: str, accept: str, refuse: str = "Cancel") -> bool:
    box = QMessageBox(QMessageBox.Icon.Question, "rigapp", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    accepting = box.addButton(accept, QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(refuse, QMessageBox.ButtonRole.RejectRole))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is accepting


def text_given(parent: QWidget, question: str) -> str:
    text, accepted = QInputDialog.getText(parent, "rigapp", question)
    return text.strip() if accepted else ""


def show_text(parent: QWidget, title: str, text: str) -> None:
    """Show what a command printed, with its columns in line."""
    dialog, page = QDialog(parent), QPlainTextEdit(text, readOnly=True)
    page.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(column(page, margin=8))
    dialog.resize(900, 560)
    dialog.show()


def file_to_open(parent: QWidget, title: str, kinds: str = "All files (*)") -> Path | None:
    dialog = QFileDialog(parent, title, filter=kinds, fileMode=QFileDialog.FileMode.ExistingFile)
    return _chosen(dialog)


def folder_to_open(parent: QWidget, title: str) -> Path | None:
    return _chosen(QFileDialog(parent, title, fileMode=QFileDialog.FileMode.Directory))


def file_to_save(
    parent: QWidget, title: str, name: str, kinds: str = "", *, replaces: bool = True
) -> Path | None:
    """Suggest `name`, whose suffix is added to a name typed without one.

    Replacing a file is confirmed, unless the caller never `replaces` one.
    """
    suffix = Path(name).suffix
    dialog = QFileDialog(parent, title, filter=kinds or f"{suffix[1:].upper()} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not replaces)
    return _chosen(dialog, name)


def _chosen(dialog: QFileDialog, name: str = "") -> Path | None:
    settings = Settings()
    dialog.setDirectory(settings.get("last_folder", str(Path.cwd())))
    dialog.selectFile(name)
    accepted = dialog.exec()
    dialog.deleteLater()
    if not accepted:
        return None
    path = Path(dialog.selectedFiles()[0])
    settings.set("last_folder", str(path.parent))
    return path
