"""The scans over the coupling that the study is made of, and the paper's statistics of each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import squareform

from analysis.links.scoring import roc
from analysis.models.wiring import links_of
from analysis.signals.sampling import Array
from hardware_sim.settings import Topology
from rigapp.papers.runner import Results
from rigapp.papers.similarity.realisations import circuits, circuits_by_default, kuramoto

TOPOLOGIES: tuple[Topology, ...] = ("random", "small-world", "scale-free")
_N_TRIED = [twentieths / 20 for twentieths in range(-20, 61)]


@dataclass(frozen=True)
class Plan:
    realise: Callable[..., object]
    couplings: tuple[float, ...]
    costly: bool = False
    """A costly scan gets a fifth of the realisations."""


_FEW_COUPLINGS = (2.0, 8.0, 16.0, 28.0)
_CIRCUIT_COUPLINGS = (0.0, 0.001, 0.002, 0.003, 0.005, 0.0075, 0.01, 0.015, 0.02, 0.03, 0.05)
_TOPOLOGY_COUPLINGS = (0.002, 0.005, 0.01, 0.02)
_varied = partial(kuramoto, observables=("phase", "drift"))

PLANS = {
    "Kuramoto": Plan(kuramoto, (0.5, 1.0, 2.0, 4.0, 8.0, 12.0, 16.0, 28.0)),
    "Kuramoto, pi": Plan(partial(kuramoto, reading="pi"), (4.0, 8.0, 16.0, 28.0, 40.0, 60.0, 100.0)),
    "N = 25": Plan(partial(_varied, oscillators=25), _FEW_COUPLINGS, costly=True),
    "N = 50": Plan(partial(_varied, oscillators=50), _FEW_COUPLINGS, costly=True),
    "p = 0.45": Plan(partial(_varied, density=0.45), _FEW_COUPLINGS),
    "p = 0.70": Plan(partial(_varied, density=0.7), _FEW_COUPLINGS),
    "circuits": Plan(circuits, _CIRCUIT_COUPLINGS, costly=True),
    "circuits by default": Plan(circuits_by_default, _CIRCUIT_COUPLINGS, costly=True),
}
for _topology in TOPOLOGIES:
    PLANS |= {
        f"{_topology} Kuramoto": Plan(
            partial(kuramoto, topology=_topology, observables=("drift",), measures=("cc",)),
            (1.0, 2.0, 4.0, 16.0),
        ),
        f"{_topology} circuits": Plan(
            partial(circuits, topology=_topology, observables=("x",), measures=("cc",)), _TOPOLOGY_COUPLINGS
        ),
        f"{_topology} circuits by default": Plan(
            partial(circuits_by_default, topology=_topology), _TOPOLOGY_COUPLINGS, costly=True
        ),
    }


def point_name(scan: str, coupling: float) -> str:
    return f"{scan}, K = {coupling:g}"


@dataclass(frozen=True, kw_only=True)
class Rates:
    """Each array is couplings x realisations."""

    tpr: Array
    fpr: Array
    density_error: Array

    @property
    def distances(self) -> Array:
        """From the mean rates at each coupling to TPR 1 and FPR 0."""
        distances: Array = np.hypot(1 - self.tpr.mean(axis=1), self.fpr.mean(axis=1))
        return distances

    @property
    def best(self) -> int:
        return int(self.distances.argmin())

    @property
    def exact(self) -> Array:
        """The share of networks without an error, at each coupling."""
        exact: Array = ((self.tpr == 1) & (self.fpr == 0)).mean(axis=1)
        return exact

    def at(self, position: int) -> tuple[float, float]:
        """Return the mean TPR and FPR at one coupling."""
        return float(self.tpr[position].mean()), float(self.fpr[position].mean())


@dataclass(frozen=True, kw_only=True)
class TunedRates(Rates):
    n: float
    """The cut, in standard deviations above the mean."""


class Scan:
    """The results of one plan. Arrays are couplings x realisations x pairs."""

    def __init__(self, results: Results, name: str) -> None:
        self.name, self.couplings = name, PLANS[name].couplings
        self._points = [results[point_name(name, coupling)] for coupling in self.couplings]
        self.wired = self._gathered(lambda each: each["wired"]) > 0
        self.order_parameters = self._gathered(lambda each: each["order_parameter"]).mean(axis=1)
        self.realisations = len(self._points[0])
        self._tuned: dict[str, TunedRates] = {}

    def values(self, layer: str) -> Array:
        return self._gathered(lambda each: each["values"][layer])

    def tuned(self, layer: str) -> TunedRates:
        """Apply the paper's rule, with the one n for all networks that comes nearest to TPR 1 and FPR 0."""
        if layer not in self._tuned:
            self._tuned[layer] = self._tune(self.values(layer))
        return self._tuned[layer]

    def _tune(self, values: Array) -> TunedRates:
        mean, deviation = values.mean(axis=2, keepdims=True), values.std(axis=2, keepdims=True)
        tried = [TunedRates(n=n, **vars(self._rates(values > mean + n * deviation))) for n in _N_TRIED]
        least = min(rates.distances.min() for rates in tried)
        equally_good = [rates for rates in tried if rates.distances.min() == least]
        return equally_good[len(equally_good) // 2]

    def blind(self, method: str) -> Rates:
        """The rates of a method that never saw the truth. An undetermined result counts as no links."""
        return self._rates(self._gathered(lambda each: each["found"][method]) > 0)

    def aucs(self, layer: str) -> Array:
        """For each network, the chance that a link outscores another pair."""
        return np.array(
            [
                [
                    roc(squareform(values), links_of(squareform(wired))).auc
                    for values, wired in zip(*point, strict=True)
                ]
                for point in zip(self.values(layer), self.wired, strict=True)
            ]
        )

    def separable(self, layer: str) -> Array:
        """At each coupling, the share of networks whose links all outscore the other pairs."""
        values = self.values(layer)
        weakest = values.min(axis=2, where=self.wired, initial=np.inf)
        separable: Array = (weakest > values.max(axis=2, where=~self.wired, initial=-np.inf)).mean(axis=1)
        return separable

    def _gathered(self, pick: Callable[[Any], object]) -> Array:
        return np.array([[pick(each) for each in point] for point in self._points], float)

    def _rates(self, found: NDArray[np.bool_]) -> Rates:
        return Rates(
            tpr=(found & self.wired).sum(axis=2) / self.wired.sum(axis=2),
            fpr=(found & ~self.wired).sum(axis=2) / (~self.wired).sum(axis=2),
            density_error=found.mean(axis=2) - self.wired.mean(axis=2),
        )
