import io
import json
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest

import rigapp
from hardware_sim.control import SimulatorControl
from rigapp.cli.console import progress_bar, say

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Needs POSIX resource limits.")


def start(*arguments, cwd):
    return subprocess.Popen(
        [sys.executable, "-m", "rigapp", *arguments],
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.fixture(scope="module")
def powered_bench(tmp_path_factory):
    """`rigapp sim`, which outlives the commands that use it, and a rig file that names it."""
    folder = tmp_path_factory.mktemp("sim")
    with start("sim", cwd=folder) as simulator:
        address = simulator.stdout.readline().strip()
        (folder / "rig.toml").write_text(f'[card]\naddress = "{address}"\n[coupling]\nsettle_s = 0.05\n')
        yield str(folder / "rig.toml"), SimulatorControl(address)
        simulator.terminate()


def wait_for_samples(path, samples, process):
    while process.poll() is None:
        with suppress(rigapp.RigappError):
            if sum(take.samples for take in rigapp.load(path).log.takes) >= samples:
                return
        time.sleep(0.1)
    pytest.fail(process.stderr.read())


def test_a_seed_gives_identical_samples(command, tmp_path):
    for name in ("a.h5", "b.h5"):
        done = command("sweep", "--out", name, "--taps", "0,9", "--samples", 2000, "--fast", "--seed", 5)
    assert "simulated rig" in done.stderr
    first, second = (rigapp.load(tmp_path / name) for name in ("a.h5", "b.h5"))
    np.testing.assert_array_equal(first.steps[1].signals, second.steps[1].signals)
    assert first.log.seed == 5


def test_a_killed_sweep_opens_leaves_the_bench_coupled_and_resumes(command, tmp_path, powered_bench):
    rig, simulator = powered_bench
    with start(
        "sweep", "--out", "run.h5", "--rig", rig, "--taps", "5,40", "--seconds", "1.5", cwd=tmp_path
    ) as run:
        wait_for_samples(tmp_path / "run.h5", 31_000, run)
        run.kill()
    info = json.loads(command("info", "run.h5", "--json").stdout)
    assert ([step["tap"] for step in info["steps"]], info["complete"]) == ([5], False)
    kept = rigapp.load(tmp_path / "run.h5").steps[0].signals
    assert simulator.state().taps == [40] * 12
    command("park", "--rig", rig)
    assert simulator.state().taps == [0] * 12
    command("sweep", "--resume", "run.h5")
    whole = rigapp.load(tmp_path / "run.h5")
    assert ([step.tap for step in whole.steps], whole.complete) == ([5, 40], True)
    np.testing.assert_array_equal(whole.steps[0].signals, kept)
    assert [path.name for path in tmp_path.iterdir()] == ["run.h5"]


@posix_only
def test_a_disk_that_fills_keeps_the_finished_steps(command, tmp_path):
    import resource

    def room_for(size):
        return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    done = command(
        "sweep", "--out", "run.h5", "--taps", "0:30:10", "--fast", status=1, preexec_fn=room_for(10**6)
    )
    assert "rigapp sweep --resume run.h5" in done.stderr
    assert len(rigapp.load(tmp_path / "run.h5").steps) == 1
    refusal = command("finalise", "run.h5", status=1, preexec_fn=room_for(100_000)).stderr
    assert "could not be written: File too large. run.h5.journal is unchanged" in refusal
    command("sweep", "--resume", "run.h5")
    assert rigapp.load(tmp_path / "run.h5").complete


def test_a_dry_run_costs_the_plan_and_touches_nothing(command, tmp_path):
    plan = json.loads(command("sweep", "--dry-run", "--couplings", "0,0.01", "--seconds", 2, "--json").stdout)
    assert [(step["tap"], step["samples"]) for step in plan["steps"]] == [(0, 40_000), (20, 40_000)]
    assert not list(tmp_path.iterdir())


def test_wrong_usage_is_status_2(command):
    assert "from 0 to 99, not 120" in command("sweep", "--out", "a.h5", "--taps", "120", status=2).stderr
    assert "--out" in command("sweep", status=2).stderr


def test_init_writes_a_rig_file_once(command, tmp_path):
    command("init")
    assert rigapp.load_rig(tmp_path / "rig.toml").starts_simulator
    assert "exists already" in command("init", status=1).stderr


def test_a_path_that_the_system_refuses_is_named_in_plain_words(command):
    assert command("init", "absent/rig.toml", status=1).stderr.endswith(
        "rig.toml: No such file or directory.\n"
    )


def test_on_a_terminal_a_message_takes_the_line_of_the_progress_bar(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress_bar("Campaign"):
        say("Rewire [red] now.")
    assert "\x1b[2KRewire [red] now.\n" in terminal.getvalue()
