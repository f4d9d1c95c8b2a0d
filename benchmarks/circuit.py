"""The accuracy and speed of the circuit fit on the simulated bench, on seeds not used in development.

python benchmarks/circuit.py [--networks N] [PART ...]
"""

import argparse
import os
import time
import timeit
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import schematic
from targets import show
from threadpoolctl import threadpool_limits

from analysis.higher_order.circuits import fit_three_body
from analysis.models.wiring import adjacency
from hardware_sim.cabling import Edge
from hardware_sim.circuits import STRENGTH_PER_COUPLING, Circuits
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings, ConverterSettings
from hardware_sim.wiring import make_wiring
from rigapp import analysis

RATE_HZ = 20_000.0
FIRST_SEED = 7000


def bench(seed, coupling, *, circuits=12, tolerance=0.1, noise_v=0.02, links=None, design=None, **options):
    """Return the signals and the wiring of a bench with all the card's faults. The skew is not stated."""
    links = links or make_wiring(circuits=circuits, seed=seed)
    x = simulate(
        links,
        coupling,
        seed=seed,
        circuits=CircuitSettings(count=circuits, tolerance=tolerance, **(design or {})),
        converter=ConverterSettings(ghosting=0.01, noise_v=noise_v, offset_v=0.05),
        **options,
    )
    return x, links


def outcome(result, links):
    return "undetermined" if result.verdict != "ok" else "exact" if result.links == links else "wrong"


def show_outcomes(what, outcomes):
    counts = Counter(outcomes)
    show(f"{what}: exact, of {len(outcomes)}", counts["exact"])
    show(f"{what}: wrong, and not undetermined", counts["wrong"], at_most=0)


def sweeps(seeds):
    couplings = [0, 0.001, 0.002, 0.005, 0.01, 0.02]
    empty, exact, pooled, errors = [], [], [], []
    for seed in seeds:
        steps = []
        for coupling in couplings:
            x, links = bench(seed, coupling, tolerance=0.1 if seed % 2 else 0.01)
            steps.append(analysis.infer(x, RATE_HZ))
            (exact if coupling else empty).append(outcome(steps[-1], links if coupling else []) == "exact")
            if coupling >= 0.005:
                errors.extend(abs(steps[-1].strengths[adjacency(links, 12)] / (1e4 * coupling) - 1))
        pooled.append(outcome(analysis.pool(steps, couplings), links) == "exact")
    show(f"K = 0.001 to 0.02: exact wiring in {len(exact)} steps", 100 * np.mean(exact), "%", at_least=99)
    show(f"Exact wiring in {len(pooled)} pooled sweeps", 100 * np.mean(pooled), "%", at_least=100)
    show("K >= 0.005: median error of the strengths", 100 * np.median(errors), "%", at_most=5)
    show(f"K = 0: no link in {len(empty)} recordings", 100 * np.mean(empty), "%", at_least=99)


def synchrony(seeds):
    seeds = [seed + 1000 for seed in seeds]
    for coupling in (0.05, 0.075, 0.1, 0.15, 0.3):
        benches = (bench(seed, coupling, tolerance=0.1 if seed % 2 else 0.01, noise_v=0.01) for seed in seeds)
        results = [(analysis.infer(x, RATE_HZ), links) for x, links in benches]
        show_outcomes(f"K = {coupling}", [outcome(*each) for each in results])
        false = sum(len(set(result.sure_links) - set(links)) for result, links in results)
        sure = sum(len(result.sure_links) for result, _ in results if result.verdict != "ok")
        show(f"K = {coupling}: false sure links ({sure} are sure in undetermined steps)", false, at_most=0)
        within = [
            (abs(result.strengths - 1e4 * coupling) < 3 * result.errors)[adjacency(links, 12)]
            for result, links in results
            if result.verdict == "ok" and result.errors is not None
        ]
        if within:
            show(f"K = {coupling}: strengths within 3 errors of the set one", 100 * np.mean(within), "%")


def other_benches(seeds):
    cases = {
        "3,000 samples": {"samples": 3000},
        "8 kS/s": {"rate_hz": 8000.0},
        "100 kS/s": {"rate_hz": 100_000.0},
        "100 mV of noise": {"noise_v": 0.1},
        "4 circuits": {"circuits": 4},
    }
    for name, options in cases.items():
        benches = (bench(seed, 0.005, **options) for seed in seeds)
        rate_hz = options.get("rate_hz", RATE_HZ)
        show_outcomes(
            f"K = 0.005, {name}", [outcome(analysis.infer(x, rate_hz), links) for x, links in benches]
        )
    for count, coupling in ((11, 0.005), (8, 0.005), (4, 0.002)):
        outcomes = []
        for seed in seeds:
            x, links = bench(seed, coupling, tolerance=0.05)
            kept = np.random.default_rng(seed).permutation(12)[:count]
            among = np.argwhere(np.triu(adjacency(links, 12)[np.ix_(kept, kept)]))
            outcomes.append(outcome(analysis.infer(x[:, kept], RATE_HZ), list(map(tuple, among.tolist()))))
        show_outcomes(f"K = {coupling}, {count} of 12 circuits recorded, in any order", outcomes)


def three_body(seeds):
    pairwise, uncoupled, wrong = [], [], []
    for k, seed in enumerate(seeds):
        coupling = (0.002, 0.005, 0.01, 0.02)[k % 4]
        pairwise.append(fit_three_body(bench(seed, coupling)[0], RATE_HZ).type == "pairwise")
        uncoupled.append(fit_three_body(bench(seed, 0)[0], RATE_HZ).type == "none")
        triangles = np.sort(np.random.default_rng(seed).permutation(12)[:9].reshape(3, 3)).tolist()
        x, _ = bench(seed, 0.003, triangles=triangles, three_body_coupling=0.0004)
        true = {(i, *(j for j in triangle if j != i)) for triangle in triangles for i in triangle}
        wrong.append(len(true ^ {term[:3] for term in fit_three_body(x, RATE_HZ).three_body}))
    show(f"`pairwise` on {len(seeds)} pairwise benches", 100 * np.mean(pairwise), "%", at_least=95)
    show(f"`none` on {len(seeds)} uncoupled benches", 100 * np.mean(uncoupled), "%", at_least=95)
    show("Three triangles: most wrong terms on one bench", max(wrong), at_most=1)


def cut_links(seeds):
    misses_s, right = [], 0
    for seed in seeds[::3]:
        random, links = np.random.default_rng(seed), make_wiring(seed=seed)
        circuits, cut_at = Circuits(CircuitSettings(tolerance=0.05), seed), random.integers(15_000, 25_000)
        circuits.links, circuits.coupling[:] = links, 0.01
        before = circuits.advance(cut_at, RATE_HZ)
        circuits.links = links[1:]
        x = np.vstack([before, circuits.advance(40_000 - cut_at, RATE_HZ)])
        changes = analysis.track_links(x + random.normal(0, 0.01, x.shape), RATE_HZ).changes
        right += [(change.link, change.kind) for change in changes] == [(links[0], "cut")]
        misses_s += [abs(change.time_s - cut_at / RATE_HZ) for change in changes]
    show(f"The cut link, and no other change, in {len(seeds[::3])} recordings", right)
    show("Largest error in the time of the cut", max(misses_s, default=np.nan), "s")


def y_benches(seeds):
    """Like the public 28-circuit recordings. WIRINGS28 may name a folder with their Net_*.dat."""
    published = sorted(Path(os.environ["WIRINGS28"]).glob("Net_*.dat")) if "WIRINGS28" in os.environ else []
    wirings = [sorted({tuple(sorted(link)) for link in (np.loadtxt(p, int) - 1).tolist()}) for p in published]
    cases = {
        "y of 12, coupled through y": (12, {"recorded": "y", "coupled": "y"}),
        "y of 12, coupled through x": (12, {"recorded": "y", "coupled": "x"}),
        "x of 12, coupled through y": (12, {"recorded": "x", "coupled": "y"}),
        "Filtered y of 28": (28, {"recorded": "y", "coupled": "y", "filter_hz": 1500.0}),
    }
    for name, (count, design) in cases.items():
        outcomes, errors, told = [], [], 0
        for k, seed in enumerate(seeds):
            strength, rate_hz = (20, 50, 100, 200)[k // 2 % 4], 30_000.0 if count == 28 else RATE_HZ
            x, links = bench(
                seed + 3000,
                strength / STRENGTH_PER_COUPLING[design["coupled"]],
                circuits=count,
                tolerance=0.1 if k % 2 else 0.01,
                design=design,
                links=wirings[k % len(wirings)] if wirings and count == 28 else None,
                rate_hz=rate_hz,
            )
            result = analysis.infer(x, rate_hz)
            outcomes.append(outcome(result, links))
            found = result.parameters
            told += all(found.get(key) == design[key] for key in ("recorded", "coupled")) and (
                "filter_hz" in found
            ) == ("filter_hz" in design)
            strengths = np.zeros((count, count)) if result.strengths is None else result.strengths
            errors.extend(abs(strengths[adjacency(links, count)] / strength - 1))
        show_outcomes(name, outcomes)
        show(f"{name}: variables and filter told", told)
        show(f"{name}: median error of the strengths", 100 * np.median(errors), "%", at_most=10)


def ngspice(_):
    """Benches of op-amps and diodes, which share no equation with the fit. This part needs ngspice."""
    through_y = replace(schematic.random_bench(2), coupled="y")
    cases = [(through_y, 0.025, *read) for read in (("x", 30e3, None), ("y", 30e3, None), ("y", 30e3, 1500))]
    for seed, coupling, read in product((2, 3), (0.005, 0.02), (("y", RATE_HZ, None), ("y", 30e3, 1500))):
        cases.append((schematic.random_bench(seed), coupling, *read))
    outcomes, errors = [], []
    for built, coupling, variable, rate_hz, filter_hz in cases:
        result = analysis.infer(
            schematic.record(built, coupling, 1.0, variable, rate_hz, filter_hz)[0], rate_hz
        )
        outcomes.append(outcome(result, list(built.links)))
        if result.strengths is not None:
            found = result.strengths[adjacency(built.links, 12)] / STRENGTH_PER_COUPLING[built.coupled]
            errors.append(np.median(abs(found / coupling - 1)))
    show_outcomes("ngspice", outcomes)
    show(
        f"ngspice: largest median error of the {len(errors)} with strengths",
        100 * max(errors),
        "%",
        at_most=10,
    )


def directed(seeds):
    outcomes, errors = [], []
    for seed in seeds:
        random, edges = np.random.default_rng(seed), []
        for link in make_wiring(seed=seed):
            ways = random.permutation([link, link[::-1]])[: 1 if random.random() < 0.3 else 2].tolist()
            weight = 5 ** -random.random()
            edges += [Edge(*way, weight) for way in ways]
        result = analysis.infer(bench(seed, 0.01, links=edges)[0], RATE_HZ)
        right = result.directed_links == sorted((edge.source, edge.target) for edge in edges)
        outcomes.append("undetermined" if result.verdict != "ok" else "exact" if right else "wrong")
        errors += [abs(result.strengths[edge.target, edge.source] / edge.weight / 100 - 1) for edge in edges]
    show_outcomes("Weights from 0.2 to 1, and 3 links in 10 one-way", outcomes)
    show("The same: median error of the strengths", 100 * np.median(errors), "%", at_most=5)


@threadpool_limits.wrap(1)
def cpu_s(x, repeats=3):
    """On one thread, as in a sweep's workers. BLAS's idle threads would count their spinning."""
    return min(
        timeit.repeat(lambda: analysis.infer(x, RATE_HZ), timer=time.process_time, number=1, repeat=repeats)
    )


def speed(seeds):
    """CPU times, of which two cores share the steps of a sweep."""
    times_s = {}
    for shape in [(4, 3000), (12, 3000), (12, 30_000), (12, 300_000), (28, 30_000), (100, 30_000)]:
        x, links = bench(seeds[0], 0.005, circuits=shape[0], samples=shape[1])
        found, times_s[shape] = outcome(analysis.infer(x, RATE_HZ), links), cpu_s(x)
        show(f"{shape[0]} x {shape[1]:,} ({found})", times_s[shape], "s")
    show("12 x 30,000, time over the signals' own", times_s[12, 30_000] / 1.5, at_most=0.5)
    for circuits, most in ((28, 3), (100, 15)):
        show(f"{circuits} circuits over 12", times_s[circuits, 30_000] / times_s[12, 30_000], at_most=most)
    for circuits, samples in ((28, 30_000), (12, 3000)):
        steps = (
            bench(seeds[0], k, circuits=circuits, samples=samples, tolerance=0.01)
            for k in np.linspace(0, 0.05, 6)
        )
        share = np.mean([cpu_s(x, 2) for x, _ in steps]) * RATE_HZ / samples
        show(f"A sweep of {circuits} x {samples:,}, time over the signals' own", share, at_most=0.5)


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (
            sweeps,
            synchrony,
            other_benches,
            y_benches,
            directed,
            three_body,
            cut_links,
            speed,
            ngspice,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts)[:-1], metavar="PART", help=", ".join(parts))
    parser.add_argument("--networks", type=int, default=10)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](range(FIRST_SEED, FIRST_SEED + arguments.networks))
