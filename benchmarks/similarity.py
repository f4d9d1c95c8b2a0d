"""The speed of CC, MI and MIOP beside a plain numba loop, fftconvolve and, if it is installed, pyunicorn.

python benchmarks/similarity.py [--steps N] [--plain-steps N]

The plain loop takes 20 minutes over the whole sweep, so by default it is timed on 4 steps and scaled up.
"""

import argparse
import importlib.util
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from numba import njit
from scipy.signal import detrend, fftconvolve
from targets import best_time_s, show
from threadpoolctl import threadpool_limits

import rigapp
from analysis.links.similarity.symbols import binned, ordinal_patterns
from hardware_sim.offline import simulate
from hardware_sim.wiring import make_wiring
from rigapp import analysis

RATE_HZ = 20_000
CIRCUITS = 12
HAS_PYUNICORN = importlib.util.find_spec("pyunicorn") is not None


@njit
def plain_loop(symbols, kinds, max_lag, n_log_n):
    channels, compared = len(symbols), symbols.shape[1] - max_lag
    information = np.zeros((channels, channels, max_lag + 1))
    joint = np.zeros((kinds, kinds), np.int32)
    for i in range(channels):
        for j in range(channels):
            for lag in range(max_lag + 1 if i != j else 0):
                first, second = symbols[i, :compared], symbols[j, lag:]
                joint[:] = 0
                for t in range(compared):
                    joint[first[t], second[t]] += 1
                total = n_log_n[compared]
                for a in range(kinds):
                    row = column = 0
                    for b in range(kinds):
                        total += n_log_n[joint[a, b]]
                        row += joint[a, b]
                        column += joint[b, a]
                    total -= n_log_n[row] + n_log_n[column]
                information[i, j, lag] = total / compared
    return information


def symbols_of(window, measure):
    """Return symbols numbered from 0, and how many there can be."""
    series = np.ascontiguousarray(window.T)
    if measure == "mi":
        kinds = round(len(window) ** (1 / 3))
        return binned(series, kinds), kinds
    patterns = ordinal_patterns(series)
    return (np.cumsum(np.bincount(patterns.ravel()) > 0) - 1).astype(np.uint8)[patterns], 24


def plain_information(window, measure):
    counts = np.arange(len(window) + 1)
    return plain_loop(*symbols_of(window, measure), len(window) // 5, counts * np.log(np.maximum(counts, 1)))


def bare_fftconvolve(window):
    """The lagged products alone, without the normalisation that makes them Pearson's coefficients."""
    series = np.ascontiguousarray(window.T)
    first = series[:, : len(window) - len(window) // 5]
    return fftconvolve(series[None], first[:, None, ::-1], "valid", axes=2)


def pyunicorn_correlation(window):
    from pyunicorn.funcnet import CouplingAnalysis

    CouplingAnalysis(window, silence_level=2).cross_correlation(len(window) // 5, "all")


def pyunicorn_information(window, measure):
    """Its C kernel has no lags, so it is called for each lag and order: the same number of histograms."""
    from pyunicorn.climate._ext.numerics import mutual_information

    symbols, kinds = symbols_of(window, measure)
    max_lag = len(window) // 5
    values = symbols[:, :-max_lag].astype(np.float32) + 0.5
    for _ in range(2 * (max_lag + 1)):
        mutual_information(values, values.shape[1], len(values), kinds, 1 / kinds, 0)


def speed_up(peer, ours):
    """Both are timed in turns, so that a busy spell of the machine slows them alike."""
    times_s = np.array([[best_time_s(peer, 1), best_time_s(ours, 3)] for _ in range(4)]).min(axis=0)
    return times_s[0] / times_s[1]


def one_window(x):
    # The frequencies are noisy and show all 24 patterns, which is the worst case of MIOP.
    observables = {"x": x, "frequency": np.diff(analysis.hilbert_phases(x, RATE_HZ), axis=0)}
    for length in (1000, 3000):
        window = x[:length]
        ours = partial(analysis.similarity, window, "cc", 1)
        show(f"CC, T = {length}", 1e3 * best_time_s(ours, 10), "ms")
        show(
            "    against bare fftconvolve", speed_up(partial(bare_fftconvolve, window), ours), "x", at_least=1
        )
        if HAS_PYUNICORN:
            show(
                "    against pyunicorn",
                speed_up(partial(pyunicorn_correlation, window), ours),
                "x",
                at_least=20,
            )
        for measure, name in (("mi", "x"), ("miop", "x"), ("miop", "frequency")):
            window = observables[name][:length]
            ours = partial(analysis.similarity, window, measure, 1, threads=1)
            plain = partial(plain_information, window, measure)
            np.testing.assert_allclose(ours().curves, plain(), atol=1e-10)
            show(f"{measure.upper()} of {name}, T = {length}, one core", 1e3 * best_time_s(ours, 5), "ms")
            show("    against the plain loop", speed_up(plain, ours), "x", at_least=3)
            show("    the same on all cores", speed_up(plain, partial(ours, threads=None)), "x")
            if HAS_PYUNICORN:
                peer = partial(pyunicorn_information, window, measure)
                show("    against pyunicorn's C kernel, one core", speed_up(peer, ours), "x", at_least=12)


def plain_nine(x):
    """The nine matrices on one thread. CC takes the faster way of fftconvolve, and nothing is thresholded."""
    phases = analysis.hilbert_phases(x, RATE_HZ)
    for series in (x, phases, np.diff(phases, axis=0)):
        for window in series[: len(series) // 10 * 10].reshape(10, -1, series.shape[1]):
            window = detrend(window, axis=0) if series is phases else window
            bare_fftconvolve(window)
            plain_information(window, "mi")
            plain_information(window, "miop")


def write_sweep(count, path):
    """Simulate the default sweep's range of couplings into one file."""
    steps = []
    for coupling in np.linspace(0, 0.05, count).tolist():
        x = simulate(make_wiring(), coupling)
        steps.append(rigapp.Step(coupling=coupling, samples=len(x), source=lambda a, b, x=x: x[a:b]))
    channels = [f"x{k}" for k in range(CIRCUITS)]
    delays_s = tuple(k / (CIRCUITS * RATE_HZ) for k in range(CIRCUITS))
    sweep = rigapp.Recording(path=path, channels=channels, rate_hz=RATE_HZ, steps=steps, delays_s=delays_s)
    return rigapp.export(sweep, path)


def sweep(count, plain_count):
    """Ours reads the file, starts its workers and has no cache. Compiling is left out on both sides."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_sweep(count, Path(folder) / "sweep.h5")
        steps = rigapp.load(path).steps
        # The middle step of each equal part of the sweep, since synchrony changes what a step costs.
        some = [part[len(part) // 2] for part in np.array_split(range(count), min(plain_count, count))]
        signals = [steps[k].signals.astype(float) for k in some]
        analysis.infer_layers(signals[0][:3000], RATE_HZ)
        plain_nine(signals[0][:3000])
        ours_s = best_time_s(lambda: rigapp.layers(rigapp.load(path)), 1)
    plain_s = count * np.mean([best_time_s(partial(plain_nine, x), 1) for x in signals])
    show(f"All nine with their thresholds, on a file of {count} steps of 12 x 30,000", ours_s, "s")
    show(f"    the plain loop, timed on {len(some)} of the steps and scaled up to {count}", plain_s, "s")
    show("    share of the plain loop's time", ours_s / plain_s, at_most=0.2)


def default_lags():
    x = np.random.default_rng(0).standard_normal((300_000, 2))

    def longest(window):
        return analysis.similarity(x[:window], "cc", windows=1).max_lag

    unlike = sum(longest(window) != window // 5 for window in range(10, 3001))
    show("Windows of T = 10 to 3000 whose default lags are not the paper's T / 5", unlike, at_most=0)
    show(
        "    the longest default lag at T = 30,000 and 300,000",
        max(map(longest, (30_000, len(x)))),
        at_most=600,
    )


def growth():
    x = simulate(make_wiring(), 0.005, samples=3_000_000)[:, :4]
    for method in ("cc", "mi", "miop"):
        times_s = []
        for samples, repeats in ((30_000, 3), (300_000, 3), (len(x), 1)):
            times_s.append(best_time_s(partial(analysis.infer, x[:samples], RATE_HZ, method), repeats))
            show(
                f"{method.upper()} with its default lags, on 4 channels of {samples:,} samples",
                times_s[-1],
                "s",
            )
        exponent = np.log(times_s[-1] / times_s[0]) / np.log(100)
        show("    time grows from 30,000 samples as their power (2 is quadratic)", exponent, at_most=1.4)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100, help="Steps of the sweep.")
    parser.add_argument("--plain-steps", type=int, default=4, help="Those on which the plain loop is timed.")
    options = parser.parse_args()
    if not HAS_PYUNICORN:
        print("pyunicorn is not installed, so it is left out.")
    with threadpool_limits(1):
        one_window(simulate(make_wiring(), 0.005))
        sweep(options.steps, options.plain_steps)
        default_lags()
        growth()
