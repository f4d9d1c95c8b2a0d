"""Time and peak memory of whole commands, each as a process of its own, on simulated data.

python benchmarks/commands.py [--full]      --full adds the largest sizes, the bench's commands and the demo

The memory is that of the command and the processes that it starts, together. Its growth is judged on the
largest of them, because a longer job starts a fixed number of workers that a short one does without.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from scipy.signal import lfilter
from targets import show

import rigapp
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings

RATE_HZ = 20_000
PACKAGES = ("analysis", "drivers", "hardware_sim", "rigapp")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_s: float
    megabytes: float
    largest_megabytes: float


def resident_megabytes(process: psutil.Process) -> tuple[float, float]:
    """Of it and its children together, and of the largest."""
    with suppress(psutil.Error):
        sizes = [each.memory_info().rss / 1e6 for each in (process, *process.children(recursive=True))]
        return sum(sizes), max(sizes)
    return 0, 0


@contextmanager
def scratch_folder() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        # As in an install by pip, modules are compiled once, whatever this shell says.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path("bytecode").absolute())
        yield


def run(*arguments: object, refusal: bool = False, **environment: object) -> Cost:
    """Run `rigapp ...` in the current folder, with no results left from earlier runs. It must succeed.

    With `refusal`, it may end with an error instead, which is then printed.
    """
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as messages:
        variables = os.environ | {"RIGAPP_HOME": home} | {name: str(v) for name, v in environment.items()}
        line = [sys.executable, "-m", "rigapp", *map(str, arguments)]
        before, start, peaks = os.times(), time.perf_counter(), np.zeros(2)
        process = psutil.Popen(line, env=variables, stdout=subprocess.DEVNULL, stderr=messages)
        with ThreadPoolExecutor(1) as pool:
            ended = pool.submit(process.wait)
            while not wait([ended], 0.03).done:
                peaks = np.maximum(peaks, resident_megabytes(process))
        seconds, cpu_s = time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])
        if process.returncode:
            messages.seek(0)
            if not refusal:
                sys.exit(f"rigapp {' '.join(line[3:])} failed:\n{messages.read()}")
            print(f"  {messages.readlines()[-1].strip()}")
    return Cost(seconds, cpu_s, *peaks)


def timed(what: str, *arguments: object, **environment: object) -> Cost:
    cost = run(*arguments, **environment)
    show(f"{what} ({cost.cpu_s:.1f} s of CPU, {cost.megabytes:.0f} MB)", cost.seconds, "s")
    return cost


def timed_sweep(what: str, lasts_s: float, *arguments: object, **environment: object) -> Cost:
    cost = timed(what, "infer", *arguments, **environment)
    show("  as a share of the time that its signals last", cost.seconds / lasts_s, at_most=0.25)
    return cost


def growth(what: str, usual: Cost, tenfold: Cost, *, flat: bool) -> None:
    show(f"  time at ten times the {what}", tenfold.seconds / usual.seconds, "x", at_most=12)
    memory = tenfold.largest_megabytes / usual.largest_megabytes
    show(f"  memory at ten times the {what}", memory, "x", at_most=1.25 if flat else 10)


def signals(channels: int, samples: int) -> np.ndarray:
    links = [(k, (k + 1) % channels) for k in range(channels)]
    links += [(k, k + channels // 2) for k in range(0, channels // 2, 2)]
    return simulate(links, 0.004, samples=samples, seed=channels, circuits=CircuitSettings(count=channels))


def array_file(channels: int, samples: int) -> list[object]:
    path = Path(f"{channels}x{samples}.npy")
    if not path.exists():
        np.save(path, signals(channels, samples))
    return [path, "--rate", RATE_HZ]


def sweep_file(name: str, plan: rigapp.Plan, circuits: int = 12) -> float:
    """Record a sweep, and return how long its signals last."""
    rig = Path(f"{circuits}-circuits.toml")
    rig.write_text(f"[card]\ninputs = {list(range(circuits))}\nrate_hz = {RATE_HZ}\n", "utf-8")
    recording = rigapp.sweep(name, plan, rig=rig, fast=True, seed=7)
    return sum(step.samples for step in recording.steps) / recording.rate_hz


def start_up() -> None:
    show("rigapp --help", min(run("--help").seconds for _ in range(5)), "s", at_most=0.3)
    lasts_s = sweep_file("sweep.h5", rigapp.Plan())
    run("infer", "sweep.h5", "--steps", 9)
    inferring = timed_sweep("infer, the default sweep: 12 channels, 34 steps of 30,000", lasts_s, "sweep.h5")
    run("report", "sweep.h5", "--steps", "9,10", "--out", "first.html")
    reporting = timed("report, the default sweep", "report", "sweep.h5")
    show("  over the time of infer", reporting.seconds / inferring.seconds, "x", at_most=4)
    wide_s = sweep_file("wide.h5", rigapp.Plan(), circuits=28)
    timed_sweep("infer, the default sweep of 28 circuits", wide_s, "wide.h5")

    # A file in place of each __pycache__ keeps even an administrator from writing there.
    install = Path("install").absolute()
    for package in PACKAGES:
        source = Path(rigapp.__file__).parents[1] / package
        shutil.copytree(source, install / package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {source.parent for source in install.rglob("*.py")}:
        (folder / "__pycache__").touch()
    fresh = {"PYTHONPATH": install, "XDG_CACHE_HOME": Path("user-cache").absolute()}
    timed_sweep("the same, read-only install, cold numba cache", lasts_s, "sweep.h5", **fresh)
    for state in ("cold", "warm"):
        what = f"infer --method mi, 12 x 30,000, read-only, {state} cache"
        timed(what, "infer", *array_file(12, 30_000), "--method", "mi", **fresh)

    short_s = sweep_file("short.h5", rigapp.Plan(taps=[0, 10, 20, 40, 99]))
    timed_sweep("infer, a short sweep: 5 steps of 30,000", short_s, "short.h5")


def sizes(full: bool) -> None:
    for channels in (4, 28, 100):
        timed(f"infer, {channels} channels x 30,000", "infer", *array_file(channels, 30_000))
    lengths = (3000, 30_000, 300_000, 3_000_000)
    costs = [timed(f"infer, 12 channels x {n:,}", "infer", *array_file(12, n)) for n in lengths]
    growth("samples, from 30,000", costs[1], costs[2], flat=False)
    growth("samples, from 300,000", costs[2], costs[3], flat=False)

    for samples in (3000, 30_000) if full else (3000,):
        costs = []
        for steps in (30, 300):
            name = f"{steps}x{samples}.h5"
            lasts_s = sweep_file(name, rigapp.Plan(taps=range(1, 31), repeats=steps // 30, samples=samples))
            costs.append(timed_sweep(f"infer, {steps} steps of 12 x {samples:,}", lasts_s, name))
        growth("steps", *costs, flat=True)


def archives() -> None:
    """Ten files already bring in the compiled text reader, whose memory is paid once."""
    np.savetxt("table.dat", signals(28, 30_000), fmt="%.5f")
    costs = []
    for files in (10, 100):
        Path(f"archive{files}").mkdir()
        for k in range(files):
            os.link("table.dat", f"archive{files}/{k}.dat")
        what = f"infer, a folder of {files} text files of 28 x 30,000"
        lasts_s = files * 30_000 / RATE_HZ
        costs.append(timed_sweep(what, lasts_s, f"archive{files}", "--rate", RATE_HZ, "--no-cache"))
    growth("files", *costs, flat=True)


def wide(full: bool) -> None:
    noise = lfilter([1], [1, -1.2, 0.6], np.random.default_rng(1).normal(size=(30_000, 1000)), axis=0)
    np.save("noise.npy", noise)
    for command in ("infer", "layers", "interactions"):
        cost = run(command, "noise.npy", "--rate", RATE_HZ, refusal=True)
        show(f"{command} refuses 1,000 channels that are no circuits, in", cost.seconds, "s", at_most=1)
    if full:
        np.save("benches.npy", np.hstack([signals(count, 30_000) for count in range(91, 110, 2)]))
        timed("infer, 1,000 circuits x 30,000", "infer", "benches.npy", "--rate", RATE_HZ)


def other_commands() -> None:
    """The studies' own commands are in studies.py."""
    timed("info, the default sweep", "info", "sweep.h5")
    timed("report --brief, the default sweep", "report", "sweep.h5", "--brief", "--out", "brief.html")
    for suffix in ("mat", "csv"):
        timed(f"export, the default sweep to .{suffix}", "export", "sweep.h5", "--to", f"exported.{suffix}")
    timed("demo, cold numba cache", "demo", NUMBA_CACHE_DIR=Path("numba").absolute())
    timed("demo", "demo")


def bench_commands() -> None:
    """The simulator keeps real time here, so these take as long as a card would need for their samples."""
    for command in ("init", "tap 20", "park", "check", "scan", "calibrate"):
        timed(command, *command.split())
    timed("sweep, the default plan", "sweep", "--out", "real-time.h5")
    timed("sweep --fast, the default plan", "sweep", "--fast", "--out", "fast.h5")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    full = parser.parse_args().full
    with scratch_folder():
        start_up()
        sizes(full)
        archives()
        wide(full)
        if full:
            other_commands()
            bench_commands()


if __name__ == "__main__":
    main()
