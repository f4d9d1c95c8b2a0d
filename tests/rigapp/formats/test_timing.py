"""Time among signals and among phases, and the rate that follows."""

import numpy as np
import pytest

import rigapp
from rigapp import RigappError

T = np.arange(3000) / 30000
SIGNALS = np.sin(2 * np.pi * np.outer(T, [500, 610, 730]) + 1)
PHASES = 1.3 + np.outer(T, [3100.7, 3300.3, 2900.1]) + 0.05 * SIGNALS


@pytest.fixture
def load(tmp_path):
    def of(*columns, form="%.17g", header="", **options):
        np.savetxt(tmp_path / "a.csv", np.column_stack(columns), form, ",", header=header, comments="")
        return rigapp.load(tmp_path / "a.csv", **options)

    return of


@pytest.mark.parametrize("form", ["%.17g", "%.6f", "%.5f", "%.4f", "%.4e", "%g"])
def test_rounded_times_give_the_round_rate(form, load):
    recording = load(T, SIGNALS, form=form)
    assert (recording.rate_hz, len(recording.channels)) == (30000, 3)


@pytest.mark.parametrize("time", [T.astype(np.float32), T + 1.7e9, T - 0.05])
def test_single_precision_and_offsets_do_not_make_time_uneven(time, load):
    assert load(time, SIGNALS).rate_hz == pytest.approx(30000, rel=1e-5)


@pytest.mark.parametrize("place", [0, 3])
@pytest.mark.parametrize("lost", [[1500], range(1000, 1100), range(7, 3000, 100)])
def test_unnamed_time_with_lost_samples_is_uneven_and_never_a_channel(place, lost, load, caplog):
    table = np.delete(np.insert(SIGNALS, place, T, axis=1), lost, axis=0)
    with pytest.raises(RigappError, match=r"uneven.*--rate"):
        load(table)
    assert len(load(table, rate_hz=30000).channels) == 3
    assert "uneven" in caplog.text


def test_the_times_of_an_adaptive_solver_are_uneven(load):
    with pytest.raises(RigappError, match="uneven"):
        load(np.cumsum(np.random.default_rng(0).uniform(0.5, 1.5, 3000)), SIGNALS)


@pytest.mark.parametrize(
    "phases", [PHASES, PHASES % (2 * np.pi), np.column_stack([T * 3141.3 + 0.4, PHASES])]
)
def test_phases_rise_but_are_not_time(phases, load):
    assert len(load(phases, rate_hz=30000).channels) == phases.shape[1]
    timed = load(T, phases)
    assert (timed.rate_hz, len(timed.channels)) == (30000, phases.shape[1])


def test_a_free_phase_that_could_be_time_is_asked_about(load):
    with pytest.raises(RigappError, match="--time-column none"):
        load(T * 3141.37, PHASES, rate_hz=30000)
    assert len(load(T * 3141.37, PHASES, rate_hz=30000, time_column="none").channels) == 4
    assert len(load(T * 3000, PHASES, rate_hz=30000, header="phi1,phi2,phi3,phi4").channels) == 4


def test_slow_dead_and_stepping_channels_are_not_time(load):
    slow, dead, stepping = np.sin(T * 18), np.zeros(3000), np.floor(T * 50)
    assert len(load(slow, dead, stepping, SIGNALS, rate_hz=30000).channels) == 6


def test_a_signal_named_like_time_is_asked_about(load):
    with pytest.raises(RigappError, match="--time-column"):
        load(SIGNALS, header="time,series,data", rate_hz=1)


def test_time_columns_of_different_rates_are_a_doubt(load):
    with pytest.raises(RigappError, match="disagree"):
        load(T, SIGNALS[:, 0], 2 * T, SIGNALS[:, 1])
    assert load(T, SIGNALS[:, 0], 2 * T, SIGNALS[:, 1], channels="2").rate_hz == 15000
    both = load(T, SIGNALS[:, 0], 2 * T, SIGNALS[:, 1], resample_hz=15000).steps[0].signals
    np.testing.assert_allclose(both, np.column_stack([SIGNALS[::2, 0], SIGNALS[:1500, 1]]))


@pytest.mark.parametrize(
    ("header", "order"), [("", [0, 1, 2, 3]), ("a,t,b,t", [1, 0, 3, 2]), ("t1,t2,a,b", [0, 2, 1, 3])]
)
@pytest.mark.parametrize("late", [0.4, 100, 100.4])
def test_each_channel_goes_by_its_own_time_column(late, header, order, load):
    recording = load(
        np.column_stack([T, SIGNALS[:, 0], T + late / 30000, SIGNALS[:, 1]])[:, order], header=header
    )
    skip = round(late)
    expected = np.column_stack([SIGNALS[skip:, 0], SIGNALS[: 3000 - skip, 1]])
    np.testing.assert_array_equal(recording.steps[0].signals, expected)
    assert recording.delays_s == (pytest.approx((0, 0.4 / 30000)) if late % 1 else None)


def test_a_variable_step_is_resampled_on_request(load):
    times = np.cumsum(np.random.default_rng(0).uniform(0.2, 2, 3000)) / 30000
    waves = np.sin(2 * np.pi * np.outer(times - times[0], [500, 610]))
    signals = load(times, waves, resample_hz=30000).steps[0].signals
    np.testing.assert_allclose(signals[:3000], np.sin(2 * np.pi * np.outer(T, [500, 610])), atol=0.01)


def test_a_files_own_rate_stands_unless_forced(load, caplog):
    assert load(T, SIGNALS, header="t (s),a,b,c", rate_hz=100).rate_hz == 30000
    assert "--force-rate" in caplog.text
    assert load(T, SIGNALS, header="t (s),a,b,c", rate_hz=100, force_rate=True).rate_hz == 100


def test_a_tidy_table_parts_into_steps(load):
    recording = load(np.repeat([3, 6], 1500), np.tile(T[:1500], 2), SIGNALS, header="Tap,t,a,b,c")
    assert [(step.tap, step.samples) for step in recording.steps] == [(3, 1500), (6, 1500)]
    np.testing.assert_array_equal(recording.steps[1].signals, SIGNALS[1500:])


def test_time_that_runs_backwards_is_refused(load):
    with pytest.raises(RigappError, match="backwards"):
        load(T[::-1], SIGNALS, rate_hz=30000)


def test_a_date_in_days_is_not_taken_for_seconds(load):
    with pytest.raises(RigappError, match=r"in days 1 Hz.*--rate"):
        load(45356.5 + np.arange(3000) / 86400, SIGNALS)
