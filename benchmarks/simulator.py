"""How fast and how exact the simulated circuits are, and how fast a sweep runs through the real drivers."""

import runpy
import tempfile
from pathlib import Path

from targets import best_time_s, show

import rigapp
from hardware_sim import CircuitSettings, make_wiring
from hardware_sim.circuits import Circuits

SIGNAL_S = 10

if __name__ == "__main__":
    circuits = Circuits(CircuitSettings(), seed=11)
    circuits.links, circuits.coupling[:] = make_wiring(seed=11), 0.01
    spent_s = best_time_s(lambda: circuits.advance(20_000 * SIGNAL_S, 20_000))
    show("12 circuits with noise, on one core: speed over real time", SIGNAL_S / spent_s, "x", at_least=20)
    oracle = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "hardware_sim" / "test_circuits.py"))
    show(
        "Largest distance from solve_ivp over two cycles", 1000 * oracle["distance_from_solve_ivp_v"](), "mV"
    )
    with tempfile.TemporaryDirectory() as folder:
        spent_s = best_time_s(lambda: rigapp.sweep(Path(folder, "run.h5"), fast=True), repeats=1)
    show("The default sweep (51 s of signal) with --fast, from start to finished file", spent_s, "s")
