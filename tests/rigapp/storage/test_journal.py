import dataclasses
import os
import shutil

import h5py
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rigapp
from drivers.card_facts import CardFacts
from rigapp import Plan, RigappError
from rigapp.model.log import Event, RunLog, Take, now
from rigapp.storage import catalogue
from rigapp.storage.finalising import finalise_interrupted
from rigapp.storage.journal import journal_of
from rigapp.storage.journal_writer import JournalWriter
from rigapp.storage.logbook import SavedCheck, notes_file, save_check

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


def flipped(whole, at, bits=1):
    return whole[:at] + bytes([whole[at] ^ bits]) + whole[at + 1 :]


def test_a_flipped_bit_anywhere_costs_at_most_the_step_that_it_hit_and_says_so(path):
    whole = write_journal(path)
    first, note, second = (whole.index(mark) - 13 for mark in (b'{"number":0', b'{"kind"', b'{"number":1'))
    for at in [0, 14, 17, 20, 100, first - 100, *range(first, len(whole))]:
        journal_of(path).write_bytes(flipped(whole, at))
        recording = rigapp.load(path)
        hit = 0 if first <= at < note else 1 if at >= second else None
        assert [step.tap for step in recording.steps] == [3 + k for k in range(2) if k != hit]
        for step in recording.steps:
            np.testing.assert_array_equal(step.signals, VOLTS[step.tap - 3])
        said = " ".join(event.text for event in recording.log.of_kind("gap"))
        assert ("damaged" in said) == (at >= first)
        assert (f"Step {(hit or 0) + 1} is lost" in said) == (hit is not None)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(st.integers(1, 500), st.integers(1, 400), st.binary(max_size=3))
def test_no_spoilt_stretch_gives_a_step_another_steps_samples(path, from_end, length, filler):
    whole = write_journal(path)
    start = len(whole) - from_end
    journal_of(path).write_bytes(whole[:start] + (filler * length)[:length] + whole[start + length :])
    for step in rigapp.load(path).steps:
        np.testing.assert_array_equal(step.signals, VOLTS[step.tap - 3])


def test_samples_whose_take_is_lost_do_not_fill_up_the_take_before(path):
    whole = write_journal(path)
    start, stop = whole.index(COUNTS[0, 4:].tobytes()), whole.index(COUNTS[1, 4:].tobytes()) - 13
    journal_of(path).write_bytes(whole[:start] + bytes(stop - start) + whole[stop:])
    assert rigapp.load(path).steps == []


def test_a_late_doubt_of_a_take_that_is_lost_does_not_claim_the_next_ones_samples(path):
    first, second = (
        Take(number=k, step=k, tap=3 + k, coupling=0, started=now(), first_sample=0) for k in (0, 1)
    )
    writer = JournalWriter(journal_of(path), LOG)
    writer.add_take(first)
    writer.add_samples(COUNTS[0])
    writer.add_take(second)
    writer.add_take(dataclasses.replace(first, doubt="late"))
    writer.add_samples(COUNTS[1])
    writer.close()
    whole = journal_of(path).read_bytes()
    journal_of(path).write_bytes(flipped(whole, whole.index(b'{"number":0')))
    assert [step.tap for step in rigapp.load(path).steps] == [4]


def test_a_free_recording_loses_only_the_damaged_block(path):
    log = dataclasses.replace(LOG, plan=Plan(taps=[3], free=True), step_samples=None)
    whole = write_journal(path, log)
    journal_of(path).write_bytes(flipped(whole, whole.index(COUNTS[0, :4].tobytes())))
    finalise_interrupted(path)
    first, second = rigapp.load(path).steps
    np.testing.assert_array_equal(first.signals, VOLTS[0, 4:])
    np.testing.assert_array_equal(second.signals, VOLTS[1])


def test_finalising_keeps_a_damaged_journal_and_says_what_was_lost(path):
    whole = write_journal(path)
    journal_of(path).write_bytes(damaged := flipped(whole, whole.index(b'{"number":0')))
    assert "Step 1 is lost" in finalise_interrupted(path)
    recording = rigapp.load(path)
    np.testing.assert_array_equal(recording.steps[0].signals, VOLTS[1])
    assert [take.number for take in recording.log.takes] == [0]
    assert [kept.read_bytes() for kept in path.parent.glob("*.damaged")] == [damaged]


def test_finalising_keeps_the_bytes_of_a_torn_record_and_calls_it_no_damage(path):
    whole = write_journal(path)
    journal_of(path).write_bytes(whole[:-2])
    finalise_interrupted(path)
    assert not rigapp.load(path).log.of_kind("gap")
    assert [kept.read_bytes() for kept in path.parent.glob("*.damaged")] == [whole[-29:-2]]


def test_a_resumed_journal_alone_lists_only_its_own_steps_and_is_not_finalised(path):
    write_journal(path, counts=COUNTS[:1])
    finalise_interrupted(path)
    writer = JournalWriter(journal_of(path), rigapp.load(path).log)
    writer.add_take(Take(number=1, step=1, tap=4, coupling=0.1, started=now(), first_sample=0))
    writer.add_samples(COUNTS[1])
    writer.close()
    assert rigapp.load(path).complete
    path.unlink()
    alone = rigapp.load(path)
    assert ([step.tap for step in alone.steps], alone.complete) == ([4], False)
    assert "earlier steps are not here" in alone.log.of_kind("warning")[0].text
    with pytest.raises(RigappError, match="earlier steps are not here"):
        finalise_interrupted(path)


def record_with(path, mishap, **options):
    path.parent.mkdir(exist_ok=True)
    writer = JournalWriter(journal_of(path), LOG, **options)
    for number, rows in enumerate(COUNTS):
        writer.add_take(Take(number=number, step=number, tap=3, coupling=0, started=now(), first_sample=0))
        writer.add_samples(rows)
        writer.flush()
        if not number:
            mishap(journal_of(path))
    writer.close()


@pytest.mark.skipif(os.name == "nt", reason="Windows lets nobody move or delete an open file")
@pytest.mark.parametrize("copied_bytes", [100, 10**6])
@pytest.mark.parametrize(
    "mishap",
    [
        lambda journal: journal.unlink(),
        lambda journal: journal.rename(journal.with_name("elsewhere")),
        lambda journal: shutil.rmtree(journal.parent),
        lambda journal: shutil.copy(journal, journal.with_name("copy")).replace(journal),
    ],
)
def test_a_journal_that_is_taken_away_is_written_again(tmp_path, monkeypatch, mishap, copied_bytes):
    monkeypatch.setattr("rigapp.storage.journal_writer._COPIED_BYTES", copied_bytes)
    told = []
    record_with(path := tmp_path / "runs" / "run.h5", mishap, on_event=told.append)
    recording = rigapp.load(path)
    np.testing.assert_array_equal([step.signals for step in recording.steps], VOLTS)
    assert "written again" in told[0].text
    assert recording.log.of_kind("warning") == told


@pytest.mark.skipif(os.name == "nt", reason="Windows lets nobody move or delete an open file")
def test_a_file_that_takes_the_journals_name_stays_and_so_do_the_samples(path):
    with pytest.raises(OSError, match="another file took"):
        record_with(path, lambda journal: (journal.unlink(), journal.write_text("precious")))
    assert journal_of(path).read_text() == "precious"
    assert rigapp.load(next(path.parent.glob("*-run.h5.journal"))).complete


def test_notes_and_tags_stay_with_their_run_and_leave_its_file_alone(path):
    write_journal(path)
    rigapp.add_note(path, "while it ran")
    finalise_interrupted(path)
    before = path.read_bytes()
    rigapp.add_note(path, "x3 was retrimmed")
    rigapp.set_tags(path, ["paper", " paper", ""])
    notes = ["between", "while it ran", "x3 was retrimmed"]
    assert [event.text for event in rigapp.load(path).log.of_kind("note")] == notes
    save_check(SavedCheck(kind="scan", simulated=True, summary="Use taps 0:40.", text="", result={}))
    entries = {entry.kind: entry for entry in catalogue.scan([path])}
    assert (entries["sweep"].notes, entries["sweep"].tags) == (notes, ["paper"])
    assert entries["scan"].notes == ["Use taps 0:40."]
    assert path.read_bytes() == before
    path.unlink()
    write_journal(path, dataclasses.replace(LOG, run_id="b"))
    assert [event.text for event in rigapp.load(path).log.of_kind("note")] == ["between"]


def test_damaged_notes_hide_no_samples_and_are_not_replaced(path):
    write_journal(path)
    notes_file(path).write_text("{")
    assert "cannot be read" in rigapp.load(path).log.of_kind("warning")[0].text
    with pytest.raises(RigappError, match="Mend that file"):
        rigapp.add_note(path, "more")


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
        file.attrs["format_version"] = 3
    with pytest.raises(RigappError, match="Upgrade"):
        rigapp.load(path)
