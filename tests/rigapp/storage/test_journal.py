import dataclasses

import h5py
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rigapp
from drivers.card_facts import CardFacts
from rigapp import Plan, RigappError
from rigapp.model.log import Event, RunLog, Take, now
from rigapp.storage.finalising import finalise_interrupted
from rigapp.storage.journal import JournalWriter, journal_of

CARD = CardFacts(
    product="USB-6363",
    serial=1,
    simulated=True,
    rate_hz=1000.0,
    convert_rate_hz=4000.0,
    range_v=10.0,
    scaling=((0.5, 2.0), (0.0, 1.0)),
    buffer_samples=10_000,
    fifo_samples=10,
)
COUNTS = np.arange(-16, 16, dtype=np.int16).reshape(2, 8, 2)
VOLTS = COUNTS * [2.0, 1.0] + [0.5, 0.0]
LOG = RunLog(
    run_id="a",
    started=now(),
    versions={},
    rig="",
    calibration=None,
    channels=("a", "b"),
    wiring=((0, 1),),
    card=CARD,
    seed=None,
    fast=False,
    plan=Plan(taps=[3, 4], samples=8),
    taps=(3, 4),
    step_samples=8,
)


def write_journal(path, log=LOG, counts=COUNTS):
    """Two takes, each in two halves, with a note between the takes."""
    writer = JournalWriter(journal_of(path), log)
    for number, rows in enumerate(counts):
        writer.add_take(
            Take(number=number, step=number, tap=3 + number, coupling=0.1, started=now(), first_sample=0)
        )
        for half in np.split(rows, 2):
            writer.add_samples(half)
        if not number:
            writer.add_event(Event(kind="note", time=now(), text="between", take=1))
    writer.close()
    return journal_of(path).read_bytes()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.h5"


def test_a_journal_cut_at_any_byte_keeps_all_that_came_before(path):
    whole = write_journal(path, dataclasses.replace(LOG, plan=Plan(taps=[3], free=True), step_samples=None))
    ends = [whole.index(half.tobytes()) + half.nbytes for half in COUNTS.reshape(4, 4, 2)]
    for cut in range(whole.index(b'{"number"') - 13, len(whole) + 1):
        journal_of(path).write_bytes(whole[:cut])
        read = [np.empty((0, 2))] + [step.signals for step in rigapp.load(path).steps]
        expected = VOLTS.reshape(-1, 2)[: 4 * sum(end <= cut for end in ends)]
        np.testing.assert_array_equal(np.concatenate(read), expected)


def test_a_step_that_was_cut_short_is_not_a_step_but_is_kept(path):
    journal_of(path).write_bytes(write_journal(path)[:-2] + bytes(4096))
    finalise_interrupted(path)
    recording = rigapp.load(path)
    assert ([step.tap for step in recording.steps], recording.complete) == ([3], False)
    with h5py.File(path) as file:
        assert file.attrs["ended"] == "interrupted"
        np.testing.assert_array_equal(file["takes/000001"], COUNTS[1, :4])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_damaged_byte_never_gives_wrong_samples(path, place, flip):
    damaged = bytearray(write_journal(path))
    damaged[int(place * len(damaged))] ^= flip
    journal_of(path).write_bytes(damaged)
    try:
        steps = rigapp.load(path).steps
    except RigappError:
        steps = []
    assert len(steps) < 2
    for step in steps:
        np.testing.assert_array_equal(step.signals, VOLTS[0])


def test_a_journal_with_samples_behind_its_damage_is_kept(path):
    log = dataclasses.replace(LOG, step_samples=400_000)
    damaged = bytearray(write_journal(path, log, np.ones((2, 400_000, 2), np.int16)))
    damaged[2_000_000] ^= 1
    journal_of(path).write_bytes(damaged)
    finalise_interrupted(path)
    assert len(rigapp.load(path).steps) == 1
    assert [kept.read_bytes() for kept in path.parent.glob("*.damaged")] == [damaged]


def test_reading_alters_nothing_and_any_span_can_be_read(path):
    whole = write_journal(path)
    step = rigapp.load(journal_of(path)).steps[1]
    np.testing.assert_array_equal(step.read(3, 6), VOLTS[1, 3:6])
    assert step.read(8, 8).shape == (0, 2)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [whole]


def test_a_stranger_under_the_runs_name_is_not_replaced(path):
    write_journal(path)
    path.write_text("precious")
    with pytest.raises(RigappError, match="do not belong to the same run"):
        finalise_interrupted(path)
    assert path.read_text() == "precious"


def test_a_damaged_sample_in_the_finished_file_is_an_error(path):
    write_journal(path)
    finalise_interrupted(path)
    path.write_bytes(path.read_bytes().replace(COUNTS[1].tobytes(), COUNTS[0].tobytes()))
    with pytest.raises(RigappError, match="damaged"):
        rigapp.load(path).steps[1].read()


def test_a_later_format_asks_for_an_upgrade(path):
    write_journal(path)
    finalise_interrupted(path)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(RigappError, match="Upgrade"):
        rigapp.load(path)
