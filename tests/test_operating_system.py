"""What differs between Windows and POSIX: consoles and signals, open files, locks, and names of files.

`.ci/windows` runs these under Wine.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import pytest

import rigapp
from hardware_sim.control import SimulatorControl
from hardware_sim.server import serve
from rigapp.bench.simulation import simulator_settings
from rigapp.storage import safe_write
from rigapp.storage.finalising import finalise_interrupted
from rigapp.storage.journal import journal_of

WINDOWS = sys.platform == "win32"
# No one code page of Windows holds all of these.
NAME = "Rössler-Ж测"
RIG = """
[card]
address = "{}"
inputs = [0, 1, 2]
records = ["x1", "x2", "drive"]
[coupling]
settle_s = 0.05
[controls.drive]
kind = "output"
limit_v = 1.0
amplitude = 0.5
circuits = [1]
settle_s = 0.05
"""
# Each is Windows' number for the event, and the signal that stands for it elsewhere.
CTRL_C, CTRL_BREAK, CLOSE = (0, "SIGINT"), (1, "SIGTERM"), (2, "SIGHUP")
# Only a process on a console can send its events. Wine sends none but Ctrl-C, so for the others this does
# as Windows does: in each process on the console, it starts a thread at the routine that calls the handlers.
# A closed console ends a process once they return. Its 5 s are not enforced, since a busy PC would miss them.
CONSOLE = """
import ctypes, os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
kernel, word, pids = ctypes.windll.kernel32, ctypes.c_void_p, (ctypes.c_ulong * 16)()
kernel.OpenProcess.restype = kernel.CreateRemoteThread.restype = word
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1]))
print(flush=True)
for event in map(int, sys.stdin):
    if event == 0:
        assert kernel.GenerateConsoleCtrlEvent(event, 0)
        continue
    count = kernel.GetConsoleProcessList(pids, len(pids))
    for pid in set(pids[:count]) - {os.getpid()}:
        process = word(kernel.OpenProcess(0x1FFFFF, False, pid))
        routine = ctypes.windll.kernelbase.CtrlRoutine
        thread = word(kernel.CreateRemoteThread(process, None, word(), routine, word(event), 0, None))
        assert thread
        if event == 2 and kernel.WaitForSingleObject(thread, 4500) == 0:
            kernel.TerminateProcess(process, 1)
"""


class Terminal(psutil.Popen):
    """`rigapp ...` on a console of its own, whose events reach every process on it."""

    def __init__(self, *arguments, cwd):
        if WINDOWS:
            # A process inherits deafness to Ctrl-C, which a test runner may have.
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
        super().__init__(
            [sys.executable, "-m", "rigapp", *map(str, arguments)],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def __exit__(self, *error):
        with suppress(psutil.NoSuchProcess):
            self.kill()
        super().__exit__(*error)

    def wait_until(self, condition):
        while self.poll() is None:
            with suppress(rigapp.RigappError, psutil.Error, OSError):
                if condition():
                    return
            time.sleep(0.05)
        pytest.fail(self.stdout.read())

    def ending(self):
        said, _ = self.communicate()
        return self.returncode, said

    @contextmanager
    def console(self):
        if not WINDOWS:
            yield lambda event: os.killpg(self.pid, getattr(signal, event[1]))
            return
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen([sys.executable, "-Sc", CONSOLE, str(self.pid)], text=True, **pipes) as sender:
            assert sender.stdout.readline(), sender.stderr.read()
            yield lambda event: print(event[0], file=sender.stdin, flush=True)


def holds(run, samples):
    """The size comes first, since opening the run takes time from the simulator in this process."""
    journal = journal_of(run)
    return (
        journal.exists()
        and journal.stat().st_size > 6 * samples
        and sum(take.samples for take in rigapp.load(run).log.takes) > samples
    )


def is_parked(state):
    return not any(state.taps) and state.outputs["ao0"].peak_v == 0


@pytest.fixture
def tmp_path(tmp_path, monkeypatch):
    """Every command here works in a folder whose name is not ASCII, and so does the user's own."""
    monkeypatch.setenv("RIGAPP_HOME", str(tmp_path / f"home of {NAME}"))
    (tmp_path / NAME).mkdir()
    return tmp_path / NAME


@pytest.fixture
def bench(tmp_path):
    """A simulator that outlives the commands that use it, and a rig file that names it."""
    rig = tmp_path.parent / f"{NAME}.toml"
    rig.write_text(RIG.format("simulator"))
    with serve(simulator_settings(rigapp.load_rig(rig))) as address:
        rig.write_text(RIG.format(address))
        yield rig, SimulatorControl(address)


def test_a_killed_campaign_frees_its_run_its_card_and_its_folder_and_resumes(command, tmp_path, bench):
    rig, simulator = bench
    (tmp_path.parent / "plan.toml").write_text(
        f'rig = "{rig.name}"\n[[action]]\nrun = "{NAME}"\nstudies = []\n'
        'plan = { taps = "5,40", seconds = 1.5 }',
        "utf-8",
    )
    run = tmp_path / f"{NAME}.h5"
    with Terminal("campaign", "../plan.toml", "--out", tmp_path, cwd=tmp_path) as first:
        first.wait_until(lambda: holds(run, 31_000))
        first.suspend()
        with pytest.raises(rigapp.RigappError, match="Another program is writing"):
            finalise_interrupted(run)
        with pytest.raises(rigapp.RigappError, match="Another program"):
            rigapp.resume_campaign(tmp_path)
        with pytest.raises(rigapp.DeviceError, match="in use by another program"), rigapp.open_bench(rig):
            pass
    killed = rigapp.load(run)
    kept = killed.steps[0].signals
    assert ([step.tap for step in killed.steps], set(simulator.state().taps)) == ([5], {40})

    assert NAME in command("campaign", "--resume", tmp_path).stderr
    whole = rigapp.load(run)
    assert ([step.tap for step in whole.steps], whole.complete) == ([5, 40], True)
    np.testing.assert_array_equal(whole.steps[0].signals, kept)
    assert is_parked(simulator.state())
    assert NAME in (tmp_path / "report.html").read_text("utf-8")
    assert not [path for path in tmp_path.iterdir() if path.suffix in (".lock", ".journal", ".draft")]


@pytest.mark.parametrize("key", [CTRL_C, CTRL_BREAK], ids=["Ctrl-C", "Ctrl-Break"])
def test_a_key_parks_and_pressed_again_does_not_keep_the_run_from_being_finalised(tmp_path, key):
    """The simulator is the command's own child here, and has to outlive the key to be parked."""
    (tmp_path / "rig.toml").write_text(RIG.format("simulator"))
    run = tmp_path / f"{NAME}.h5"
    with Terminal("record", "--out", run, "--rig", "rig.toml", "--tap", 20, cwd=tmp_path) as terminal:
        terminal.wait_until(lambda: holds(run, 5000))
        with terminal.console() as send:
            send(key)
            terminal.wait_until(
                lambda: any("rigapp.storage.finalising" in each.cmdline() for each in terminal.children())
            )
            send(key)
        status, said = terminal.ending()
    assert status == 0, said
    recording = rigapp.load(run)
    assert (recording.complete, recording.log.left_unparked, recording.steps[0].tap) == (True, False, 20)
    assert {path.name for path in tmp_path.iterdir()} == {run.name, "rig.toml"}


def test_a_closed_console_parks_the_coupling_and_the_outputs(tmp_path, bench):
    rig, simulator = bench
    run = tmp_path / "free.h5"
    with Terminal("record", "--out", run, "--rig", rig, "--tap", 99, cwd=tmp_path) as terminal:
        terminal.wait_until(lambda: holds(run, 5000))
        before = simulator.state()
        with terminal.console() as send:
            send(CLOSE)
        terminal.ending()
    after = simulator.state()
    assert (set(before.taps), before.outputs["ao0"].peak_v) == ({99}, pytest.approx(0.5, abs=0.01))
    assert is_parked(after)
    assert (after.timing_violations, after.stores) == (0, 0)
    assert rigapp.load(run).complete


def test_ctrl_c_while_connecting_ends_the_sweep_and_leaves_its_name_free(tmp_path):
    with Terminal("sweep", "--out", "run.h5", cwd=tmp_path) as terminal:
        terminal.wait_until(lambda: (tmp_path / "run.h5.lock").exists())
        with terminal.console() as send:
            send(CTRL_C)
        status, said = terminal.ending()
    assert status == 1
    assert "before anything was recorded" in said
    assert not list(tmp_path.iterdir())


@contextmanager
def read_for_a_moment(path, once):
    """Hold the file open until 0.3 s after `once` has come true."""

    def let_go():
        while not (once() or file.closed):
            time.sleep(0.01)
        time.sleep(0.3)
        file.close()

    with path.open("rb") as file:
        reader = threading.Thread(target=let_go)
        reader.start()
        yield
    reader.join()


def test_a_file_is_replaced_although_a_reader_has_it_open(tmp_path):
    path = tmp_path / "state.json"
    path.write_bytes(b"old")
    with read_for_a_moment(path, once=lambda: True):
        safe_write.write_bytes(path, b"new", replace=True)
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {"state.json": b"new"}


@pytest.mark.skipif(not WINDOWS, reason="Elsewhere a reader is no hindrance.")
def test_a_reader_that_stays_leaves_the_old_file_whole_and_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(safe_write, "_READER_PATIENCE_S", 0.1)
    path = tmp_path / "links.csv"
    path.write_bytes(b"old")
    with path.open("rb"), pytest.raises(PermissionError) as refusal:
        safe_write.write_bytes(path, b"new", replace=True)
    assert "links.csv: Another program has it open" in rigapp.errors.explain(refusal.value)
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {"links.csv": b"old"}


def test_a_run_is_finalised_under_a_reader_of_its_journal(tmp_path, bench_with, monkeypatch):
    run = tmp_path / "run.h5"
    monkeypatch.setattr("rigapp.bench.sweeping.finalise", lambda path: None)
    opened = rigapp.sweep(run, rigapp.Plan(taps=[0], samples=1000), rig=bench_with())
    with read_for_a_moment(journal_of(run), once=run.exists):
        finalise_interrupted(run)
    assert list(tmp_path.iterdir()) == [run]
    np.testing.assert_array_equal(opened.steps[0].signals, rigapp.load(run).steps[0].signals)


def test_every_kind_of_file_takes_a_name_that_is_not_ascii(command, tmp_path, bench_with):
    run = tmp_path / f"{NAME}.h5"
    recorded = rigapp.sweep(run, rigapp.Plan(taps=[9], samples=3000), rig=bench_with()).steps[0].signals
    for ending in ("csv", "mat", "npz", "tdms"):
        rigapp.export(rigapp.load(run), run.with_suffix(f".{ending}"))
        exported = rigapp.load(run.with_suffix(f".{ending}")).steps[0].signals
        np.testing.assert_allclose(exported, recorded, atol=1e-3)
    assert NAME in command("report", run.name, "--out", f"{NAME}.html", "--method", "cc").stderr
    assert NAME in run.with_suffix(".html").read_text("utf-8")
