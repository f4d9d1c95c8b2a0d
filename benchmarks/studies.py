"""Time every study through Python and as a command: small, usual, and ten times the usual size.

python benchmarks/studies.py [--wide] [STUDY ...]      --wide adds ten times the channels

Python's time is that of a call in a program that has run the study before. The command is a fresh process
with an empty cache. window_reanalysis.py times the same studies in the window.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from commands import growth, run, scratch_folder, sweep_file
from targets import best_time_s

import rigapp

SIZES = {
    "4 x 3,000": (4, rigapp.Plan(taps=[11], samples=3000)),
    "12 x 30,000": (12, rigapp.Plan(taps=[11])),
    "12 x 300,000": (12, rigapp.Plan(taps=[11], samples=300_000)),
    "10 steps": (12, rigapp.Plan(taps=range(2, 42, 4))),
    "28 x 30,000": (28, rigapp.Plan(taps=[11])),
    "120 x 30,000": (120, rigapp.Plan(taps=[11])),
}
TENFOLD = {"12 x 300,000": "samples", "10 steps": "steps"}


def python_call(name: str, path: Path) -> None:
    if name == "report":
        with tempfile.TemporaryDirectory() as folder:
            rigapp.write_report(path, Path(folder) / "report.html")
    else:
        rigapp.STUDIES[name].run(rigapp.load(path))


def time_study(name: str, files: dict[str, Path]) -> None:
    print(f"\n{name:<16}{'Python, s':>12}{'command, s':>12}{'its CPU, s':>12}{'its MB':>8}", flush=True)
    python_call(name, files["12 x 30,000"])
    costs = {}
    for size, path in files.items():
        with tempfile.TemporaryDirectory() as folder:
            out = ["--out", Path(folder) / "report.html"] * (name == "report")
            cost = costs[size] = run(name, path, *out, refusal=size not in ("12 x 30,000", *TENFOLD))
        try:
            python = f"{best_time_s(partial(python_call, name, path), 1):.2f}"
        except (rigapp.RigappError, rigapp.analysis.AnalysisError):
            python = "refused"
        print(
            f"{size:<16}{python:>12}{cost.seconds:>12.2f}{cost.cpu_s:>12.1f}{cost.megabytes:>8.0f}",
            flush=True,
        )
    for size, what in TENFOLD.items():
        growth(f"{what}, {name}", costs["12 x 30,000"], costs[size], flat=False)


if __name__ == "__main__":
    names = [*rigapp.STUDIES, "report"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=names, metavar="STUDY", help=", ".join(names))
    parser.add_argument("--wide", action="store_true")
    arguments = parser.parse_args()
    with scratch_folder():
        files = {}
        for size, (circuits, plan) in SIZES.items():
            if circuits < 100 or arguments.wide:
                files[size] = Path(f"{len(files)}.h5")
                sweep_file(files[size].name, plan, circuits)
        for name in arguments.studies:
            time_study(name, files)
