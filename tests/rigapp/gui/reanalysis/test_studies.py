import json
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

import rigapp
from analysis.models.three_body import simulate_phases
from rigapp.formats.series import InMemory
from rigapp.studies.table import STUDIES, Study

WIRING = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4)]


def test_links_are_drawn_against_coupling_and_a_row_leads_to_its_step(app, qtbot, opened, sweep):
    workspace = opened(sweep, "Links by step")
    view = workspace.view
    found = view.panes.cards["link_count"].item.curves[0]
    np.testing.assert_array_equal([found.x, found.y], [[0, 0.004, 0.008], [0, 5, 5]])
    view.table.table.selectRow(2)
    qtbot.keyClick(view.table.table, Qt.Key.Key_Return)
    assert (workspace.title, workspace.choices.chosen_step) == ("Network", 2)


def test_the_measures_of_a_vote_are_ticked_and_intersected(app, opened, sweep, copied_command_gives):
    workspace = opened(sweep)
    workspace.step_bar.move_by(1)
    workspace.show_view("Vote of measures")
    view = workspace.view
    entries = view.settings.forms[0].entries
    for entry, name in (("measures", "mi"), ("measures", "miop"), ("observables", "frequency")):
        entries[entry].editor.boxes[name].click()
    entries["rule"].editor.setCurrentText("intersect")
    app.settle()
    document = copied_command_gives(workspace)
    assert document == view.result().to_json()
    assert [(layer["measure"], layer["observable"]) for layer in document["layers"]] == [
        ("cc", "x"),
        ("cc", "phase"),
    ]
    assert document["links"] == np.argwhere(np.triu(view.panes.cards["votes"].item.values == 2)).tolist()


def test_a_link_cut_during_a_recording_is_located(opened, five_circuits, tmp_path, copied_command_gives):
    before, after = (
        five_circuits(0.004, samples=12_000),
        five_circuits(0.004, samples=12_000, links=WIRING[1:]),
    )
    x = np.vstack([before.steps[0].signals, after.steps[0].signals])
    path = rigapp.export(
        replace(before, steps=[rigapp.Step(samples=len(x), source=InMemory(x))]), tmp_path / "a.npz"
    )
    workspace = opened(path, "Links in time")
    view = workspace.view
    ((_, pair, kind, time_s, within_s),) = view.changes.table.rows
    assert (pair, kind) == ("a-b", "cut")
    assert abs(float(time_s) - 0.6) <= within_s
    assert view.network.roles[0, 1] == "missing"
    assert view.course.title == "a and b"
    view.timeline.dragged.emit(0)
    assert view.network.roles[0, 1] == "found"
    assert copied_command_gives(workspace) == view.result().to_json()


def test_synchrony_shows_both_legs_with_errors_over_repeats(
    app, opened, write_run, tmp_path, copied_command_gives
):
    workspace = opened(
        write_run(tmp_path / "loop.h5", *np.repeat([0.0, 0.004, 0.008, 0.004, 0.0], 2)), "Synchrony"
    )
    cards, document = workspace.view.panes.cards, copied_command_gives(workspace)
    for curve, leg in zip(cards["order_parameter"].item.curves, ("up", "down"), strict=True):
        assert (curve.label, curve.y.tolist()) == (leg, document["hysteresis"]["order_parameter"][leg])
        assert np.isfinite(curve.low).all()
    workspace.step_bar.slider.setValue(2)
    app.settle()
    locking = cards["phase_locking"]
    assert locking.item.values[0, 1] == pytest.approx(document["steps"][2]["phase_locking"][0][1])
    (enlarge,) = [each for each in cards["order_parameter"].findChildren(QPushButton) if each.isCheckable()]
    enlarge.click()
    assert not locking.isVisible()
    opened(write_run(tmp_path / "one.h5", 0.004), "Synchrony")
    assert locking.isVisible(), "an enlarged figure of a sweep gives way for a single step"


def test_curves_that_were_tuned_against_the_truth_are_titled_so(opened, write_run, tmp_path):
    panes = opened(write_run(tmp_path / "two.h5", 0.004, 0.008, samples=2000), "Methods compared").view.panes
    titles = [card.title for card in panes.cards.values()]
    assert titles == ["Every method, blind"] * 3 + ["Tuned, not blind: similarity of the signals"] * 3


def test_a_doubt_about_a_steps_label_comes_first(opened, write_run, tmp_path):
    path = write_run(tmp_path / "a.h5", 0.004, 0.008, doubted=0)
    for title in ("Network", "Synchrony"):
        workspace = opened(path, title)
        assert workspace.view.panes.words.text.startswith("The settings of step 1 are in doubt.")
    assert workspace.step_bar.place.text().endswith("in doubt")


def test_a_note_on_a_finished_run_is_listed_and_leaves_its_samples(app, qtbot, opened, write_run, tmp_path):
    before = write_run(tmp_path / "a.h5", 0.004, note="warm").read_bytes()
    workspace = opened(tmp_path / "a.h5")
    assert [mark.label for mark in workspace.view.plot.item.marks] == ["warm"]
    view = opened(tmp_path / "a.h5", "Logbook").view
    qtbot.keyClicks(view.entry.note, "x3 was loose\r")
    app.settle()
    assert [row[2] for row in view.panes.cards["events"].item.rows] == ["warm", "x3 was loose"]
    assert [mark.label for mark in view.panes.cards["timeline"].item.marks] == ["warm"]
    assert (tmp_path / "a.h5").read_bytes() == before


def test_three_body_couplings_of_phases_draw_and_export_as_a_hypergraph(
    app, opened, sweep, tmp_path, export, copied_command_gives
):
    data = simulate_phases("three-body", oscillators=6, duration=300, seed=2)
    table = np.column_stack([np.arange(len(data.phases)) * data.dt, data.phases])
    np.savetxt(tmp_path / "phases.csv", table, "%.5f", ",", header="time (s),a,b,c,d,e,f", comments="")
    workspace = opened(tmp_path / "phases.csv")
    workspace.show_view("Interaction type")
    view = workspace.view
    view.settings.forms[0].entries["phases"].editor.click()
    app.settle()
    assert view.panes.words.text.startswith("Three-body"), workspace.notice.text
    assert set(view.panes.cards["hypergraph"].roles) == {tuple(sorted(term[:3])) for term in data.three_body}
    assert copied_command_gives(workspace) == view.result().to_json()
    hif = json.loads(export(workspace, "HIF", tmp_path / "a.hif").read_text())
    assert len(hif["edges"]) == len(view.panes.cards["couplings"].item.rows)
    opened(sweep, "Interaction type")
    assert view.panes.words.text.startswith("Pairwise")
    assert sorted(view.panes.cards["hypergraph"].roles) == WIRING


def test_the_study_in_front_runs_alone_and_the_one_that_was_left_goes_on_after_it(
    app, qtbot, opened, sweep, monkeypatch
):
    workspace, run, running, ended, go = opened(sweep), Study.run, set(), [], threading.Event()

    def held(study, recording, *, progress, **keywords):
        running.add(study.name)
        try:
            while not go.wait(0.005):
                progress(0.0)
        finally:
            running.remove(study.name)
        ended.append(study.name)
        return run(study, recording, **keywords)

    monkeypatch.setattr(Study, "run", held)
    for name in ("health", "synchrony"):
        workspace.show_view(STUDIES[name].title)
        qtbot.waitUntil(lambda name=name: running == {name}, timeout=20_000)
    go.set()
    app.settle()
    assert ended == ["synchrony", "health"]


def test_every_view_has_its_tab_in_sight_on_a_small_screen(app, opened, sweep):
    app.resize(1280, 720)
    tabs = opened(sweep).tabs
    assert tabs.sizeHint().width() <= tabs.width()
