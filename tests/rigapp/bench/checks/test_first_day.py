import json

import pytest

import rigapp
from rigapp.bench.checks import card_trials
from rigapp.storage.rig_file import make_rig

SMALL = {"card": {"inputs": [0, 1, 2], "rate_hz": 10_000}, "coupling": {"settle_s": 0.05}}


def test_the_simulated_bench_passes_and_is_left_parked(bench_with, tmp_path, monkeypatch):
    monkeypatch.setattr(card_trials, "_TIMED_S", 3)
    monkeypatch.setattr(card_trials, "_SWEPT_TAPS", [20])
    monkeypatch.setattr("drivers.ni.analog_input._BUFFER_S", 4)
    bench = bench_with(fast=False, **SMALL)
    day = rigapp.first_day(bench, tmp_path / "day.json")
    assert day.ok, day.lines()
    saved = json.loads((tmp_path / "day.json").read_text("utf-8"))
    assert [answer["trial"] for answer in saved["answers"]] == [
        "connect",
        "rate",
        "scaling",
        "skew",
        "overrun",
        "sweep",
        "check",
        "park",
    ]
    assert "-200279" in saved["answers"][4]["evidence"]
    assert (saved["card"]["product"], saved["versions"]["NI-DAQmx"]) == ("USB-6363", "25.0.0")
    assert bench.simulator.state().taps == [0] * 3


def test_a_card_that_is_slower_than_it_says_fails(bench_with, monkeypatch):
    monkeypatch.setattr(card_trials, "_TIMED_S", 1)
    bench = bench_with(fast=False, **SMALL)
    monkeypatch.setattr(type(bench), "rate_hz", 11_000)
    monkeypatch.setattr(card_trials, "_COERCION_TOLERANCE", 1)
    assert not card_trials.CARD_TRIALS[0].run(bench, lambda fraction: None)[0]


def test_an_interruption_parks_and_says_how_far_it_came(bench_with, tmp_path):
    def interrupt(fraction):
        raise KeyboardInterrupt

    bench = bench_with(fast=False, **SMALL)
    with pytest.raises(KeyboardInterrupt):
        rigapp.first_day(bench, tmp_path / "day.json", progress=interrupt)
    saved = json.loads((tmp_path / "day.json").read_text("utf-8"))
    assert (saved["ok"], [answer["trial"] for answer in saved["answers"]]) == (False, ["connect", "park"])
    assert bench.simulator.state().taps == [0] * 3
    with pytest.raises(rigapp.RigappError, match="exists"):
        rigapp.first_day(bench, tmp_path / "day.json")


def test_a_real_bench_is_asked_about_first_and_a_card_that_is_not_there_gives_a_file(
    bench_with, command, tmp_path
):
    simulator = bench_with(**SMALL).simulator
    before = simulator.state().taps
    (tmp_path / "rig.toml").write_text(f'[card]\naddress = "{simulator.address}"\ndevice = "Dev2"')
    asked = command("first-day", "--rig", "rig.toml", input="n\n", status=1).stderr
    assert "coupling on port0/line0, port0/line1 runs over its whole range" in asked
    assert not (tmp_path / "first-day.json").exists()
    assert "There is no device Dev2" in command("first-day", "--rig", "rig.toml", "--yes", status=1).stdout
    assert json.loads((tmp_path / "first-day.json").read_text("utf-8"))["cards"][0]["device"] == "Dev1"
    assert simulator.state().taps == before


def test_every_output_and_switch_is_announced():
    controls = {
        "drive": {"kind": "output", "channel": "ao1", "limit_v": 2, "recorded": False},
        "relay": {"kind": "switch", "line": "port0/line4"},
    }
    assert rigapp.first_day_moves(make_rig({"controls": controls}))[1:] == [
        "drive.amplitude: ao1 plays within ±2 V, and ends at 0 V.",
        "relay: port0/line4 is switched, and left off.",
    ]
