"""The accuracy of the thresholds of cc, mi and miop on the simulated bench, on seeds not tuned on.

python benchmarks/thresholds.py [--recordings N]
"""

import argparse

import numpy as np
from targets import show

from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings, ConverterSettings
from hardware_sim.wiring import make_wiring
from rigapp import analysis

RATE_HZ = 20_000
DELAYS_S = np.arange(12) / (12 * RATE_HZ)
FIRST_SEED = 1000
BENCHES = {
    "usual bench": {},
    "3,000 samples": {"samples": 3000},
    "identical circuits": {"circuits": CircuitSettings(tolerance=0)},
    "1 % ghosting, 20 mV of noise": {"converter": ConverterSettings(ghosting=0.01, noise_v=0.02)},
}
LONG = {"300,000 samples, 1 % ghosting": {"samples": 300_000, "converter": ConverterSettings(ghosting=0.01)}}


def uncoupled(benches, recordings):
    """The default keeps only pairs that pass the surrogate test, so this bounds it for any observable."""
    for name, settings in benches.items():
        empty = []
        for seed in range(FIRST_SEED, FIRST_SEED + recordings):
            x = simulate([], 0, seed=seed, **settings)
            layers = analysis.infer_layers(
                x, RATE_HZ, observables=["x"], measures=["cc", "mi"], threshold="surrogate"
            )
            empty.append([not layer.links for layer in layers.values()])
        for measures, share in zip(("CC", "MI and MIOP"), np.mean(empty, axis=0), strict=True):
            show(
                f"No links in {recordings} uncoupled recordings, {name}: {measures}",
                100 * share,
                "%",
                at_least=95,
            )


def coupled(networks):
    for coupling in (0.002, 0.005, 0.01, 0.02):
        rates = {}
        for seed in range(FIRST_SEED, FIRST_SEED + networks):
            wiring = make_wiring(seed=seed)
            x = simulate(wiring, coupling, seed=seed)
            for threshold in ("auto", "surrogate", "gap", "paper"):
                links = analysis.infer(x, RATE_HZ, "cc", delays_s=DELAYS_S, threshold=threshold).links
                score = analysis.score(links, wiring, 12)
                rates.setdefault(threshold, []).append((score.tpr, score.fpr))
        for threshold, each in rates.items():
            for rate, value in zip(("TPR", "FPR"), np.mean(each, axis=0), strict=True):
                show(f"CC at K = {coupling}, {networks} networks, threshold {threshold}: {rate}", value)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=int, default=25, help="Uncoupled recordings of each bench.")
    recordings = parser.parse_args().recordings
    uncoupled(BENCHES, recordings)
    uncoupled(LONG, max(1, recordings // 5))
    coupled(10)
