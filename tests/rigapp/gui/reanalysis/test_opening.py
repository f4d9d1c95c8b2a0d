import numpy as np
import pytest
from PySide6.QtCore import QEvent, QMimeData, QObject, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from rigapp.gui.reanalysis.workspace import TABS


@pytest.fixture
def bare_table(five_circuits, tmp_path):
    np.savetxt(tmp_path / "bare.dat", five_circuits(0.004).steps[0].signals, "%.4f")
    return tmp_path / "bare.dat"


def test_a_dropped_file_with_no_rate_asks_for_one(app, qtbot, bare_table, copied_command_gives):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(bare_table)])
    copy, left, plain = Qt.DropAction.CopyAction, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    app.dropEvent(QDropEvent(QPointF(), copy, data, left, plain))
    app.settle()
    page = app.pages["Reanalyse"]
    rate = page.reading_form.form.entries["rate_hz"].editor
    assert rate.hasFocus()
    assert "Rate (Hz)" in page.reading_form.message.text()
    qtbot.keyClicks(rate, "-5\r")
    assert "positive" in page.reading_form.message.text()
    rate.clear()
    qtbot.keyClicks(rate, "20000\r")
    app.settle()
    assert "5 channels at 20 kS/s" in page.workspace.file_card.facts.text()
    page.workspace.show_view("Network")
    app.settle()
    assert "roc" not in page.workspace.view.panes.cards
    assert copied_command_gives(page.workspace)["links"] == [
        list(k) for k in sorted(page.workspace.view.network.roles)
    ]


def test_a_file_that_cannot_be_read_says_why_and_leaves_the_open_one(app, opened, sweep, tmp_path):
    workspace = opened(sweep)
    app.shell.open_recording(tmp_path / "absent.h5")
    app.settle()
    assert "no such file" in app.shell.banner.text
    assert workspace.isVisible()
    assert workspace.choices.opened.path == sweep


def test_what_a_reader_warns_of_reaches_the_banner(app, opened, tmp_path):
    (tmp_path / "a.csv").write_text(
        "time (s),a,empty,b\n" + "".join(f"{k / 10},{k % 3},,{k % 5}\n" for k in range(40))
    )
    opened(tmp_path / "a.csv")
    assert (app.shell.banner.kind, "empty" in app.shell.banner.text) == ("warning", True)


def test_every_view_explains_a_single_channel_and_opens_no_stray_window(app, opened, tmp_path):
    shown = []

    class Watch(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and isinstance(watched, QWidget) and watched.isWindow():
                shown.append(watched)
            return False

    (tmp_path / "one.csv").write_text("time (s),a\n" + "".join(f"{k / 10},{k % 3}\n" for k in range(40)))
    watch = Watch()
    QApplication.instance().installEventFilter(watch)
    try:
        workspace = opened(tmp_path / "one.csv")
        assert workspace.view.plot.trace.values.shape == (40, 1)
        for title in list(TABS)[1:-1]:
            workspace.show_view(title)
            app.settle()
            assert workspace.notice.isVisible()
            assert "two channels" in workspace.notice.text or "one step" in workspace.notice.text
    finally:
        QApplication.instance().removeEventFilter(watch)
    assert shown == []


def test_a_run_that_grew_is_read_again_with_the_same_omissions(
    app, qtbot, opened, write_run, sweep, tmp_path
):
    path = write_run(tmp_path / "growing.h5", 0.004, planned=1)
    workspace = opened(path)
    assert "unfinished" in workspace.file_card.facts.text()
    workspace.omissions.channels.item(2).setCheckState(Qt.CheckState.Unchecked)
    app.settle()
    path.unlink()
    write_run(path, 0.004, 0.008)
    qtbot.keyClick(app, Qt.Key.Key_F5)
    app.settle()
    assert len(workspace.choices.opened.recording.steps) == 2
    assert workspace.choices.opened.recording.channels == list("abde")
    assert opened(sweep).choices.opened.recording.channels == list("abcde")


def test_the_list_of_shortcuts_is_whole_before_a_file_is_opened(app, opened, sweep):
    def listed():
        dialog = app.show_shortcuts()
        dialog.close()
        return [each.text() for each in dialog.findChildren(QLabel)]

    before = listed()
    assert {"The next step", "Mark a span", "Raise the threshold by one pair"} <= set(before)
    opened(sweep, "Network")
    assert listed() == before
