"""How fast files are read: text against numpy.loadtxt, and `rigapp info` on a recording of 1 GB."""

import subprocess
import sys
import tempfile
import time
import timeit
from dataclasses import replace
from pathlib import Path

import numpy as np
from targets import best_time_s, show

import rigapp
from rigapp.bench.sweeping import sweep
from rigapp.model.plan import Plan
from rigapp.storage import hdf5

SPELLINGS = {
    "tabs, 6 decimals": ("%.6f", "\t"),
    "commas, 4 decimals": ("%.4f", ","),
    "aligned, as MATLAB's save -ascii": ("%15.7e", " "),
    "spaces, as numpy.savetxt": ("%.18e", " "),
}


def text(folder: Path) -> None:
    x = np.random.default_rng(0).normal(size=(30_000, 28))
    for name, (form, separator) in SPELLINGS.items():
        np.savetxt(folder / "table.dat", x, form, separator)
        compare(name, folder / "table.dat", "," if separator == "," else None)


def compare(name: str, path: Path, delimiter: str | None) -> None:
    def ours() -> np.ndarray:
        return rigapp.load(path, 30_000).steps[0].signals

    def peer() -> np.ndarray:
        return np.loadtxt(path, delimiter=delimiter)

    assert np.array_equal(ours(), peer())
    # Taking turns spreads any other load on the machine over both.
    ours_s, peer_s = np.min([(best_time_s(ours, 2), best_time_s(peer, 2)) for _ in range(5)], axis=0)
    what = f"30,000 x 28, {name}: {1e3 * ours_s:.0f} ms, loadtxt {1e3 * peer_s:.0f} ms"
    show(what, peer_s / ours_s, "times")
    ours_s, peer_s = (min(timeit.repeat(f, timer=time.process_time, number=1)) for f in (ours, peer))
    show(f"  processor time: {1e3 * ours_s:.0f} ms, loadtxt {1e3 * peer_s:.0f} ms", peer_s / ours_s, "times")


def info(folder: Path) -> None:
    """One simulated step stands for each of the 1,400 in the file."""
    log = sweep(folder / "small.h5", Plan(taps=(5,), samples=30_000), fast=True, seed=0).log
    takes = tuple(replace(log.takes[0], number=k, step=k) for k in range(1400))
    counts = np.random.default_rng(0).integers(-(2**15), 2**15, (30_000, len(log.channels)), np.int16)
    path = folder / "large.h5"
    hdf5.write(path, replace(log, takes=takes, taps=(5,) * len(takes)), lambda take, a, b: counts[a:b])

    def command_s(*words: object) -> float:
        line = [sys.executable, "-m", "rigapp", *map(str, words)]
        return best_time_s(lambda: subprocess.run(line, check=True, capture_output=True))

    whole_s = command_s("info", path)
    show(
        f"rigapp info, {path.stat().st_size / 1e9:.2f} GB in {len(takes)} steps, whole process", whole_s, "s"
    )
    show("  beyond the start-up of rigapp --help", whole_s - command_s("--help"), "s", at_most=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        text(Path(scratch))
        info(Path(scratch))
