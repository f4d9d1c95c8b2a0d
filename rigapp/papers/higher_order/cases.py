"""The networks of each figure and table, the experiments that they make, and their results sorted back."""

import math
from dataclasses import dataclass, replace
from functools import partial

from pydantic import TypeAdapter

from rigapp.papers.higher_order.published import FIG1_SNAPSHOT_ORDER, FIG5_OSCILLATORS, KINDS
from rigapp.papers.higher_order.realisations import (
    DEFAULT,
    PROPOSED,
    Dynamics,
    Network,
    Settings,
    Trial,
    dynamics,
    proposed_for_one,
    trial,
)
from rigapp.papers.runner import Experiment, Results

COMPARED = (PROPOSED, "lasso", "ols")
DENSITIES = (0.05, 0.10, 0.15)
CYCLES = (25, 50, 100, 150, 200)
STRENGTHS = (0.25, 0.5, 1.0, 2.0)
"""Multiples of K2 = 0.1 and K3 = 0.6."""

_FULL_REALISATIONS, _QUICK_REALISATIONS = 100, 4
_QUICK_OSCILLATORS = 30
_SCAN_SHARE = 5
_TRIALS = TypeAdapter(list[Trial])


@dataclass(frozen=True)
class Case:
    settings: Settings
    methods: tuple[str, ...] = COMPARED
    scanned: bool = False
    """The points of scans are many, so each has fewer realisations."""


def _cases() -> dict[str, Case]:
    cases = {}
    for kind in KINDS:
        cases[f"types {kind}"] = Case({"kind": kind}, (*COMPARED, "ols-naive"))
        cases[f"sparse {kind}"] = Case({"kind": kind, "q2": 0.06, "q3": 0.01})
        cases[f"lognormal {kind}"] = Case({"kind": kind, "oscillators": 10, "lognormal": True})
        for q in DENSITIES:
            small = {"kind": kind, "oscillators": 10, "q2": q, "q3": q}
            for cycles in CYCLES:
                cases[f"cycles {kind} {q} {cycles}"] = Case(
                    small | {"duration": cycles * math.tau}, scanned=True
                )
            for times in STRENGTHS:
                strengths = {"k2": 0.1 * times, "k3": 0.6 * times}
                cases[f"strength {kind} {q} {times}"] = Case(small | strengths, scanned=True)
    return cases


def _large(quick: bool) -> Settings:
    """Fig. 5's network, or a smaller one with as many couplings into each oscillator."""
    count = _QUICK_OSCILLATORS if quick else FIG5_OSCILLATORS
    return {
        "oscillators": count,
        "q2": 0.005 * FIG5_OSCILLATORS / count,
        "q3": 0.0002 * (FIG5_OSCILLATORS / count) ** 2,
        "mixture_share": 1.0,
        "lognormal": True,
        "duration": 200 * math.tau,
    }


def experiments(quick: bool, realisations: int | None) -> dict[str, Experiment]:
    count = realisations or (_QUICK_REALISATIONS if quick else _FULL_REALISATIONS)
    planned = {}
    for kind, order in zip(KINDS, FIG1_SNAPSHOT_ORDER, strict=True):
        settings = {"kind": kind, "oscillators": 10, "k3": 0.3}
        planned[f"dynamics {kind}"] = Experiment(partial(dynamics, settings, order), count)
    for name, case in _cases().items():
        own = math.ceil(count / _SCAN_SHARE) if case.scanned else count
        planned[name] = Experiment(partial(trial, case.settings, case.methods), own)
        planned[f"{name} by default"] = Experiment(partial(trial, case.settings, (DEFAULT,)), own)
    large = _large(quick)
    planned["large by default"] = Experiment(partial(trial, large, (DEFAULT,)), 1)
    for target in range(large["oscillators"]):
        planned[f"large target {target}"] = Experiment(partial(proposed_for_one, large, target), 1)
    return planned


class Findings:
    """The results of `experiments`, with all methods of a network together."""

    def __init__(self, results: Results) -> None:
        self._trials = {
            name: [
                replace(published, found=published.found | ours.found)
                for published, ours in zip(
                    _TRIALS.validate_python(results[name]),
                    _TRIALS.validate_python(results[f"{name} by default"]),
                    strict=True,
                )
            ]
            for name in _cases()
        }
        self.dynamics = {kind: [Dynamics(**each) for each in results[f"dynamics {kind}"]] for kind in KINDS}
        (large,) = _TRIALS.validate_python(results["large by default"])
        parts = TypeAdapter(list[Network]).validate_python(
            [own[0] for name, own in results.items() if name.startswith("large target")]
        )
        proposed = Network(
            large.truth.oscillators,
            [row for part in parts for row in part.pairwise],
            [row for part in parts for row in part.three_body],
        )
        self.large = replace(large, found={PROPOSED: proposed} | large.found)

    def of(self, *case: object) -> list[Trial]:
        return self._trials[" ".join(map(str, case))]

    def mcc(self, method: str, *case: object) -> float:
        """The mean over networks, with both kinds of coupling counted together."""
        trials = self.of(*case)
        return sum(each.score(method).mcc for each in trials) / len(trials)
