import numpy as np
import pytest
from PySide6.QtCore import Qt

import rigapp
from hardware_sim.faults import Fault
from rigapp import Plan
from rigapp.gui import application
from rigapp.gui.application import live_pages
from rigapp.gui.widgets import dialogs
from rigapp.model.campaign import RewireAction, WaitAction
from rigapp.storage.folders import user_folder
from rigapp.storage.rig_file import load_rig
from rigapp.studies.table import STUDIES

PATIENCE_MS = 90_000
SHORT = Plan(taps=[0, 15], samples=8000)


class Lab:
    """The live pages of a window, and ways to work them."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.banner = qtbot, window, window.shell.banner
        self.connect, self.look, self.infer, self.sweep = (
            window.pages[title] for title in ("Connect", "Look", "Infer", "Sweep")
        )
        self.connection = self.look.connection

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def click(self, button):
        self.until(button.isEnabled)
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def set_tap(self, tap):
        self.until(self.look.bar.tap.isEnabled)
        self.look.bar.tap.setValue(tap)
        self.until(lambda: self.connection.feed.tap == tap and not self.connection.busy)

    @property
    def simulator(self):
        return self.connection.bench_feed.bench.simulator


@pytest.fixture
def lab_with(qtbot, window_with):
    return lambda rig=None: Lab(qtbot, window_with(live_pages, rig))


@pytest.fixture
def served_rig(tmp_path):
    """A rig file that names a bench which outlives the window."""
    from hardware_sim.control import SimulatorControl
    from hardware_sim.server import serve
    from rigapp.bench.simulation import simulator_settings

    with serve(simulator_settings(load_rig())) as address:
        path = tmp_path / "rig.toml"
        path.write_text(f'# ours\n[card]\naddress = "{address}"\n[coupling]\nsettle_s = 0.05\n')
        yield path, SimulatorControl(address)


def saved_runs():
    return [
        rigapp.load(path)
        for path in sorted(user_folder("data").glob("*.h5"), key=lambda p: p.stat().st_mtime)
    ]


def test_looking_at_the_simulated_rig_and_breaking_it(lab_with):
    lab = lab_with()
    look, traces = lab.look, lab.look.traces
    lab.until(lambda: look.lights.verdicts == ["healthy"] * 12)
    assert (lab.window.current_title, lab.window.shell.source.text) == ("Look", "SIMULATED")
    assert "unknown until homed" in look.bar.reading.text()
    assert look.bar.tap.text() == "tap ?"
    assert "unknown" in look.trim.message
    look.tabs.setCurrentWidget(look.trim)
    lab.click(look.trim.uncouple)
    lab.until(lambda: look.trim.item)
    assert [name for curve in look.trim.item.curves for name in curve.names][-2:] == ["x12", "x1"]
    assert lab.simulator.state().taps == [0] * 12
    lab.click(look.bar.slider)
    lab.until(lambda: lab.connection.feed.tap and not lab.connection.busy)
    lab.set_tap(20)
    lab.until(lambda: look.bar.reading.text() == "Coupling: tap 20, K = 0.0101")
    assert lab.simulator.state().taps == [20] * 12

    lab.click(traces.freeze)
    header, rows = traces.numbers()
    assert len(header) == 13
    assert rows[0][1] < rows[1][1], "the trigger begins on a rise"
    frozen_at = lab.connection.feed.history.end
    lab.until(lambda: lab.connection.feed.history.end > frozen_at + 2000)
    assert traces.numbers() == (header, rows)
    traces.scroll_back.setValue(traces.scroll_back.maximum() - 10_000)
    traces.cursors.setChecked(True)
    assert "0.500 s back" in traces.readout.text()
    assert "Δt = 8 ms (125 Hz)" in traces.readout.text()
    look.lights.topLevelItem(0).setCheckState(0, Qt.CheckState.Unchecked)
    traces.overlay.click()
    traces.scale.setCurrentText("2 V")
    assert [curve.label for curve in traces.item.curves] == [f"x{k}" for k in range(2, 13)]
    assert traces.item.y.limits == (-8, 8)
    for view in look.views[:-1]:
        look.tabs.setCurrentWidget(view)
        lab.until(lambda view=view: view.item)
    lab.click(traces.freeze)

    lab.window.show_page("Infer")
    lab.until(lambda: lab.infer.words.text.startswith("18 links among 12 channels, exactly as intended."))
    lab.click(lab.infer.faults.cut)
    lab.until(lambda: lab.infer.network.roles.get(min(lab.connection.feed.wiring)) == "missing")
    lab.click(lab.infer.faults.inject)
    lab.window.show_page("Look")
    assert lab.infer.network.item is None, "nothing stale greets the return"
    lab.until(lambda: look.lights.verdicts[0] == "dead")
    assert look.reason.text().startswith("x1: ")


def test_a_lost_card_is_a_message_and_the_window_reconnects(served_rig, lab_with):
    lab = lab_with(served_rig[0])
    lab.set_tap(9)
    lab.simulator.inject(Fault("unplugged"))
    lab.until(lambda: "cable" in lab.banner.text and "unknown" in lab.look.bar.reading.text())
    lab.simulator.repair()
    lab.until(lambda: lab.banner.text == "The signals are back.")


def test_the_queue_is_a_campaign_that_outlives_the_window_before_and_after_its_start(served_rig, lab_with):
    lab = lab_with(served_rig[0])
    page = lab.sweep
    lab.window.show_page("Sweep")
    for name, plan in (("second", SHORT), ("first", Plan(couplings=[0.01], seconds=0.4))):
        page.name.setText(name)
        page.editor.set_plan(plan)
        lab.click(page.add_button)
    lab.click(page.queue.up)
    page.queue.add(WaitAction(wait_s=3600))
    lab.click(page.queue.up)
    lab.window.close()

    lab = lab_with()
    page, listed = lab.sweep, lab.sweep.queue.list
    assert [listed.item(k).text()[:10] for k in range(3)] == ["Run first:", "Wait 3600 ", "Run second"]
    listed.setCurrentRow(1)
    lab.click(page.queue.remove)
    lab.click(page.start_button)
    lab.qtbot.keyClicks(page.run.note, "<b>warm</b>\r")
    lab.until(lambda: "second" in page.run.state.text())
    lab.window.close_without_asking()

    lab = lab_with()
    lab.until(lambda: "is unfinished" in lab.banner.text)
    folder = lab.sweep.queue.begun
    lab.click(lab.banner.offer_button)
    lab.until(lambda: "is finished" in lab.sweep.run.state.text() and len(lab.sweep.curves.points) == 2)
    first, second = (rigapp.load(folder / name) for name in ("first.h5", "second.h5"))
    assert [[step.tap for step in run.steps] for run in (first, second)] == [[20], [0, 15]]
    assert [event.text for event in first.log.of_kind("note")] == ["<b>warm</b>"]
    assert [point.found for point in lab.sweep.curves.points.values()] == [0, 18]
    assert lab.sweep.queue.list.count() == 0
    lab.until((folder / "report.html").exists)


def test_a_rewiring_waits_for_the_person_at_the_bench_who_can_stop_and_go_on(
    served_rig, lab_with, monkeypatch
):
    monkeypatch.setattr("rigapp.bench.connecting.simulator_at", lambda address: None)
    lab = lab_with(served_rig[0])
    page, prompt = lab.sweep, lab.sweep.runner.prompt
    page.queue.add(RewireAction(rewire={"links": [[1, 2]]}, prompt="Mind <b>the probe</b>.", verify=False))
    lab.click(page.start_button)
    lab.until(prompt.isVisible)
    assert "Mind <b>the probe</b>." in prompt.request.text()
    lab.click(prompt.stop)
    lab.until(lambda: "waits for the bench to be rewired" in lab.banner.text and not lab.connection.busy)
    assert not prompt.isVisible()
    lab.click(lab.banner.offer_button)
    lab.until(prompt.isVisible)
    lab.click(prompt.go_on)
    lab.until(lambda: "is finished" in page.run.state.text())
    assert lab.connection.feed.wiring == [(0, 1)]


def test_pause_take_again_abort_and_resume(served_rig, lab_with):
    lab = lab_with(served_rig[0])
    page = lab.sweep
    lab.window.show_page("Sweep")
    page.editor.set_plan(Plan(taps=[5, 10, 15], samples=8000))
    lab.click(page.start_button)
    controls = page.run.controls
    controls.on_step = lambda take: setattr(controls, "paused", True)
    lab.until(lambda: "paused" in page.run.state.text())
    page.run.pause.setChecked(True)
    lab.click(page.run.again)
    lab.click(page.run.pause)
    lab.until(lambda: controls.paused and controls.status.state == "paused" and controls.retakes.empty())
    lab.click(page.run.abort)
    lab.until(lambda: "keeps its finished steps" in lab.banner.text)
    lab.click(lab.banner.offer_button)
    lab.until(lambda: "is finished" in page.run.state.text())
    [run] = saved_runs()
    assert ([step.tap for step in run.steps], run.complete) == ([5, 10, 15], True)
    assert [take.step for take in run.log.takes] == [0, 0, 1, 2]
    lab.until(lambda: len(page.curves.points) == 3)
    assert page.run.events.toPlainText().count("Stopped by the user") == 2
    lab.qtbot.keyClicks(page.run.note, "afterwards\r")
    lab.until(lambda: "afterwards" in page.run.events.toPlainText())
    assert [event.text for event in saved_runs()[0].log.of_kind("note")] == ["afterwards"]


def test_recording_by_hand_leaves_the_coupling_and_a_replay_shows_it(served_rig, lab_with):
    lab = lab_with(served_rig[0])
    lab.set_tap(30)
    lab.window.show_page("Sweep")
    lab.sweep.name.setText("by hand")
    lab.click(lab.sweep.record_button)
    lab.until(lambda: lab.sweep.run.controls and lab.sweep.run.controls.status.samples > 10_000)
    lab.click(lab.sweep.run.abort)
    lab.until(lambda: "is finished" in lab.sweep.run.state.text())
    assert lab.simulator.state().taps == [30] * 12
    lab.click(lab.sweep.recent_button)
    lab.until(lambda: "last-30-s" in lab.banner.text)
    by_hand, recent = saved_runs()
    assert by_hand.path.name.startswith("by-hand-")
    assert [step.tap for step in recent.steps][:2] == [None, 30]
    start = by_hand.log.steps[0].first_sample - recent.log.steps[1].first_sample
    np.testing.assert_array_equal(recent.steps[1].read(start, start + 100), by_hand.steps[0].read(0, 100))

    lab.connection.replay(by_hand.path)
    lab.window.show_page("Look")
    lab.until(lambda: lab.window.shell.source.text == "REPLAY" and lab.look.traces.item)
    assert not lab.look.bar.slider.isEnabled()
    assert served_rig[1].state().taps == [0] * 12


def test_closing_during_a_run_asks_keeps_the_data_and_parks(served_rig, lab_with, monkeypatch):
    lab = lab_with(served_rig[0])
    lab.window.show_page("Sweep")
    lab.sweep.editor.set_plan(Plan(taps=[50], repeats=100, samples=4000))
    lab.click(lab.sweep.start_button)
    lab.until(lambda: lab.sweep.run.controls and lab.sweep.run.controls.status.steps_done)
    answers = [False, True]
    monkeypatch.setattr(dialogs, "confirm", lambda *asked: answers.pop(0))
    assert not lab.window.close()
    assert lab.window.close()
    [run] = saved_runs()
    assert (bool(run.steps), run.log.ending.kind) == (True, "aborted")
    assert served_rig[1].state().taps == [0] * 12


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


def test_a_twin_is_saved_opened_as_a_rig_and_marks_the_steps_that_leave_its_band(
    qtbot, write_run, tmp_path, monkeypatch
):
    window = application.make_window()
    window.show_page("Recordings")
    window.show()
    try:
        lab, page = Lab(qtbot, window), window.pages["Reanalyse"]
        window.shell.open_recording(write_run(tmp_path / "run.h5", 0.004, samples=12_000))
        lab.until(lambda: page.workspace)
        page.workspace.show_view(STUDIES["twin"].title)
        monkeypatch.setattr(dialogs, "file_to_save", lambda *_, **__: tmp_path / "twin.toml")
        lab.until(page.workspace.save_rig.isVisible)
        lab.click(page.workspace.save_rig)
        lab.until(lambda: "twin.toml" in lab.banner.text)
        lab.click(lab.banner.offer_button)
        lab.until(lambda: lab.connection.feed and not lab.connection.busy)
        assert (window.shell.source.text, lab.connection.feed.channels) == ("SIMULATED", list("abcde"))
        for link in ((3, 4), (4, 5)):
            lab.simulator.inject(Fault("cut-link", *link))
        window.show_page("Sweep")
        lab.sweep.editor.set_plan(Plan(couplings=[0, 0.04], samples=6000))
        lab.click(lab.sweep.start_button)
        plot = lab.sweep.curves.order.plot
        lab.until(lambda: len(lab.sweep.curves.points) == 2 and plot.item.curves[0].band)
        assert plot.item.curves[-1].label == "outside the band"
        assert plot.item.curves[-1].x[-1] == pytest.approx(0.04, abs=1e-3)
    finally:
        window.close_without_asking()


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


def test_the_keys_for_the_tap_work_only_once_connected(served_rig, lab_with):
    lab = lab_with(served_rig[0])
    lab.qtbot.keyClick(lab.window, Qt.Key.Key_Up, Qt.KeyboardModifier.ControlModifier)
    assert (lab.connection.busy, lab.look.bar.tap.value()) == ("Connecting", -1)
    lab.until(lab.look.bar.tap.isEnabled)
    lab.qtbot.keyClick(lab.window, Qt.Key.Key_Up, Qt.KeyboardModifier.ControlModifier)
    lab.until(lambda: lab.connection.feed.tap == 0)


@pytest.mark.parametrize("queued", [False, True])
def test_a_refused_plan_waits_in_the_queue_only_if_it_came_from_there(served_rig, lab_with, queued):
    lab = lab_with(served_rig[0])
    page = lab.sweep
    lab.window.show_page("Sweep")
    page.editor.set_plan(Plan(taps=[5], repeats=1000, seconds=1e8))
    if queued:
        lab.click(page.add_button)
    lab.click(page.start_button)
    lab.until(lambda: lab.banner.kind == "error")
    assert page.queue.list.count() == queued
