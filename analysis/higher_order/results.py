"""What the inference of interaction type returns."""

from dataclasses import dataclass, field
from typing import Literal

from analysis.higher_order.statistics import dominant_kind, z_statistic
from analysis.models.couplings import Kind, Pair, Triple, candidates

InteractionType = Kind | Literal["undetermined"]


@dataclass(frozen=True)
class Harmonic:
    """One harmonic of a coupling: `amplitude` sin(`order` angle - `lag_rad`), in rad/s."""

    nodes: tuple[int, ...]
    """(i, j) or (i, j, l)."""
    order: int
    amplitude: float
    """Negative for a repelling term, so that the lag stays within +-pi/2."""
    lag_rad: float


@dataclass(frozen=True, kw_only=True)
class Interactions:
    """The couplings found in one time series. Each acts on its first node."""

    method: str
    """The method that gave this result. For `auto` it is `spike-and-slab` or `circuit`."""
    oscillators: int
    type: InteractionType
    """Which kinds of coupling are present, allowing for the expected few false ones."""
    reason: str | None = None
    """For an undetermined result, why, and what to change."""
    pairwise: list[Pair] = field(default_factory=list)
    """(i, j, w), sorted. From phases, w is the whole coefficient of sin(phi_j - phi_i) in rad/s."""
    three_body: list[Triple] = field(default_factory=list)
    """(i, j, l, w) with j < l, sorted. From phases, w is the whole coefficient in rad/s."""
    pairwise_confidence: list[float] = field(default_factory=list)
    """For each entry of `pairwise`, the probability that it exists. The paper's methods give none."""
    three_body_confidence: list[float] = field(default_factory=list)
    harmonics: list[Harmonic] = field(default_factory=list)
    """Where couplings have lags or higher harmonics, their parts. w is then the strongest one's amplitude."""
    raw_pairwise: list[Pair] = field(default_factory=list)
    """What one of the paper's methods selected, kept even where its assumptions fail."""
    raw_three_body: list[Triple] = field(default_factory=list)
    parameters: dict[str, float | int | str] = field(default_factory=dict)
    """The settings really used and the quantities estimated on the way."""

    @property
    def probabilities(self) -> tuple[float, float]:
        """The shares of all possible pairwise and three-body couplings that were found (Eq. 12)."""
        pairs, triples = candidates(self.oscillators)
        return len(self.pairwise) / pairs, len(self.three_body) / max(triples, 1)

    @property
    def z(self) -> float:
        """The statistic of Eq. 13, which is positive where pairwise couplings are the likelier."""
        return z_statistic(len(self.pairwise), len(self.three_body), self.oscillators)

    @property
    def dominant(self) -> InteractionType:
        """The verdict of the paper's Z-test: which kind is the likelier, not which kinds are present."""
        if self.type in ("undetermined", "none"):
            return self.type
        return dominant_kind(len(self.pairwise), len(self.three_body), self.oscillators)
