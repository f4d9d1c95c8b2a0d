"""A file of each released format must open, whole, for ever. Never write these files again."""

import pickle
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import rigapp
from rigapp.storage.calibration_file import load_calibration
from rigapp.storage.log_json import LOG, parse_log
from rigapp.storage.rig_file import parse_rig


def test_version_1_opens_whole():
    recording = rigapp.load(Path(__file__).with_name("version1.h5"))
    assert (recording.channels, recording.rate_hz, recording.wiring) == (["a", "b", "ç"], 20_000, [(0, 1)])
    assert (recording.complete, recording.simulated) == (True, True)
    assert recording.delays_s == pytest.approx([0, 11e-6, 22e-6])
    assert [(step.tap, step.samples) for step in recording.steps] == [(0, 1500), (30, 1500)]
    assert recording.steps[1].coupling == pytest.approx(0.05 * 30 / 99)
    assert [np.abs(step.signals).sum() for step in recording.steps] == pytest.approx(
        [7561.37114, 7561.440994]
    )
    assert recording.steps[1].signals[-1] == pytest.approx([-0.33709717, 1.23143005, 0.90971375])

    log = recording.log
    assert (log.seed, log.plan.taps, log.card.product) == (3, (0, 30), "USB-6363")
    assert [take.step for take in log.takes] == [0, 0, 1]
    kinds = "supply note gap warning aborted seam supply gap warning finished"
    assert [event.kind for event in log.events] == kinds.split()
    assert log.of_kind("note")[0].text == "first light"
    assert log.steps[0].health.summary() == "ç: potentiometer-limit"
    assert log.calibration.tables["a"].readings == (40, 100_040)
    assert parse_rig(log.rig).channels == recording.channels


def test_an_interrupted_run_of_version_1_resumes_with_its_rig_and_calibration(tmp_path):
    for name in ("interrupted1.h5.journal", "version1.toml", "version1.calibration.json"):
        shutil.copy(Path(__file__).with_name(name), tmp_path)
    path = tmp_path / "interrupted1.h5"
    before = rigapp.load(path)
    kept = [step.signals for step in before.steps]
    assert ([step.tap for step in before.steps], before.complete) == ([0, 9], False)
    assert [np.abs(volts).sum() for volts in kept] == pytest.approx([1326.371613, 1352.192551])
    rig = rigapp.load_rig(tmp_path / "version1.toml")
    assert load_calibration(rig.coupling.calibration) == before.log.calibration

    after = rigapp.resume(path, rig=tmp_path / "version1.toml")
    assert [step.settings["coupling"] for step in after.steps] == pytest.approx(
        [0, 0.05 * 9 / 99, 0.05 * 30 / 99]
    )
    np.testing.assert_array_equal([step.signals for step in after.steps[:2]], kept)
    assert after.log.calibration == before.log.calibration
    assert (b"lab/version1" in path.read_bytes(), "lab/version1" in before.log.rig) == (False, True)


def test_version_2_opens_whole():
    recording = rigapp.load(Path(__file__).with_name("version2.h5"))
    first, second = recording.steps
    assert second.settings == pytest.approx(
        {"coupling": 0.05 * 9 / 99, "inter": 0.02, "drive.amplitude": 1, "drive.frequency": 1000}
    )
    assert (first.doubt, second.doubt[:23]) == (None, "Most circuits were dead")
    assert [np.abs(step.signals).sum() for step in recording.steps] == pytest.approx(
        [1494.888153, 262.854721]
    )
    assert [each.variable for each in recording.inputs] == ["x", "x", "drive"]
    assert recording.wiring.matrix(2).tolist() == [[0, 0.5], [1.5, 0]]
    assert (recording.layer_controls["inter"], recording.units["drive.frequency"]) == ("inter", "Hz")
    assert recording.log.steps[0].other_taps == {"inter": 99}
    assert list(parse_rig(recording.log.rig).controls) == ["inter", "drive"]


def test_a_health_is_parsed_only_when_it_is_asked_for_and_is_then_as_any_other():
    with h5py.File(Path(__file__).with_name("version1.h5")) as file:
        text = file["log"][()]
    log, eager = parse_log(text), LOG.validate_json(text)
    assert eager == log == pickle.loads(pickle.dumps(log))
    assert LOG.dump_json(log) == LOG.dump_json(eager)
    damaged = parse_log(text.replace(b"rms_v", b"rms_?"))
    with pytest.raises(rigapp.RigappError, match="damaged"):
        damaged.steps[0].health.summary()
