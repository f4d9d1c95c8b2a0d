"""Score the wiring, the twin and the exponents on the public recordings of 28 Rössler circuits.

    python benchmarks/public28.py FOLDER [--every 10] [--networks 1 2]

Download and unpack the set first: Vera-Avila et al., Data in Brief 28, 105012 (2020), Zenodo record 3521009.
FOLDER holds R<n>/ST_<step>_<repeat>.dat and, anywhere below it, Net_<n>.dat. The coupling is taken to be
proportional to the step's number. With no FOLDER, a simulated one of that layout is scored.

This script has not been run on the public set itself.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import schematic
from targets import show

import rigapp
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings
from rigapp.analysis import AnalysisError

RATE_HZ = 30_000.0
COUPLING_A_STEP = 0.01


def write_simulated(folder):
    links = schematic.random_bench(101, 28, 42).links
    np.savetxt(folder / "Net_1.dat", np.add(links, 1), "%d")
    (folder / "R1").mkdir()
    circuits = CircuitSettings(count=28, coupled="y", recorded="y", filter_hz=1500.0)
    for step in (0, 2, 5, 10, 30):
        x = simulate(links, COUPLING_A_STEP * step, rate_hz=RATE_HZ, seed=101, circuits=circuits)
        np.savetxt(folder / "R1" / f"ST_{step}_1.dat", x, "%.4f")


def first_repeats(recording, every):
    """Steps up to 10 are all kept: the wiring shows best before the circuits synchronise."""
    firsts = {step.tap: step for step in reversed(recording.steps)}
    kept = [firsts[tap] for tap in sorted(firsts) if tap <= 10 or tap % every == 0]
    return replace(recording, steps=[replace(step, coupling=COUPLING_A_STEP * step.tap) for step in kept])


def score_links(label, found, truth):
    show(f"{label}: links missed, of {len(truth)}", len(set(truth) - set(found)))
    show(f"{label}: false links", len(set(found) - set(truth)))


def score(folder, truth_file, every):
    recording = first_repeats(rigapp.load(folder, rate_hz=RATE_HZ), every)
    truth, name = rigapp.load_wiring(truth_file, recording), folder.name
    network = rigapp.infer(recording, truth=truth).to_json()
    score_links(
        f"{name}, infer ({network['verdict']})", [tuple(link) for link in network["sure_links"]], truth
    )
    uncoupled = rigapp.dynamics(recording, scope=rigapp.Scope(steps=[0]))
    print(f"{name}, first step:", uncoupled.present().headline, *uncoupled.present().sentences)
    weak = [position for position, step in enumerate(recording.steps) if step.tap in (2, 5, 10)]
    for position in weak:
        try:
            twin = rigapp.twin(recording, scope=rigapp.Scope(steps=[position]))
        except AnalysisError as refusal:
            print(f"{name}, no twin: {refusal}")
            continue
        print(f"{name}:", twin.present().headline, *twin.present().sentences)
        score_links(f"{name}, twin", twin.twin.wiring, truth)
        rows = rigapp.predict(recording, twin=twin).to_rows()
        misses = [abs(row["measured"] - row["predicted"]) for row in rows if row["predicted"] is not None]
        show(f"{name}, twin: largest miss of the order parameter", max(misses, default=np.nan))
        show(f"{name}, twin: steps outside the band, of {len(rows)}", sum(row["outside"] for row in rows))
        return


def score_all(folder, networks, every):
    runs = {int(run.name[1:]): run for run in folder.rglob("R*") if run.is_dir() and run.name[1:].isdigit()}
    if not runs or not runs.keys() >= set(networks):
        raise SystemExit(f"{folder} lacks those folders R1, R2, ... It has the networks {sorted(runs)}.")
    for number in networks or sorted(runs):
        if truth_file := next(folder.rglob(f"Net_{number}.dat"), None):
            score(runs[number], truth_file, every)
        else:
            print(f"R{number} is skipped: there is no Net_{number}.dat under {folder}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--every", type=int, default=10, help="Past step 10, take every so many steps.")
    parser.add_argument("--networks", type=int, nargs="+", default=[])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.folder:
            write_simulated(Path(scratch))
        score_all(arguments.folder or Path(scratch), arguments.networks, arguments.every)
