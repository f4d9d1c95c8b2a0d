import csv
import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.io
from nptdms import TdmsFile

import rigapp
from analysis.links.scoring import best_threshold
from rigapp import Recording, RigappError, Step
from rigapp.formats import signal_writers
from rigapp.formats.series import InMemory

SUFFIXES = [".csv", ".npz", ".mat", ".h5", ".tdms"]


@pytest.fixture
def recording(tmp_path):
    rng = np.random.default_rng(0)
    steps = [
        Step(
            tap=tap,
            coupling=tap / 1980,
            settings={"inter": samples / 7, "drive_mV": 2.0},
            samples=samples,
            source=InMemory(rng.normal(size=(samples, 6))),
        )
        for tap, samples in [(0, 70), (3, 40), (3, 40)]
    ]
    return Recording(
        path=tmp_path / "run.h5",
        channels=["=1+1", "time", 'a,"b"/θ', "tap", "7", "y (mV)"],
        rate_hz=250000 / 12,
        steps=steps,
        delays_s=tuple(k * 4e-6 for k in range(6)),
        wiring=[(0, 1)],
        simulated=True,
    )


def assert_same(back, recording):
    assert (back.channels, back.simulated) == (recording.channels, recording.simulated)
    assert back.rate_hz == pytest.approx(recording.rate_hz, rel=1e-13)
    assert back.delays_s == recording.delays_s
    assert back.steps == recording.steps
    for found, step in zip(back.steps, recording.steps, strict=True):
        np.testing.assert_array_equal(found.signals, step.signals)


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".73.MAT"])
def test_a_sweep_loads_back_the_same(suffix, recording, tmp_path, monkeypatch):
    monkeypatch.setattr(signal_writers, "_BLOCK_VALUES", 200)
    if "73" in suffix:
        monkeypatch.setattr(signal_writers, "MAT_5_BYTES", 0)
    assert_same(rigapp.load(rigapp.export(recording, tmp_path / f"out{suffix}")), recording)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("shape", [(50, 1), (3, 5)])
def test_a_single_series_loads_back_the_same(suffix, shape, tmp_path):
    step = Step(samples=shape[0], source=InMemory(np.random.default_rng(0).normal(size=shape)))
    recording = Recording(path=tmp_path, channels=list("abcde"[: shape[1]]), rate_hz=1.0, steps=[step])
    assert_same(rigapp.load(rigapp.export(recording, tmp_path / f"out{suffix}")), recording)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_control_characters_in_names_spoil_nothing(suffix, recording, tmp_path):
    named = replace(recording, channels=["a\0b", "c\nd", "e\tf", "g\rh", "\x1bi", "comment"])
    back = rigapp.load(rigapp.export(named, tmp_path / f"out{suffix}"))
    assert back.channels in (named.channels, ["a b", "c d", "e f", "g h", "i", "comment"])
    assert_same(replace(back, channels=recording.channels), recording)


def test_tdms_carries_the_start_time(tmp_path):
    recording = rigapp.load(Path(__file__).parent / "samples" / "tdms_start_times_differ.tdms")
    later = rigapp.load(rigapp.export(recording, tmp_path / "a.npz"), rows="6:")
    channel = TdmsFile(rigapp.export(later, tmp_path / "a.tdms"))["step 1"]["a"]
    assert (
        abs(channel.properties["wf_start_time"] - np.datetime64("2026-03-01T10:00:00.025")).astype(int) <= 1
    )


def test_an_export_of_version_0_1_opens(tmp_path):
    told = {"channels": ["a", "b"], "rate_hz": 5.0, "complete": True, "delays_s": None, "wiring": [[0, 1]]}
    told |= {"simulated": None, "steps": [{"tap": 3, "coupling": 0.1, "samples": 4}], "notes": []}
    np.savez(tmp_path / "a.npz", signals=np.ones((4, 2)), rigapp=json.dumps(told))
    back = rigapp.load(tmp_path / "a.npz")
    assert (back.wiring, back.steps[0].settings) == ([(0, 1)], {"coupling": 0.1})


def test_other_programs_find_the_signals(recording, tmp_path):
    for name, read in (("a.npz", np.load), ("a.mat", scipy.io.loadmat)):
        arrays = read(rigapp.export(recording, tmp_path / name, steps=[1]))
        np.testing.assert_array_equal(arrays["signals"], recording.steps[1].signals)
        assert (arrays["rate_hz"].item(), arrays["step_taps"].item()) == (recording.rate_hz, 3)


def test_a_name_is_no_formula_in_a_spreadsheet(recording, tmp_path):
    with rigapp.export(recording, tmp_path / "a.csv").open(encoding="utf-8") as file:
        assert not any(cell.startswith("=") for cell in next(csv.reader(file)))


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(recording, tmp_path):
    def fail(fraction):
        raise OSError(28, "No space left on device")

    with pytest.raises(RigappError, match=r"a\.npz cannot be written: No space"):
        rigapp.export(recording, tmp_path / "a.npz", progress=fail)
    assert not list(tmp_path.iterdir())
    taken = tmp_path / "a.csv"
    for cause in ("cannot be written", "never overwritten"):
        with pytest.raises(RigappError, match=cause):
            rigapp.export(recording, taken, progress=lambda _: taken.write_text("mine"))
        assert taken.read_text() == "mine"


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_memory_does_not_grow_with_the_recording(suffix, recording, tmp_path, monkeypatch):
    rigapp.export(recording, tmp_path / f"imports{suffix}")
    monkeypatch.setattr(signal_writers, "_BLOCK_VALUES", 2**15)
    monkeypatch.setattr(signal_writers, "MAT_5_BYTES", 2**20)
    step = Step(samples=200_000, source=lambda start, stop: np.ones((stop - start, 6)))
    tracemalloc.start()
    rigapp.export(replace(recording, steps=[step]), tmp_path / f"a{suffix}")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 8 * 6 * step.samples / 3


def test_a_network_goes_to_three_formats(tmp_path):
    x = np.random.default_rng(0).normal(size=(3000, 4))
    x[:, 2] += x[:, 0]
    names = ["=a", "<b>", "c", "d"]
    recording = Recording(
        path=tmp_path, channels=names, rate_hz=1, steps=[Step(samples=3000, source=InMemory(x))]
    )
    study = rigapp.infer(recording, "cc")
    study = replace(study, pooled=replace(study.pooled, verdict="ok", links=[(0, 2), (1, 3)]))
    for name in ("a.csv", "a.graphml"):
        assert rigapp.load_wiring(rigapp.export(study, tmp_path / name), recording) == study.links
    assert "\n'=a,c," in (tmp_path / "a.csv").read_text()
    graph = nx.read_graphml(tmp_path / "a.graphml")
    assert (list(graph), graph.graph["method"]) == (names, "cc")
    assert graph.edges["=a", "c"]["score"] == study.scores[0, 2]
    hif = json.loads(rigapp.export(study, tmp_path / "a.hif").read_text())
    assert [each["node"] for each in hif["incidences"]] == [0, 2, 1, 3]
    with pytest.raises(RigappError, match="no format for a network"):
        rigapp.export(study, tmp_path / "a.mat")


def test_a_threshold_that_is_not_the_methods_own_is_marked(five_circuits, tmp_path):
    recording = five_circuits(0.01)
    blind = rigapp.infer(recording, "cc", threshold="paper")
    best = best_threshold(blind.scores, recording.wiring).threshold
    for k, (cut, words) in enumerate([(best, "tuned against the truth"), (0.123, "set by hand")]):
        study = rigapp.infer(recording, "cc", threshold="paper", cut=cut)
        graph = nx.read_graphml(rigapp.export(study, tmp_path / f"{k}.graphml")).graph
        hif = json.loads(rigapp.export(study, tmp_path / f"{k}.hif").read_text())["metadata"]
        assert (graph["cut"], graph["threshold"]) == (hif["cut"], hif["threshold"]) == (cut, words)
        assert words in rigapp.export(study, tmp_path / f"{k}.csv").read_text()
        assert rigapp.load_wiring(tmp_path / f"{k}.csv", recording) == study.links
    assert "threshold" not in nx.read_graphml(rigapp.export(blind, tmp_path / "blind.graphml")).graph
