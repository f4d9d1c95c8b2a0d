"""The paper's statistics on lists of couplings: the Z-test, MCC and mean squared error."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from analysis.links.scoring import matthews
from analysis.models.couplings import Kind, Pair, Triple, candidates, kind_of

_Z_AT_5_PERCENT = 1.959964


class Couplings(Protocol):
    """A result, or the truth of a simulation."""

    @property
    def oscillators(self) -> int: ...
    @property
    def pairwise(self) -> Sequence[Pair]: ...
    @property
    def three_body(self) -> Sequence[Triple]: ...


@dataclass(frozen=True)
class CouplingScore:
    """Found couplings against true ones. Scores of different kinds or networks add up."""

    hits: int = 0
    false: int = 0
    missed: int = 0
    possible: int = 0
    squared_error: float = 0.0

    def __add__(self, other: "CouplingScore") -> "CouplingScore":
        return CouplingScore(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def wrong(self) -> int:
        return self.false + self.missed

    @property
    def mcc(self) -> float:
        """The paper's Eq. 6."""
        return matthews(self.hits, self.false, self.missed, self.possible - self.hits - self.wrong)

    @property
    def mean_squared_error(self) -> float:
        return self.squared_error / max(self.possible, 1)


def z_statistic(pairs: int, triples: int, oscillators: int) -> float:
    """Eq. 13 for these numbers of couplings, and 0 where it is undefined."""
    possible_pairs, possible_triples = candidates(oscillators)
    overall = (pairs + triples) / (possible_pairs + possible_triples)
    if not possible_triples or overall in (0, 1):
        return 0.0
    spread = math.sqrt(overall * (1 - overall) * (1 / possible_pairs + 1 / possible_triples))
    return (pairs / possible_pairs - triples / possible_triples) / spread


def dominant_kind(pairs: int, triples: int, oscillators: int) -> Kind:
    """The paper's verdict at the 5 % level, except that no couplings at all is `none`."""
    if oscillators < 3 or pairs + triples == 0:
        return kind_of(pairs > 0, False)
    z = z_statistic(pairs, triples, oscillators)
    return kind_of(z >= -_Z_AT_5_PERCENT, z <= _Z_AT_5_PERCENT)


def score_couplings(
    found: Couplings, truth: Couplings, units: tuple[float, float] = (1.0, 1.0)
) -> tuple[CouplingScore, CouplingScore]:
    """Score the pairwise and the three-body couplings, with the weights of each kind in its `units`."""
    pairs, triples = candidates(truth.oscillators)
    return (
        _score(found.pairwise, truth.pairwise, pairs, units[0]),
        _score(found.three_body, truth.three_body, triples, units[1]),
    )


def weights_side_by_side(
    found: Sequence[Pair | Triple], truth: Sequence[Pair | Triple]
) -> list[tuple[float, float]]:
    """(true, found) weights of every coupling that is in either list, with 0 where it is absent."""
    got, true = ({row[:-1]: row[-1] for row in rows} for rows in (found, truth))
    return [(true.get(nodes, 0.0), got.get(nodes, 0.0)) for nodes in sorted(got | true)]


def _score(
    found: Sequence[Pair | Triple], truth: Sequence[Pair | Triple], possible: int, unit: float
) -> CouplingScore:
    weights = weights_side_by_side(found, truth)
    hits = len(found) + len(truth) - len(weights)
    squared_error = sum(((true - got) / unit) ** 2 for true, got in weights)
    return CouplingScore(hits, len(found) - hits, len(truth) - hits, possible, squared_error)
