"""Interaction type against the 2025 paper's scikit-learn recipe, on seeds that took no part in development.

python benchmarks/interactions.py [PART ...] [--networks N] [--recordings N]

The parts are accuracy, locking, large, rig and, only when named, large-recipe (10 minutes and 12 GiB).
Times are CPU seconds on one thread. All data are simulated.
"""

import argparse
import math
import multiprocessing
import resource
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations, product

import numpy as np
import recipe
from targets import show
from threadpoolctl import threadpool_limits

from analysis.dynamics.synchrony import order_parameter
from analysis.higher_order import paper
from analysis.higher_order.motion import Motion, unwrap
from analysis.higher_order.statistics import CouplingScore, score_couplings
from analysis.higher_order.terms import families_of
from hardware_sim.offline import simulate
from hardware_sim.wiring import make_wiring
from rigapp import analysis

FIRST_SEED = 7000
KINDS = ("pairwise", "three-body", "mixture")
FIG5 = {"oscillators": 100, "q2": 0.005, "q3": 0.0002, "mixture_share": 1.0, "lognormal": True}


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def score(found, data):
    return sum(score_couplings(found, data, data.paper_units), CouplingScore())


def sources(rows):
    return {row[:-1] for row in rows}


def accuracy(options):
    """The recipe is run on the first network of each case, or on all with --recipe-on-all.

    On the others `adaptive-lasso` stands for it, and any coupling in which the two differ is counted.
    """
    analysis.interactions(np.random.default_rng(0).normal(1, 0.1, (200, 4)).cumsum(axis=0), 1.0, "lasso")
    differing, speed_ups, auto_speed_ups, right, undetermined = 0, [], [], [], []
    for lognormal in (False, True):
        for kind in KINDS:
            ours, theirs, locked = [], [], []
            for k in range(options.networks):
                data = analysis.simulate_phases(kind, lognormal=lognormal, seed=FIRST_SEED + k)
                auto, auto_s = timed(analysis.interactions, data.phases, data.dt)
                lasso, lasso_s = timed(analysis.interactions, data.phases, data.dt, "adaptive-lasso")
                undetermined += [auto.type == "undetermined", lasso.type == "undetermined"]
                if k == 0 or options.recipe_on_all:
                    raw = sources(lasso.raw_pairwise + lasso.raw_three_body)
                    lasso, recipe_s = timed(recipe.fit, data.phases, data.dt)
                    differing += len(raw ^ sources(lasso.pairwise + lasso.three_body))
                    speed_ups.append(recipe_s / lasso_s)
                    auto_speed_ups.append(recipe_s / auto_s)
                ours.append(score(auto, data))
                theirs.append(score(lasso, data))
                locked.append(order_parameter(data.phases[::50]) > 0.7)
                right += [auto.type == data.type] * (not lognormal)
            (show_lognormal if lognormal else show_constant)(kind, ours, theirs, np.array(locked))
    show("constant weights: auto has the type right", 100 * np.mean(right), "%", at_least=95)
    show("undetermined results on the paper's model", 100 * np.mean(undetermined), "%", at_most=1)
    show("couplings in which adaptive-lasso and the recipe differ", differing, at_most=0)
    show("N = 12: adaptive-lasso against the recipe", np.median(speed_ups), "x", at_least=10)
    show("N = 12: auto against the recipe", np.median(auto_speed_ups), "x", at_least=2)


def show_constant(kind, ours, theirs, locked):
    ours, theirs = (np.array([each.wrong for each in scores]) for scores in (ours, theirs))
    words = f"{kind}: wrong couplings, auto {ours.mean():.2f} / recipe {theirs.mean():.2f}"
    show(words, ours.sum() / max(theirs.sum(), 1), at_most=0.5)
    if locked.any() and not locked.all():
        ours, theirs = ours[~locked].mean(), theirs[~locked].mean()
        show(f"  without the {locked.sum()} that synchronise, {ours:.2f} / {theirs:.2f}", ours / theirs)


def show_lognormal(kind, ours, theirs, _):
    ours, theirs = (sum(scores, CouplingScore()) for scores in (ours, theirs))
    show(f"{kind}, lognormal: MCC of auto, against the recipe's", ours.mcc, at_least=round(theirs.mcc, 3))
    ratio = ours.squared_error / theirs.squared_error
    show(f"{kind}, lognormal: squared error, auto / recipe", ratio, at_most=1)


def locking(options):
    """Pairs so strong that most phases nearly lock, where three-body terms can stand in for them."""
    settings = {"oscillators": 8, "q2": 0.2, "dt": 0.2, "duration": 1200.0, "frequency_spread": 0.3}
    types = Counter()
    for seed, k2 in product(range(FIRST_SEED, FIRST_SEED + options.networks), (0.8, 1.2)):
        data = analysis.simulate_phases("pairwise", k2=k2, seed=seed, **settings)
        types[analysis.interactions(data.phases, data.dt).type] += 1
    wrong = types.total() - types["pairwise"] - types["undetermined"]
    show(f"nearly locked pairs: {types['undetermined']} of {types.total()} undetermined, and wrong", wrong)


def in_own_process(work, seed):
    """Return the result, the CPU seconds and the peak GiB of the whole process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work, seed).result()


def _measured(work, seed):
    data = analysis.simulate_phases(**FIG5, duration=200 * math.tau, seed=seed)
    with threadpool_limits(1):
        return *timed(work, data), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def auto_on_all(data):
    return score(analysis.interactions(data.phases, data.dt), data)


def coupled_node(data):
    """The first oscillator on which both kinds act, so that each method has couplings to find."""
    return min({row[0] for row in data.pairwise} & {row[0] for row in data.three_body})


def lasso_on_one(data):
    node = coupled_node(data)
    terms = paper.fit_node(Motion.of(unwrap(data.phases)), node, families_of(100, 1, False)).sparse.terms
    return {(node, *(k for k in row[:2] if k >= 0)) for row in terms.tolist()}


def recipe_on_one(data):
    return sources(recipe.fit_node(data.phases, data.dt, coupled_node(data)))


def large(options):
    for seed in range(FIRST_SEED, FIRST_SEED + math.ceil(options.networks / 20)):
        found, seconds, peak = in_own_process(auto_on_all, seed)
        show(
            f"N = 100: wrong couplings of auto, with {found.hits + found.missed} true", found.wrong, at_most=4
        )
        show(f"N = 100: peak memory of auto, which took {seconds:.0f} s", peak, "GiB", at_most=2)


def large_recipe(_):
    auto_s = in_own_process(auto_on_all, FIRST_SEED)[1]
    ours, our_s, our_peak = in_own_process(lasso_on_one, FIRST_SEED)
    theirs, their_s, their_peak = in_own_process(recipe_on_one, FIRST_SEED)
    show(
        f"N = 100: the recipe for one node with both kinds of coupling, in {their_peak:.1f} GiB", their_s, "s"
    )
    show("N = 100: auto for all nodes against the recipe for one", their_s / auto_s, "x", at_least=1)
    show("N = 100: adaptive-lasso against the recipe, one node", their_s / our_s, "x", at_least=5)
    show("N = 100: peak memory of adaptive-lasso", our_peak, "GiB", at_most=4)
    show(f"N = 100: couplings in which the two differ, of {len(theirs)}", len(ours ^ theirs), at_most=0)


def rig(options):
    seeds = range(FIRST_SEED, FIRST_SEED + options.recordings)

    def found(seed, coupling, **more):
        return analysis.signal_interactions(
            simulate(make_wiring(seed=seed), coupling, seed=seed, **more), 20e3
        )

    uncoupled = [found(seed, 0.0).type == "none" for seed in seeds]
    show(f"rig, K = 0: none, in {len(seeds)} recordings", 100 * np.mean(uncoupled), "%", at_least=95)
    pairwise = [found(seed, k).type == "pairwise" for seed in seeds for k in (0.002, 0.005, 0.01, 0.02)]
    show(f"rig, K = 0.002 to 0.02: pairwise, in {len(pairwise)}", 100 * np.mean(pairwise), "%", at_least=95)
    mixtures, wrong = [], []
    for seed in seeds:
        triangles = np.sort(np.random.default_rng(seed).permutation(12)[:9].reshape(3, 3)).tolist()
        result = found(seed, 0.003, triangles=triangles, three_body_coupling=0.0004)
        true = {(sum(each) - j - k, j, k) for each in triangles for j, k in combinations(each, 2)}
        mixtures.append(result.type == "mixture")
        wrong.append(len(true ^ sources(result.three_body)))
    show(f"rig, three triangles: mixture, in {len(seeds)}", 100 * np.mean(mixtures), "%", at_least=100)
    show("rig, three triangles: most wrong terms of the 9", max(wrong), at_most=1)


if __name__ == "__main__":
    parts = {
        "accuracy": accuracy,
        "locking": locking,
        "large": large,
        "rig": rig,
        "large-recipe": large_recipe,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["accuracy", "locking", "large", "rig"])
    parser.add_argument("--networks", type=int, default=20, help="of each type; one in 20 for N = 100")
    parser.add_argument("--recordings", type=int, default=3, help="at each coupling of the rig")
    parser.add_argument("--recipe-on-all", action="store_true")
    options = parser.parse_args()
    with threadpool_limits(1):
        for name in options.parts:
            parts[name](options)
