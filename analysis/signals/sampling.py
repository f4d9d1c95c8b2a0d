"""What every method takes in: a checked array, and what is known of how it was sampled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.errors import MAX_CHANNELS, AnalysisError

Array = NDArray[np.float64]
Progress = Callable[[float], None]
"""Told the fraction done, from 0 to 1. It cancels the work by raising."""


@dataclass(frozen=True, kw_only=True)
class Signals:
    """The usable channels of one time series."""

    x: Array
    rate_hz: float
    delays_s: Array | None
    """How long after the sample clock each channel was read, or None where nobody knows."""
    positions: NDArray[np.intp]
    """Each channel's column in the caller's array, which is the likely scan order."""
    names: tuple[str, ...]
    """What to call each channel in a message."""
    joins: tuple[int, ...] = ()
    """The first sample of each trial but the first. Nothing carries over a join."""
    inputs: Array | None = None
    """Recorded drives, samples x inputs. They may act on any channel, and are no nodes."""
    bench: bool = False
    """Whether the signals are a bench's, so that advice on taps, rails and wires makes sense."""


def no_progress(fraction: float) -> None:
    """The `Progress` of a caller who does not ask for any."""


def share(progress: Progress, part: float, parts: float, size: float = 1) -> Progress:
    """Return the progress of `size` of a job's equal `parts`, from `part` on."""
    return lambda fraction: progress((part + size * fraction) / parts)


def halves(progress: Progress) -> Iterator[Progress]:
    """Yield the progress of each part of a job whose end is not known. Each takes half of what is left."""
    return (share(progress, 1 - 0.5**done, 1, size=0.5 ** (done + 1)) for done in count())


def check_rate(rate_hz: float) -> None:
    if not 0 < rate_hz < np.inf:
        raise AnalysisError(f"rate_hz must be above 0, not {rate_hz}.")


def channel_names(names: Sequence[str] | None, channels: int) -> list[str]:
    """Return what to call each channel in a message: the caller's name for it, or else its position."""
    if names is None:
        return [f"column {k}" for k in range(channels)]
    if len(names) != channels:
        raise AnalysisError(f"There are {len(names)} names for {channels} channels. Give one for each.")
    return list(names)


def join_trials(x: ArrayLike | Sequence[ArrayLike]) -> tuple[NDArray[Any], tuple[int, ...]]:
    """Put a list of trials, or trials x samples x channels, end to end, and return the joins too."""
    if not (isinstance(x, list | tuple | np.ndarray) and np.iterable(x) and len(x) and np.ndim(x[0]) == 2):
        return np.asarray(x), ()
    trials = [np.asarray(trial) for trial in x]
    for k, trial in enumerate(trials):
        if trial.shape[1:] != trials[0].shape[1:]:
            raise AnalysisError(
                f"Every trial must be samples x the same channels, but trial 0 has shape {trials[0].shape} "
                f"and trial {k} has {trial.shape}."
            )
    joined = np.concatenate(trials) if len(trials) > 1 else trials[0]
    return joined, tuple(np.cumsum([len(trial) for trial in trials[:-1]]).tolist())


def as_inputs(inputs: ArrayLike | Sequence[ArrayLike], samples: int) -> Array:
    """Return recorded drives as samples x inputs, for signals of so many `samples` in all."""
    values = join_trials(inputs)[0]
    if values.ndim not in (1, 2) or len(values) != samples:
        raise AnalysisError(
            f"inputs must be samples x inputs, in the same trials as the {samples} samples of the signals, "
            f"but have shape {values.shape}."
        )
    return as_samples_by_channels(values.reshape(samples, -1), min_channels=0)


def as_samples_by_channels(x: ArrayLike, *, min_channels: int = 2) -> Array:
    """Return `x` as finite floats, or raise an `AnalysisError` that says what is wrong with it."""
    given = np.asarray(x)
    if given.dtype.kind not in "biuf":
        raise AnalysisError(f"Signals must be real numbers, but these are of type {given.dtype}.")
    if given.ndim != 2:
        raise AnalysisError(f"Signals must be samples x channels, but this array has shape {given.shape}.")
    samples, channels = given.shape
    if channels > samples or channels > MAX_CHANNELS:
        raise AnalysisError(
            f"This array has {samples} samples of {channels} channels. There must be more samples than "
            f"channels, and at most {MAX_CHANNELS} channels. If the channels are in rows, transpose it."
        )
    if channels < min_channels:
        raise AnalysisError(f"This needs at least {min_channels} channels, but the signals have {channels}.")
    values = given.astype(np.float64, copy=False)
    if not np.isfinite(values).all():
        rows, columns = np.nonzero(~np.isfinite(values))
        raise AnalysisError(
            f"{len(rows)} values are NaN or infinite, the first at sample {rows[0]} of column {columns[0]} "
            "(both from 0). Leave out that channel, or analyse a stretch without them."
        )
    return values
