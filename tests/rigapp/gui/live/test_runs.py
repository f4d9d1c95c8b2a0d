import numpy as np
import pytest

from hardware_sim.faults import Fault
from rigapp import Plan
from rigapp.gui.widgets import dialogs
from rigapp.studies.table import STUDIES


def test_pause_take_again_abort_and_resume(lab):
    page = lab.sweep
    controls = lab.start(Plan(taps=[5, 10, 15], samples=8000))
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
    [run] = lab.saved_runs()
    assert ([step.tap for step in run.steps], run.complete) == ([5, 10, 15], True)
    assert [take.step for take in run.log.takes] == [0, 0, 1, 2]
    lab.until(lambda: len(page.curves.points) == 3)
    assert page.run.events.toPlainText().count("Stopped by the user") == 2
    lab.qtbot.keyClicks(page.run.note, "afterwards\r")
    lab.until(lambda: "afterwards" in page.run.events.toPlainText())
    assert [event.text for event in lab.saved_runs()[0].log.of_kind("note")] == ["afterwards"]


def test_recording_by_hand_leaves_the_coupling_and_a_replay_shows_it(served_rig, lab):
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
    by_hand, recent = lab.saved_runs()
    assert by_hand.path.name.startswith("by-hand-")
    assert [step.tap for step in recent.steps][:2] == [None, 30]
    start = by_hand.log.steps[0].first_sample - recent.log.steps[1].first_sample
    np.testing.assert_array_equal(recent.steps[1].read(start, start + 100), by_hand.steps[0].read(0, 100))

    lab.connection.replay(by_hand.path)
    lab.window.show_page("Look")
    lab.until(lambda: lab.window.shell.source.text == "REPLAY" and lab.look.traces.item)
    assert not lab.look.bar.slider.isEnabled()
    assert served_rig[1].state().taps == [0] * 12


def test_closing_during_a_run_asks_keeps_the_data_and_parks(served_rig, lab, monkeypatch):
    lab.start(Plan(taps=[50], repeats=100, samples=4000))
    lab.until(lambda: lab.sweep.run.controls and lab.sweep.run.controls.status.steps_done)
    answers = [False, True]
    monkeypatch.setattr(dialogs, "confirm", lambda *asked: answers.pop(0))
    assert not lab.window.close()
    assert lab.window.close()
    [run] = lab.saved_runs()
    assert (bool(run.steps), run.log.ending.kind) == (True, "aborted")
    assert served_rig[1].state().taps == [0] * 12


def test_a_twin_is_saved_opened_as_a_rig_and_marks_the_steps_that_leave_its_band(
    whole_lab, write_run, tmp_path, monkeypatch
):
    lab, window = whole_lab, whole_lab.window
    page = window.pages["Reanalyse"]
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
    lab.start(Plan(couplings=[0, 0.04], samples=6000))
    plot = lab.sweep.curves.order.plot
    lab.until(lambda: len(lab.sweep.curves.points) == 2 and plot.item.curves[0].band)
    assert plot.item.curves[-1].label == "outside the band"
    assert plot.item.curves[-1].x[-1] == pytest.approx(0.04, abs=1e-3)


def test_a_run_that_loses_its_card_offers_to_resume_and_cannot_be_ended_by_a_stray_click(
    served_rig, lab_with
):
    path = served_rig[0]
    path.write_text(path.read_text().replace("[card]", "[card]\nreconnect_s = 0.2"))
    lab = lab_with(path)
    controls = lab.start(Plan(taps=[5, 10], samples=4000))
    controls.on_step = lambda take: take.step or served_rig[1].inject(Fault("unplugged"))
    lab.window.task_bar.cancel_button.click()
    lab.until(lambda: lab.banner.kind == "error" and not lab.connection.busy)
    served_rig[1].repair()
    lab.until(lambda: not lab.connection.stalled and not lab.connection.feed.trouble)
    assert lab.banner.offer_button.text() == "Resume"
    lab.click(lab.banner.offer_button)
    lab.until(lambda: "is finished" in lab.sweep.run.state.text())
    assert [step.tap for step in lab.saved_runs()[0].steps] == [5, 10]


def test_late_notes_are_kept_and_steps_that_outran_the_analysis_get_their_points(lab):
    controls = lab.start(Plan(taps=[5, 10], samples=2000))
    controls.on_step = lambda take: None
    controls.on_status = lambda status: status.state == "finalising" and controls.note("late")
    lab.until(lambda: "late" in lab.sweep.run.events.toPlainText() and len(lab.sweep.curves.points) == 2)
    assert [event.text for event in lab.saved_runs()[0].log.of_kind("note")] == ["late"]
