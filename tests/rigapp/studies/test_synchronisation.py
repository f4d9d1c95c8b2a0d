from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import rigapp
from analysis.models.wiring import Edge, Wiring
from rigapp import analysis
from rigapp.model.recording import Input


def test_synchrony_rises_with_the_coupling_and_one_leg_has_no_hysteresis(five_circuits):
    recording = five_circuits(0, 0.01, 0.05)
    study = rigapp.synchrony(recording)
    orders = [step.order_parameter for step in study.steps]
    assert orders == sorted(orders)
    assert orders[1] == pytest.approx(analysis.synchrony(recording.steps[1].signals, 20_000).order_parameter)
    assert study.hysteresis == {}


def test_synchrony_that_lasts_on_the_way_down_is_hysteresis(five_circuits):
    recording = five_circuits(0, 0.005, 0.05, 0.05, 0)
    recording.steps[3] = replace(recording.steps[3], coupling=0.005)
    study = rigapp.synchrony(recording)
    loop, orders = study.hysteresis["order_parameter"], [step.order_parameter for step in study.steps]
    assert (loop.widest_at, loop.widest_gap) == pytest.approx((0.005, orders[3] - orders[1]))
    assert study.to_json()["hysteresis"]["error_v"]["area"] < 0
    assert study.present().sentences[0].startswith("Going down")


def test_a_step_that_cannot_be_read_keeps_its_row(five_circuits):
    def unreadable(start, stop):
        raise rigapp.RigappError("Cut off.")

    recording = five_circuits(0, 0.01)
    recording.steps[0] = replace(recording.steps[0], source=unreadable)
    study = rigapp.synchrony(recording)
    assert study.failures == ["step 1: Cut off."]
    assert [(row["step"], row["verdict"]) for row in study.to_rows()] == [(1, "failed"), (2, "ok")]


def with_channels(recording, x, names, **changes):
    step = replace(recording.steps[0], source=lambda start, stop: x[start:stop])
    return replace(recording, steps=[step], channels=names, delays_s=None, **changes)


def test_dead_noisy_and_copied_channels_are_named_and_do_not_count(five_circuits):
    recording = five_circuits(0.05)
    x = recording.steps[0].signals
    noise = np.random.default_rng(0).normal(size=(len(x), 2)) * [0.01, 2]
    study = rigapp.synchrony(with_channels(recording, np.c_[x, noise, x[:, 0]], list("abcdefgh")))
    assert sorted(study.steps[0].left_out) == [5, 6, 7]
    assert study.steps[0].order_parameter == pytest.approx(analysis.synchrony(x, 20_000).order_parameter)
    assert [warning[:12] for warning in study.present().warnings[1:]] == ["Left out: g ", "Left out: h "]
    assert analysis.synchrony(x[:, [0, 0, 0, 1, 1]], 20_000).left_out == {}


def test_layers_replicas_and_a_drive_are_measured_apart(five_circuits):
    recording = five_circuits(0)
    x = recording.steps[0].signals
    columns = np.c_[x, np.roll(x[:, 1], 3)]
    edges = [Edge(0, 1, layer="within"), Edge(1, 2, layer="within"), Edge(0, 3, layer="between")]
    inputs = (*(Input("x", k) for k in range(4)), Input("y", 0), Input("drive"))
    study = rigapp.synchrony(
        with_channels(recording, columns, list("abcdyu"), inputs=inputs, wiring=Wiring(edges=edges))
    )
    (step,) = study.steps
    distances = np.abs(np.diff(x[:, [0, 3]] - x[:, [0, 3]].mean(axis=0)))
    assert (study.channels, study.drives) == (list("abcd"), ["u"])
    assert step.replica_errors_v == pytest.approx({"between replicas (between)": distances.mean()})
    assert step.groups["circuits 1-3"].error_v == pytest.approx(analysis.synchrony(x[:, :3], 20_000).error_v)
    assert step.drive_locking[0, 1] > 0.99 > 0.8 > step.drive_locking[0, 0]
    ghost = analysis.synchrony(np.c_[x, 0.003 * x[:, 4]], 20_000, drives=1)
    assert not ghost.drive_locking.any()
    assert rigapp.synchrony(recording, groups=["a+d", [0, 3]]).groups == {"a+d": [0, 3], "1+4": [0, 3]}


def test_one_circuit_can_lock_to_a_drive():
    times = np.arange(4000) / 20_000
    steps = []
    for drive_hz in (1100, 1180):
        x = np.sin(2 * np.pi * np.outer(times, [1100, drive_hz]))
        steps.append(rigapp.Step(settings={"f": drive_hz}, samples=4000, source=lambda a, b, x=x: x[a:b]))
    inputs = (Input("x", 0), Input("drive"))
    recording = rigapp.Recording(
        path=Path("a"), channels=["x", "d"], rate_hz=20_000, steps=steps, inputs=inputs
    )
    with rigapp.Workers(jobs=1, cache=False) as workers:
        locked, free = rigapp.synchrony(recording, workers=workers).present()["drive_locking"].curves[0].y
    assert (locked > 0.99, free < 0.05) == (True, True)
