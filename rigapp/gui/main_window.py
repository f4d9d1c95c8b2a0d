"""The frame around the pages: header, banner and status bar."""

import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QFrame, QMainWindow, QStackedWidget, QTabBar

from rigapp.gui import theme
from rigapp.gui.page import Page, Shell
from rigapp.gui.settings import Settings
from rigapp.gui.shortcuts import Listing, add_shortcut, keys_of, shortcut_dialog
from rigapp.gui.tasks import Tasks
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.controls import as_tip, button, column, label, panel, row
from rigapp.gui.widgets.messages import STATUS_HEIGHT, Banner
from rigapp.gui.widgets.status import SourceBadge, TaskBar

# What is left of a 1366 x 768 screen beside a task bar and a title bar.
FIRST_SIZE = (1340, 690)
_STATUS_MS = 6000


class _Relay(logging.Handler):
    """Passes on what the readers of files would print on a terminal."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._tell = tell

    def emit(self, record: logging.LogRecord) -> None:
        self._tell(record.getMessage())


class MainWindow(QMainWindow):
    recording_requested = Signal(Path)
    rig_requested = Signal(Path)
    _warned = Signal(str)

    def __init__(self, rig_path: Path | None = None) -> None:
        super().__init__()
        settings, banner = Settings(), Banner(self)
        theme.apply(settings.get("dark", theme.system_is_dark()))
        self.shell = Shell(
            tasks=Tasks(self, banner.error),
            banner=banner,
            settings=settings,
            source=SourceBadge(),
            rig_path=rig_path,
            open_recording=self.recording_requested.emit,
            open_rig=self.rig_requested.emit,
            show_page=self.show_page,
            show_status=self._show_status,
        )
        self.pages: dict[str, Page] = {}
        self._may_ask, self._closed = True, False
        self._tabs, self._stack = QTabBar(expanding=False, usesScrollButtons=False), QStackedWidget()
        self._tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._tabs.currentChanged.connect(self._stack.setCurrentIndex)
        body = column(self._make_header(), (self._stack, 1))
        body.setSpacing(0)
        self.setCentralWidget(panel(body))
        self.task_bar = TaskBar(self.shell.tasks)
        self.remark = label(role="muted")
        self._remark_expiry = QTimer(self, singleShot=True, interval=_STATUS_MS)
        self._remark_expiry.timeout.connect(self.remark.clear)
        for part in (self.remark, self.task_bar):
            self.statusBar().addPermanentWidget(part)
        self.statusBar().setFixedHeight(STATUS_HEIGHT)
        self._warned.connect(banner.warning)
        self._warnings = _Relay(self._warned.emit)
        logging.getLogger("rigapp.formats").addHandler(self._warnings)
        self.setWindowTitle("rigapp")
        self.setAcceptDrops(True)
        self._stack.setFocus()
        self.resize(*FIRST_SIZE)
        self.restoreGeometry(QByteArray.fromBase64(settings.get("geometry", "").encode()))
        add_shortcut(self, "Ctrl+O", "Open a recording", self.choose_recording)
        add_shortcut(self, "Ctrl+D", "Switch between light and dark", self.switch_theme)
        add_shortcut(self, "Esc", "Dismiss the message", banner.dismiss)
        add_shortcut(self, "F1", "List the shortcuts", self.show_shortcuts)
        add_shortcut(self, "Ctrl+Q", "Quit", self.close)

    def add_pages(self, pages: Sequence[Page]) -> None:
        for page in pages:
            self.pages[page.title] = page
            self._stack.addWidget(page)
            keys = f"Ctrl+{len(self.pages)}"
            self._tabs.setTabToolTip(self._tabs.addTab(page.title), as_tip(f"{page.hint} ({keys})"))
            add_shortcut(self, keys, f"Go to {page.title}", partial(self.show_page, page.title))
        for page in pages:
            try:
                page.restore_state(self.shell.settings.get(f"pages/{page.title}", {}))
            except Exception:
                # The settings may be another version's, and must never keep the window from opening.
                self.shell.banner.warning(
                    f"The saved settings of {page.title} could not be used. Check them."
                )
        if (last := self.shell.settings.get("page", "")) in self.pages:
            self.show_page(last)

    def start_pages(self) -> None:
        for page in self.pages.values():
            if not self._closed:
                with self.shell.banner.catching():
                    page.start()

    @property
    def current_title(self) -> str:
        return self._tabs.tabText(self._tabs.currentIndex())

    def show_page(self, title: str) -> None:
        self._tabs.setCurrentIndex(list(self.pages).index(title))

    def choose_recording(self) -> None:
        if path := dialogs.file_to_open(self, "Open a recording"):
            self.shell.open_recording(path)

    def switch_theme(self) -> None:
        theme.apply(not theme.is_dark())
        self.shell.settings.set("dark", theme.is_dark())

    def show_shortcuts(self) -> QDialog:
        listing: Listing = {"Everywhere": keys_of(self.actions())}
        for page in self.pages.values():
            listing = {**listing, **page.list_shortcuts()}
        dialog = shortcut_dialog(self, listing)
        dialog.show()
        return dialog

    def close_without_asking(self) -> None:
        self._may_ask = False
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        questions = [question for page in self.pages.values() if (question := page.close_question())]
        if questions and self._may_ask and not self._closed:
            agreed = dialogs.confirm(self, "\n\n".join(questions), "Stop and close", "Keep running")
            if not agreed and self._may_ask:
                event.ignore()
                return
        if self._closed:
            return
        self._closed = True
        logging.getLogger("rigapp.formats").removeHandler(self._warnings)
        # Each step runs whatever became of the one before, last listed first.
        with ExitStack() as steps:
            for page in self.pages.values():
                steps.callback(page.teardown)
            steps.callback(self.shell.tasks.close)
            steps.callback(self.hide)
            self._save_state()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.shell.open_recording(paths[0])
        if len(paths) > 1:
            self.shell.show_status(f"Opened the first of {len(paths)} files. Drop their folder to open all.")

    def _show_status(self, text: str) -> None:
        self.remark.setText(
            self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self.width() // 2)
        )
        self._remark_expiry.start()

    def _make_header(self) -> QFrame:
        theme.set_role(self._tabs, "pages")
        layout = row(
            label("rigapp", "title"),
            self._tabs,
            (self.shell.source, 1),
            button("Open…", "Open a recording, or drop one here (Ctrl+O)", self.choose_recording, "quiet"),
            button("Theme", "Switch between light and dark (Ctrl+D)", self.switch_theme, "quiet"),
            button("Keys", "List the shortcuts (F1)", self.show_shortcuts, "quiet"),
        )
        layout.setContentsMargins(14, 0, 8, 0)
        header = QFrame()
        theme.set_role(header, "header")
        header.setLayout(layout)
        return header

    def _save_state(self) -> None:
        settings = self.shell.settings
        settings.set("geometry", bytes(self.saveGeometry().toBase64().data()).decode())
        settings.set("page", self.current_title)
        for title, page in self.pages.items():
            settings.set(f"pages/{title}", page.save_state())
