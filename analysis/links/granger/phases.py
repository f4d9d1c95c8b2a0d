"""Signals that are phases in radians, which wrap around or grow without end."""

import numpy as np

from analysis.signals.sampling import Array

_TURN = 2 * np.pi


def unwrapped(x: Array) -> Array:
    """Return `x` without its jumps if it fills one turn, and either jumps by a turn or hardly moves."""
    if not 0.97 * _TURN < np.ptp(x) < 1.001 * _TURN:
        return x
    steps = np.abs(np.diff(x, axis=0))
    between = (steps > _TURN / 4) & (steps < 3 * _TURN / 4)
    return np.unwrap(x, axis=0) if between.sum() < (steps > _TURN / 2).sum() / 2 else x


def are_phases(x: Array) -> bool:
    """Whether the usual channel makes a turn or more, always the same way from one tenth to the next."""
    moves = np.diff(x[:: max(1, len(x) // 10)], axis=0)
    net = np.abs(moves.sum(axis=0))
    return bool(np.mean((net > _TURN) & (net > 0.99 * np.abs(moves).sum(axis=0))) > 0.5)
