import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rigapp.bench.live.history import History


def make_history():
    return History(1, 100.0, np.int64, lambda rows: rows.astype(float))


@given(st.lists(st.integers(1, 30_000), min_size=1, max_size=8), st.integers(1, 80_000))
def test_the_latest_rows_come_back_in_order_however_the_ring_has_wrapped(lengths, wanted):
    history = make_history()
    for length in lengths:
        history.add(history.end, history.end + np.arange(length)[:, None], 3)
    total = sum(lengths)
    np.testing.assert_array_equal(history.steady(wanted)[:, 0], np.arange(total)[-min(wanted, 50_000) :])


def test_a_gap_or_another_tap_begins_a_stretch_and_a_frozen_copy_stays():
    history = make_history()
    for first, tap in ((0, None), (10, 3), (20, 3), (31, 3)):
        history.add(first, np.full((10, 1), first), tap)
    still = history.frozen()
    history.add(41, np.ones((50_000, 1)), 4)
    assert [(s.start, s.stop, s.positions) for s in still.stretches()] == [
        (0, 10, None),
        (10, 30, 3),
        (30, 40, 3),
    ]
    assert still.steady(25)[:, 0].tolist() == [31] * 10
    assert [stretch.positions for stretch in history.stretches()] == [4]
