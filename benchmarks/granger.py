"""The accuracy and speed of the method granger, on seeds that it was not developed on.

    python benchmarks/granger.py [--recordings N] [PART ...]

Everything is simulated but the ring. The part `benchmarks` runs PCMCI+ too if tigramite is on PYTHONPATH.
"""

import argparse
import importlib.util
import tempfile
import time
import tracemalloc
from functools import partial
from itertools import product

import numpy as np
import outside
import systems
from stages import STAGES, without
from targets import best_time_s, show

import rigapp
from analysis.links.scoring import roc, score
from analysis.models.wiring import links_of
from rigapp import analysis

FIRST_SEED = 13_000
OTHERS = {
    "Lorenz": systems.lorenz,
    "Rössler": systems.roessler,
    "Chua": systems.chua,
    "van der Pol": systems.van_der_pol,
    "van der Pol, hidden forcing": partial(systems.van_der_pol, forcing=0.1),
    "Kuramoto": systems.kuramoto,
    "FitzHugh-Nagumo": systems.neurons,
    "linear, mixed signs and delays": systems.autoregression,
    "linear, hidden drive": partial(systems.autoregression, drive=1.0),
}


def granger(x):
    return analysis.infer(x, 30_000, "granger")


def scored(x, wiring):
    result = granger(x)
    return result, score(result.links, links_of(wiring), len(wiring), result.scores)


def tally(name, runs):
    """Print how many results were exact, undetermined and wrong."""
    wrong = [s.errors for result, s in runs if result.verdict == "ok" and s.errors]
    open_ = sum(result.verdict != "ok" for result, _ in runs)
    counts = f"{len(runs) - open_ - len(wrong)} exact, {open_} undetermined, wrong by {wrong or 'none'}"
    show(f"{name}: {counts}. AUC", np.mean([s.auc for _, s in runs]))


def wiring28(seed):
    own = systems.shared_wirings()
    return own[seed % len(own)] if own else systems.sparse_wiring(28, seed)


def rig(seeds):
    if not systems.shared_wirings():
        print("The 28-circuit rig's wirings are absent, so random ones of the same size stand in.")
    hard = {"tolerance": 0.1, "noise_v": 0.02, "ghosting": 0.01}
    for name, settings in {"parts 1 %": {"tolerance": 0.01}, "parts 10 %, 20 mV, ghosting 1 %": hard}.items():
        for kappa in (0.02, 0.05):
            runs = [
                scored(systems.rig(wiring28(seed), seed, kappa, filtered_y=True, **settings), wiring28(seed))[
                    1
                ]
                for seed in seeds
            ]
            what = f"28 circuits, filtered y, kappa {kappa}, {name}"
            show(f"{what}: least AUC", min(s.auc for s in runs), at_least=0.99)
            show(f"{what}: most wrong", max(s.errors for s in runs), at_most=2)


def ring(seeds):
    if not (found := list(outside.ring())):
        print("The measured ring is absent, and is skipped.")
        return
    _, x, wiring = found[0]
    _, found = scored(x, wiring)
    show("Measured ring of 32: wrong links", found.errors, at_most=2)
    links = 0
    for seed in seeds:
        shifts = 1000 * np.random.default_rng(seed).permutation(32)
        links += len(granger(np.column_stack(list(map(np.roll, x.T, shifts)))).links)
    show(f"Measured ring, channels shifted apart in {len(seeds)} ways: links", links, at_most=0)


def knowing_the_map(x, family, through):
    """Return t values from least squares on the true equation, which show what the data can tell at all."""
    now, before = x[1:-1], x[:-2]
    images = systems.MAPS[family](now, before)
    slopes = (systems.MAPS[family](now + 1e-6, before) - images) / 1e-6
    passed = images if through == "images" else now
    scores = np.zeros((x.shape[1],) * 2)
    for i, others in enumerate(~np.eye(len(scores), dtype=bool)):
        design = (passed[:, others] - passed[:, [i]]) * (slopes[:, [i]] if through == "arguments" else 1)
        design -= design.mean(axis=0)
        inverse = np.linalg.pinv(design.T @ design)
        scores[i, others] = inverse @ design.T @ (x[2:, i] - images[:, i]) / np.sqrt(inverse.diagonal())
    return scores + scores.T


def maps(seeds):
    for family, through in product(systems.MAPS, systems.MAP_COUPLINGS):
        ours, informed = [], []
        for seed in seeds:
            wiring = systems.random_wiring(15 + seed % 6, 0.4, seed)
            x = systems.maps(wiring, seed, family, through, strength=0.01)
            ours.append(scored(x, wiring)[1].auc)
            informed.append(roc(knowing_the_map(x, family, through), links_of(wiring)).auc)
        what = f"{family} maps through {through} (knowing the map: {np.mean(informed):.3f}): AUC"
        show(what, np.mean(ours), at_least=0.95)


def others(seeds):
    for name, system in OTHERS.items():
        wirings = {seed: systems.sparse_wiring(10, seed) for seed in seeds}
        tally(name, [scored(systems.measured(system(w, seed), 0.01, seed), w) for seed, w in wirings.items()])


def uncoupled(seeds):
    cases = {
        "circuits, parts 0.05 %": partial(systems.rig, coupling=0, tolerance=0.0005),
        "circuits, parts 10 %, ghosting 1 %": partial(systems.rig, coupling=0, tolerance=0.1, ghosting=0.01),
        "circuits, filtered y, parts 0.05 %": partial(
            systems.rig, coupling=0, tolerance=0.0005, filtered_y=True
        ),
        "circuits, filtered y, ghosting 1 %, 10 s": partial(
            systems.rig, coupling=0, ghosting=0.01, filtered_y=True, samples=300_000
        ),
        "Rössler oscillators": systems.roessler,
        "van der Pol oscillators under one forcing": partial(systems.van_der_pol, forcing=0.3),
        "linear nodes under a hidden drive": partial(systems.autoregression, drive=1.0),
        "maps": systems.maps,
    }
    for name, system in cases.items():
        linked = sum(bool(granger(system(np.zeros((12, 12), bool), seed)).links) for seed in seeds)
        show(f"12 uncoupled {name}: of {len(seeds)}, with any link", linked, at_most=0)


def unsettled(seeds):
    cases = {f"K = {k}": partial(systems.rig, coupling=k) for k in (0.05, 0.1, 0.3)}
    cases |= {f"{n} samples": partial(systems.rig, coupling=0.005, samples=n) for n in (500, 3000)}
    for name, system in cases.items():
        wirings = {seed: systems.sparse_wiring(12, seed) for seed in seeds}
        tally(f"12 circuits, {name}", [scored(system(w, seed), w) for seed, w in wirings.items()])


def sure_tally(name, runs):
    """Take (sure links, whether ok, wiring) of each recording. Print the counts, and return some."""
    runs = [(set(sure), ok, set(links_of(wiring))) for sure, ok, wiring in runs]
    found, false, links = np.sum([(len(s & t), len(s - t), len(t)) for s, _, t in runs], axis=0)
    exact, wrong = (
        sum(ok and (sure == truth) == right for sure, ok, truth in runs) for right in (True, False)
    )
    verdicts = f"{exact} exact, {len(runs) - exact - wrong} undetermined, {wrong} wrong"
    show(
        f"{name}: {verdicts}; {found} of {links} links sure, {false} false. F1",
        2 * found / max(1, found + false + links),
    )


def confounded(seeds):
    """Linear networks under what can pass for links."""
    for drive, reached in ((1.0, 5), (0.5, 4)):
        drives, runs = drive * (np.arange(10) < reached), []
        for seed in seeds:
            wiring = systems.sparse_wiring(10, seed)
            runs.append(sure_links(systems.autoregression(wiring, seed, drive=drives, memory=8), wiring))
        sure_tally(f"A hidden drive of {drive} to {reached} of 10 nodes", runs)


def sure_links(x, wiring, method="granger"):
    result = analysis.infer(x, 1, method)
    return result.sure_links, result.verdict == "ok", wiring


def pcmci_plus(x, wiring):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    frame = DataFrame(np.array(x, float), analysis_mode="multiple" if np.ndim(x) == 3 else "single")
    graph = PCMCI(frame, ParCorr()).run_pcmciplus(tau_max=2, pc_alpha=0.01)["graph"]
    return links_of((graph != "").any(axis=2)), True, wiring


def benchmarks(seeds):
    methods = {name: partial(sure_links, method=name) for name in ("auto", "var", "partial")}
    if importlib.util.find_spec("tigramite"):
        methods["PCMCI+"] = pcmci_plus
    for source in (outside.netsim, outside.lorenz96, outside.delayed_lorenz, outside.transients):
        for name, method in methods.items():
            # PCMCI+ does not finish on the transients within minutes.
            if (name, source) == ("PCMCI+", outside.transients):
                continue
            if runs := [method(x, wiring) for _, x, wiring in source()]:
                sure_tally(f"{source.__name__}, {name}", runs)


def delayed(seed):
    """Three Lorenz systems with two or three links, each of its own lag."""
    random = np.random.default_rng(seed)
    lags = np.roll(np.diag(random.integers(5, 100, 3) * [1, 1, seed % 2]), 1, axis=0)
    return systems.delayed_lorenz(lags, seed), lags


def siblings(seeds):
    """Our own simulations of the kinds in `outside`, and of a shear frame."""
    cases = product(seeds, (10, 40), (250, 500, 1000))
    sure_tally("Lorenz-96", [sure_links(*systems.lorenz96(*case)) for case in cases])
    cases = product(seeds, ("base", "top", "all"), (4, 10, 40))
    sure_tally("Shear frames", [sure_links(*systems.shear_frame(*case)) for case in cases])
    results = [(analysis.infer(x, 1, "granger"), lags) for x, lags in map(delayed, seeds)]
    exact = sum(r.verdict == "ok" and np.array_equal(r.lags_s > 0, lags > 0) for r, lags in results)
    error = max(np.abs(result.lags_s - lags).max() for result, lags in results)
    show(f"Delayed Lorenz: {exact} of {len(seeds)} exact with direction. Worst lag error", error, at_most=3)


def stages(seeds):
    """What each stage buys, on one recording of each kind."""
    seed, cases = seeds[0], []
    wiring, none = systems.sparse_wiring(10, seed), np.zeros((10, 10), bool)
    cases += [(systems.measured(system(wiring, seed), 0.01, seed), wiring) for system in OTHERS.values()]
    cases += [(systems.rig(wiring, seed, coupling), wiring) for coupling in (0.001, 0.02)]
    cases += [(systems.rig(none, seed, 0, filtered_y=True, ghosting=0.01), none)]
    cases += [(systems.measured(systems.van_der_pol(none, seed, forcing=0.3), 0.01, seed), none)]
    cases += [(systems.maps(wiring, seed, family), wiring) for family in ("logistic", "henon")]
    cases += [(systems.wrapped_maps(wiring, seed), wiring)]
    cases += [(systems.with_gaps(systems.autoregression(wiring, seed), seed), wiring)]
    # In this network, two of the Lorenz systems hardly swing.
    faint = systems.sparse_wiring(10, 3)
    cases += [(systems.measured(systems.lorenz(faint, 3), 0.01, 3), faint)]
    cases += [systems.lorenz96(seed), delayed(seed)]
    cases += [case[1:] for source in (outside.netsim, outside.transients, outside.ring) for case in source()]
    cases = [(x, wiring > 0) for x, wiring in cases]
    sure_tally("All stages", [sure_links(*case) for case in cases])
    for stage in STAGES:
        with without(stage):
            sure_tally(f"Without {stage}", [sure_links(*case) for case in cases])


def speed(seeds):
    seed = seeds[0]
    with tempfile.TemporaryDirectory() as folder, rigapp.Workers(cache=False) as workers:
        kappas = (0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8)
        for kappa in kappas:
            x = systems.rig(wiring28(seed), seed, kappa, filtered_y=True)
            np.savetxt(f"{folder}/ST_{round(100 * kappa)}_1.dat", x, "%.4f")
        took_s = best_time_s(lambda: rigapp.infer(rigapp.load(folder, rate_hz=30_000), workers=workers), 2)
    what = "Reading and inferring a sweep of 28 x 30,000 text files: share of its duration"
    show(what, took_s / len(kappas), at_most=0.5)
    for channels, samples in ((4, 3000), (12, 30_000), (100, 30_000), (12, 3_000_000), (100, 3_000_000)):
        x = systems.rig(
            systems.sparse_wiring(channels, seed), seed, 0.03, filtered_y=True, samples=min(samples, 150_000)
        )
        x = np.tile(x, (max(1, samples // len(x)), 1))
        tracemalloc.start()
        start_s = time.perf_counter()
        granger(x)
        took_s, peak = time.perf_counter() - start_s, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        show(f"{channels} x {samples:,}, with {peak / 1e6:.0f} MB beside the signals", took_s, "s")


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (
            rig,
            ring,
            maps,
            others,
            uncoupled,
            unsettled,
            confounded,
            benchmarks,
            siblings,
            stages,
            speed,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    parser.add_argument("--recordings", type=int, default=5, help="for each figure")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](range(FIRST_SEED, FIRST_SEED + arguments.recordings))
