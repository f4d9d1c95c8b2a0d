import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QStackedWidget

from rigapp.errors import RigappError
from rigapp.gui import theme
from rigapp.gui.page import Page
from rigapp.gui.widgets import dialogs
from rigapp.storage.folders import user_folder


class Counter(Page):
    title = "Counter"
    question, torn_down = None, 0

    def __init__(self, shell):
        super().__init__(shell)
        self.add_shortcut("Ctrl+K", "Count", self.add)

    def add(self):
        self.count += 1

    def save_state(self):
        return {"count": self.count}

    def restore_state(self, state):
        self.count = 0
        self.count += state.get("count", 0)

    def close_question(self):
        return self.question

    def teardown(self):
        self.torn_down += 1


class Other(Page):
    title = "Other"


def two_pages(shell):
    return [Counter(shell), Other(shell)]


def until_cancelled(progress):
    while True:
        progress(0.5)
        threading.Event().wait(0.002)


def press(qtbot, window, key):
    qtbot.keyClick(window, key, Qt.KeyboardModifier.ControlModifier)


def test_shortcuts_work_on_their_own_page_and_state_comes_back(qtbot, window_with):
    window = window_with(two_pages)
    was_dark = theme.is_dark()
    for key in "k2kd":
        press(qtbot, window, key)
    assert "Count" in [each.text() for each in window.show_shortcuts().findChildren(QLabel)]
    window.close_without_asking()
    theme.apply(was_dark)
    again = window_with(two_pages)
    assert (again.pages["Counter"].count, again.current_title, theme.is_dark()) == (1, "Other", not was_dark)


@pytest.mark.parametrize("text", ["\x00[[[", '[General]\ngeometry=7\n[pages]\nCounter="{\\"count\\": []}"'])
def test_damaged_settings_do_not_keep_the_window_shut(window_with, text):
    (user_folder("config") / "window.ini").write_text(text)
    assert window_with(two_pages).pages["Counter"].count == 0


def test_closing_asks_first_and_tears_down_once(window_with, monkeypatch):
    window = window_with(two_pages)
    page = window.pages["Counter"]
    page.question = "A sweep is running."
    window.shell.tasks.start("Waiting", until_cancelled)
    monkeypatch.setattr(dialogs, "confirm", lambda *_: False)
    assert not window.close()
    assert (page.torn_down, window.shell.tasks.idle) == (0, False)
    window.close_without_asking()
    window.close()
    assert (page.torn_down, window.shell.tasks.idle) == (1, True)


def test_a_result_comes_back_unchanged_on_the_windows_thread(qtbot, window_with):
    tasks, seen = window_with().shell.tasks, []
    tasks.start(
        "Work",
        lambda progress: {(0, 1): threading.current_thread()},
        lambda result: seen.extend([result[0, 1], threading.current_thread()]),
    )
    qtbot.waitUntil(lambda: tasks.idle)
    assert [thread is threading.main_thread() for thread in seen] == [False, True]


def test_the_newest_task_with_a_key_wins(qtbot, window_with):
    tasks, seen = window_with().shell.tasks, []
    tasks.start("First", until_cancelled, seen.append, stopped=lambda: seen.append("stopped"), key="k")
    tasks.start("Second", lambda progress: seen.append("ran"), key="k")
    tasks.start("Third", lambda progress: 3, seen.append, key="k")
    qtbot.waitUntil(lambda: tasks.idle)
    assert seen == [3]


def test_the_cancel_button_stops_work(qtbot, window_with):
    window, seen = window_with(), []
    window.shell.tasks.start("Long", until_cancelled, seen.append, stopped=lambda: seen.append("stopped"))
    assert window.task_bar.isVisible()
    window.task_bar.cancel_button.click()
    qtbot.waitUntil(lambda: seen == ["stopped"])
    assert not window.task_bar.isVisible()


@pytest.mark.parametrize(
    ("error", "shown", "details"),
    [(RigappError("<b>x</b>.h5 is absent."), "<b>x</b>.h5 is absent.", False), (KeyError(3), "fault", True)],
)
def test_a_failure_becomes_a_plain_message(qtbot, window_with, error, shown, details):
    window = window_with()
    shell, before = window.shell, window.centralWidget().findChild(QStackedWidget).geometry()

    def fail(progress):
        raise error

    shell.tasks.start("Failing", fail)
    qtbot.waitUntil(shell.banner.isVisible)
    assert shown in shell.banner.text
    assert window.centralWidget().findChild(QStackedWidget).geometry() == before, "the banner moves nothing"
    assert shell.banner.offer_button.isVisible() == details
    assert {each.textFormat() for each in shell.banner.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
