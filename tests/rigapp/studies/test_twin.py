import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import rigapp
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings
from rigapp.cli.app import app
from rigapp.output.figures import Style, render

RATE_HZ = 20_000.0


def recording(links=((0, 1), (1, 2)), couplings=(0.0, 0.005, 0.04, 0.06)):
    def step(coupling):
        x = simulate(links, coupling, samples=4000, circuits=CircuitSettings(count=3, speeds=(1, 1, 1.02)))
        return rigapp.Step(coupling=coupling, samples=len(x), source=lambda start, stop: x[start:stop])

    return rigapp.Recording(
        path=Path("sweep.h5"),
        channels=["left", "mid-1", "right"],
        rate_hz=RATE_HZ,
        steps=[step(coupling) for coupling in couplings],
        delays_s=tuple(np.arange(3) / (3 * RATE_HZ)),
    )


@pytest.fixture(scope="module")
def study():
    with rigapp.Workers(jobs=1, cache=False) as workers:
        return rigapp.twin(recording(), workers=workers)


@pytest.fixture
def twin_file(study, tmp_path):
    rigapp.save(study, tmp_path / "twin.toml")
    return tmp_path / "twin.toml"


def command(*words):
    return json.loads(CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False).stdout)


def test_the_twin_comes_from_the_weakly_coupled_step_and_survives_its_file(study, twin_file):
    assert (study.step.position, study.to_json()["links"]) == (1, [[0, 1], [1, 2]])
    loaded = rigapp.load_twin(twin_file)
    assert loaded.names == ("left", "mid-1", "right")
    assert loaded.parameters == pytest.approx(study.twin.parameters, rel=1e-4)
    assert loaded.weights == pytest.approx(study.twin.weights, rel=1e-4)
    assert loaded.covariances == pytest.approx(study.twin.covariances, rel=0.02, abs=1e-3)


def test_a_sweep_of_the_twins_rig_is_the_same_bench(study, twin_file, tmp_path):
    plan = rigapp.Plan(taps=[10], samples=4000)
    rigapp.sweep(tmp_path / "again.h5", plan, rig=twin_file, fast=True)
    again = rigapp.load(tmp_path / "again.h5")
    assert again.simulated
    assert rigapp.twin(again).twin.parameters[:, :6] == pytest.approx(study.twin.parameters[:, :6], rel=0.02)
    shown = rigapp.trim(again, since=twin_file).present()
    assert shown.headline.startswith("0 changes")


def test_a_file_in_millivolts_gives_a_twin_that_its_card_can_read(study):
    volts = recording(couplings=[0.005])
    step = replace(volts.steps[0], source=lambda start, stop: 1e3 * volts.steps[0].read(start, stop))
    found = rigapp.twin(replace(volts, steps=[step]))
    assert rigapp.load_twin(found.rig).parameters == pytest.approx(study.twin.parameters, rel=1e-3)
    assert "0.001 of the file's" in found.warnings[0]
    with pytest.raises(rigapp.RigappError, match=r"cannot run these circuits of 11\d{4} Hz"):
        rigapp.twin(replace(volts, rate_hz=100 * RATE_HZ, delays_s=None))


def test_steps_of_another_wiring_leave_the_band_unless_the_change_is_predicted(twin_file):
    rewired = recording([(0, 1)], (0.0, 0.04, 0.06))
    assert rigapp.predict(rewired, twin=twin_file).outside == [1, 2]
    assert rigapp.predict(rewired, twin=twin_file, cut=["mid-1-right"]).outside == []


def test_a_what_if_is_written_as_a_twin_and_shows_as_drift(twin_file, tmp_path):
    changed = tmp_path / "changed.toml"
    command("predict", twin_file, "--add", "1-3", "--detune", "left=-8%", "--out", changed)
    assert (
        command("stability", changed)["lowest_coupling"] < command("stability", twin_file)["lowest_coupling"]
    )
    found = command("trim", changed, "--since", twin_file)["drift"]
    assert found["stages"]["shares"][0] == pytest.approx([-0.08] * 3 + [0] * 3, abs=1e-4)
    assert [link[:2] for link in found["links"]] == [[2, 0], [0, 2]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"add": ["1-2"]}, "linked already"),
        ({"cut": ["1-3"]}, "not linked"),
        ({"cut": ["1-9"]}, "from 1 to 3"),
        ({"weight": ["1-2"]}, "such as 1-5=0.5"),
        ({"weight": ["1-2=-1"]}, "0 or more"),
        ({"detune": ["1=500"]}, "up to 90%"),
        ({"up_to": 1e9}, "far past"),
    ],
)
def test_a_mistaken_change_is_explained(study, options, message):
    with pytest.raises((rigapp.RigappError, rigapp.analysis.AnalysisError), match=message):
        rigapp.predict(study, **options)


def test_a_coupling_that_nobody_knows_is_asked_for():
    known = recording(couplings=[0.005])
    unknown = replace(known, steps=[replace(known.steps[0], coupling=None, settings={})])
    with pytest.raises(rigapp.RigappError, match="Give --coupling K"):
        rigapp.twin(unknown)
    assert rigapp.twin(unknown, coupling=0.01).twin.weights.max() == pytest.approx(0.5, rel=0.1)


def test_dynamics_against_a_control():
    found = rigapp.dynamics(recording(couplings=(0.0, 0.005)), draw=["right"])
    uncoupled, coupled = found.to_json()["steps"]
    assert uncoupled["frequency_hz"] == pytest.approx([1110, 1110, 1132], rel=0.03)
    assert coupled["lyapunov_per_s"] == pytest.approx([450] * 3, rel=0.25)
    assert coupled["lyapunov_method"] == ["equations"] * 3
    (diagram,) = found.present()["bifurcation"].panels
    assert (diagram.title, set(diagram.curves[0].x)) == ("right", {0.0, 0.005})
    assert render(found.present()["lyapunov"], [".csv"], Style())[".csv"].count(b"right") == 2
