"""The whole job in one call: sweep the simulated rig, infer its wiring, and report."""

from itertools import count
from pathlib import Path

from analysis.signals.sampling import Progress, no_progress, share
from rigapp.bench.sweeping import sweep
from rigapp.model.plan import Plan
from rigapp.output.report import Report, reported
from rigapp.studies.network_results import NetworkStudy

RUN, PAGE = "run.h5", "report.html"
TAPS = (0, 1, 2, 4, 7, 12, 20, 35, 60, 99)
"""Close together at the start, where the links appear, and on to synchrony."""


def unused_folder() -> Path:
    names = ("rigapp-demo" + f"-{k}" * (k > 1) for k in count(1))
    return next(Path(name) for name in names if not Path(name).exists())


def demo(folder: Path, *, seed: int | None = None, progress: Progress = no_progress) -> NetworkStudy:
    """Write `RUN` and `PAGE` into `folder`, and return the network found."""
    report = Report(folder / PAGE, 1)
    recording = sweep(folder / RUN, Plan(taps=TAPS), fast=True, seed=seed, progress=share(progress, 0, 7))
    found = reported(recording, progress=share(progress, 1, 7, size=6))
    report.add(recording.path, found)
    report.close()
    progress(1.0)
    return found
