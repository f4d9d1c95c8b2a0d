"""One simulated network of the 2025 study, and what each method finds in it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.dynamics.synchrony import order_in_time, order_parameter
from analysis.higher_order import paper
from analysis.higher_order.equations import Equation, list_couplings
from analysis.higher_order.inference import interactions
from analysis.higher_order.motion import Motion, unwrap
from analysis.higher_order.statistics import CouplingScore, dominant_kind, score_couplings
from analysis.higher_order.terms import families_of
from analysis.models.couplings import Pair, Triple
from analysis.models.three_body import simulate_phases

Settings = Mapping[str, Any]
"""Keywords of `simulate_phases`."""

PROPOSED, DEFAULT = "adaptive-lasso", "auto"
NAMES = {
    PROPOSED: "Proposed",
    "lasso": "LASSO",
    "ols": "OLS",
    "ols-naive": "OLS (naive)",
    DEFAULT: "Our default",
}


@dataclass(frozen=True)
class Network:
    oscillators: int
    pairwise: list[Pair]
    three_body: list[Triple]
    type: str = ""

    @property
    def dominant(self) -> str:
        return dominant_kind(len(self.pairwise), len(self.three_body), self.oscillators)


@dataclass(frozen=True)
class Trial:
    truth: Network
    units: tuple[float, float]
    """What a weight of each kind is divided by to give the paper's W."""
    synchrony: float
    """The mean order parameter."""
    found: dict[str, Network]
    """By method. The paper's methods keep all that they select, as in the paper."""

    def scores(self, method: str) -> tuple[CouplingScore, CouplingScore]:
        return score_couplings(self.found[method], self.truth, self.units)

    def score(self, method: str) -> CouplingScore:
        return sum(self.scores(method), CouplingScore())


@dataclass(frozen=True)
class Dynamics:
    times: list[float]
    order: list[float]
    snapshot: list[float]
    """The phases at the time when the order parameter is nearest to the one asked for."""


def trial(settings: Settings, methods: Sequence[str], *, seed: int) -> Trial:
    data = simulate_phases(**settings, seed=seed)
    found = {}
    for method in methods:
        result = interactions(data.phases, data.dt, method)
        raw = result.raw_pairwise or result.pairwise, result.raw_three_body or result.three_body
        found[method] = Network(data.oscillators, *raw, result.type)
    truth = Network(data.oscillators, data.pairwise, data.three_body, data.type)
    return Trial(truth, data.paper_units, order_parameter(data.phases[::10]), found)


def proposed_for_one(settings: Settings, target: int, *, seed: int) -> Network:
    """The paper's method for one oscillator of a large network, so that a run can stop between them."""
    data = simulate_phases(**settings, seed=seed)
    motion = Motion.of(unwrap(data.phases))
    own = paper.fit_node(motion, target, families_of(data.oscillators, 1, False)).sparse
    empty = Equation(own.terms[:0], own.weights[:0])
    equations = [own if i == target else empty for i in range(data.oscillators)]
    result = list_couplings(PROPOSED, equations, data.dt)
    return Network(data.oscillators, result.pairwise, result.three_body)


def dynamics(settings: Settings, snapshot_order: float, *, seed: int) -> Dynamics:
    data = simulate_phases(**settings, seed=seed)
    every = round(1 / data.dt)
    phases = data.phases[::every]
    order = order_in_time(phases)
    snapshot = phases[np.abs(order - snapshot_order).argmin()] % math.tau
    return Dynamics((np.arange(len(order)) * every * data.dt).tolist(), order.tolist(), snapshot.tolist())
