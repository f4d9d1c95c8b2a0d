"""The regression for one circuit, on the stretches of its signal that stay below the knee.

Each stretch is whitened for the noise that the recurrence leaves, which makes least squares the maximum of
the likelihood. Nothing is assumed of what happens between two stretches.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from analysis.fitting.algebra import middle, mix, part, solve
from analysis.links.circuit.equation import MARGIN, ORDER, TAPS, Equation
from analysis.links.circuit.traces import Traces
from analysis.signals.sampling import Array

Indices = NDArray[np.intp]

_LONGEST_CYCLES = 2.5
"""Noise in the dynamics has erased what a stretch remembers beyond this, so longer ones are cut."""
_LONGEST_STEP = 8
"""In samples: that length is rounded up to a multiple of this."""
_GROUP_COST_VALUES = 10_000
"""Stretches are padded to share a matrix product, until the padding has this many values."""
_BATCH_VALUES = 2**21
_LEAST_VARIANCE = 0.6
"""Of whitened residuals. They are smaller only in data with less noise than the least assumed."""
_OUTLIER = 8.0
"""A stretch with this many times the usual squared residual holds a glitch, and is dropped."""


class Columns:
    """Where each kind of column lies in a circuit's regression."""

    def __init__(self, channels: int, drives: int = 0) -> None:
        sizes = [channels, channels, channels, 1, ORDER, 1, 2, drives]
        parts = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        self.links, self.quadratures, self.ghosts, self.late_ghost = parts[:4]
        self.recurrence, self.offset, self.powers, self.drives = parts[4:]
        self.count = sum(sizes)


_columns = lru_cache(maxsize=16)(Columns)


@dataclass(frozen=True, kw_only=True)
class Regression:
    """The whitened columns' products. The circuit's own entry among the ghosts is the left-hand side."""

    columns: Columns
    gram: Array
    rows: int
    residual_variance: float
    noise: Array
    """The variances of `Equation.noise_shapes` that explain the residuals."""
    link_noise: Array
    """What white noise of unit variance on each channel adds to its link column's square."""


def regress(
    traces: Traces,
    i: int,
    equation: Equation,
    delays: Array,
    known: Array | None,
    drives: Array | None = None,
) -> Regression:
    """Build circuit i's regression about `equation`.

    `known` holds the columns' coefficients from the pass before. `drives` are further terms of dx/dt to try,
    a row each, on the sample clock.
    """
    channels = len(traces.x)
    columns = _columns(channels, 0 if drives is None else len(drives))
    whitener = _Whitener(equation, delays[i] - np.append(delays, 0), i)
    free = np.delete(np.arange(columns.count), [i, columns.quadratures[i], columns.ghosts[i]])
    gram = np.zeros((columns.count, columns.count))
    products, covered = np.zeros((2, whitener.rows, whitener.rows))
    starts, lengths = _stretches(traces.reach[i] < equation.linear_below, whitener.rows)
    batches = max(1, -(-int(lengths.sum()) // max(_BATCH_VALUES // columns.count, 20 * columns.count)))
    fitted = 0
    for batch in np.array_split(np.arange(len(starts)), batches):
        groups = list(_by_length(batch, lengths, columns.count))
        masks = [used for _, used in groups]
        design = np.empty((columns.count, sum(used.size for used in masks)))
        for (group, used), share in zip(groups, _shares(design, masks), strict=True):
            whitener.fill(share, traces.x, drives, starts[group], used, columns, known)
        batch_gram, residuals = _without_glitches(design, masks, columns.ghosts[i], free)
        gram += batch_gram
        fitted += len(free)
        for used, residual in zip(masks, residuals, strict=True):
            rows = used.shape[1]
            products[:rows, :rows] += residual.T @ residual
            covered[:rows, :rows] += used.T @ used
    rows = int(covered.trace())
    products *= rows / max(rows - fitted, 1)
    return Regression(
        columns=columns,
        gram=gram,
        rows=rows,
        residual_variance=max(float(products.trace()) / max(rows, 1), _LEAST_VARIANCE),
        noise=_noise_variances(whitener.shapes, products, covered),
        link_noise=(whitener.links**2).sum(axis=1) @ covered.diagonal(),
    )


class _Whitener:
    """The matrices (samples x rows) that take a stretch's samples straight to whitened columns.

    Whitening is causal, so a shorter stretch uses their leading corner.
    """

    def __init__(self, equation: Equation, advances: Array, i: int) -> None:
        self.i, self.equation = i, equation
        longest = _LONGEST_CYCLES * 2 * np.pi / equation.omega
        self.rows = rows = _LONGEST_STEP * round(longest / _LONGEST_STEP + 0.5)
        forces = equation.forces(advances)
        shapes = equation.noise_shapes(forces[0, i], rows)
        covariance = mix(equation.noise, shapes)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance + 1e-10 * covariance[0, 0] * np.eye(rows)))
        self.shapes = whitening @ shapes @ whitening.T
        self.offset = whitening.sum(axis=1)
        by_tap = np.zeros((TAPS, rows + TAPS - 1, rows))
        for tap in range(TAPS):
            by_tap[tap, tap : tap + rows] = whitening.T
        in_phase, in_quadrature = mix(forces, by_tap)
        self.links, self.quadratures, self.drives = in_phase[:-1], in_quadrature[:-1], in_phase[-1]
        recurrence = equation.recurrence()
        filters = np.vstack([recurrence, np.roll(recurrence, -1), equation.recurrence_slopes()])
        self.own, self.late, *self.slopes = mix(filters, by_tap)

    def fill(
        self,
        design: Array,
        x: Array,
        drives: Array | None,
        starts: Indices,
        used: Array,
        columns: Columns,
        known: Array | None,
    ) -> None:
        """Fill `design` (columns x stretches x rows) for the stretches that begin at `starts`."""
        rows, i, channels = used.shape[1], self.i, len(x)
        corner = np.s_[..., : rows + TAPS - 1, :rows]
        windows = _windows(x, starts, rows)
        for kind, matrices in enumerate((self.links, self.quadratures, self.own)):
            np.matmul(windows, matrices[corner], out=design[kind * channels : (kind + 1) * channels])
        # The first channel of a scan holds the ghost of the scan before.
        design[columns.late_ghost] = windows[self.equation.ghost_source] @ self.late[corner]
        design[columns.offset] = self.offset[:rows]
        own = windows[i]
        if drives is not None:
            design[columns.drives] = _windows(drives, starts, rows) @ self.drives[corner]
        if known is not None:
            # The recurrence is fitted to x less its likeliest noise. Fitted to x itself, it would be biased.
            design[columns.powers], design[columns.recurrence] = self._powers(own), 0
            residual = (design[columns.ghosts[i]] - mix(known, design[: len(known)])) * used
            own = own - self.equation.noise[0] * residual @ self.own[corner].T
        design[columns.powers] = self._powers(own)
        design[columns.recurrence] = [-own @ slope[corner] for slope in self.slopes]
        design[:, used == 0] = 0

    def _powers(self, own: Array) -> Array:
        """x^2 and x^3 as terms of dx/dt. They take up a soft knee's tail and an amplifier's curvature."""
        samples = own.shape[1]
        force: Array = self.links[self.i, :samples, : samples - TAPS + 1]
        return np.asarray(np.array([own * own, own * own * own]) @ force)


def _windows(series: Array, starts: Indices, rows: int) -> Array:
    """Return the samples (series x stretches x samples) that so many rows from each start draw on."""
    return sliding_window_view(series, rows + TAPS - 1, axis=1)[:, starts - MARGIN]


def _stretches(below: NDArray[np.bool_], longest: int) -> tuple[Indices, Indices]:
    """Return each stretch's first sample, and how many recurrences it holds."""
    inside = below.copy()
    inside[:MARGIN] = inside[-1] = False
    starts, stops = np.flatnonzero(inside[1:] != inside[:-1]).reshape(-1, 2).T + 1
    lengths = np.maximum(stops - starts - (ORDER - 1), 0)
    pieces = -(-lengths // longest)
    run = np.repeat(np.arange(len(starts)), pieces)
    piece = np.arange(len(run)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
    first, last = (lengths[run] * (piece + end) // pieces[run] for end in (0, 1))
    # Any stretch may be padded to the longest, and must then still lie within the signal.
    fits = starts[run] + first + longest + TAPS - 1 - MARGIN <= len(below)
    return (starts[run] + first)[fits], (last - first)[fits]


def _by_length(batch: Indices, lengths: Indices, columns: int) -> Iterator[tuple[Indices, Array]]:
    """Group stretches by padded length. With each group comes a matrix that is 0 at the padding, else 1."""
    ordered = batch[np.argsort(lengths[batch], kind="stable")]
    counts = np.bincount(lengths[batch]).tolist()
    start = stop = padding = 0
    for rows, count in enumerate(counts):
        stop += count
        padding += stop - start
        if padding * columns > _GROUP_COST_VALUES or stop == len(batch):
            group, start, padding = ordered[start:stop], stop, 0
            yield group, (np.arange(rows) < lengths[group, None]).astype(float)


def _shares(flat: Array, masks: list[Array]) -> Iterator[Array]:
    """Yield each group's part of the last axis, as a view of stretches x rows."""
    stop = 0
    for used in masks:
        start, stop = stop, stop + used.size
        yield flat[..., start:stop].reshape(*flat.shape[:-1], *used.shape, copy=False)


def _without_glitches(
    design: Array, masks: list[Array], side: int, free: Indices
) -> tuple[Array, list[Array]]:
    """Blank the stretches that fit far worse than the rest. Return the rest's products and residuals."""
    for last_round in (False, False, True):
        gram, weights = design @ design.T, np.zeros(len(design))
        weights[side], weights[free] = 1, -solve(part(gram, free, free), gram[free, side])
        residuals = list(_shares(weights @ design, masks))
        glitches = _glitches(residuals, masks)
        if last_round or not any(each.any() for each in glitches):
            break
        for share, used, bad in zip(_shares(design, masks), masks, glitches, strict=True):
            share[:, bad] = used[bad] = 0
    return gram, residuals


def _glitches(residuals: list[Array], used: list[Array]) -> list[NDArray[np.bool_]]:
    # A few rows are added to each count, or the shortest stretches would be dropped by chance.
    sizes = [(r * r).sum(axis=1) / (u.sum(axis=1) + 4) for r, u in zip(residuals, used, strict=True)]
    usual = middle(np.concatenate(sizes)) if sizes else 0.0
    return [size > _OUTLIER * usual for size in sizes]


def _noise_variances(shapes: Array, products: Array, covered: Array) -> Array:
    """One step of Fisher scoring for the variances, none of which may be negative."""
    flat = shapes.reshape(len(shapes), -1)
    information, scores = (flat * covered.ravel()) @ flat.T, flat @ products.ravel()
    kept = np.ones(len(shapes), bool)
    while True:
        variances = np.zeros(len(shapes))
        variances[kept] = solve(part(information, kept, kept), scores[kept])
        if (variances >= 0).all():
            return variances
        kept[np.argmin(variances * np.sqrt(information.diagonal()))] = False
