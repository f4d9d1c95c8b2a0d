"""How fast files are read: text against numpy.loadtxt, a recording of 1 GB, and one of many steps."""

import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from targets import best_time_s, show

import rigapp
from rigapp.bench.sweeping import sweep
from rigapp.formats.signal_writers import WRITERS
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


def repeated_step(path: Path, steps: int, samples: int) -> Path:
    """Write a run in which one simulated step stands for each."""
    log = sweep(path.with_suffix(".one.h5"), Plan(taps=(5,), samples=samples), fast=True, seed=0).log
    takes = tuple(replace(log.takes[0], number=k, step=k) for k in range(steps))
    counts = np.random.default_rng(0).integers(-(2**15), 2**15, (samples, len(log.channels)), np.int16)
    hdf5.write(path, replace(log, takes=takes, taps=(5,) * steps), lambda take, a, b: counts[a:b])
    return path


def processor_s(work: Callable[..., object], *arguments: object) -> float:
    return timeit.timeit(lambda: work(*arguments), timer=time.process_time, number=1)


def many_steps(folder: Path, steps: int) -> None:
    """Each figure should be about the same for any number of steps."""
    path = repeated_step(folder / f"{steps}.h5", steps, 50)
    show(f"Opening a run of {steps} steps, for each", 1e3 * processor_s(rigapp.load, path) / steps, "ms")
    tracemalloc.start()
    run = rigapp.load(path)
    show("  its memory at the peak", tracemalloc.get_traced_memory()[1] / 1e3 / steps, "kB")
    tracemalloc.stop()
    for suffix in WRITERS:
        out = folder / f"exported{steps}{suffix}"
        show(f"  export to {suffix}", 1e3 * processor_s(rigapp.export, run, out) / steps, "ms")
        show("    opening that", 1e3 * processor_s(rigapp.load, out) / steps, "ms")


def info(folder: Path) -> None:
    path = repeated_step(folder / "large.h5", 1400, 30_000)

    def command_s(*words: object) -> float:
        line = [sys.executable, "-m", "rigapp", *map(str, words)]
        return best_time_s(lambda: subprocess.run(line, check=True, capture_output=True))

    whole_s = command_s("info", path)
    show(f"rigapp info, {path.stat().st_size / 1e9:.2f} GB in 1,400 steps, whole process", whole_s, "s")
    show("  beyond the start-up of rigapp --help", whole_s - command_s("--help"), "s", at_most=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        text(Path(scratch))
        info(Path(scratch))
        for count in (300, 3000):
            many_steps(Path(scratch), count)
