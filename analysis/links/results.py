"""What link inference returns."""

from dataclasses import dataclass, field
from typing import Literal

from analysis.models.wiring import Link
from analysis.signals.sampling import Array

Verdict = Literal["ok", "undetermined"]


@dataclass(frozen=True, kw_only=True)
class Inference:
    """The network found in one time series. In each matrix, entry [i][j] is the influence of j on i."""

    method: str
    """The method that gave this result, which for `auto` is the one that it chose."""
    verdict: Verdict
    reason: str | None = None
    """For an undetermined result, why, and what to change."""
    scores: Array
    """Finite, with a zero diagonal. A higher score means a likelier link."""
    links: list[Link]
    """Undirected, i < j, sorted. An undetermined result lists none."""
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
