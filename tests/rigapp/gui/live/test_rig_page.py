import numpy as np
import pytest
from PySide6.QtCore import Qt

from rigapp import Plan
from rigapp.errors import RigappError
from rigapp.gui.live.rig_edits import add_control
from rigapp.gui.live.rig_form import RigForm
from rigapp.gui.widgets import dialogs
from rigapp.model.rig import Rig
from rigapp.storage.folders import user_folder
from rigapp.storage.rig_file import load_rig

SHORT = Plan(taps=[0, 15], samples=8000)


def test_the_rig_is_edited_saved_and_back_at_the_next_start(served_rig, lab_with):
    path = served_rig[0]
    lab = lab_with(path)
    page = lab.connect
    lab.window.show_page("Connect")
    lab.until(lambda: len(page.wiring.wiring) == 18)
    rate = page.form.forms["card",].entries["rate_hz"].editor
    for typed, told in (("5", "card.rate_hz = 5.0"), ("25000", "connect again")):
        rate.clear()
        lab.qtbot.keyClicks(rate, typed + "\r")
        assert told in page.problem.text()
    cell = page.wiring.matrix.cell(1, 2).center().toPoint()
    lab.qtbot.mouseClick(page.wiring.matrix.canvas, Qt.MouseButton.LeftButton, pos=cell)
    page.save_as(path)
    assert path.read_text().startswith("# ours")
    assert (load_rig(path).card.rate_hz, len(load_rig(path).wiring.links)) == (25_000, 19)
    lab.sweep.editor.set_plan(SHORT)
    lab.window.close()

    again = lab_with()
    again.until(lambda: again.connection.feed)
    assert (again.connection.feed.rate_hz, again.sweep.editor.plan()) == (25_000, SHORT)
    again.connect.server.setText(served_rig[1].address)
    again.connect.find_cards()
    again.until(lambda: not again.connect.search_note.text())
    assert again.connect.sources.item(1).text() == f"Dev1 on {served_rig[1].address}"


def test_a_second_layer_and_a_drive_are_added_set_and_swept_as_a_grid(tmp_path, lab_with, monkeypatch):
    (tmp_path / "rig.toml").write_text("[coupling]\nsettle_s = 0.02\n")
    lab = lab_with(tmp_path / "rig.toml")
    page, bar = lab.connect, lab.look.bar
    lab.window.show_page("Connect")

    def choose(menu, words):
        next(action for action in menu.actions() if action.text().startswith(words)).trigger()

    choose(page.wiring.menu, "Star")
    inputs = page.form.forms["card",].entries["inputs"].editor
    assert inputs.text() == "0-11"
    inputs.clear()
    lab.qtbot.keyClicks(inputs, "0-3\r")
    assert page.drop_button.text() == "Keep 4 circuits, and drop 8 links of the others"
    lab.click(page.drop_button)
    assert page.rig.intended_wiring == [(0, 1), (0, 2), (0, 3)]
    choose(page.wiring.menu, "Two layers")
    page.wiring.one_way.click()
    page.wiring.weight.setValue(0.5)
    page.wiring.graph.pair_clicked.emit(3, 0)
    for kind, name in (("Potentiometers", "inter"), ("Output", "drive")):
        monkeypatch.setattr(dialogs, "text_given", lambda *_, name=name: name)
        choose(page.form.add_menu, kind)
    assert (page.rig.wiring.one_way, page.rig.layer_controls["inter"]) == (((4, 1, 0.5),), "inter")
    leads = [lead[:2] for side in page.terminals.sides for lead in side]
    assert {("AI 4", "drive, output"), ("P0.3", "INC of inter"), ("AO 0", "drive")} < set(leads)

    lab.click(page.connect_button)
    lab.until(lambda: not lab.connection.busy)
    assert bar.chooser.count() == 4, lab.banner.text
    bar.chooser.setCurrentText("inter")
    bar.tap.setValue(7)
    bar.chooser.setCurrentText("drive.amplitude")
    lab.qtbot.keyClicks(bar.value, "0.25\r")
    lab.until(lambda: bar.reading.text() == "drive.amplitude: 0.25 V")
    assert lab.simulator.state().wipers["inter"][0] == 7

    lab.window.show_page("Sweep")
    lab.sweep.editor.set_plan(SHORT)
    lab.sweep.editor.settings["inter"].setText("0,0.01")
    lab.click(lab.sweep.start_button)
    lab.until(lambda: len(lab.sweep.curves.points) == 4 and not lab.sweep.run.controls)
    grid = lab.sweep.curves.order.map.item
    assert (grid.x.label, grid.y.label, np.isfinite(grid.values).sum()) == ("Coupling K", "inter", 4)


def test_the_first_day_check_asks_and_writes_its_file_though_no_card_connects(
    served_rig, lab_with, monkeypatch
):
    served_rig[0].write_text(served_rig[0].read_text().replace("[card]", '[card]\ndevice = "Dev9"'))
    lab, told = lab_with(served_rig[0]), []
    monkeypatch.setattr(dialogs, "confirm", lambda parent, question, accept: told.append(question) or True)
    monkeypatch.setattr(dialogs, "show_text", lambda parent, title, text: told.append(text))
    lab.window.show_page("Connect")
    lab.click(lab.connect.first_day_button)
    lab.until(lambda: len(told) == 2)
    [path] = user_folder("data").glob("first-day-*.json")
    assert "port0/line0" in told[0]
    assert all(words in told[1] for words in ("FAILED", "Dev9", str(path)))


def test_a_rig_file_with_a_mistake_is_not_replaced_by_the_simulator(tmp_path, lab_with):
    (tmp_path / "bad.toml").write_text("[card]\nrate = 1\n")
    lab = lab_with(tmp_path / "bad.toml")
    assert "Did you mean rate_hz?" in lab.banner.text
    assert (lab.connection.busy, lab.connection.feed) == (None, None)


def test_a_rig_file_that_is_absent_at_one_start_is_still_the_rig_at_the_next(served_rig, lab_with):
    path = served_rig[0]
    lab_with(path).window.close()
    away = path.rename(path.with_name("away.toml"))
    lab_with().window.close()
    away.rename(path)
    assert lab_with().connect.path == path


def test_another_rig_replaces_neither_a_busy_one_nor_unsaved_edits(lab, tmp_path, monkeypatch):
    page, other, rig = lab.connect, tmp_path / "other.toml", lab.connection.rig
    other.write_text("[card]\ninputs = [0, 1]\n")
    rate = page.form.forms["card",].entries["rate_hz"].editor
    rate.setText("250")
    page.connect_with(other)
    assert "busy" in lab.banner.text
    assert lab.connection.rig == page.rig == rig
    lab.until(lambda: lab.connection.feed)
    assert rate.text() == "250", "connecting leaves what is being typed"
    lab.qtbot.keyClicks(rate, "00\r")
    monkeypatch.setattr(dialogs, "confirm", lambda *_: False)
    page.connect_with(other)
    assert page.rig.card.rate_hz == 25_000


def test_a_control_that_could_not_be_removed_can_still_be_edited(qtbot):
    qtbot.addWidget(form := RigForm())
    add_control(settings := Rig().model_dump(), "relay", "switch")
    form.show_settings(settings)
    form.forms["card",].entries["rate_hz"].editor.setText("fast")
    with pytest.raises(RigappError):
        form._remove(("controls", "relay"))
    form.forms["card",].entries["rate_hz"].set(20_000)
    form.forms["controls", "relay"].entries["line"].set("port0/line7")
    assert form.settings()["controls"]["relay"]["line"] == "port0/line7"
