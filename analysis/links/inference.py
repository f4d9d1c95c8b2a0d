"""The one entry to every link inference method."""

import dataclasses
import importlib
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from analysis.errors import AnalysisError
from analysis.links.methods import METHODS
from analysis.links.results import Inference
from analysis.models.wiring import Link
from analysis.signals.sampling import Array, Progress, as_samples_by_channels, join_trials, no_progress
from analysis.signals.screening import Screening, screen, synchrony_remedy

_ALWAYS_TAKEN = 256
"""Channels. Every method takes so many, so none is imported only to ask it."""


def infer(
    x: ArrayLike | Sequence[ArrayLike],
    rate_hz: float,
    method: str = "auto",
    *,
    delays_s: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    inputs: ArrayLike | Sequence[ArrayLike] | None = None,
    bench: bool = False,
    progress: Progress = no_progress,
    **options: object,
) -> Inference:
    """Infer the network behind `x`: samples x channels, or trials of that as a list or a 3-D array.

    `inputs` are recorded drives, laid out like `x`. `bench` allows advice on taps, rails and wires.
    `delays_s` gives each channel's lag behind the sample clock, where it is known. `options` are the
    fields of `METHODS[method].options`. Dead, constant and duplicated channels are named and left out.
    """
    chosen, entry = _options(method, options), METHODS[method]
    joined = as_samples_by_channels(join_trials(x)[0])
    check_size((len(joined), joined.shape[1]), [joined], rate_hz, method, **options)
    screening = screen(x, rate_hz, delays_s, names, pairwise=entry.functional, inputs=inputs, bench=bench)
    count = len(screening.signals.positions)
    if count < 2:
        result = Inference(method=method, verdict="undetermined", scores=np.zeros((count, count)), links=[])
    else:
        result = importlib.import_module(entry.module).infer(screening.signals, chosen, progress)
    return as_screened(result, screening)


def check_size(
    shape: tuple[int, int], excerpts: Iterable[Array], rate_hz: float, method: str, **options: object
) -> None:
    """Refuse samples x channels that are too many for the method. `excerpts` are read only if they decide."""
    chosen = _options(method, options)
    if shape[1] > _ALWAYS_TAKEN and (
        check := getattr(importlib.import_module(METHODS[method].module), "check_size", None)
    ):
        check(shape, excerpts, rate_hz, chosen)


def _options(method: str, given: Mapping[str, object]) -> object:
    if method not in METHODS:
        raise AnalysisError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    allowed = [field.name for field in dataclasses.fields(METHODS[method].options)]
    if unknown := [name for name in given if name not in allowed]:
        raise AnalysisError(
            f"Method {method} has no option {unknown[0]}. It takes {', '.join(allowed) or 'none'}."
        )
    return METHODS[method].options(**given)


def as_screened(result: Inference, screening: Screening) -> Inference:
    """Number a method's result by the caller's channels, and void its links where the data cannot decide."""
    reason, void = _doubt(result, screening)
    positions = screening.signals.positions.tolist()

    def renumbered(links: list[Link]) -> list[Link]:
        return [] if void else [(positions[i], positions[j]) for i, j in links]

    def spread(matrix: Array | None, fill: float = 0.0) -> Array | None:
        return None if matrix is None else screening.spread(matrix, fill)

    return dataclasses.replace(
        result,
        verdict="undetermined" if reason else result.verdict,
        reason=reason or result.reason,
        links=[] if reason else renumbered(result.links),
        sure_links=renumbered(result.sure_links),
        open_pairs=renumbered(result.open_pairs),
        directed_links=renumbered(result.directed_links),
        ruled_out=None if void else result.ruled_out,
        scores=screening.spread(result.scores),
        strengths=spread(result.strengths),
        errors=spread(result.errors),
        lags_s=spread(result.lags_s),
        p_values=spread(result.p_values, 1.0),
        left_out=screening.left_out | {positions[k]: why for k, why in result.left_out.items()},
    )


def _doubt(result: Inference, screening: Screening) -> tuple[str | None, bool]:
    """Return what screening holds against the result, and whether that voids its sure links too."""
    signals, pairs, decided = screening.signals, screening.same_oscillator, result.verdict == "ok"
    if screening.obstacle:
        return screening.obstacle, True
    # The variables of a single system are a network like any other, if a method can fit them.
    if len(pairs) > 1 or (pairs and not decided):
        first, second = (signals.names[k] for k in pairs[0])
        return (
            f"Some channels, such as {first} and {second}, look like variables of the same oscillator, as "
            "x, y and z of one circuit are. Choose one variable of each oscillator."
        ), len(pairs) > 1 and not decided
    # A method that measures its errors can tell for itself how much the last differences still show.
    measured = result.errors is not None
    if screening.synchronised and not (decided and measured):
        remedy = synchrony_remedy(signals.bench)
        return f"The signals are synchronised, so a link looks like any other pair. {remedy}", not measured
    return None, False
