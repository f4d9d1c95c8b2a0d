import signal
import subprocess
import sys
import threading

from rigapp import interrupts


def test_a_closing_console_is_held_open_until_the_main_thread_has_been_told(monkeypatch):
    told = threading.Event()
    monkeypatch.setattr(interrupts.time, "sleep", told.wait)
    before = signal.signal(signal.SIGINT, lambda *_: told.set())
    try:
        assert not interrupts.hold_closing_console(0)
        handler = threading.Thread(target=interrupts.hold_closing_console, args=[2])
        handler.start()
        while handler.is_alive():
            handler.join(0.01)
    finally:
        signal.signal(signal.SIGINT, before)
    assert told.is_set()


def test_a_ctrl_c_that_was_handled_inside_exec_leaves_the_exit_status_alone(tmp_path):
    (tmp_path / "interrupted.py").write_text(
        "import runpy, sys, rigapp.cli.app\n"
        "def main():\n"
        "    try:\n"
        "        exec('raise KeyboardInterrupt')\n"
        "    except KeyboardInterrupt:\n"
        "        sys.exit(3)\n"
        "rigapp.cli.app.main = main\n"
        "runpy.run_module('rigapp', run_name='__main__')\n"
    )
    assert subprocess.run([sys.executable, "-m", "interrupted"], cwd=tmp_path).returncode == 3
