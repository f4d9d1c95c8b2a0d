import numpy as np
import pytest

from hardware_sim import Fault
from rigapp import quick_scan
from rigapp.bench.checks.quick_scan import ScanPoint, suggest
from rigapp.model.plan import parse_taps


def suggestion(levels):
    points = [
        ScanPoint(tap=tap, coupling=0, order_parameter=level, phase_locking=level, error_v=0)
        for tap, level in zip((0, 3, 12, 33, 70, 99), levels, strict=True)
    ]
    return suggest(points, [], simulated=True)


@pytest.mark.parametrize(
    ("levels", "taps", "note"),
    [
        ((0.2, 0.2, 0.6, 0.98, 0.99, 1), "3:33:1", ""),
        ((0.2, 0.2, 0.6, 0.98, 0.9, 1), "3:99:3", ""),
        ((0.2, 0.5, 0.2, 0.6, 0.98, 1), "12:70:1", ""),
        ((0.2, 0.4, 0.5, 0.6, 0.7, 0.8), "0:99:3", "not reached"),
        ((0.2,) * 6, None, "No tap draws"),
        ((0.99,) * 6, None, "at tap 0 already"),
    ],
)
def test_suggestions(levels, taps, note):
    scan = suggestion(levels)
    assert scan.taps == taps
    assert note in " ".join(scan.notes)
    assert bool(note) == bool(scan.notes)


def test_the_range_ends_in_synchrony_and_a_dead_circuit_is_left_out(bench_with):
    links = [[1, 2], [2, 3], [3, 4], [1, 4]]
    bench = bench_with(Fault("dead", 5), card={"inputs": [0, 1, 2, 3, 4]}, wiring={"links": links})
    scan = quick_scan(bench)
    assert bench.simulator.state().taps == [0] * 5
    assert "x5 shows no signal" in scan.notes[1]
    taps = parse_taps(scan.taps)
    assert taps[0] <= 8
    bench.set_tap(taps[-1])
    assert np.corrcoef(bench.capture(4000)[:, :4].T).min() > 0.8
    assert taps[-1] < 99


def test_the_scan_stops_where_the_coupling_overdrives_the_circuits(bench_with):
    repulsive = {"links": [[1, 2, -1], [2, 3, -1]]}
    scan = quick_scan(bench_with(card={"inputs": [0, 1, 2]}, coupling={"maximum": 1}, wiring=repulsive))
    assert "so the scan ended there" in scan.notes[0]
    assert scan.points[-1].tap < 33
