import threading

import pytest

from rigapp.gui.main_window import MainWindow


@pytest.fixture(autouse=True)
def no_leaked_thread():
    before = set(threading.enumerate())
    yield
    assert not [thread for thread in set(threading.enumerate()) - before if not thread.daemon]


@pytest.fixture
def window_with(qtbot):
    """Show a window with the pages that `make(shell)` returns, and close it after the test."""
    windows = []

    def show(make=lambda shell: [], rig=None):
        window = MainWindow(rig)
        windows.append(window)
        window.add_pages(make(window.shell))
        with qtbot.waitActive(window):
            window.show()
        window.start_pages()
        return window

    yield show
    for window in windows:
        window.close_without_asking()
        window.deleteLater()
