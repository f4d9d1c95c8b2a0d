"""The options of these methods, importable without a numerical library."""

from dataclasses import dataclass, field

from analysis.errors import AnalysisError


@dataclass(frozen=True, kw_only=True)
class BaselineOptions:
    alpha: float = field(default=0.05, metadata={"help": "The significance level, over all pairs together."})

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise AnalysisError(f"alpha must lie between 0 and 1, not {self.alpha!r}.")
