"""The options of this method, importable without a numerical library."""

from dataclasses import dataclass, field
from numbers import Integral

from analysis.errors import AnalysisError

MOST_DELAYS = 8
"""They reach back 16 spacings. Longer lags are left to the library."""
HIGHEST_DEGREE = 8
"""Higher powers are too alike for single precision."""


@dataclass(frozen=True, kw_only=True)
class GrangerOptions:
    """Whatever is unset is chosen from the data."""

    spacing: int | None = field(default=None, metadata={"help": "Samples between two delayed values."})
    delays: int | None = field(
        default=None, metadata={"help": "How many delayed values of each other channel to predict from."}
    )
    horizon: int | None = field(default=None, metadata={"help": "How many spacings ahead to predict."})
    degree: int | None = field(
        default=None, metadata={"help": "The degree of the polynomial in a channel's own past."}
    )
    max_lag: int | None = field(default=None, metadata={"help": "The longest lag to try, in samples."})

    def __post_init__(self) -> None:
        limits = {
            "spacing": 100_000,
            "delays": MOST_DELAYS,
            "horizon": 1000,
            "degree": HIGHEST_DEGREE,
            "max_lag": 100_000,
        }
        for name, most in limits.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and 1 <= int(value) <= most):
                raise AnalysisError(
                    f"{name} must be a whole number from 1 to {most}, not {value!r}. "
                    "Leave it unset to have it chosen from the data."
                )
