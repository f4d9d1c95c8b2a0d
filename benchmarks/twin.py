"""The twin against its targets, on the simulator and in ngspice. For exponents, see exponents.py.

    python benchmarks/twin.py [parameters] [from_y] [speed] [wide] [band] [wiring] [routes] [deck]

The seeds were not used in development, which had seeds below 10 of the simulator and 1 of the schematic.
The first run on the schematic takes ngspice ten minutes.
"""

import shutil
import sys
import time
import tracemalloc
from dataclasses import replace

import numpy as np
import schematic
from targets import show

from analysis import Circuit, Wiring, describe_dynamics, fit_twin, infer, predict_route, synchrony
from analysis.dynamics.twin.stability import stability
from analysis.dynamics.twin.trimming import trims
from hardware_sim.circuits import Circuits
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings, ConverterSettings

SEEDS, SCHEMATIC_SEEDS = range(101, 107), (2, 3)
RATE_HZ, WEAK = 20_000.0, 0.005
COUPLINGS = np.array([0, 0.005, 0.01, 0.015, 0.02, 0.025, 0.03, 0.04, 0.06, 0.08])
DELAYS_S = np.arange(12) / (12 * RATE_HZ)


def true_parameters(seed, gains):
    a1, a2, a3, beta, big_gamma, gamma, delta, mu, knee, width = Circuits(
        CircuitSettings(), np.random.SeedSequence(seed).spawn(2)[0]
    ).parts
    omega = np.sqrt(a1 * a2 * beta * gamma)
    return np.column_stack(
        [a1, omega, a2 * (delta - 1), a3, a1 * big_gamma * mu / omega, knee * gains, width * gains]
    )


def parameters():
    """The knee and its width are compared as the card reads them: no recording shows a channel's gain."""
    misses, errors = [], []
    for seed in SEEDS:
        gains = np.random.default_rng(seed).uniform(0.98, 1.02, 12)
        card = ConverterSettings(gains=tuple(gains))
        x = simulate(schematic.random_bench(seed).links, WEAK, seed=seed, converter=card)
        twin, true = fit_twin(x, RATE_HZ, WEAK, delays_s=DELAYS_S).twin, true_parameters(seed, gains)
        misses += [*abs(twin.parameters / true - 1)]
        errors += [*(np.array(twin.errors) / true)]
    inside = np.array(misses) < 2 * np.array(errors)
    for name, miss, share in zip(Circuit._fields, np.transpose(misses), inside.mean(axis=0), strict=True):
        show(f"{name}: median error of {len(miss)} circuits", 100 * np.median(miss), "%")
        show(f"{name}: largest error", 100 * miss.max(), "%", at_most=3)
        show(f"{name}: inside two errors", 100 * share, "%", at_least=90)


def from_y():
    cases = {
        "12 circuits, y": (12, 18, 20_000.0, WEAK, {}),
        "28 circuits, filtered y, through y": (
            28,
            42,
            30_000.0,
            0.025,
            {"coupled": "y", "filter_hz": 1500.0},
        ),
    }
    for label, (count, link_count, rate_hz, coupling, design) in cases.items():
        exact, misses = 0, []
        for seed in SEEDS[3:]:
            links = schematic.random_bench(seed, count, link_count).links
            circuits = CircuitSettings(count=count, recorded="y", **design)
            x = simulate(links, coupling, rate_hz=rate_hz, seed=seed, circuits=circuits)
            twin = fit_twin(x, rate_hz, coupling).twin
            exact += twin.wiring == Wiring(links)
            misses += [*abs(twin.weights[Wiring(links).matrix(count) > 0] - 1)]
        show(f"{label}: exact wirings of 3", exact, at_least=3)
        show(f"{label}: median error of a weight", 100 * np.median(misses), "%", at_most=10)


def cpu_s(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def timed(count, samples):
    """Return the size in words, the twin's peak memory and each job's CPU time. A first call compiles."""
    links = schematic.random_bench(SEEDS[0], count, 3 * count if count > 50 else 3 * count // 2).links
    x = simulate(links, WEAK, samples=samples, seed=SEEDS[0], circuits=CircuitSettings(count=count))
    timing, size = (
        {"rate_hz": RATE_HZ, "delays_s": np.arange(count) / (count * RATE_HZ)},
        f"{count} x {samples:,}",
    )
    tracemalloc.start()
    twin = fit_twin(x, coupling=WEAK, **timing).twin
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    jobs = {
        "infer": lambda: infer(x, **timing),
        "twin": lambda: fit_twin(x, coupling=WEAK, **timing),
        "dynamics": lambda: describe_dynamics(x, **timing),
        "dynamics, model-free": lambda: describe_dynamics(x, RATE_HZ, exponents="model-free"),
        "predict": lambda: predict_route(twin, np.linspace(0, 0.08, 21)),
        "stability": lambda: stability(twin),
        "trim": lambda: trims(twin),
    }
    return size, peak_bytes, {name: cpu_s(job) for name, job in jobs.items()}


def costs(count, samples):
    size, peak_bytes, spent = timed(count, samples)
    for name, seconds in spent.items():
        show(f"{size}: {name}, CPU", seconds, "s")
    show(f"{size}: the twin's peak memory", peak_bytes / 1e6, "MB")
    return spent


def speed():
    timed(4, 3000)
    _, usual, long, _ = (costs(*size) for size in ((4, 3000), (12, 30_000), (12, 300_000), (28, 30_000)))
    show("The twin of 12 x 30,000 over infer", usual["twin"] / usual["infer"], at_most=30)
    show("Ten times the samples take", long["twin"] / usual["twin"], "times", at_most=11)


def wide():
    """It takes four minutes, and runs only when named."""
    timed(4, 3000)
    costs(120, 30_000)


def band():
    outside = []
    for seed in SEEDS[:3]:
        links, couplings = schematic.random_bench(seed).links, np.linspace(0, 0.05, 34)
        twin = fit_twin(simulate(links, WEAK, seed=seed), RATE_HZ, WEAK, delays_s=DELAYS_S).twin
        steps = (simulate(links, coupling, samples=10_000, seed=seed) for coupling in couplings)
        orders = [synchrony(x, RATE_HZ, DELAYS_S).order_parameter for x in steps]
        outside += [*predict_route(twin, 0.05 * np.linspace(0, 1, 21) ** 1.5).outside(couplings, orders)]
    show(f"Steps of the fitted bench outside the band, of {len(outside)}", sum(outside))


def wiring():
    benches, exact, wrong, misses = map(schematic.random_bench, SCHEMATIC_SEEDS), 0, 0, []
    for bench in benches:
        for coupling in COUPLINGS:
            found = infer(schematic.record(bench, coupling, 1.0)[0], RATE_HZ, delays_s=DELAYS_S)
            true = Wiring(bench.links if coupling else ())
            exact += found.verdict == "ok" and found.links == true
            wrong += (found.verdict == "ok" and found.links != true) or bool(
                set(found.sure_links) - set(true)
            )
            if found.verdict == "ok" and coupling:
                misses += [*abs(found.strengths[true.matrix(12) > 0] / (1e4 * coupling) - 1)]
    show(f"ngspice: steps with the exact wiring, of {len(SCHEMATIC_SEEDS) * len(COUPLINGS)}", exact)
    show("ngspice: steps with a wrong answer", wrong, at_most=0)
    show("ngspice: median error of a strength, with 5 % capacitors", 100 * np.median(misses), "%")


def routes():
    for seed in SCHEMATIC_SEEDS:
        bench = schematic.random_bench(seed)
        twin = fit_twin(schematic.record(bench, WEAK, 1.0)[0], RATE_HZ, WEAK, delays_s=DELAYS_S).twin
        show(f"ngspice {seed}: the twin's wrong links", len(set(twin.wiring) ^ set(bench.links)), at_most=0)
        for label, wired in {"as fitted": bench, **schematic.rewired(bench)}.items():
            changes = {
                link: None if link in wired.links else 0 for link in set(wired.links) ^ set(bench.links)
            }
            route = predict_route(twin.with_links(changes), COUPLINGS, seconds=1.0)
            steps = (schematic.record(wired, coupling, 1.0)[0] for coupling in COUPLINGS)
            orders = np.array([synchrony(x, RATE_HZ, DELAYS_S).order_parameter for x in steps])
            measured, name = replace(route, order_parameter=orders), f"ngspice {seed}, {label}"
            show(
                f"{name}: largest miss of the order parameter",
                abs(orders - route.order_parameter).max(),
                at_most=0.05,
            )
            show(f"{name}: steps outside the band", route.outside(COUPLINGS, orders).sum())
            if measured.onset() and route.onset():
                miss = 100 * abs(route.onset() / measured.onset() - 1)
                show(f"{name}: miss of the K that passes 0.9, {measured.onset():.4f}", miss, "%", at_most=10)
            else:
                print(f"{name}: 0.9 is passed at {measured.onset()}, and predicted at {route.onset()}")


def deck():
    print(schematic.deck(schematic.random_bench(1), WEAK, 1.0))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (parameters, from_y, speed, band, wiring, routes, wide, deck)}
    for name in sys.argv[1:] or list(parts)[: 6 if shutil.which("ngspice") else 4]:
        parts[name]()
