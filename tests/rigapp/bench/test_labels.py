"""Every finished step was taken at its label, by the simulator's own account, or it is marked."""

import dataclasses
import re
import time

import numpy as np
import pytest

import rigapp
from drivers.card_facts import CardFacts
from hardware_sim.faults import Fault, random_faults
from rigapp import Controls, Plan
from rigapp.bench import connection, power, read_back
from rigapp.bench.power import SilenceWatch

RING = {"card": {"inputs": [0, 1, 2, 3]}, "simulator": {"topology": "ring"}, "coupling": {"settle_s": 0.05}}
PLAN = Plan(taps=[6, 18, 30], order="up-down", samples=6000)


def sweep_with_truth(bench, path, plan=PLAN, **options):
    """Return the recording, and for each step how many taps its furthest wiper really was from the label."""
    delivered, numbers = 0, {}

    def count(block):
        nonlocal delivered
        numbers[block.start] = delivered
        delivered += len(block.counts)

    bench.on_block = count
    recording = rigapp.sweep(path, plan, rig=bench, **options)
    errors = []
    for take in recording.log.steps:
        first = numbers[take.first_sample]
        states = bench.simulator.history(first, first + take.samples)
        errors.append(max(abs(tap - take.tap) for state in states for tap in state.wipers["coupling"]))
    return recording, errors


@pytest.mark.parametrize("seed", [*range(4), 32, 118])
def test_random_faults_leave_no_step_under_a_wrong_label(bench_with, tmp_path, seed):
    faults = random_faults(seed, circuits=4, until_s=2.0)
    recording, errors = sweep_with_truth(bench_with(*faults, **RING), tmp_path / "run.h5")
    assert recording.complete
    assert [
        error for step, error in zip(recording.steps, errors, strict=True) if error and not step.doubt
    ] == []
    if not {"stuck-pot", "missed-pulses"} & {fault.kind for fault in faults}:
        assert (errors, [step.doubt for step in recording.steps]) == ([0] * 5, [None] * 5)


@pytest.mark.parametrize(
    "cover",
    [
        [Fault("hum", 2)],
        [Fault("hum", size=1.0)],
        [Fault("railed", 2)],
        [Fault("client-stopped", at_s=0.9)],
    ],
    ids=["hum on one lead", "hum on all", "a lead at a rail", "a stopped process"],
)
def test_a_hidden_power_cut_is_followed_by_homing(bench_with, tmp_path, monkeypatch, cover):
    bench = bench_with(Fault("power-cycle", at_s=1.0), *cover, **RING)
    monkeypatch.setattr(bench, "supply_address", None)
    recording, errors = sweep_with_truth(bench, tmp_path / "run.h5")
    assert (errors, bool(recording.log.of_kind("gap"))) == ([0] * 5, True)


def test_the_supply_alone_shows_a_cut_and_the_steps_since_its_last_reading_are_taken_again(
    bench_with, tmp_path, monkeypatch
):
    monkeypatch.setattr(power, "_POLL_S", 0.01)
    bench = bench_with(**RING | {"card": {"inputs": [0, 1, 2, 3], "silent_below_v": 0}})

    def cut_after_second_step(take):
        if take.number == 1:
            bench.simulator.inject(Fault("power-cycle", lasts_s=1e6))
            time.sleep(0.3)
            bench.simulator.repair()

    recording, errors = sweep_with_truth(
        bench, tmp_path / "run.h5", controls=Controls(on_step=cut_after_second_step)
    )
    assert errors == [0] * 5
    assert "supply went off" in recording.log.of_kind("gap")[0].text


def test_late_news_of_a_cut_marks_the_finished_take_and_replaces_it(bench_with, tmp_path):
    bench = bench_with(**RING)
    controls = Controls(
        on_step=lambda take: take.number == 1 and bench.note_supply_cut(take.first_sample + 10)
    )
    log = rigapp.sweep(tmp_path / "run.h5", PLAN, rig=bench, controls=controls).log
    assert [(take.step, bool(take.doubt)) for take in log.takes[:3]] == [(0, False), (1, True), (1, False)]
    assert log.complete


def test_a_pc_that_slept_homes_though_the_card_reports_nothing(bench_with, monkeypatch):
    bench = bench_with(fast=False, **RING)
    bench.set_tap(20)
    bench.read()
    monkeypatch.setattr(connection.time, "time", lambda now=time.time: now() + 600)
    with pytest.raises(rigapp.DeviceError, match="as when the PC sleeps") as lapse:
        bench.read()
    bench.recover(lapse.value)
    assert bench.tap is None


def test_a_stuck_potentiometer_is_told_during_the_run_and_marks_its_steps_fitted_or_not(
    bench_with, tmp_path, monkeypatch
):
    bench, warnings = bench_with(**RING), []
    controls = Controls(
        on_event=lambda event: warnings.append(event.text) if event.kind == "warning" else None
    )

    def stick_after_first_step(take):
        if take.number == 0:
            bench.simulator.inject(Fault("stuck-pot", 3))
        deadline_s = time.monotonic() + 20
        while take.number == 3 and not warnings and time.monotonic() < deadline_s:
            time.sleep(0.01)
        heard.append(len(warnings))
        if take.number == 3:
            monkeypatch.setattr(read_back, "_WAITING_STEPS", 0)

    heard, controls.on_step = [], stick_after_first_step
    recording, errors = sweep_with_truth(bench, tmp_path / "run.h5", controls=controls)
    assert (errors, heard[3]) == ([0, 12, 24, 12, 0], 1)
    assert ["x3" in (step.doubt or "") for step in recording.steps] == [False] + [True] * 4


def of_scale(bench_with, scale):
    """A bench whose links are so many times as strong as its rig file says."""
    bench = bench_with(**RING | {"coupling": {"maximum": 0.05 * scale, "settle_s": 0.05}})
    law = tuple(np.linspace(0, 0.05, 100))
    bench.controls["coupling"] = dataclasses.replace(bench.controls["coupling"], law=law)
    return bench


@pytest.mark.parametrize("scale", [0.5, 2])
def test_a_bench_of_another_scale_is_not_doubted(bench_with, tmp_path, scale):
    plan = Plan(taps=[0, 6, 12, 18], samples=6000)
    recording = rigapp.sweep(tmp_path / "run.h5", plan, rig=of_scale(bench_with, scale))
    assert ([step.doubt for step in recording.steps], recording.log.of_kind("warning")) == ([None] * 4, [])


@pytest.mark.parametrize("free", [False, True])
def test_at_a_single_tap_another_scale_is_named_as_the_likely_cause(bench_with, tmp_path, free):
    plan = Plan(taps=[20], samples=6000, free=free)
    recording = rigapp.sweep(tmp_path / "run.h5", plan, rig=of_scale(bench_with, 0.5))
    (warning,) = recording.log.of_kind("warning")
    for text in (warning.text, recording.steps[0].doubt):
        assert float(re.search(r"multiply coupling.maximum by ([\d.]+)", text)[1]) == pytest.approx(
            0.5, abs=0.03
        )


def test_weights_and_speeds_that_the_rig_declares_are_no_wrong_labels(bench_with, tmp_path):
    described = {
        "circuits": {"speeds": [1.4, 1, 1, 1]},
        "wiring": {"links": [[1, 2], [2, 3]], "one_way": [[3, 4, 0.4]]},
    }
    recording = rigapp.sweep(
        tmp_path / "run.h5", Plan(taps=[12, 24], samples=6000), rig=bench_with(**RING | described)
    )
    assert rigapp.infer(recording).present().warnings == []


def test_a_link_that_is_cut_is_not_blamed_on_the_potentiometers(bench_with, tmp_path):
    bench = bench_with(**RING)
    controls = Controls(
        on_step=lambda take: take.step == 1 and bench.simulator.inject(Fault("cut-link", 2, 3))
    )
    recording = rigapp.sweep(tmp_path / "run.h5", PLAN, rig=bench, controls=controls)
    assert rigapp.infer(recording).present().warnings == [
        "The link between x2 and x3 was cut between steps 2 and 3."
    ]


def watch(rate_hz=20_000.0):
    facts = CardFacts(
        product="",
        serial=0,
        simulated=True,
        rate_hz=rate_hz,
        convert_rate_hz=None,
        range_v=10,
        scaling=((0.1, 3e-4), (-0.2, 3e-4), (0.0, 3e-4)),
        buffer_samples=1,
        fifo_samples=1,
    )
    looking = SilenceWatch(facts, [0, 1, 2], 0.15)
    return lambda volts: looking.lost_power(np.rint((volts - [0.1, -0.2, 0]) / 3e-4).astype(np.int16))


@pytest.mark.parametrize(("level_v", "silent"), [(0.14, True), (-0.14, True), (0.16, False), (-9, False)])
def test_a_steady_level_is_silence_only_near_ground(level_v, silent):
    assert watch()(np.full((500, 3), level_v)) == silent


@pytest.mark.parametrize("rate_hz", [5_000.0, 20_000.0, 83_333.0, 1e6])
def test_the_shortest_cut_is_seen_under_hum_wherever_it_falls_among_the_blocks(rate_hz):
    samples = max(64, round(0.005 * rate_hz))
    t = np.arange(6 * samples)[:, None] / rate_hz
    running, hum = 3 * np.sin(2 * np.pi * 1110 * t + [0, 1, 2]), 0.3 * np.sin(2 * np.pi * 50 * t)
    assert not watch(rate_hz)(running + hum)
    for start in np.linspace(samples, 4 * samples, 23, dtype=int):
        volts, look = running.copy(), watch(rate_hz)
        volts[start : start + samples] = 0
        assert any([look(block) for block in np.array_split(volts + hum, 5)])  # noqa: C419


def test_circuits_that_wake_beside_a_noisy_lead_were_without_power():
    noise = np.random.default_rng(0).standard_normal((500, 3))
    look = watch()
    assert [look(noise * [1, 0, 0]), look(noise), look(noise)] == [False, True, False]


def test_a_hurried_sweep_goes_back_for_the_steps_that_it_did_not_fit(bench_with, tmp_path):
    bench = bench_with(**RING)
    controls = Controls(on_step=lambda take: take.step == 6 and bench.simulator.inject(Fault("stuck-pot", 3)))
    plan = Plan(taps=[*range(7), *range(12, 36, 4)], samples=4000)
    recording, errors = sweep_with_truth(bench, tmp_path / "run.h5", plan, controls=controls)
    assert (
        [bool(step.doubt) for step in recording.steps[7:]]
        == [bool(error) for error in errors[7:]]
        == [True] * 6
    )
    assert not recording.steps[2].doubt
