"""Lyapunov exponents against two nearby trajectories of the equations, beside nolds 0.6.2.

python benchmarks/exponents.py [uncoupled] [coupled] [peer] [other_systems] [ngspice]
"""

import copy
import importlib.util
import shutil
import sys
import warnings

import numpy as np
import schematic
from scipy.integrate import odeint
from targets import show

from analysis.dynamics.lyapunov import lyapunov
from hardware_sim.circuits import Circuits
from hardware_sim.converter import Converter, volts_per_count
from hardware_sim.settings import CircuitSettings, ConverterSettings, OwnParts

SEEDS, SCHEMATIC_SEEDS = (113, 114), (6, 7)
RATE_HZ = 20_000.0
DELAYS_S = np.arange(12) / (12 * RATE_HZ)
# Rc from a single loop, through period doubling, into chaos.
SPREAD_OUT = CircuitSettings(
    own=tuple(
        OwnParts(circuit=k + 1, delta=delta)
        for k, delta in enumerate((3.7, 3.9, 4.0, 4.2, 5, 6, 7, 8, 8.6, 9.0, 9.2, 9.3))
    )
)


def two_trajectories(settings, seed, links=(), coupling=0.0):
    """Return 1.5 s as a card reads it, and each circuit's exponent over that stretch and over 5 s.

    They come from a copy of the simulated bench that gets the same noise. The steps are 4 us: at its
    own 17 us, the errors at the knee give the copy of a periodic circuit 120 /s.
    """
    bench = Circuits(settings, seed)
    bench.links, bench.coupling[:] = links, coupling
    other, apart, turn_s, fine_hz = copy.deepcopy(bench), 1e-9, 0.02, 12 * RATE_HZ
    other.state += apart
    growth, scans = [], []
    for _ in range(260):
        # The card reads circuit k at the k-th of each twelve steps.
        fine = bench.advance(round(turn_s * fine_hz), fine_hz)
        scans.append(fine.reshape(-1, 12, 12).diagonal(axis1=1, axis2=2).copy())
        other.advance(len(fine), fine_hz)
        gap = other.state - bench.state
        size = np.linalg.norm(gap, axis=None if coupling else 0) * np.ones(settings.count)
        other.state = bench.state + gap * apart / size
        growth.append(np.log(size / apart) / turn_s)
    counts = Converter(ConverterSettings(), 12, seed, list(range(12))).convert(
        np.vstack(scans[10:85]), list(range(12)), 10.0
    )
    return counts * volts_per_count(10.0), np.mean(growth[10:85], axis=0), np.mean(growth[10:], axis=0)


def rates(exponents):
    return np.array([np.nan if each is None else each.per_s for each in exponents])


def compare(label, found, true, at_least=None):
    told = np.isfinite(found)
    within = abs(found - true) <= np.maximum(0.1 * true, 30)
    show(f"{label}: within 10 % or 30 /s, of {len(true)}", 100 * within.mean(), "%", at_least=at_least)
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


def uncoupled():
    runs = [
        two_trajectories(settings, seed) for seed in SEEDS for settings in (SPREAD_OUT, CircuitSettings())
    ]
    same, long_run = (np.concatenate([run[k] for run in runs]) for k in (1, 2))
    found = [each for x, *_ in runs for each in lyapunov(x, RATE_HZ, delays_s=DELAYS_S)]
    show("Periodic circuits among them", np.sum(long_run < 30))
    compare("Uncoupled, against the same stretch", rates(found), same, at_least=100)
    compare("Uncoupled, against the long run", rates(found), long_run)
    covered = abs(rates(found) - long_run) <= 2 * np.array(
        [each.error_per_s if each else 0 for each in found]
    )
    show("Uncoupled: the long run inside two errors", 100 * covered.mean(), "%")
    compare(
        "Model-free", np.concatenate([rates(lyapunov(x, RATE_HZ, model_free=True)) for x, *_ in runs]), same
    )


def coupled():
    links = schematic.random_bench(SEEDS[0]).links
    runs = [two_trajectories(CircuitSettings(), SEEDS[0], links, k) for k in (0.002, 0.005, 0.02, 0.05)]
    found = np.concatenate([rates(lyapunov(x, RATE_HZ, delays_s=DELAYS_S)) for x, *_ in runs])
    compare(
        "Coupled, against the same stretch", found, np.concatenate([run[1] for run in runs]), at_least=100
    )


def peer():
    if not importlib.util.find_spec("nolds"):
        print("nolds is not installed.")
        return
    x, true, _ = two_trajectories(SPREAD_OUT, SEEDS[0])
    theirs = {name: np.sqrt(np.mean((each - true) ** 2)) for name, each in nolds_rates(x[:6000]).items()}
    for name, error in theirs.items():
        show(f"nolds {name}, 12 x 6,000 samples: rms error", error, "/s")
    for label, free, target in (("from the equations", False, 0.5), ("model-free", True, None)):
        ours = rates(lyapunov(x[:6000], RATE_HZ, delays_s=DELAYS_S, model_free=free))
        ratio = np.sqrt(np.nanmean((ours - true) ** 2)) / min(theirs.values())
        show(f"Our error {label} ({np.isfinite(ours).sum()} told) over nolds' least", ratio, at_most=target)


def ngspice():
    runs = [schematic.two_trajectories(schematic.random_bench(seed), 1.0) for seed in SCHEMATIC_SEEDS]
    found = np.concatenate([rates(lyapunov(x, RATE_HZ, delays_s=DELAYS_S)) for x, _ in runs])
    compare("ngspice, against the same stretch", found, np.concatenate([true for _, true in runs]))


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


def other_systems(seed=SEEDS[0]):
    for name, x, rate_hz, true in textbook_systems(seed):
        noisy = x + np.random.default_rng(seed).normal(0, 0.005 * x.std(), len(x))
        print(f"{name}, 0.5 % noise: {true}, found {lyapunov(noisy[:, None], rate_hz)[0]}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (uncoupled, coupled, peer, other_systems, ngspice)}
    for name in sys.argv[1:] or list(parts)[: 5 if shutil.which("ngspice") else 4]:
        parts[name]()
