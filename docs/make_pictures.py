"""Make the pictures of the README and the tutorial, from the simulated rig."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtTest import QTest

from rigapp.gui.application import make_window, start_qt

DOCS = Path(__file__).resolve().parent


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        QTest.qWait(1)
        time.sleep(0.01)


def wait(seconds: float) -> None:
    end_s = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end_s)


def photograph_window(folder: Path) -> None:
    collector, window = start_qt(), make_window()
    window.show()
    window.start_pages()
    window.show_page("Infer")
    infer = window.pages["Infer"]
    wait_until(infer.bar.tap.isEnabled)
    infer.bar.tap.setValue(15)
    wait_until(lambda: "exactly as intended" in infer.words.text)

    window.show_page("Look")
    wait(3)
    window.grab().save(str(folder / "look.png"))

    window.show_page("Infer")
    # The page asks the simulator for its faults, and that answer must not overtake the cut's.
    wait(1)
    infer.faults.cut.click()
    wait_until(lambda: "missing" in infer.network.roles.values())
    # The first signals to show the cut still hold some from before it.
    wait(3)
    window.grab().save(str(folder / "infer.png"))
    window.close_without_asking()
    collector.stop()


def draw_figures(folder: Path) -> None:
    """Run the tutorial's own commands, as far as its figures need them."""
    tutorial = (DOCS / "tutorial.md").read_text("utf-8").replace(".pdf", ".png")
    for command in re.findall(r"^    (rigapp .*--out \S+\.(?:h5|toml|png).*)", tutorial, re.MULTILINE):
        subprocess.run([sys.executable, "-m", *shlex.split(command)], cwd=folder, check=True)


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["RIGAPP_HOME"] = home
        photograph_window(Path(home))
        draw_figures(Path(home))
        for path in Path(home).glob("*.png"):
            # A palette of 256 colours takes a third of the bytes.
            Image.open(path).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(
                DOCS / "pictures" / path.name, optimize=True
            )
