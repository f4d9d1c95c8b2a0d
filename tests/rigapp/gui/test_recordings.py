import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit

from rigapp.formats.loading import find_recordings
from rigapp.storage import catalogue, opening
from rigapp.storage.folders import user_folder
from rigapp.storage.logbook import SavedCheck, save_check
from rigapp.storage.ownership import owning


@pytest.fixture
def folder(write_run):
    data = user_folder("data")
    write_run(data / "ring.h5", 0.004, 0.008, note="New <b>Supply</b>", day=2)
    write_run(data / "star.h5", 0.004, day=3, planned=1)
    (data / "old").mkdir()
    (data / "old" / "scope.csv").write_text("1,2\n3,4\n")
    return data


def names(entries):
    return [entry.path.replace("\\", "/").rsplit("/", 1)[1] for entry in entries]


def test_the_catalogue_describes_runs_and_finds_them_by_every_word(folder):
    entries = catalogue.scan(find_recordings([folder]))
    ring, star = (catalogue.search(entries, name)[0] for name in ("ring.h5", "star.h5"))
    assert (ring.state, ring.steps, ring.seconds, ring.taps) == ("finished", 2, 0.6, "8 to 16")
    assert star.state == "interrupted"
    assert names(catalogue.search(entries, "2025-03 simulated")) == ["star.h5", "ring.h5"]
    assert names(catalogue.search(entries, "supply SWEEP")) == ["ring.h5"]
    assert catalogue.search(entries, "supply interrupted") == []
    assert catalogue.remembered() == entries


def test_only_a_run_that_changed_is_read_again(folder, write_run, monkeypatch):
    catalogue.scan(find_recordings([folder]))
    (folder / "star.h5").unlink()
    write_run(folder / "star.h5", 0.004, 0.008)
    (folder / "old" / "scope.csv").unlink()
    read, stored = [], opening.StoredRun
    monkeypatch.setattr(opening, "StoredRun", lambda path: read.append(path.name) or stored(path))
    assert [entry.state for entry in catalogue.scan(find_recordings([folder]))] == ["finished", "finished"]
    assert read == ["star.h5"]


def test_bad_runs_missing_folders_and_a_damaged_index_do_not_hide_the_rest(folder, tmp_path):
    (folder / "torn.h5.journal").write_bytes(b"not a journal")
    (user_folder("cache") / "catalogue.json").write_text('[{"path": ')
    with owning(folder / "star.h5"):
        entries = catalogue.scan(find_recordings([folder, tmp_path / "gone"]))
    states = dict(zip(names(entries), (entry.state for entry in entries), strict=True))
    assert states == {"ring.h5": "finished", "star.h5": "running", "torn.h5": "unreadable", "scope.csv": None}
    assert catalogue.search(catalogue.scan(find_recordings([folder])), "star.h5")[0].state == "interrupted"


def test_typing_finds_a_run_and_enter_opens_it(folder, app, qtbot):
    page = app.pages["Recordings"]
    app.settle()
    assert len(page.table.rows) == 3
    qtbot.keyClicks(page.query, "simulated")
    qtbot.keyClick(page.query, Qt.Key.Key_Down)
    assert "Note: New <b>Supply</b>" in page.details.toPlainText()
    assert len(page.wiring.roles) == 5
    qtbot.keyClick(page.query, Qt.Key.Key_Return)
    app.settle()
    assert app.current_title == "Reanalyse"
    assert app.pages["Reanalyse"].workspace.choices.opened.path == folder / "ring.h5"


def test_sorting_keeps_the_chosen_run_and_puts_the_unknown_last(folder, app):
    page = app.pages["Recordings"]
    app.settle()
    page.table.selectRow(1)
    page.table.horizontalHeader().setSortIndicator(5, Qt.SortOrder.DescendingOrder)
    assert [row[5] for row in page.table.rows] == [2, 1, None]
    assert names([page.shown[page.table.selected]]) == ["star.h5"]


def test_a_folder_of_recordings_that_is_opened_is_listed_and_remembered(app, write_run, tmp_path):
    page = app.pages["Recordings"]
    app.settle()
    assert "No recordings yet" in page.notice.text
    shutil.copy(write_run(tmp_path / "a.h5", 0.004), tmp_path / "b.h5")
    app.shell.open_recording(tmp_path)
    app.settle()
    assert app.current_title == "Recordings"
    assert names(page.shown) == ["a.h5", "b.h5"]
    page.query.setText("nothing of the kind")
    assert "Nothing matches" in page.notice.text
    assert page.save_state()["folders"] == [str(tmp_path)]


def test_tags_notes_and_saved_checks_are_kept_with_the_runs(folder, app, qtbot):
    save_check(
        SavedCheck(
            kind="check", simulated=True, summary="Unfit.", problems=["x3"], text="x3 is dead", result={}
        )
    )
    page = app.pages["Recordings"]
    page.query.setText("star")
    page.rescan()
    app.settle()
    qtbot.keyClicks(page.entry.tags, "paper, fig2\r")
    app.settle()
    qtbot.keyClicks(page.entry.note, "rewired\r")
    app.settle()
    page.query.setText("fig2 rewired")
    assert [(row[0], row[9]) for row in page.table.rows] == [("star.h5", "paper, fig2")]
    page.query.setText("check.json")
    assert [row[10] for row in page.table.rows] == [1]
    page.open_selected()
    assert app.findChild(QDialog).findChild(QPlainTextEdit).toPlainText() == "x3 is dead"


def test_chosen_runs_are_overlaid_or_averaged(folder, write_run, app):
    write_run(folder / "ring-again.h5", 0.004, 0.008, links=[(0, 1)])
    page, compare = app.pages["Recordings"], app.pages["Compare"]
    page.query.setText("ring")
    page.rescan()
    app.settle()
    assert not page.compare_button.isEnabled()
    page.table.selectAll()
    page.compare_button.click()
    app.settle()
    plot = compare.panes.cards["order_parameter"]
    overlaid = plot.item.curves
    assert {curve.label for curve in overlaid} == {"ring", "ring-again"}
    compare.average.click()
    app.settle()
    assert plot.item.curves[0].y == pytest.approx((overlaid[0].y + overlaid[1].y) / 2)
    compare.average.click()
    compare.runs.item(0).setText(compare.runs.item(1).text())
    app.settle()
    name = compare.runs.item(1).text()
    assert [curve.label for curve in plot.item.curves] == [name, f"{name} (2)"]
