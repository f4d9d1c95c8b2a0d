"""What link inference returns."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal

import numpy as np

from analysis.models.wiring import Link
from analysis.signals.sampling import Array

Verdict = Literal["ok", "undetermined"]


@dataclass(frozen=True, kw_only=True)
class RuledOut:
    """What "no link" means for the pairs that are neither sure nor open."""

    least_link: float
    """The weakest link that would have shown, for the usual pair."""
    unit: str
    """Of `least_link`, in words that can follow the number."""
    lags_s: tuple[float, float] = (0.0, 0.0)
    """The shortest and the longest lag tried."""
    forms: tuple[str, ...] = ("linear",)
    """The kinds of coupling tried."""

    def __str__(self) -> str:
        shortest, longest = self.lags_s
        lags = f"at lags of {shortest:.3g} to {longest:.3g} s" if longest else "with no lag"
        return (
            f"A link of {self.least_link:.2g} {self.unit} would have shown. "
            f"Tried: {', '.join(self.forms)}, {lags}."
        )


@dataclass(frozen=True, kw_only=True)
class Inference:
    """The network found in one time series. In each matrix, entry [i][j] is the influence of j on i.

    Each pair is sure, open or ruled out. An `ok` result has no open pair, and its `links` are the sure ones.
    """

    method: str
    """The method that gave this result, which for `auto` is the one that it chose."""
    verdict: Verdict
    reason: str | None = None
    """For an undetermined result, why, and what to change."""
    scores: Array
    """Finite, with a zero diagonal. A higher score means a likelier link."""
    links: list[Link]
    """Undirected, i < j, sorted. An undetermined result lists none."""
    sure_links: list[Link] = field(default_factory=list)
    """The links that are shown, whatever the verdict. Undirected, i < j, sorted."""
    open_pairs: list[Link] = field(default_factory=list)
    """Neither shown nor ruled out. If an undetermined result is given neither list, every pair is open."""
    directed_links: list[Link] = field(default_factory=list)
    """(source, target) for each direction of a sure link that is itself sure."""
    ruled_out: RuledOut | None = None
    """None from a method that cannot say, or where nothing is ruled out."""
    lags_s: Array | None = None
    """How long after j each directed link acts on i. Zero elsewhere."""
    p_values: Array | None = None
    """The chance of so much evidence with no link, not corrected for the number of pairs."""
    threshold: float | None = None
    """The score that parts links from other pairs, where one number does."""
    strengths: Array | None = None
    """Coupling in 1/s, from methods that measure it."""
    errors: Array | None = None
    """The standard error of each strength."""
    choice: str | None = None
    """Why `auto` chose the method."""
    left_out: dict[int, str] = field(default_factory=dict)
    """Channels that took no part, each with the reason. Their scores are zero."""
    parameters: dict[str, float | int | str] = field(default_factory=dict)
    """The settings really used and the quantities estimated on the way, with units in their names."""

    def __post_init__(self) -> None:
        # Set here, so that the lists agree also after `dataclasses.replace`.
        sure, undecided = (self.links, []) if self.verdict == "ok" else (self.sure_links, self.open_pairs)
        if self.verdict != "ok" and not sure and not undecided:
            undecided = list(combinations((k for k in range(len(self.scores)) if k not in self.left_out), 2))
        pairs = set(sure)
        directed = sorted(link for link in self.directed_links if (min(link), max(link)) in pairs)
        object.__setattr__(self, "sure_links", list(sure))
        object.__setattr__(self, "open_pairs", undecided)
        object.__setattr__(self, "directed_links", directed)


def too_few_samples(
    method: str, samples: int, channels: int, remedy: str = "Record for longer."
) -> Inference:
    """The result of a method that cannot fit its model at all."""
    reason = f"{samples} samples are too few to tell {channels} channels apart. {remedy}"
    return Inference(
        method=method, verdict="undetermined", reason=reason, scores=np.zeros((channels, channels)), links=[]
    )
