"""End to end, through the real drivers. One check is costly, so each bench has several faults."""

import pytest

from hardware_sim import Fault
from rigapp import check_bench
from rigapp.bench.checks.wording import check_lines


def faults_of(check):
    return {(c.name, f.kind) for c in check.circuits for f in c.findings if f.status == "fault"}


def test_every_fault_is_found_in_its_place_and_no_other(bench_with):
    bench = bench_with(
        Fault("loose-lead", 2),
        Fault("dead", 3),
        Fault("railed", 4),
        Fault("clipped", 5, size=2),
        Fault("periodic", 6),
        Fault("detuned", 7),
        Fault("hum", 8),
        Fault("stuck-pot", 9),
        Fault("missed-pulses", 10, size=0.15),
        Fault("cut-link", 11, 13),
        Fault("sagging-supply", size=0.1),
        card={"inputs": list(range(14))},
        wiring={"links": [[1, 2], [3, 4], [9, 10], [10, 11], [11, 12], [12, 13], [11, 13], [9, 13]]},
    )
    check = check_bench(bench)
    kinds = ["copy", "dead", "rail", "clipped", "periodic", "frequency", "hum", *["potentiometer"] * 2]
    assert faults_of(check) == {(f"x{k}", kind) for k, kind in enumerate(kinds, 2)}
    assert [finding.kind for finding in check.findings] == ["supply", "wiring"]
    assert (check.wiring.missing, check.wiring.extra) == ([(10, 12)], [])
    verdicts = [circuit.potentiometer.verdict for circuit in check.circuits]
    assert verdicts == ["cannot verify"] * 8 + ["stuck", "slips"] + ["follows"] * 3 + ["cannot verify"]
    lines = list(check_lines(check))
    assert "Cannot verify the potentiometer of x14. It has no link." in lines
    assert lines[-1] == "The bench is not fit to measure: 11 faults."
    state = bench.simulator.state()
    assert (state.taps[10:], state.stores, state.timing_violations) == ([0] * 4, 0, 0)


def test_three_body_coupling_is_not_taken_for_faults(bench_with):
    bench = bench_with(
        card={"inputs": [0, 1, 2, 3]},
        wiring={"links": [[1, 4], [2, 4], [3, 4], [2, 3]]},
        simulator={"triangles": [[1, 2, 3]]},
    )
    check = check_bench(bench)
    assert check.ok
    assert "x1, x2, x3. It has three-body coupling" in check.unverified[0]


def test_an_inverted_bank_is_one_cause(bench_with):
    bench = bench_with(card={"inputs": [0, 1, 2]}, coupling={"minimum": 0.02, "maximum": 0})
    bench.rig = bench.rig.model_copy(update={"coupling": type(bench.rig.coupling)(maximum=0.02)})
    bench.controls = bench.rig.control_table
    assert "potentiometers.inverted" in str(check_bench(bench).findings[-1])


def test_a_bench_with_no_power_ends_at_once(bench_with):
    check = check_bench(bench_with(Fault("power-cycle", lasts_s=1e6), card={"inputs": [0, 1]}))
    assert faults_of(check) == {("x1", "dead"), ("x2", "dead")}
    assert (check.ok, check.taps, check.links) == (False, [], None)


def test_a_cancelled_check_parks(bench_with):
    bench = bench_with(card={"inputs": [0, 1]}, coupling={"park_tap": 1})

    def progress(done):
        if bench.tap == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check_bench(bench, progress)
    assert bench.simulator.state().taps == [1, 1]
