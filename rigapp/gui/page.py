"""How a page joins the window.

Derive from `Page`, lay out widgets in `__init__`, override the hooks that you need, and list the page in
`application.make_window`. Import heavy modules inside the work of a task, so that the window opens at once.

    class Notes(Page):
        title, hint = "Notes", "Write down what happened"

        def __init__(self, shell: Shell) -> None:
            super().__init__(shell)
            self.setLayout(column(label("...")))
            self.add_shortcut("Ctrl+N", "Add a note", self.add_note)
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from rigapp.gui.settings import Settings
from rigapp.gui.shortcuts import Listing, add_shortcut, keys_of
from rigapp.gui.tasks import Tasks
from rigapp.gui.widgets.messages import Banner
from rigapp.gui.widgets.status import SourceBadge


@dataclass(frozen=True, kw_only=True)
class Shell:
    """What the window offers its pages."""

    tasks: Tasks
    banner: Banner
    settings: Settings
    source: SourceBadge
    """The header's SIMULATED, REAL or REPLAY."""
    rig_path: Path | None
    """The rig file named on the command line."""
    open_recording: Callable[[Path], None]
    """Open a file on the Reanalyse page."""
    open_rig: Callable[[Path], None]
    """Connect with the rig of that file."""
    show_page: Callable[[str], None]
    """Bring the page with that title to the front."""
    show_status: Callable[[str], None]
    """Put a passing remark in the status bar."""


class Page(QWidget):
    title = ""
    hint = ""
    """The tooltip of the page's tab."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.shell = shell

    def add_shortcut(self, keys: str, text: str, act: Callable[[], object]) -> None:
        """Bind keys while this page is in front, and list them under F1."""
        add_shortcut(self, keys, text, act)

    def list_shortcuts(self) -> Listing:
        return {self.title: keys_of(self.findChildren(QAction))}

    def save_state(self) -> dict[str, Any]:
        """Return JSON values to keep until the next start. Called before any page's `teardown`."""
        return {}

    def restore_state(self, state: dict[str, Any]) -> None:
        """Take back what `save_state` gave, or an empty dict. Called once, when all pages exist."""

    def start(self) -> None:
        """Begin work, such as connecting. Called once, when the window is on the screen."""

    def close_question(self) -> str | None:
        """Return what to ask before the window closes, if closing would interrupt something."""
        return None

    def teardown(self) -> None:
        """Keep the data, and end the page's threads and processes. The tasks have ended by now."""
