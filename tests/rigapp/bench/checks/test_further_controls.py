from types import SimpleNamespace

from rigapp.bench.checks.further_controls import check_controls
from rigapp.storage.rig_file import changed

RESET = {"kind": "switch", "line": "port0/line4", "reset_s": 0.02, "settle_s": 0.01}


def test_a_reset_must_hold_every_circuit_that_it_is_meant_to(bench_with):
    bench = bench_with(card={"inputs": [0, 1, 2]}, controls={"reset": RESET | {"circuits": [1, 3]}})

    def checked():
        (check,) = check_controls(bench, SimpleNamespace(spoilt=[]), lambda fraction: None)
        return check.verdict, check.evidence

    assert checked() == ("follows", "It holds x1, x3 at 0 V.")
    bench.rig = changed(bench.rig, controls={"reset": RESET})
    assert checked() == ("fault", "reset does not reset x2.")
