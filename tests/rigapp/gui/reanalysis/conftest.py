import json

import oslex
import pytest
from PySide6.QtWidgets import QApplication
from typer.testing import CliRunner

from rigapp.cli.app import app as commands
from rigapp.gui.widgets import dialogs


@pytest.fixture
def opened(app):
    """Open a file, bring a view to the front, and return the workspace."""

    def open_file(path, view="Signals"):
        app.shell.open_recording(path)
        app.settle()
        workspace = app.pages["Reanalyse"].workspace
        workspace.show_view(view)
        app.settle()
        return workspace

    return open_file


@pytest.fixture
def sweep(write_run, tmp_path):
    return write_run(tmp_path / "it's a $run & more.h5", 0.0, 0.004, 0.008)


@pytest.fixture
def copied_command_gives():
    """Run the command that the window copies, without the cache that the two share, and return its JSON."""

    def run(workspace):
        workspace.copy.click()
        program, *words = oslex.split(QApplication.clipboard().text())
        assert program == "rigapp"
        done = CliRunner().invoke(commands, [*words, "--json", "--no-cache"], catch_exceptions=False)
        assert done.exit_code == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def export(app, monkeypatch):
    """Choose a line of the Export menu, and answer its dialog with a path."""

    def choose(workspace, words, path):
        monkeypatch.setattr(dialogs, "file_to_save", lambda *_, **__: path)
        workspace.export_menu.fill()
        (action,) = [action for action in workspace.export_menu.actions() if words in action.text()]
        action.trigger()
        app.settle()
        return path

    return choose
