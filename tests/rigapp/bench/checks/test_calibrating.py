import numpy as np
import pytest

import rigapp
from hardware_sim import Fault
from hardware_sim.potentiometers import Potentiometers
from rigapp import RigappError, calibrate
from rigapp.model.calibration import Calibration
from rigapp.storage.calibration_file import load_calibration, save_calibration
from rigapp.storage.rig_file import changed

SHARE = np.linspace(0, 1, 100)
TWO = {"inputs": [0, 1]}


def test_a_meter_calibration_prompts_resumes_and_reaches_recordings(bench_with, tmp_path, monkeypatch):
    bowed = SHARE + 0.04 * SHARE * (1 - SHARE)
    monkeypatch.setattr(Potentiometers, "ohms", lambda self, k: 40 + (9e4 + 1e4 * k) * bowed[self.taps[k]])
    path, asked = tmp_path / "tables.json", []
    bench = bench_with(card=TWO, coupling={"calibration": path})

    def ask(instruction):
        assert bench.simulator.state().taps == [0, 0]
        asked.append(instruction.split()[4])
        if len(asked) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        calibrate(bench, ask=ask)
    assert list(load_calibration(path).tables) == ["x1"]
    run = calibrate(bench, ask=ask)
    assert (asked, run.kept, run.measured, run.in_use) == (["x1", "x2", "x2"], ["x1"], ["x2"], True)
    table = run.calibration.tables["x2"]
    assert table.readings[-1] == pytest.approx(100_040, rel=1e-4)
    assert table.couplings == pytest.approx(0.05 * bowed, abs=1e-5)
    assert calibrate(bench, ask=ask).measured == []
    recording = rigapp.sweep(tmp_path / "run.h5", rigapp.Plan(taps=[0], samples=500), rig=bench)
    assert recording.log.calibration == run.calibration


@pytest.mark.parametrize(("kind", "message"), [("stuck-pot", "at tap 0"), ("missed-pulses", "missed")])
def test_the_meter_gives_no_table_to_a_faulty_chip(bench_with, tmp_path, kind, message):
    bench = bench_with(Fault(kind, 1, size=0.05), card={"inputs": [0]})
    run = calibrate(bench, tmp_path / "tables.json", source="volts")
    assert message in run.faults["x1"]
    assert not run.path.exists()


def test_leads_left_on_the_last_chip_are_asked_about(bench_with, tmp_path, monkeypatch):
    bench, asked = bench_with(card=TWO), []
    move_probe = bench.simulator.move_probe
    monkeypatch.setattr(bench.simulator, "move_probe", lambda chip, bank: None)

    def ask(instruction):
        asked.append(instruction)
        move_probe(int(len(asked) == 3))

    first, second = calibrate(bench, tmp_path / "tables.json", ask=ask).calibration.tables.values()
    assert "x2 reads exactly as x1" in asked[2]
    assert first.readings[-1] != pytest.approx(second.readings[-1], rel=1e-3)


def test_without_a_meter_the_fit_measures_a_law_that_the_rig_has_wrong(bench_with, tmp_path):
    true_law = 0.03 * SHARE**1.5
    bench = bench_with(
        Fault("stuck-pot", 3),
        card={"inputs": [0, 1, 2, 3]},
        wiring={"links": [[1, 2], [2, 3]]},
        coupling={"table": true_law.tolist()},
    )
    bench.rig, bench.meter_address = changed(bench.rig, coupling={"table": None}), None
    run = calibrate(bench, tmp_path / "tables.json")
    assert (run.measured, list(run.faults), list(run.unverified)) == (["x1", "x2"], ["x3"], ["x4"])
    for table in run.calibration.tables.values():
        assert table.couplings == pytest.approx(true_law, rel=0.06, abs=1e-4)


def test_mistakes_are_refused_before_anything_moves(bench_with, tmp_path):
    bench, path = bench_with(card=TWO), tmp_path / "tables.json"
    for options, message in [
        ({"channels": "x7"}, "x7"),
        ({"source": "amps"}, "amps"),
        ({"channels": "1", "again": True}, "one of the two"),
        ({"path": tmp_path / "no" / "tables.json"}, "no folder"),
    ]:
        with pytest.raises(RigappError, match=message):
            calibrate(bench, **{"path": path} | options)
    save_calibration(Calibration(simulated=False), path)
    with pytest.raises(RigappError, match="calibrates a real bench"):
        calibrate(bench, path)
    path.write_text("[card]")
    with pytest.raises(RigappError, match="not a calibration"):
        calibrate(bench, path, again=True)
    assert (path.read_text(), bench.tap) == ("[card]", None)


def test_tables_are_in_use_where_the_rig_names_them_by_a_roundabout_path(bench_with, tmp_path):
    (tmp_path / "rigs").mkdir()
    bench = bench_with(card={"inputs": [0]}, coupling={"calibration": tmp_path / "rigs/../tables.json"})
    assert calibrate(bench).in_use
