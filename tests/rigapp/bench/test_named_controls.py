"""Further banks, outputs and switches, through the real drivers."""

import json
import re
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest

import rigapp
from hardware_sim.faults import Fault
from rigapp import Controls, Plan, RigappError
from rigapp.model.controls.kinds import KINDS
from rigapp.model.recording import Input

QUICK = {"settle_s": 0.05}
LINES = {"up_down": "port0/line0", "increment": "port0/line1"}
RIG = {
    "card": {"inputs": [0, 1, 2, 3, 4, 5], "records": ["y1", "x1", "x2", "x3", "x4", "drive"]},
    "potentiometers": {"chip_select": "port0/line2"},
    "coupling": QUICK,
    "controls": {
        "inter": {"kind": "potentiometers", **LINES, "chip_select": "port0/line3", "maximum": 0.03, **QUICK},
        "drive": {"kind": "output", "limit_v": 2, "circuits": [4], "gain_per_s": 50, **QUICK},
        "relay": {"kind": "switch", "line": "port0/line4", **QUICK},
    },
    "wiring": {
        "links": [[1, 2], [3, 4, 0.5]],
        "layers": {
            "inter": {"links": [[1, 3]], "one_way": [[2, 4]]},
            "extra": {"links": [[2, 3]], "switch": "relay"},
        },
    },
}
TWO = {"card": {"inputs": [0, 1]}, "coupling": QUICK}


def test_a_grid_survives_a_lost_card_and_a_resume_with_every_label_true(bench_with, tmp_path):
    bench, path, truths = (
        bench_with(Fault("unplugged", at_s=1.0, lasts_s=0.2), **RIG),
        tmp_path / "run.h5",
        [],
    )

    def note_truth(take):
        state = bench.simulator.state()
        truths.append((state.wipers["inter"][0], state.taps[0], state.relays["relay"]))
        controls.aborted = take.step == 2

    controls = Controls(on_step=note_truth)
    settings = {"relay": 1, "drive.amplitude": 0.5, "inter": [0.003, 0.009]}
    rigapp.sweep(
        path, Plan(settings=settings, taps=[8, 20], grid="snake", samples=4000), rig=bench, controls=controls
    )
    parked = bench.simulator.state()
    assert (parked.wipers, parked.relays) == ({"coupling": [0] * 4, "inter": [0] * 3}, {"relay": False})
    assert bench.capture(500)[:, 5].std() < 0.03
    statuses = []
    controls = Controls(on_step=note_truth, on_status=statuses.append)
    recording = rigapp.resume(path, rig=bench, controls=controls)
    assert (statuses[0].steps_done, statuses[0].steps, len(statuses[0].earlier.steps)) == (3, 4, 3)
    assert truths == [(10, 8, True), (10, 20, True), (30, 20, True), (30, 8, True)]
    assert [take.other_taps["inter"] for take in recording.log.steps] == [10, 10, 30, 30]
    assert recording.log.of_kind("gap")
    assert [step.doubt for step in recording.steps] == [None] * 4
    for step in recording.steps:
        assert step.signals[:, 5].std() == pytest.approx(0.5 / np.sqrt(2), rel=0.05)
    assert recording.steps[2].settings == pytest.approx(
        {
            "coupling": 0.05 * 20 / 99,
            "inter": 0.03 * 30 / 99,
            "relay": 1,
            "drive.amplitude": 0.5,
            "drive.frequency": 1000,
        }
    )
    assert recording.inputs[:2] + recording.inputs[5:] == (Input("y", 0), Input("x", 0), Input("drive"))
    assert (recording.wiring.one_way, recording.wiring.matrix(6)[3, 4]) == ([(2, 4)], 0.5)
    assert recording.layer_controls == {"coupling": "coupling", "inter": "inter", "extra": "coupling"}
    assert recording.units == {"drive.amplitude": "V", "drive.frequency": "Hz"}
    with h5py.File(path) as file:
        assert (
            dict(file["steps/000002"].attrs).items()
            >= {"setting:drive.amplitude": 0.5, "tap:inter": 30}.items()
        )
    assert (parked.timing_violations, parked.stores) == (0, 0)


def test_the_check_tries_every_control(bench_with):
    check = rigapp.check_bench(bench_with(Fault("stuck-pot", 3, bank="inter"), **RIG))
    verdicts = {control.name: control.verdict for control in check.controls}
    assert verdicts == {"inter": "fault", "drive": "follows", "relay": "follows"}
    assert [finding.kind for finding in check.findings] == ["wiring", "potentiometer"]
    assert check.findings[1].evidence.startswith("inter: x3: Its potentiometer is stuck")


def test_a_drive_whose_lead_is_off_marks_the_step(bench_with, tmp_path):
    bench = bench_with(**RIG)
    bench.rig = bench.rig.model_copy(
        update={
            "card": bench.rig.card.model_copy(update={"records": ("drive", "x1", "x2", "x3", "x4", "y1")})
        }
    )
    recording = rigapp.sweep(
        tmp_path / "run.h5", Plan(settings={"drive.amplitude": 0.2}, samples=2000), rig=bench
    )
    assert "but its setting means 0.14 V" in recording.steps[0].doubt


def test_a_reset_is_no_power_cut(bench_with, tmp_path):
    bench = bench_with(**TWO, controls={"reset": {"kind": "switch", "line": "port0/line4", "reset_s": 0.05}})
    quiet = []
    bench.on_block = lambda block: quiet.append(np.abs(bench.facts.volts(block.counts[-200:])).max() < 0.1)
    plan = Plan(taps=[5], settings={"reset": 1}, repeats=2, samples=1000)
    recording = rigapp.sweep(tmp_path / "run.h5", plan, rig=bench)
    assert (sum(quiet), recording.log.of_kind("gap")) == (2, [])
    assert recording.steps[1].signals.std() > 1


def test_a_setting_that_stops_the_circuits_is_recorded_and_marked(bench_with, tmp_path):
    rc = {"kind": "potentiometers", "up_down": "port0/line2", "increment": "port0/line3", "sets": "Rc"}
    bench = bench_with(**TWO, controls={"Rc": rc | {"minimum": 57e3, "maximum": 257e3}})
    recording = rigapp.sweep(
        tmp_path / "run.h5", Plan(settings={"Rc": [257e3, 57e3]}, samples=1000), rig=bench
    )
    assert [(step.signals.std() > 1, bool(step.doubt)) for step in recording.steps] == [
        (False, True),
        (True, False),
    ]
    assert recording.units == {"Rc": "Ω"}


def test_circuits_that_are_detuned_on_purpose_pass_the_check(bench_with):
    star = {"links": [[1, 2], [1, 3], [1, 4]]}
    check = rigapp.check_bench(
        bench_with(card={"inputs": [0, 1, 2, 3]}, wiring=star, circuits={"speeds": [1.49, 1, 1, 1]})
    )
    assert (check.ok, check.circuits[0].potentiometer.verdict) == (True, "follows")
    assert check.circuits[0].frequency_hz == pytest.approx(1.49 * 1110, rel=0.03)


def test_a_run_stores_what_its_rigs_files_held_and_no_path(command, tmp_path):
    (tmp_path / "links.csv").write_text("source,target,weight\n1,2,0.5\n")
    (tmp_path / "pulse.csv").write_text("\n".join(["1"] * 50 + ["0"] * 50))
    (tmp_path / "rig.toml").write_text(
        '[card]\ninputs = [0, 1, 2]\nrecords = ["x1", "x2", "u"]\n[wiring]\nfile = "links.csv"\n'
        '[controls.u]\nkind = "output"\nwaveform = "file"\nfile = "pulse.csv"\nlimit_v = 1\n'
    )
    record = (
        "record",
        "--rig",
        tmp_path / "rig.toml",
        "--out",
        tmp_path / "run.h5",
        "--fast",
        "--seconds",
        0.1,
    )
    assert "past its limit of 1 V" in command(*record, "--set", "u.amplitude=2", status=1).stderr
    command(*record, "--set", "u.amplitude=0.5")
    assert tmp_path.name.encode() not in (tmp_path / "run.h5").read_bytes()
    recording = rigapp.load(tmp_path / "run.h5")
    assert recording.steps[0].signals[:, 2].mean() == pytest.approx(0.25, abs=0.05)
    assert (recording.wiring.matrix(2)[0, 1], "volts = [1.0, 1.0" in recording.log.rig) == (0.5, True)
    info = json.loads(command("info", "run.h5", "--json").stdout)
    assert info["steps"][0]["settings"] == {"coupling": 0, "u.amplitude": 0.5}


def test_a_run_that_is_stopped_before_its_first_sample_leaves_its_name_free(bench_with, tmp_path):
    with pytest.raises(RigappError, match="before anything was recorded"):
        rigapp.sweep(tmp_path / "run.h5", rig=bench_with(**TWO), controls=Controls(aborted=True))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("size", "message"), [(5e-5, None), (0.02, "scaling differs by up to 0.2")])
def test_a_resume_allows_for_self_calibration_and_no_more(bench_with, tmp_path, size, message):
    path, controls = tmp_path / "run.h5", Controls()
    controls.on_step = lambda take: setattr(controls, "aborted", True)
    rigapp.sweep(path, Plan(taps=[1, 2], samples=500), rig=bench_with(**TWO), controls=controls)
    later = bench_with(Fault("self-calibrated", size=size), **TWO)
    if message:
        with pytest.raises(RigappError, match=message):
            rigapp.resume(path, rig=later)
    else:
        assert "calibrated anew" in rigapp.resume(path, rig=later).log.of_kind("warning")[0].text


def test_the_manuals_new_kind_of_control_is_homed_set_and_parked(bench_with, tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs" / "extending.md").read_text("utf-8")
    page = page.partition("## A new control")[2]
    module, sent = {"__name__": __name__}, []
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], module)
    monkeypatch.setitem(KINDS, "arduino", module["ArduinoSection"])
    send = module["Arduino"].send
    module["Arduino"].send = lambda arduino, command: (send(arduino, command), sent.append(command))
    bench = bench_with(**TWO, **tomllib.loads(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]))
    controls = Controls(on_step=lambda take: take.number == 0 and bench.simulator.inject(Fault("overrun")))
    plan = Plan(settings={"gain": [5, 10]}, samples=500)
    recording = rigapp.sweep(tmp_path / "run.h5", plan, rig=bench, controls=controls)
    assert ([round(step.settings["gain"]) for step in recording.steps], recording.units) == (
        [5, 10],
        {"gain": "dB"},
    )
    assert ", ".join(sent) == "home, tap 49, tap 99, home, tap 49, tap 99, home, tap 0"


def test_a_bank_for_one_link_has_two_chips_with_tables_of_their_own(bench_with, tmp_path):
    bank = {"kind": "potentiometers", "up_down": "port0/line2", "increment": "port0/line3"}
    wiring = {"links": [[1, 2]], "layers": {"one": {"links": [[2, 3]]}}}
    bench = bench_with(card={"inputs": [0, 1, 2]}, controls={"one": bank}, wiring=wiring)
    run = rigapp.calibrate(bench, tmp_path / "tables.json", control="one")
    assert (list(run.calibration.other_banks["one"]), run.calibration.tables) == (["x2", "x3"], {})
    assert run.tables["x3"].couplings[50] == pytest.approx(0.05 * 50 / 99, rel=0.01)
