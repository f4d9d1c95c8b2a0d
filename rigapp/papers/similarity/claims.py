"""What the paper's text states, each set beside our value.

Its tables and figures were not at hand. A rate agrees if it is within `_NEAR` of the stated one.
"""

from collections.abc import Mapping

import numpy as np

from analysis.links.similarity.options import MEASURES, OBSERVABLES
from analysis.signals.sampling import Array
from rigapp.papers.account import Comparison, compare
from rigapp.papers.similarity.realisations import DEFAULT, KURAMOTO_OBSERVABLES, NULL_LENGTHS, SHORTENED
from rigapp.papers.similarity.scans import Rates, Scan

_NEAR = 0.1
_LOST = "The text has lost its equations, so the scale of K and the noise term are our reading. "


def _best(rates: Rates, scan: Scan) -> str:
    return "TPR {:.2f}, FPR {:.2f}".format(*rates.at(rates.best)) + f" at K = {scan.couplings[rates.best]:g}"


def _distance(scan: Scan, layer: str) -> float:
    return float(scan.tuned(layer).distances.min())


def of_uncoupled(highest: Mapping[str, Array]) -> list[Comparison]:
    ends = {name: values.mean(axis=1)[[0, -1]] for name, values in highest.items()}
    words = {name: "{:.2f} to {:.2f}".format(*pair) for name, pair in ends.items()}
    lengths = f"from {NULL_LENGTHS[0]} to {NULL_LENGTHS[-1]} samples"
    return [
        compare(
            f"Uncoupled Kuramoto: highest CC of phases, {lengths}",
            "high, whatever the length",
            words["phase"],
            ends["phase"].min() > 0.5 and np.ptp(ends["phase"]) < _NEAR,
        ),
        compare(
            "The same of frequencies, and of Y",
            "vanishes with length",
            f"{words['difference']}, and {words['Y']}",
            *(ends[name][1] < ends[name][0] / 3 for name in ("difference", "Y")),
        ),
    ]


def of_kuramoto(scans: Mapping[str, Scan]) -> list[Comparison]:
    scan, other = scans["Kuramoto"], scans["Kuramoto, pi"]
    low, high = (scan.couplings.index(k) for k in (16.0, 28.0))
    drift, blind, of_y = scan.tuned("drift cc"), scan.blind(DEFAULT), scan.tuned("Y cc")
    gaps = {layer: scan.separable(layer) for layer in ("drift cc", "drift mi", "difference cc", SHORTENED)}
    gaps_with_pi = other.separable("drift cc")[[other.couplings.index(k) for k in (16.0, 28.0)]]
    nonlinear = [scan.tuned(f"drift {measure}") for measure in MEASURES[1:]]
    wins = [
        _distance(scan, f"{name} cc") <= min(_distance(scan, f"{name} {measure}") for measure in MEASURES)
        for name in KURAMOTO_OBSERVABLES
    ]
    return [
        compare(
            "Kuramoto, CC of frequencies (drift): best rates",
            "TPR 1, FPR 0, in every network",
            f"{_best(drift, scan)}; exact in {drift.exact[drift.best]:.0%}",
            drift.distances.min() < _NEAR,
            drift.exact.max() == 1,
            default=f"{_best(blind, scan)}; exact in {blind.exact[blind.best]:.0%}",
            why=f"One n must serve networks of different density. A cut tuned for each network is exact in "
            f"{gaps['drift cc'].max():.0%}.",
        ),
        compare(
            "The same with differences of samples as frequencies",
            "TPR 1, FPR 0, in every network",
            _best(scan.tuned("difference cc"), scan),
            _distance(scan, "difference cc") < _NEAR,
            scan.tuned("difference cc").exact.max() == 1,
            why="Samples are so far apart that their differences carry the phases, which correlate along "
            "paths as well as links. A cut tuned for each network is exact in "
            f"{gaps['difference cc'].max():.0%}.",
        ),
        compare(
            "MI and MIOP of frequencies (drift): best rates",
            "TPR 1, FPR 0",
            "; ".join(_best(rates, scan) for rates in nonlinear),
            *(rates.distances.min() < _NEAR for rates in nonlinear),
            why="In windows of 1000 samples, their bias is as large as what a weak link adds. A node without "
            "links has a constant drift, whose zeros then pull the threshold below that bias.",
        ),
        compare(
            "CC of frequencies: networks with a gap at K = 16, and at 28",
            "none at 16, a gap at 28 (one network)",
            "{:.0%} and {:.0%}".format(*gaps["drift cc"][[low, high]]),
            gaps["drift cc"][low] < 0.5,
            gaps["drift cc"][high] > 0.5,
            why=_LOST + f"Our order parameter is already {scan.order_parameters[low]:.2f} at K = 16. If the "
            f"text's p stands for pi, the shares are {gaps_with_pi[0]:.0%} and {gaps_with_pi[1]:.0%}, and "
            f"{other.separable('drift cc')[-1]:.0%} at K = {other.couplings[-1]:g}.",
        ),
        compare(
            "The gap at K = 28 with MI, and with a quarter of the samples",
            "gone in both (one network)",
            f"in {gaps['drift mi'][high]:.0%} and {gaps[SHORTENED][high]:.0%} of networks",
            gaps["drift mi"][high] < 0.5,
            gaps[SHORTENED][high] < 0.5,
            why="We count any gap between links and other pairs, where the paper judges one figure by eye.",
        ),
        compare(
            "Kuramoto: observables for which CC is the best measure",
            "usually",
            f"{sum(wins)} of {len(wins)}",
            sum(wins) > len(wins) / 2,
        ),
        compare(
            "Kuramoto, CC of Y",
            "fails almost completely",
            f"{_best(of_y, scan)}; " + "TPR {:.2f}, FPR {:.2f} at K = 28".format(*of_y.at(high)),
            of_y.distances.min() > 0.4,
            of_y.distances[high] > 0.4,
            why="Y shows the links while the coupling is too weak to lock the phases, which may lie below "
            "the paper's range of K.",
        ),
    ]


def of_size_and_density(scans: Mapping[str, Scan]) -> list[Comparison]:
    largest = scans["N = 50"]
    distances = [_distance(largest, f"drift {measure}") for measure in MEASURES]
    denser = [scans[name] for name in ("Kuramoto", "p = 0.45", "p = 0.70")]
    by_density = {m: [_distance(scan, f"drift {m}") for scan in denser] for m in MEASURES}
    return [
        compare(
            "50 oscillators, frequencies: CC, MI and MIOP",
            "only CC keeps decent rates",
            "; ".join(_best(largest.tuned(f"drift {measure}"), largest) for measure in MEASURES),
            distances[0] < 0.3,
            distances[0] + _NEAR < min(distances[1:]),
        ),
        compare(
            "Frequencies: distance from TPR 1, FPR 0 at densities 0.27, 0.45 and 0.70",
            "grows with density",
            "; ".join(
                f"{m.upper()} " + ", ".join(f"{d:.2f}" for d in each) for m, each in by_density.items()
            ),
            *(each[-1] > each[0] + _NEAR for each in by_density.values()),
            why="With 12 nodes, CC of the drift keeps its gap even in dense networks.",
        ),
    ]


def of_circuits(scans: Mapping[str, Scan]) -> list[Comparison]:
    scan = scans["circuits"]
    rates, blind = scan.tuned("x cc"), scans["circuits by default"].blind(DEFAULT)
    tpr, fpr = rates.at(rates.best)
    onset, blind_onset = (
        scan.couplings[np.argmax(each.distances < each.distances.min() + _NEAR)] for each in (rates, blind)
    )
    by_measure = [_distance(scan, f"x {measure}") for measure in MEASURES]
    by_observable = [_distance(scan, f"{observable} cc") for observable in OBSERVABLES]
    simulated = (
        "Our circuits are simulated, and the paper's wiring, tolerances and sample rate are not known."
    )
    return [
        compare(
            "Circuits, CC of x: best rates",
            "TPR 0.9, FPR 0.15",
            _best(rates, scan),
            abs(tpr - 0.9) <= _NEAR,
            abs(fpr - 0.15) <= _NEAR,
            default=_best(blind, scan),
            why=simulated,
        ),
        compare(
            f"Circuits: least K with rates within {_NEAR} of the best",
            "about 0.002",
            f"{onset:g}",
            0.001 <= onset <= 0.004,
            default=f"{blind_onset:g}",
            why=f"{simulated} The scale of K is our reading, and our parts may differ more.",
        ),
        compare(
            "Circuits, x: distance from TPR 1, FPR 0 by CC, MI and MIOP",
            "very similar",
            ", ".join(f"{each:.2f}" for each in by_measure),
            np.ptp(by_measure) < _NEAR,
            why=simulated,
        ),
        compare(
            "Circuits, CC: that distance with x, phases and frequencies",
            "slightly worse with phases and frequencies",
            ", ".join(f"{each:.2f}" for each in by_observable),
            *(0 <= each - by_observable[0] < _NEAR for each in by_observable[1:]),
            why=f"{simulated} Phases do well here once the circuits lock, while x saturates near 1.",
        ),
    ]
