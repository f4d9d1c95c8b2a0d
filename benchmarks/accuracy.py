"""circuit and granger beside the paper's nine combinations, netrd and tigramite, on the same simulated data.

    python benchmarks/accuracy.py [--patience SECONDS] [WORD ...]

Words choose the cases whose names hold them. netrd and tigramite are no dependencies: put them on PYTHONPATH.
Their wrong links are counted at the best threshold for the true wiring, and ours at our own blind one.
"""

import argparse
import importlib.util
import multiprocessing
import time
import warnings
from functools import partial

import numpy as np
import systems
from targets import show

from analysis.links.scoring import roc, score
from analysis.models.wiring import links_of
from rigapp import analysis

SEED = 9000
NETRD = (
    "ThoulessAndersonPalmer",
    "FreeEnergyMinimization",
    "OUInference",
    "PartialCorrelationMatrix",
    "GraphicalLasso",
    "MutualInformationMatrix",
    "MaximumLikelihoodEstimation",
    "ConvergentCrossMapping",
    "GrangerCausality",
    "OptimalCausationEntropy",
)
TIGRAMITE = ("pcmci", "fullci")
rig = partial(systems.rig, coupling=0.005)
# By rising size, so that a peer that ran out of time need not be tried again.
CASES = {
    "16 maps, 250 samples": (16, partial(systems.maps, strength=0.01)),
    "12 circuits, K 0.005, 3,000 samples": (12, partial(rig, samples=3000)),
    "12 circuits, K 0.005, 10,000 samples": (12, partial(rig, samples=10_000)),
    "12 circuits, K 0.001": (12, partial(rig, coupling=0.001)),
    "12 circuits, K 0.005": (12, rig),
    "12 circuits, K 0.02": (12, partial(rig, coupling=0.02)),
    "12 circuits, K 0.005, 50 mV of noise": (12, partial(rig, noise_v=0.05)),
    "28 circuits, K 0.005": (28, rig),
    "28 circuits, filtered y, kappa 0.03": (28, partial(rig, coupling=0.03, filtered_y=True)),
    "100 circuits, K 0.005": (100, rig),
}


def timed(work, *arguments):
    start_s = time.process_time()
    return work(*arguments), time.process_time() - start_s


def netrd_scores(name, x):
    import netrd

    # netrd 0.3 uses an alias that numpy has dropped.
    np.float = float
    method = getattr(netrd.reconstruction, name)()
    _, took_s = timed(method.fit, x.T.copy())
    return method.results.get("weights_matrix", method.results.get("adjacency_matrix")), took_s


def tigramite_scores(name, x):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    method = getattr(PCMCI(DataFrame(x), ParCorr()), f"run_{name}")
    results, took_s = timed(partial(method, tau_min=1, tau_max=3))
    return np.abs(results["val_matrix"]).max(axis=2), took_s


def warm_up(library):
    warnings.simplefilter("ignore")
    importlib.import_module(library)


class Peer:
    """Runs a library's methods in another process, and gives up those that fail or take too long."""

    def __init__(self, library, scores, names, patience_s):
        self.library, self.scores, self.patience_s = library, scores, patience_s
        self.names = list(names) if importlib.util.find_spec(library) else []
        self.pool = None
        if not self.names:
            print(f"{library} is not installed, and is skipped.")

    def results(self, x):
        for name in list(self.names):
            if self.pool is None:
                self.pool = multiprocessing.get_context("spawn").Pool(1)
                self.pool.apply(warm_up, (self.library,))
            try:
                matrix, took_s = self.pool.apply_async(self.scores, (name, x)).get(self.patience_s)
            except multiprocessing.TimeoutError:
                print(f"  {self.library} {name} takes over {self.patience_s:g} s, and is dropped.")
                self.names.remove(name)
                self.close()
            except (ArithmeticError, ValueError) as error:
                print(f"  {self.library} {name} fails here with {type(error).__name__}.")
            else:
                yield name, np.nan_to_num(np.abs(matrix)), took_s

    def close(self):
        if self.pool is not None:
            self.pool.terminate()
            self.pool = None


def line(name, auc, wrong, took_s):
    print(f"  {name:<44} AUC {auc:.3f}  wrong {wrong:>12}  {took_s:7.2f} s of CPU", flush=True)


def compare(case, peers):
    nodes, system = CASES[case]
    wiring = systems.random_wiring(nodes, 0.4, SEED) if "maps" in case else systems.sparse_wiring(nodes, SEED)
    x, truth = system(wiring, SEED), links_of(wiring)
    rate_hz = 30_000 if "filtered" in case else 20_000
    print(f"\n{case}, {len(truth)} links")

    def report(name, result, took_s):
        found = score(result.links, truth, nodes, result.scores)
        line(name, found.auc, found.errors if result.verdict == "ok" else result.verdict, took_s)
        return found.auc

    ours = [report(name, *timed(analysis.infer, x, rate_hz, name)) for name in ("circuit", "granger")]
    layers, took_s = timed(partial(analysis.infer_layers, x, rate_hz, threshold="paper"))
    theirs = [report(f"paper: {m} of {o}", result, took_s / 9) for (o, m), result in layers.items()]
    for peer in peers:
        if results := [(roc(matrix, truth), name, s) for name, matrix, s in peer.results(x)]:
            curve, name, took_s = max(results, key=lambda result: result[0].auc)
            wrong = (1 - curve.tpr) * len(truth) + curve.fpr * (nodes * (nodes - 1) / 2 - len(truth))
            line(f"{peer.library}'s best: {name}", curve.auc, round(wrong.min()), took_s)
            theirs.append(curve.auc)
    show(f"{case}: our best AUC less the best other", max(ours) - max(theirs), at_least=0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--patience", type=float, default=8, help="seconds that a peer's method may take")
    arguments = parser.parse_args()
    peers = [
        Peer("netrd", netrd_scores, NETRD, arguments.patience),
        Peer("tigramite", tigramite_scores, TIGRAMITE, arguments.patience),
    ]
    for case in CASES:
        if not arguments.words or any(word in case for word in arguments.words):
            compare(case, peers)
    for peer in peers:
        peer.close()
