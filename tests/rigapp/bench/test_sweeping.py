import threading
import time

import numpy as np
import pytest

import rigapp
from hardware_sim.bench import SimulatedBench
from rigapp import Controls, Plan, RigappError
from rigapp.model.rig import Rig
from rigapp.storage.rig_file import changed

SHORT = Plan(taps=[0, 20, 60], samples=3000)
EXACT = {"converter": {"noise_v": 0, "gain_error": 0, "offset_v": 0, "ghosting": 0}}


@pytest.fixture
def signals_show_the_tap(monkeypatch):
    """Put 1 V + 50 mV for each tap on every lead, so that each sample tells where it was taken."""

    def leads(bench, start_s, samples, rate_hz, delays_s):
        return np.tile((1 + 0.05 * bench.potentiometers.taps) * (bench.supply_v > 0), (samples, 1))

    monkeypatch.setattr(SimulatedBench, "leads", leads)


def taps_shown(step):
    return np.unique(np.rint((step.signals - 1) / 0.05)).tolist()


def test_a_sweep_records_each_tap_and_parks(bench_with, tmp_path):
    bench = bench_with()
    recording = rigapp.sweep(tmp_path / "run.h5", SHORT, rig=bench)
    assert [(step.tap, step.samples) for step in recording.steps] == [(0, 3000), (20, 3000), (60, 3000)]
    assert recording.steps[1].coupling == pytest.approx(0.05 * 20 / 99)
    assert 3 < recording.steps[0].signals.max() < 4.5
    assert (recording.complete, recording.simulated, len(recording.wiring)) == (True, True, 18)
    assert [take.health.status != "fault" for take in recording.log.steps] == [True] * 3
    assert "P25V 15.000 V" in recording.log.of_kind("supply")[0].text
    state = bench.simulator.state()
    assert (state.taps, state.timing_violations, state.stores) == ([0] * 12, 0, 0)
    assert [path.name for path in tmp_path.iterdir()] == ["run.h5"]


@pytest.mark.usefixtures("signals_show_the_tap")
def test_a_slowed_reader_labels_no_sample_with_another_tap(bench_with, tmp_path):
    bench = bench_with(fast=False, coupling={"settle_s": 0}, simulator=EXACT)
    backlogs = []
    bench.on_block = lambda block: (time.sleep(0.15), backlogs.append(bench.backlog))
    recording = rigapp.sweep(tmp_path / "run.h5", Plan(taps=[3, 4, 30, 29], samples=1500), rig=bench)
    assert min(backlogs) > 1500
    assert [taps_shown(step) for step in recording.steps] == [[3], [4], [30], [29]]


@pytest.mark.usefixtures("signals_show_the_tap")
@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "overrun"},
        {"kind": "unplugged", "lasts_s": 3},
        {"kind": "stalled", "lasts_s": 8},
        {"kind": "power-cycle"},
        {"kind": "power-cycle", "lasts_s": 0.02},
    ],
)
def test_a_fault_within_a_step_is_a_gap_and_the_step_is_taken_again(bench_with, tmp_path, fault):
    bench = bench_with({**fault, "at_s": 2.3}, simulator=EXACT)
    recording = rigapp.sweep(tmp_path / "run.h5", Plan(taps=[10, 50, 90], samples=24_000), rig=bench)
    assert recording.complete
    assert [taps_shown(step) for step in recording.steps] == [[10], [50], [90]]
    assert recording.log.of_kind("gap")
    assert [take.step for take in recording.log.takes] == [0, 1, 1, 2]
    state = bench.simulator.state()
    assert (state.taps, state.timing_violations, state.stores) == ([0] * 12, 0, 0)


def test_a_short_read_loses_no_sample_and_mixes_no_channels(bench_with, tmp_path):
    quiet = {"circuits": {"noise_v_per_sqrt_s": 0}, **EXACT}
    plan = Plan(taps=[5], samples=30_000)
    clean = rigapp.sweep(tmp_path / "a.h5", plan, rig=bench_with(simulator=quiet))
    bench = bench_with({"kind": "short-read", "at_s": 1.2}, simulator=quiet)
    lengths = []
    bench.on_block = lambda block: lengths.append(len(block.counts))
    broken = rigapp.sweep(tmp_path / "b.h5", plan, rig=bench)
    assert 3333 in lengths
    np.testing.assert_array_equal(broken.steps[0].signals, clean.steps[0].signals)


def test_a_card_that_stays_away_stops_the_run_with_the_data_safe(bench_with, tmp_path):
    bench = bench_with({"kind": "unplugged", "at_s": 0.9}, card={"reconnect_s": 0.1})
    with pytest.raises(rigapp.DeviceError, match="was lost"):
        rigapp.sweep(tmp_path / "run.h5", SHORT, rig=bench)
    recording = rigapp.load(tmp_path / "run.h5")
    assert ([step.tap for step in recording.steps], recording.complete) == ([0], False)
    assert recording.log.ending.kind == "failed"
    assert "rigapp park" in recording.log.of_kind("warning")[-1].text


def test_a_bench_that_is_off_is_not_recorded(bench_with, tmp_path):
    bench = bench_with({"kind": "power-cycle", "lasts_s": 1e6}, card={"reconnect_s": 1})
    with pytest.raises(RigappError, match="Switch the bench on"):
        rigapp.sweep(tmp_path / "run.h5", SHORT, rig=bench)
    assert not rigapp.load(tmp_path / "run.h5").steps


def test_a_dead_circuit_and_a_sagging_supply_are_stored_as_warnings(bench_with, tmp_path):
    bench = bench_with(
        {"kind": "dead", "circuit": 3}, {"kind": "sagging-supply"}, simulator={"supply": "DP832"}
    )
    log = rigapp.sweep(tmp_path / "run.h5", SHORT, rig=bench).log
    assert log.steps[0].health.circuits[2].status == "fault"
    warnings = " ".join(event.text for event in log.of_kind("warning"))
    assert "x3: dead" in warnings
    assert "12.00 V on CH1" in warnings


def test_a_free_recording_keeps_both_sides_of_a_gap(bench_with, tmp_path):
    bench = bench_with({"kind": "overrun", "at_s": 1.6})
    recording = rigapp.sweep(tmp_path / "run.h5", Plan(taps=[7], seconds=2, free=True), rig=bench)
    assert [step.tap for step in recording.steps] == [7, 7]
    assert (sum(step.samples for step in recording.steps), recording.complete) == (40_000, True)


def test_up_and_down_homes_only_at_its_ends(bench_with, tmp_path, monkeypatch):
    bench, visited = bench_with(), []
    follow = SimulatedBench._follow_taps
    monkeypatch.setattr(
        SimulatedBench,
        "_follow_taps",
        lambda self: (follow(self), visited.append(self.potentiometers.taps[0])),
    )
    plan = Plan(taps=[20, 10, 30], order="up-down", samples=500)
    assert [step.tap for step in rigapp.sweep(tmp_path / "run.h5", plan, rig=bench).steps] == [
        10,
        20,
        30,
        20,
        10,
    ]
    from_zero = np.diff(np.trim_zeros(visited[visited.index(0) :]))
    assert np.count_nonzero(np.diff(from_zero[from_zero != 0])) == 1


def test_cycles_are_counted_at_the_circuits_own_frequency(bench_with, tmp_path):
    slow = {"circuits": {"parts": {"a1": 250, "a2": 100, "a3": 5000}}}
    recording = rigapp.sweep(tmp_path / "run.h5", Plan(taps=[0], cycles=100), rig=bench_with(simulator=slow))
    assert recording.steps[0].samples == pytest.approx(100 * 20_000 / 555, rel=0.03)


def test_pause_falls_between_steps_and_settles_again(bench_with, tmp_path):
    bench, controls, paused_at = bench_with(), Controls(), []

    def steer(status):
        if status.state == "recording" and not paused_at:
            controls.paused = True
        if status.state == "paused":
            paused_at.append((status.steps_done, bench.next_sample))
            controls.note("<b>tea</b>")
            threading.Timer(0.05, setattr, (controls, "paused", False)).start()

    controls.on_status = steer
    controls.on_event = lambda event: (
        paused_at.append(bench.next_sample) if event.text == "Went on." else None
    )
    plan = Plan(taps=[9], repeats=2, samples=25_000)
    log = rigapp.sweep(tmp_path / "run.h5", plan, rig=bench, controls=controls).log
    assert paused_at[0] == (1, log.takes[0].first_sample + 25_000)
    assert log.takes[1].first_sample >= paused_at[1] + 5000
    assert [event.text for event in log.of_kind("note")] == ["<b>tea</b>"]


def test_a_step_taken_again_replaces_the_first_take_and_keeps_it(bench_with, tmp_path):
    controls = Controls()
    controls.on_step = lambda take: controls.take_again(0) if take.number == 2 else None
    log = rigapp.sweep(tmp_path / "run.h5", SHORT, rig=bench_with(), controls=controls).log
    assert [take.number for take in log.steps] == [3, 1, 2]
    assert log.takes[0].samples == 3000


def stopped_after_one_step(path, bench):
    controls = Controls()
    controls.on_step = lambda take: setattr(controls, "aborted", True)
    return rigapp.sweep(path, Plan(taps=[40, 20, 60], samples=3000), rig=bench, controls=controls)


def test_abort_keeps_the_data_and_parks_and_resume_takes_the_rest(bench_with, tmp_path):
    bench = bench_with()
    first = stopped_after_one_step(tmp_path / "run.h5", bench)
    kept = first.steps[0].signals
    assert (first.complete, first.log.ending.kind, bench.simulator.state().taps) == (
        False,
        "aborted",
        [0] * 12,
    )
    whole = rigapp.resume(tmp_path / "run.h5", rig=bench)
    assert ([step.tap for step in whole.steps], whole.complete) == ([40, 20, 60], True)
    np.testing.assert_array_equal(whole.steps[0].signals, kept)
    assert [event.take for event in whole.log.of_kind("seam")] == [1]


def test_a_resume_says_what_damage_cost_and_takes_that_step_again(bench_with, tmp_path, monkeypatch):
    bench, path, told = bench_with(card={"inputs": [0, 1]}), tmp_path / "run.h5", []
    with monkeypatch.context() as as_if_killed:
        as_if_killed.setattr("rigapp.bench.sweeping.finalise", lambda path: None)
        rigapp.sweep(path, SHORT, rig=bench)
    journal = path.with_name("run.h5.journal")
    journal.write_bytes(journal.read_bytes().replace(b'{"number":1', b'{"number":7', 1))
    assert rigapp.resume(path, rig=bench, controls=Controls(on_event=told.append)).complete
    assert "Step 2 is lost" in told[0].text
    assert next(tmp_path.glob("*.damaged")).name in told[1].text


def test_resume_refuses_a_rig_that_differs_and_changes_nothing(bench_with, tmp_path):
    path = tmp_path / "run.h5"
    stopped_after_one_step(path, bench_with())
    before = path.read_bytes()
    with pytest.raises(RigappError, match=r"card\.range_v was 10\.0 and is 5\.0"):
        rigapp.resume(path, rig=changed(Rig(), card={"range_v": 5}))
    assert path.read_bytes() == before


def test_an_interrupt_in_python_keeps_the_data_and_parks(bench_with, tmp_path):
    def interrupt(fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    bench = bench_with()
    with pytest.raises(KeyboardInterrupt):
        rigapp.sweep(tmp_path / "run.h5", SHORT, rig=bench, progress=interrupt)
    recording = rigapp.load(tmp_path / "run.h5")
    assert (len(recording.steps), recording.log.ending.kind) == (2, "aborted")
    assert bench.simulator.state().taps == [0] * 12


def test_a_run_can_be_read_while_it_is_written_but_not_written_twice(bench_with, tmp_path):
    path, seen = tmp_path / "run.h5", []

    def look(take):
        if take.number == 1:
            recording = rigapp.load(path)
            seen.extend([recording, recording.steps[1].signals])
            with pytest.raises(RigappError, match="Another program is writing"):
                rigapp.resume(path)

    whole = rigapp.sweep(path, SHORT, rig=bench_with(), controls=Controls(on_step=look))
    early, signals = seen
    assert not early.complete
    np.testing.assert_array_equal(signals, whole.steps[1].signals)
    np.testing.assert_array_equal(early.steps[1].signals, signals)


@pytest.mark.parametrize("name", ["run.h5", "run.h5.journal"])
def test_no_file_is_overwritten(tmp_path, name):
    (tmp_path / name).write_text("precious")
    with pytest.raises(RigappError, match="exists already"):
        rigapp.sweep(tmp_path / "run.h5", SHORT)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_run_too_large_for_the_disk_is_refused_before_it_begins(tmp_path):
    with pytest.raises(RigappError, match="GB free"):
        rigapp.sweep(tmp_path / "run.h5", Plan(seconds=1e7))
    assert not list(tmp_path.iterdir())


def test_a_resumed_step_is_reached_from_where_its_leg_began(bench_with, tmp_path):
    bench, controls, settled = bench_with(), Controls(), []
    controls.on_step = lambda take: setattr(controls, "aborted", take.step == 6)
    plan = Plan(taps=[10, 20, 30], order="up-down", repeats=2, samples=500)
    rigapp.sweep(tmp_path / "run.h5", plan, rig=bench, controls=controls)
    bench.on_block = lambda block: settled.append(bench.tap)
    rigapp.resume(tmp_path / "run.h5", rig=bench)
    assert list(dict.fromkeys(settled)) == [30, 20, 10]


def test_a_finished_run_that_could_not_park_says_so_and_resume_parks(bench_with, tmp_path):
    bench = bench_with(card={"address": "127.0.0.1:1"})
    controls = Controls(on_step=lambda take: bench.simulator.inject(rigapp.Fault("unplugged")))
    with pytest.raises(rigapp.DeviceError, match="could not be parked"):
        rigapp.sweep(tmp_path / "run.h5", Plan(taps=[50], samples=500), rig=bench, controls=controls)
    assert bench.simulator.repair().taps == [50] * 12
    assert rigapp.resume(tmp_path / "run.h5", rig=bench).complete
    assert bench.simulator.state().taps == [0] * 12


def test_a_failure_to_park_is_forgotten_once_a_resume_has_parked(bench_with, tmp_path):
    path, bench = tmp_path / "run.h5", bench_with(card={"address": "127.0.0.1:1", "reconnect_s": 0})
    controls = Controls(on_step=lambda take: bench.simulator.inject(rigapp.Fault("unplugged")))
    with pytest.raises(rigapp.DeviceError):
        rigapp.sweep(path, SHORT, rig=bench, controls=controls)
    # Stored runs say it in these words, and no others.
    assert rigapp.load(path).log.of_kind("warning")[-1].text.startswith("The coupling could not be parked")
    bench.simulator.repair()
    bench.park()
    assert rigapp.resume(path, rig=bench).complete
    bench.set_tap(7)
    rigapp.resume(path, rig=bench)
    assert bench.simulator.state().taps == [7] * 12


def test_a_sweep_that_finds_no_cycles_to_count_parks(bench_with, tmp_path):
    bench = bench_with({"kind": "dead", "circuit": 1}, card={"inputs": [0]}, coupling={"park_tap": 4})
    with pytest.raises(RigappError, match="No circuit oscillates"):
        rigapp.sweep(tmp_path / "run.h5", Plan(cycles=100), rig=bench)
    assert bench.simulator.state().taps == [4]


@pytest.mark.parametrize(
    ("name", "message"), [(".", "is a folder"), ("absent.h5", "There is no run"), ("notes.txt", "is no run")]
)
def test_resume_refuses_what_is_no_run_and_leaves_nothing(tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("precious")
    with pytest.raises(RigappError, match=message):
        rigapp.resume(name)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
