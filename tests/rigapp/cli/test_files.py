import json
import shutil

import networkx as nx
import numpy as np
import pytest

import rigapp
from rigapp.bench.run_controls import Controls
from rigapp.bench.sweeping import sweep
from rigapp.model.plan import Plan

NOTE = "=SUM(A1), lead 5 moved"


@pytest.fixture
def run(tmp_path, bench_with):
    """A run of two steps, and beside it the journal of its first step, as a crash would leave it."""
    controls = Controls()
    controls.note(NOTE)

    def copy_journal(fraction):
        if fraction > 0.6 and not (tmp_path / "crashed.h5.journal").exists():
            shutil.copy(tmp_path / "run.h5.journal", tmp_path / "crashed.h5.journal")

    plan = Plan(taps=(6, 12), samples=12_000)
    return sweep(tmp_path / "run.h5", plan, rig=bench_with(), controls=controls, progress=copy_journal)


def test_info_tells_of_a_run_and_of_its_journal(run, command):
    found = json.loads(command("info", "run.h5", "--json").stdout)
    assert (found["channels"], found["rate_hz"], found["complete"]) == (run.channels, 20000, True)
    assert [(step["tap"], step["samples"]) for step in found["steps"]] == [(6, 12_000), (12, 12_000)]
    assert (found["simulated"], found["ending"]["kind"], found["gaps"]) == (True, "finished", [])
    assert (found["notes"][0]["text"], found["steps"][1]["health"]["status"]) == (NOTE, "ok")
    text = command("info", "crashed.h5").stdout
    assert all(
        words in text for words in ("(simulated)", "of 2 planned", "Interrupted", "--resume crashed.h5")
    )


def test_export_writes_signals_and_networks_but_never_over_a_file(run, command, tmp_path):
    command("export", "run.h5", "--to", "a.csv", "--channels", "1-3", "--steps", "2")
    back = rigapp.load(tmp_path / "a.csv")
    assert (back.steps, back.delays_s) == (run.steps[1:], pytest.approx(run.delays_s[:3]))
    np.testing.assert_array_equal(back.steps[0].signals, run.steps[1].signals[:, :3])
    assert f'"\'{NOTE}"' in (tmp_path / "a.csv").read_text()
    assert "never overwritten" in command("export", "run.h5", "--to", "a.csv", status=1).stderr
    assert ".graphml" in command("export", "run.h5", "--to", "a.png", status=2).stderr
    command("export", "run.h5", "--to", "a.graphml")
    assert nx.read_graphml(tmp_path / "a.graphml").number_of_edges() == len(run.wiring)


def test_a_file_without_a_rate_needs_one(command, tmp_path):
    (tmp_path / "a.dat").write_text("0.5 1.5\n1.5 0.25\n")
    assert "--rate" in command("info", "a.dat", status=1).stderr
    found = json.loads(command("info", "a.dat", "--rate", "30000", "--json").stdout)
    assert found["rate_hz"] == 30000
    assert found["steps"] == [{"tap": None, "coupling": None, "settings": {}, "doubt": None, "samples": 2}]
