"""The one entry to every link inference method."""

import dataclasses
import importlib
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from analysis.errors import AnalysisError
from analysis.methods import METHODS
from analysis.results import Inference
from analysis.signals import Progress, Signals, as_samples_by_channels, no_progress


def infer(
    x: ArrayLike,
    rate_hz: float,
    method: str = "auto",
    *,
    delays_s: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    progress: Progress = no_progress,
    **options: object,
) -> Inference:
    """Infer the network behind `x` (samples x channels).

    `delays_s` gives each channel's lag behind the sample clock, where it is known. `options` are the
    fields of `METHODS[method].options`.
    """
    if method not in METHODS:
        raise AnalysisError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    entry = METHODS[method]
    allowed = [field.name for field in dataclasses.fields(entry.options)]
    if unknown := [name for name in options if name not in allowed]:
        raise AnalysisError(
            f"Method {method} has no option {unknown[0]}. It takes {', '.join(allowed) or 'none'}."
        )
    if not (math.isfinite(rate_hz) and rate_hz > 0):
        raise AnalysisError(f"rate_hz must be above 0, not {rate_hz}.")
    values = as_samples_by_channels(x)
    positions = np.arange(values.shape[1])
    signals = Signals(
        x=values,
        rate_hz=float(rate_hz),
        delays_s=None if delays_s is None else np.asarray(delays_s, float),
        positions=positions,
        names=tuple(names or (f"column {k}" for k in positions)),
    )
    result: Inference = importlib.import_module(entry.module).infer(
        signals, entry.options(**options), progress
    )
    return result
