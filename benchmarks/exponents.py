"""Lyapunov exponents against two nearby trajectories of the equations, beside nolds (pip install nolds)."""

import copy
import sys
import warnings

import numpy as np
import schematic
from scipy.integrate import odeint
from targets import show

from analysis.dynamics.lyapunov import lyapunov
from hardware_sim.circuits import Circuits
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings, OwnParts

RATE_HZ = 20_000.0
DELAYS_S = np.arange(12) / (12 * RATE_HZ)
# Rc from a single loop, through period doubling, into chaos.
SPREAD_OUT = CircuitSettings(
    own=tuple(OwnParts(circuit=k + 1, delta=delta) for k, delta in enumerate(np.linspace(4.0, 9.3, 12)))
)


def two_trajectories(settings, seed, links=(), coupling=0.0, seconds=5.0):
    """Each circuit's exponent, from a copy of the simulated bench that gets the same noise.

    The steps are 4 us. At the simulator's own 17 us, the errors at the knee give a periodic circuit 120 /s.
    """
    bench = Circuits(settings, np.random.SeedSequence(seed).spawn(2)[0])
    bench.links, bench.coupling[:] = links, coupling
    other, apart, turn_s = copy.deepcopy(bench), 1e-9, 0.02
    other.state += apart
    growth = []
    for _ in range(round(seconds / turn_s)):
        for each in (bench, other):
            each.advance(round(turn_s * 250_000), 250_000.0)
        gap = other.state - bench.state
        size = np.linalg.norm(gap, axis=None if coupling else 0) * np.ones(settings.count)
        other.state = bench.state + gap * apart / size
        growth.append(np.log(size / apart) / turn_s)
    return np.mean(growth[2:], axis=0)


def rates(exponents):
    return np.array([np.nan if each is None else each.per_s for each in exponents])


def compare(label, found, true):
    told = np.isfinite(found)
    within = abs(found - true) <= np.maximum(0.1 * true, 30)
    show(f"{label}: within 10 % or 30 /s, of {len(true)}", within.sum())
    show(f"{label}: told", told.sum())
    show(f"{label}: rms error", np.sqrt(np.mean((found - true)[told] ** 2)), "/s")
    show(f"{label}: largest error", abs(found - true)[told].max(), "/s")


def nolds_rates(x):
    """Rosenstein's and Eckmann's estimators, at their defaults and with a delay and horizon chosen for these
    signals. They get 6,000 samples, since they hold the distance between every two."""
    import nolds

    settings = {
        "lyap_r": (nolds.lyap_r, {}),
        "lyap_r, tuned": (
            nolds.lyap_r,
            {"emb_dim": 5, "lag": 4, "min_tsep": 40, "trajectory_len": 100, "fit": "poly"},
        ),
        "lyap_e": (lambda s: nolds.lyap_e(s).max(), {}),
    }
    with warnings.catch_warnings(action="ignore"):
        return {
            name: np.array([f(s[:6000], **o) * RATE_HZ for s in x.T]) for name, (f, o) in settings.items()
        }


def on_the_simulator(seeds):
    cases = [(settings, seed) for seed in seeds for settings in (SPREAD_OUT, CircuitSettings())]
    true = np.concatenate([two_trajectories(*case) for case in cases])
    signals = [simulate((), 0.0, seed=seed, circuits=settings) for settings, seed in cases]
    found = [each for x in signals for each in lyapunov(x, RATE_HZ, delays_s=DELAYS_S)]
    compare("Simulator, uncoupled", rates(found), true)
    covered = abs(rates(found) - true) <= 2 * np.array([each.error_per_s for each in found])
    show("Simulator, uncoupled: inside two errors", 100 * covered.mean(), "%")
    free = np.concatenate([rates(lyapunov(x, RATE_HZ, model_free=True)) for x in signals])
    compare("Simulator, model-free", free, true)

    links, couplings = schematic.random_bench(seeds[0]).links, (0.002, 0.005, 0.02, 0.05, 0.2)
    together = np.array([two_trajectories(CircuitSettings(), seeds[0], links, k)[0] for k in couplings])
    coupled = [lyapunov(simulate(links, k, seed=seeds[0]), RATE_HZ, delays_s=DELAYS_S) for k in couplings]
    print(
        "K",
        couplings,
        "true",
        together.round(),
        "found",
        np.array([rates(each)[0] for each in coupled]).round(),
    )
    compare("Simulator, coupled networks", np.array([rates(each)[0] for each in coupled]), together)

    if "--no-peer" not in sys.argv:
        short, true = signals[0][:6000], true[:12]
        theirs = {name: np.sqrt(np.mean((each - true) ** 2)) for name, each in nolds_rates(short).items()}
        for name, error in theirs.items():
            show(f"nolds {name}, 12 x 6,000 samples: rms error", error, "/s")
        for label, free in (("from the equations", False), ("model-free", True)):
            ours = rates(lyapunov(short, RATE_HZ, delays_s=DELAYS_S, model_free=free))
            ratio = np.sqrt(np.nanmean((ours - true) ** 2)) / min(theirs.values())
            show(f"Our error {label} ({np.isfinite(ours).sum()} told) over nolds' least", ratio, at_most=0.5)


def on_the_schematic(seeds):
    benches = [schematic.random_bench(seed) for seed in seeds]
    true = np.concatenate([schematic.lyapunov_per_s(bench, 2.0) for bench in benches])
    signals = [schematic.record(bench, 0, 1.0)[0] for bench in benches]
    found = np.concatenate([rates(lyapunov(x, RATE_HZ, delays_s=DELAYS_S)) for x in signals])
    print("true ", true.round(), "\nfound", found.round())
    compare("ngspice, uncoupled", found, true)


def textbook_systems(seed, samples=30_000):
    """Name, one variable, its rate, and the exponent listed by Sprott, Chaos and Time-Series Analysis."""
    start = np.random.default_rng(seed).uniform(0.1, 0.3, 3)

    def flow(slopes, step):
        return odeint(lambda s, _: slopes(*s), start, step * np.arange(samples + 2000), rtol=1e-9)[2000:, 0]

    def iterated(following):
        states = [start[:2]]
        for _ in range(samples + 100):
            states.append(following(*states[-1]))
        return np.array(states)[101:, 0]

    yield (
        "Lorenz",
        flow(lambda x, y, z: (10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z), 0.02),
        50,
        0.9056,
    )
    yield "Rössler", flow(lambda x, y, z: (-y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)), 0.25), 4, 0.0714
    yield "Hénon", iterated(lambda x, y: (1 - 1.4 * x * x + 0.3 * y, x)), 1, 0.4192
    yield "van der Pol", flow(lambda x, y, z: (y, (1 - x * x) * y - x, 0), 0.25), 4, 0.0


def on_other_systems(seed):
    for name, x, rate_hz, true in textbook_systems(seed):
        noisy = x + np.random.default_rng(seed).normal(0, 0.005 * x.std(), len(x))
        print(f"{name}, 0.5 % noise: {true}, found {lyapunov(noisy[:, None], rate_hz)[0]}")


def main(seeds=(101, 102), schematic_seeds=(2, 3)):
    on_the_simulator(seeds)
    on_other_systems(seeds[0])
    on_the_schematic(schematic_seeds)


if __name__ == "__main__":
    main()
