import numpy as np
import pytest
from PySide6.QtCore import Qt

from hardware_sim.faults import Fault
from rigapp.gui.live.portraits import _spread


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


def test_a_lost_card_is_a_message_that_leaves_no_findings_standing_and_the_window_reconnects(lab):
    lab.set_tap(9)
    lab.until(lambda: all(lab.look.lights.verdicts))
    lab.simulator.inject(Fault("unplugged"))
    lab.until(lambda: "cable" in lab.banner.text and "unknown" in lab.look.bar.reading.text())
    lab.until(lambda: not any(lab.look.lights.verdicts))
    lab.window.show_page("Infer")
    lab.until(lambda: "No samples" in lab.infer.network.message)
    lab.simulator.repair()
    lab.until(lambda: lab.banner.text == "The signals are back." and lab.infer.network.item)


def test_the_keys_for_the_tap_work_only_once_connected(lab):
    lab.qtbot.keyClick(lab.window, Qt.Key.Key_Up, Qt.KeyboardModifier.ControlModifier)
    assert (lab.connection.busy, lab.look.bar.tap.value()) == ("Connecting", -1)
    lab.until(lab.look.bar.tap.isEnabled)
    lab.qtbot.keyClick(lab.window, Qt.Key.Key_Up, Qt.KeyboardModifier.ControlModifier)
    lab.until(lambda: lab.connection.feed.tap == 0)


def test_park_cannot_be_pressed_while_a_move_would_undo_it(lab):
    bar = lab.look.bar
    lab.until(bar.park.isEnabled)
    bar.tap.setValue(40)
    assert not bar.park.isEnabled()
    lab.click(bar.park)
    lab.until(lambda: not lab.connection.busy)
    assert lab.simulator.state().taps == [0] * 12


def test_the_names_of_many_phases_keep_apart_all_round_the_circle():
    gap = 2 * np.pi / 28
    angles = np.sort(_spread(np.r_[np.linspace(-3.1, -3, 14), np.linspace(3, 3.1, 14)], gap) % (2 * np.pi))
    assert np.diff(angles, append=angles[0] + 2 * np.pi).min() == pytest.approx(gap)
