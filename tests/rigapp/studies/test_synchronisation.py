from dataclasses import replace

import pytest

import rigapp
from rigapp import analysis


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
