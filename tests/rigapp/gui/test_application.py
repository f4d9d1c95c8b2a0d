import signal
import subprocess
import sys

import pytest

ANNOUNCE_START = """
from rigapp.cli.app import main
from rigapp.gui.main_window import MainWindow

start = MainWindow.start_pages
MainWindow.start_pages = lambda window: (start(window), print(window.current_title, flush=True))
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows sends Ctrl-C only to a whole console.")
def test_ctrl_c_closes_a_window_that_was_opened_on_a_file(write_run, tmp_path):
    command = [sys.executable, "-c", ANNOUNCE_START, "gui", write_run(tmp_path / "run.h5", 0.004)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as window:
        title = window.stdout.readline()
        window.send_signal(signal.SIGINT)
        _, errors = window.communicate(timeout=100)
    assert (title, window.returncode) == ("Reanalyse\n", 0)
    assert "Traceback" not in errors
