import pytest

from rigapp.gui.application import live_pages
from rigapp.storage.calibration_file import load_calibration

PATIENCE_MS = 200_000


@pytest.fixture
def page(qtbot, window_with, tmp_path):
    rig = tmp_path / "rig.toml"
    rig.write_text("[card]\ninputs = [0, 1, 2]\n[coupling]\nsettle_s = 0.02\n")
    window = window_with(live_pages, rig)
    window.shell.show_page("Check")
    page = window.pages["Check"]
    page.until = lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)
    page.editor = window.pages["Sweep"].editor
    page.until(page.check_button.isEnabled)
    return page


def test_checking_scanning_and_calibrating(page, tmp_path):
    page.check_button.click()
    assert not page.scan_button.isEnabled()
    page.until(page.verdict.text)
    assert page.verdict.text() == "The bench is fit to measure."
    assert (
        [row[0] for row in page.table.table.rows]
        == [curve.label for curve in page.plot.item.curves]
        == ["x1", "x2", "x3"]
    )
    assert all(max(curve.x) < 99 and (curve.high > curve.low).all() for curve in page.plot.item.curves)

    page.scan_button.click()
    page.until(page.use_button.isEnabled)
    page.use_button.click()
    assert f"in step from tap {page.editor.plan().taps[-1]}." in page.verdict.text()

    page.calibrate_button.click()
    page.until(page.prompt.isVisible)
    page.prompt.go_on.click()
    page.until(page.prompt.isVisible)
    assert "x2" in page.prompt.request.text()
    page.prompt.stop.click()
    page.until(page.calibrate_button.isEnabled)
    assert (page.table.message, page.prompt.isVisible()) == ("Calibrating stopped early.", False)
    assert list(load_calibration(tmp_path / "rig.calibration.json").tables) == ["x1"]

    # The window must also close while a prompt waits.
    page.calibrate_button.click()
    page.until(page.prompt.isVisible)
    assert "x2" in page.prompt.request.text()
