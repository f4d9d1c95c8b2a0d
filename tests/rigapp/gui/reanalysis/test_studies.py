import json
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

import rigapp
from analysis.models.three_body import simulate_phases
from rigapp.formats.series import InMemory

WIRING = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4)]


def test_links_are_drawn_against_coupling_and_a_row_leads_to_its_step(app, qtbot, opened, sweep):
    workspace = opened(sweep, "Against coupling")
    view = workspace.view
    np.testing.assert_array_equal(view.links.curves["found"].getData(), [[0, 0.004, 0.008], [0, 5, 5]])
    np.testing.assert_allclose(view.strength.curves["mean"].yData, [0, 40, 80], atol=4)
    view.table.table.selectRow(2)
    qtbot.keyClick(view.table.table, Qt.Key.Key_Return)
    assert (workspace.view.title, workspace.choices.chosen_step) == ("Network", 2)


def test_layers_are_chosen_and_intersected(app, opened, sweep, copied_command_gives):
    workspace = opened(sweep)
    workspace.step_bar.move_by(1)
    workspace.show_view("Layers")
    view = workspace.view
    for name in ("mi", "miop", "frequency"):
        view.ticks[name].click()
    view.rule.editor.setCurrentText("intersect")
    app.settle()
    document = copied_command_gives(workspace)
    assert document == view.study().to_json()
    assert [row[0] for row in view.table.table.rows] == ["cc of x", "cc of phase"]
    assert document["links"] == np.argwhere(np.triu(view.votes.values == 2)).tolist()
    view.table.table.selectRow(1)
    assert view.layer.title == "Layer: cc of phase"
    view.ticks["cc"].click()
    assert "no layer" in workspace.notice.text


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
    ((pair, kind, time_s, within_s),) = view.changes.table.rows
    assert (pair, kind) == ("a-b", "cut")
    assert abs(time_s - 0.6) <= within_s
    assert view.network.kinds[0, 1] == "missing"
    assert view.timeline.numbers()[1][0][2] < view.timeline.numbers()[1][1][2]
    view.timeline.cursor_line.setValue(0)
    assert view.network.kinds[0, 1] == "as intended"
    assert copied_command_gives(workspace) == view.study().to_json()


def test_synchrony_shows_both_legs_of_a_sweep(opened, write_run, tmp_path, copied_command_gives):
    workspace = opened(write_run(tmp_path / "loop.h5", 0.0, 0.004, 0.008, 0.004, 0.0), "Synchrony")
    view, document = workspace.view, copied_command_gives(workspace)
    curves = view.plots["order_parameter"].curves
    assert curves["going up"].yData.tolist() == document["hysteresis"]["order_parameter"]["up"]
    assert curves["going down"].yData.tolist() == document["hysteresis"]["order_parameter"]["down"]
    workspace.step_bar.slider.setValue(2)
    assert view.locking.values[0, 1] == pytest.approx(document["steps"][2]["phase_locking"][0][1])
    (enlarge,) = [each for each in view.locking.findChildren(QPushButton) if each.isCheckable()]
    enlarge.click()
    assert (view.locking.isVisible(), view.frequencies.isVisible()) == (True, False)


def test_three_body_couplings_of_phases_draw_and_export_as_a_hypergraph(
    app, opened, sweep, tmp_path, export, copied_command_gives
):
    data = simulate_phases("three-body", oscillators=6, duration=300, seed=2)
    table = np.column_stack([np.arange(len(data.phases)) * data.dt, data.phases])
    np.savetxt(tmp_path / "phases.csv", table, "%.5f", ",", header="time (s),a,b,c,d,e,f", comments="")
    workspace = opened(tmp_path / "phases.csv")
    workspace.show_view("Interaction type")
    view = workspace.view
    view.options.entries["phases"].editor.click()
    app.settle()
    assert view.verdict.text.startswith("Three-body"), workspace.notice.text
    assert set(view.hypergraph.triangles) == {tuple(sorted(term[:3])) for term in data.three_body}
    assert copied_command_gives(workspace) == view.study().to_json()
    hif = json.loads(export(workspace, "(HIF)", tmp_path / "a.hif").read_text())
    assert len(hif["edges"]) == len(view.table.table.rows)
    opened(sweep, "Interaction type")
    assert view.verdict.text.startswith("Pairwise")
    assert sorted(view.hypergraph.kinds) == WIRING


def test_an_enlarged_figure_of_a_sweep_gives_way_for_a_single_step(opened, sweep, write_run, tmp_path):
    view = opened(sweep, "Synchrony").view
    (toggle,) = [b for b in view.plots["order_parameter"].findChildren(QPushButton) if b.isCheckable()]
    toggle.click()
    assert not view.locking.isVisible()
    opened(write_run(tmp_path / "one.h5", 0.004), "Synchrony")
    assert view.locking.isVisible()
