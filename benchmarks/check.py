"""How often `rigapp check` is right on random simulated benches, through the real drivers.

    python benchmarks/check.py [--benches 100] [--astray 15] [--faults 1]

A bench takes about 6 s of one core. Seeds under 1000 were used to set the check's limits.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np
from targets import best_time_s, show

from analysis.signals.health import health
from hardware_sim import Fault, make_wiring, simulate
from hardware_sim.server import serve
from rigapp.bench.checks.bench_check import BenchCheck, check_bench
from rigapp.bench.checks.tap_response import ASTRAY_TAPS
from rigapp.bench.connecting import connect
from rigapp.bench.connection import Bench
from rigapp.bench.simulation import simulator_settings
from rigapp.storage.rig_file import make_rig

FINDING_OF_FAULT = {
    "dead": "dead",
    "railed": "rail",
    "clipped": "clipped",
    "periodic": "periodic",
    "detuned": "frequency",
    "loose-lead": "copy",
    "hum": "hum",
    "stuck-pot": "potentiometer",
    "missed-pulses": "potentiometer",
    "cut-link": "wiring",
    "sagging-supply": "supply",
}
TOPOLOGIES = ("random", "random", "ring", "small-world", "scale-free")


def wiring_of(seed: int) -> list[tuple[int, int]]:
    return [(i + 1, j + 1) for i, j in make_wiring(TOPOLOGIES[seed % len(TOPOLOGIES)], seed=seed)]


@contextmanager
def random_bench(seed: int, faults: Sequence[Fault] = ()) -> Iterator[Bench]:
    rig = make_rig({"wiring": {"links": wiring_of(seed)}, "simulator": {"seed": seed, "faults": faults}})
    with (
        serve(simulator_settings(rig, fast=True)) as address,
        closing(connect(rig, address, fast=True)) as bench,
    ):
        yield bench


def faults_in(check: BenchCheck) -> set[tuple[int | None, str]]:
    """Each fault's kind, with its circuit from 1 if it has one."""
    places = [(None, check.findings), *enumerate((circuit.findings for circuit in check.circuits), 1)]
    return {(place, each.kind) for place, findings in places for each in findings if each.status == "fault"}


def healthy(seeds: range) -> None:
    passed, periodic, verified = [], [], []
    for seed in seeds:
        with random_bench(seed) as bench:
            check = check_bench(bench)
        passed.append(check.ok and not check.unverified)
        periodic += [any(each.kind == "periodic" for each in circuit.findings) for circuit in check.circuits]
        verified += [circuit.potentiometer.verified_to_tap == 99 for circuit in check.circuits]
        if not passed[-1]:
            print(f"  seed {seed}: {faults_in(check)} {check.unverified}")
    show("Healthy benches that pass with all verified", sum(passed), f"of {len(seeds)}", at_least=len(seeds))
    show("  their circuits with advice on a periodic window", 100 * np.mean(periodic), "%")
    show("  their potentiometers verified up to tap 99", 100 * np.mean(verified), "%")


def injected(seeds: range) -> None:
    found, alone = [], []
    for seed, kind in zip(seeds, list(FINDING_OF_FAULT) * len(seeds), strict=False):
        circuit, other = np.random.default_rng(seed).permuted(wiring_of(seed)[seed % 12]).tolist()
        with random_bench(seed, [Fault(kind, circuit, other)]) as bench:
            faults = faults_in(check_bench(bench))
        expected = (None if kind in ("cut-link", "sagging-supply") else circuit, FINDING_OF_FAULT[kind])
        found.append(expected in faults)
        alone.append(faults == {expected})
        if not alone[-1]:
            print(f"  seed {seed}, {kind} in {circuit}: {faults}")
    show("Injected faults found, by kind and place", sum(found), f"of {len(seeds)}", at_least=len(seeds))
    show("  with no other fault reported", sum(alone), f"of {len(seeds)}")


def astray(seeds: range) -> None:
    """Wipers that miss 4 to 16 % of the pulses end up near the limit, where they are the hardest to find."""
    found: dict[bool, list[bool]] = {True: [], False: []}
    for seed in seeds:
        circuit, size = seed % 12 + 1, np.random.default_rng(seed).uniform(0.04, 0.16)
        with random_bench(seed, [Fault("missed-pulses", circuit, size=size)]) as bench:
            distances: list[int] = []

            def look(
                _: float, bench: Bench = bench, k: int = circuit - 1, seen: list[int] = distances
            ) -> None:
                if bench.simulator and bench.tap:
                    seen.append(abs(bench.simulator.state().taps[k] - bench.tap))

            faults = faults_in(check_bench(bench, look))
        found[max(distances) >= ASTRAY_TAPS].append((circuit, "potentiometer") in faults)
        if faults != {(circuit, "potentiometer")}:
            print(f"  seed {seed}, up to {max(distances)} taps astray: {faults}")
    far, near = found[True], found[False]
    show(
        f"Potentiometers {ASTRAY_TAPS} taps or more astray found",
        sum(far),
        f"of {len(far)}",
        at_least=len(far),
    )
    show("  those that stayed nearer", sum(near), f"of {len(near)}")


def health_speed() -> None:
    x = simulate(make_wiring(), 0.005)
    for channels, samples in ((4, 3_000), (12, 30_000), (100, 30_000), (12, 3_000_000)):
        tiled = np.column_stack([np.resize(np.roll(x[:, k % 12], 997 * k), samples) for k in range(channels)])
        time_s = best_time_s(lambda tiled=tiled: health(tiled, 20_000, range_v=10), repeats=2)
        show(f"Health of {channels} channels of {samples} samples", 1000 * time_s, "ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--benches", type=int, default=8, help="healthy benches")
    parser.add_argument("--faults", type=int, default=1, help="benches for each kind of fault")
    parser.add_argument("--astray", type=int, default=5, help="benches with a wiper that misses pulses")
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    health_speed()
    counts = {
        healthy: options.benches,
        injected: options.faults * len(FINDING_OF_FAULT),
        astray: options.astray,
    }
    for trial, count in counts.items():
        if count:
            trial(range(options.first_seed, options.first_seed + count))
