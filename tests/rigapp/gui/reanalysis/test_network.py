import json
import threading
from dataclasses import replace
from functools import partial

import networkx as nx
import numpy as np
import pytest
from PySide6.QtCore import Qt

import rigapp
from analysis.links import inference
from analysis.links.scoring import best_threshold, pair_values
from rigapp.formats.options import WiringOptions
from rigapp.gui.widgets import dialogs, wiring_file
from rigapp.model.recording import Input

WIRING = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4)]


def drawn(view):
    return sorted(link for link, kind in view.network.roles.items() if kind not in ("missing", "intended"))


def use_cc_at_step(app, workspace, step):
    workspace.choices.method.choice.setCurrentText("cc")
    workspace.step_bar.slider.setValue(step)
    app.settle()
    return workspace.view


def test_a_sweep_shows_its_pooled_network_and_then_each_step(app, opened, sweep, copied_command_gives):
    workspace = opened(sweep, "Network")
    view = workspace.view
    assert view.network.roles == dict.fromkeys(WIRING, "found")
    assert "TPR 1, FPR 0" in view.panes.words.text
    assert view.result().to_json() == copied_command_gives(workspace)
    workspace.step_bar.all_steps.click()
    assert app.shell.tasks.idle
    assert drawn(view) == []
    workspace.step_bar.move_by(1)
    assert view.result().to_json() == copied_command_gives(workspace)


def test_the_copied_command_repeats_every_choice(
    app, opened, sweep, tmp_path, monkeypatch, copied_command_gives
):
    workspace = opened(sweep)
    workspace.view.mark.click()
    workspace.view.leave_out_of_all.click()
    workspace.omissions.channels.item(1).setCheckState(Qt.CheckState.Unchecked)
    (tmp_path / "links.txt").write_text("1 2\n1 3\n3 4\n")
    monkeypatch.setattr(dialogs, "file_to_open", lambda *_: tmp_path / "links.txt")
    monkeypatch.setattr(wiring_file, "ask_options", lambda *_: WiringOptions(first_node=1))
    workspace.file_card.choose_truth()
    app.settle()
    workspace.choices.method.forms["cc"].set_values(
        {"observable": "phase", "threshold": "paper", "max_lag": 20}
    )
    workspace.show_view("Network")
    view = use_cc_at_step(app, workspace, 2)
    view.nudge(1)
    document = copied_command_gives(workspace)
    assert document == view.result().to_json()
    assert (document["channels"], document["truth"]) == (list("acde"), [[0, 1], [1, 2]])
    assert document["options"] == {"observable": "phase", "threshold": "paper", "max_lag": 20}
    assert document["links"] == [list(link) for link in drawn(view)]
    np.testing.assert_allclose(view.matrix.item.values, document["steps"][0]["scores"])


def test_a_true_wiring_numbers_the_circuits_and_not_their_other_variables(
    app, opened, sweep, tmp_path, monkeypatch
):
    workspace = opened(sweep)
    inputs = (Input("x", 0), Input("y", 0), Input("x", 1), Input("y", 1), Input("x", 2))
    choices = workspace.choices
    choices.set_opened(replace(choices.opened, whole=replace(choices.opened.whole, inputs=inputs)))
    (tmp_path / "links.txt").write_text("1 2\n2 3\n1 3\n")
    monkeypatch.setattr(dialogs, "file_to_open", lambda *_: tmp_path / "links.txt")
    workspace.file_card.choose_truth()
    app.settle()
    assert choices.opened.whole.wiring == [(0, 2), (0, 4), (2, 4)]


def test_the_network_follows_a_dragged_threshold_which_is_marked_as_not_blind(app, qtbot, opened, sweep):
    view = use_cc_at_step(app, opened(sweep, "Network"), 1)
    own, plot = drawn(view), view.sorted
    rising = np.sort(pair_values(view.matrix.item.values))
    app.grab()

    def point(level):
        return plot.point_at(4.5, level).toPoint()

    canvas, start, end = plot.view.viewport(), point(rising[-2]), point(rising[:2].mean())
    qtbot.mouseMove(canvas, start)
    qtbot.mousePress(canvas, Qt.MouseButton.LeftButton, pos=start)
    for place in ((start + end) / 2, end):
        qtbot.wait(20)
        qtbot.mouseMove(canvas, place)
    during = drawn(view)
    qtbot.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=end)
    assert len(during) == (rising > plot.item.marks[0].at).sum() >= 8
    assert view.network.title == "Threshold set by hand with the truth in view"
    qtbot.keyClick(app, Qt.Key.Key_T)
    assert "tuned against the truth" in view.panes.words.text
    assert view.result().cut == best_threshold(view.result().scores, WIRING).threshold
    qtbot.keyClick(app, Qt.Key.Key_R)
    assert (drawn(view), view.result().cut) == (own, None)


def test_a_click_on_a_pair_shows_the_lag_curve_that_its_score_is_the_peak_of(app, qtbot, opened, sweep):
    view = use_cc_at_step(app, opened(sweep, "Network"), 1)
    qtbot.mouseClick(
        view.matrix.canvas, Qt.MouseButton.LeftButton, pos=view.matrix.cell(2, 3).center().toPoint()
    )
    app.settle()
    assert view.lag_curve.title == "Lag curve: c and d, step 2"
    assert view.lag_curve.item.curves[0].y.max() == pytest.approx(view.matrix.item.values[2, 3])


def test_a_bad_option_is_explained_in_place_of_a_stale_result(app, qtbot, opened, sweep):
    workspace = opened(sweep, "Network")
    use_cc_at_step(app, workspace, 1)
    windows = workspace.choices.method.forms["cc"].entries["windows"].editor
    for text, problem in (("many", "Windows cannot be 'many'"), ("0", "windows must be"), ("5", None)):
        windows.setText(text)
        qtbot.keyClick(windows, Qt.Key.Key_Return)
        app.settle()
        assert workspace.view.isVisible() == (problem is None)
        assert problem is None or problem in workspace.notice.text


def test_inference_can_be_cancelled_and_run_again(app, qtbot, opened, sweep, monkeypatch):
    workspace = opened(sweep)
    with monkeypatch.context() as patch:
        patch.setattr(inference, "infer", endless)
        workspace.show_view("Network")
        qtbot.waitUntil(lambda: "Analysing" in workspace.notice.text)
        app.task_bar.cancel_button.click()
        app.settle()
    assert "Cancelled" in workspace.notice.text
    workspace.retry.click()
    app.settle()
    assert drawn(workspace.view) == WIRING


def endless(x, progress, **options):
    while not threading.Event().wait(0.005):
        progress(0.5)


def test_results_network_and_samples_are_exported(app, opened, sweep, export, tmp_path):
    workspace = opened(sweep, "Network")
    assert json.loads(export(workspace, "in full", tmp_path / "a.json").read_text())["method"] == "circuit"
    assert len(export(workspace, "table", tmp_path / "a.csv").read_text().splitlines()) == 4
    assert (
        len(nx.read_graphml(export(workspace, "GRAPHML", tmp_path / "a.graphml")).to_undirected().edges) == 5
    )
    workspace.view.tune.click()
    assert "tuned against the truth" in export(workspace, "table", tmp_path / "a.csv").read_text()
    workspace.omissions.channels.item(0).setCheckState(Qt.CheckState.Unchecked)
    assert rigapp.load(export(workspace, "samples", tmp_path / "a.npz")).channels == list("bcde")
    before = sweep.read_bytes()
    export(workspace, "table", sweep)
    assert "the recording itself" in app.shell.banner.text
    assert sweep.read_bytes() == before


def test_the_report_follows_the_choices_in_the_window(app, opened, write_run, export, tmp_path, monkeypatch):
    monkeypatch.setattr(rigapp, "write_report", partial(rigapp.write_report, brief=True))
    workspace = opened(write_run(tmp_path / "one.h5", 0.004))
    workspace.omissions.channels.item(0).setCheckState(Qt.CheckState.Unchecked)
    page = export(workspace, "Report", tmp_path / "report.html")
    assert "3 links among 4 channels, exactly as intended" in page.read_text("utf-8")
    assert str(page) in app.shell.banner.text
