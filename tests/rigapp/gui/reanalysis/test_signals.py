from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt

import rigapp
from rigapp.formats import loading
from rigapp.model.scope import Span


def test_the_keys_step_through_a_sweep_and_the_traces_are_its_samples(app, qtbot, opened, sweep, tmp_path):
    workspace = opened(sweep)
    qtbot.keyClick(app, Qt.Key.Key_PageDown)
    qtbot.keyClick(app, Qt.Key.Key_Right)
    app.settle()
    assert workspace.step_bar.place.text() == "Step 2 of 3  ·  tap 8  ·  K = 0.004"
    header, rows = workspace.view.plot.numbers()
    assert header[:2] == ["Time (s)", "a (V)"]
    numbers = np.array(rows, float)
    first = round(numbers[0, 0] * 20_000)
    assert first in (374, 375)
    np.testing.assert_allclose(numbers[:, 1:], rigapp.load(sweep).steps[1].read(first, first + len(rows)))


def test_a_marked_span_is_left_out_and_can_be_put_back(app, opened, sweep):
    workspace = opened(sweep)
    view = workspace.view
    view.mark.click()
    view.marker.setRegion((0.0100004, 0.02))
    view.leave_out_of_all.click()
    assert workspace.choices.opened.spans == (Span(0.01, 0.02),)
    assert workspace.omissions.spans.item(0).text() == "0.01 to 0.02 s, every step"
    workspace.omissions.put_back.click()
    assert workspace.choices.opened.spans == ()


def test_an_hour_opens_and_scrolls_by_reading_only_what_is_shown(app, opened, monkeypatch):
    read = []

    def source(start, stop):
        read.append(stop - start)
        return np.repeat(np.arange(start, stop, dtype=float)[:, None], 12, axis=1)

    step = rigapp.Step(samples=72_000_000, source=source)
    hour = rigapp.Recording(
        path=Path("hour.h5"), channels=list("abcdefghijkl"), rate_hz=20_000.0, steps=[step]
    )
    monkeypatch.setattr(loading, "load", lambda path, **options: hour)
    view = opened(hour.path).view
    for value in range(0, view.bar.maximum(), view.bar.maximum() // 50):
        view.bar.setValue(value)
    view.bar.setValue(view.bar.maximum())
    app.settle()
    assert view.plot.trace.values[-1, 0] == step.samples - 1
    assert view.span_s[1] == pytest.approx(3600)
    assert sum(read) < 10_000


def test_many_channels_scroll_and_a_small_one_can_have_its_own_scale(app, opened, tmp_path):
    x = np.sin(np.arange(200) / 5)[:, None] * np.r_[np.ones(39), 0.001]
    np.savez(tmp_path / "wide.npz", x=x, rate_hz=100.0)
    view = opened(tmp_path / "wide.npz").view
    view.lanes.setValue(view.lanes.maximum())
    app.settle()
    assert len(view.plot.item.curves) == 32
    assert np.ptp(view.plot.item.curves[-1].y) < 0.01
    view.own_scales.click()
    app.settle()
    assert np.ptp(view.plot.item.curves[-1].y) > 0.8
