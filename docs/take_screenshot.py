"""Make docs/window.png: live inference on the simulated rig, with one link cut."""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtTest import QTest

from rigapp.gui.application import make_window, start_qt

if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["RIGAPP_HOME"] = home
        collector, window = start_qt(), make_window()
        window.show()
        window.start_pages()
        window.show_page("Infer")
        infer = window.pages["Infer"]

        def wait_until(condition: Callable[[], object]) -> None:
            while not condition():
                QTest.qWait(1)
                time.sleep(0.01)

        wait_until(infer.bar.tap.isEnabled)
        infer.bar.tap.setValue(15)
        wait_until(lambda: "exactly as intended" in infer.words.text)
        infer.faults.cut.click()
        wait_until(lambda: "missing" in infer.network.roles.values())
        # The first signals to show the cut still hold some from before it.
        settled_s = time.monotonic() + 2
        wait_until(lambda: time.monotonic() > settled_s)
        window.grab().save(str(Path(__file__).with_name("window.png")))
        window.close_without_asking()
