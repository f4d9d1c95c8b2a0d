"""Make docs/window.png: the Look page on the simulated rig."""

import os
import tempfile
import time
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
        look = window.pages["Look"]

        def wait(rounds: int) -> None:
            for _ in range(rounds):
                QTest.qWait(1)
                time.sleep(0.01)

        while not look.bar.tap.isEnabled():
            wait(1)
        look.bar.tap.setValue(12)
        look.tabs.setCurrentIndex([view.tab for view in look.views].index("Delay"))
        wait(300)
        window.grab().save(str(Path(__file__).with_name("window.png")))
        window.close_without_asking()
