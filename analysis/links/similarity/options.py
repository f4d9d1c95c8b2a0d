"""The options of the methods cc, mi and miop, importable without a numerical library."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, ClassVar, Literal, get_args

from analysis.errors import AnalysisError

Measure = Literal["cc", "mi", "miop"]
Observable = Literal["x", "phase", "frequency"]
Threshold = Literal["auto", "surrogate", "gap", "paper"]
Rule = Literal["vote", "intersect"]

MEASURES: tuple[Measure, ...] = get_args(Measure)
OBSERVABLES: tuple[Observable, ...] = get_args(Observable)


def check_choice(name: str, value: object, choices: object) -> None:
    """Refuse a value that the `Literal` type `choices` does not list."""
    if value not in get_args(choices):
        raise AnalysisError(f"There is no {name} {value!r}. Choose from {', '.join(get_args(choices))}.")


@dataclass(frozen=True, kw_only=True)
class SimilarityOptions:
    measure: ClassVar[Measure]
    observable: Observable = field(
        default="x", metadata={"help": "What to compare: the signal, its Hilbert phase or its frequency."}
    )
    threshold: Threshold = field(
        default="auto",
        metadata={
            "help": "Which pairs are links. surrogate: those that beat their own surrogates. "
            "gap: those above the gap in the sorted values. auto: those that do both. "
            "paper: those above mean + n standard deviations."
        },
    )
    n: float | None = field(
        default=None,
        metadata={"help": "Cut at mean + n standard deviations, with paper (1 if unset) or auto."},
    )
    fdr: float = field(default=0.01, metadata={"help": "The false discovery rate of the surrogate test."})
    windows: int = field(default=10, metadata={"help": "How many windows to average over."})
    max_lag: int | None = field(
        default=None, metadata={"help": "The longest lag in samples. If unset, a fifth of a window or 600."}
    )

    def __post_init__(self) -> None:
        check_choice("observable", self.observable, Observable)
        check_choice("threshold", self.threshold, Threshold)
        if self.n is not None and not (isinstance(self.n, Real) and math.isfinite(self.n)):
            raise AnalysisError(f"n must be a finite number, not {self.n!r}.")
        if self.n is not None and self.threshold not in ("auto", "paper"):
            raise AnalysisError(f"The threshold {self.threshold} has no use for n. Choose paper or auto.")
        if not (isinstance(self.fdr, Real) and 0 < self.fdr < 1):
            raise AnalysisError(f"fdr must be above 0 and below 1, not {self.fdr!r}.")


@dataclass(frozen=True, kw_only=True)
class CcOptions(SimilarityOptions):
    measure = "cc"


@dataclass(frozen=True, kw_only=True)
class MiOptions(SimilarityOptions):
    measure = "mi"
    bins: int | None = field(
        default=None, metadata={"help": "How many bins. If unset, the cube root of a window's samples."}
    )


@dataclass(frozen=True, kw_only=True)
class MiopOptions(SimilarityOptions):
    measure = "miop"


def options_of(measure: str, given: Mapping[str, Any]) -> SimilarityOptions:
    """Return the measure's options. `bins` is for MI alone, and the other measures pass over it."""
    check_choice("measure", measure, Measure)
    known = [each.name for each in fields(MiOptions)]
    if unknown := [name for name in given if name not in known]:
        raise AnalysisError(f"There is no option {unknown[0]}. Choose from {', '.join(known)}.")
    kind: type[SimilarityOptions] = {"cc": CcOptions, "mi": MiOptions, "miop": MiopOptions}[measure]
    return kind(**{name: value for name, value in given.items() if name != "bins" or measure == "mi"})
