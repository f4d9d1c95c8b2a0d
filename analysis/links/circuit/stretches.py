"""The regression for one circuit, on the stretches of its signal in which the diode is shut.

Each stretch is whitened for the noise that the recurrence leaves, which makes least squares the maximum of
the likelihood. Nothing is assumed of what happens between two stretches.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from analysis.fitting.algebra import middle, mix, part, solve
from analysis.links.circuit.equation import MARGIN, Equation
from analysis.links.circuit.thresholds import OUTLIER, RINGING_STEPS
from analysis.links.circuit.traces import Traces
from analysis.signals.sampling import Array, Progress

Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

KINDS = 3
"""Each channel has a column as a link, one a quarter cycle on, and one as a ghost."""

_LONGEST_CYCLES = 2.5
"""Noise in the dynamics has erased what a stretch remembers beyond this, so longer ones are cut."""
_LONGEST_STEP = 8
"""In samples: that length is rounded up to a multiple of this."""
_GROUP_COST_VALUES = 10_000
"""Stretches are padded to share a matrix product, until the padding has this many values."""
_BATCH_VALUES = 2**21
_ROWS_PER_COLUMN = 20
"""The least in a batch, which is fitted by itself to find its glitches."""
_LEAST_VARIANCE = 0.6
"""Of whitened residuals. They are smaller only in data with less noise than the least assumed."""


class Columns:
    """Where each kind of column lies in a circuit's regression."""

    def __init__(self, channels: int, own: int, parameters: int, inputs: int, terms: int) -> None:
        sizes = [channels, channels, channels, 1, parameters, 1, 2, inputs, terms]
        parts = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        self.links, self.quadratures, self.ghosts, self.late_ghost = parts[:4]
        self.recurrence, self.offset, self.powers, self.inputs, self.terms = parts[4:]
        self.count = sum(sizes)
        self.side = int(self.ghosts[own])
        """The circuit's own entry among the ghosts is the left-hand side."""
        self.free = np.delete(np.arange(self.count), [own, self.quadratures[own], self.side])
        """All columns but the three of the circuit's own channel."""


_columns = lru_cache(maxsize=256)(Columns)


@dataclass(frozen=True)
class Coefficients:
    """Of a circuit's regression, but for its further terms."""

    channels: Array
    """Kinds x all the channels, with zeros for those that it left out."""
    own: Array


@dataclass(frozen=True, kw_only=True)
class Regression:
    """The whitened columns' products."""

    channels: Indices
    """Those that have columns, in order, the circuit's own among them."""
    columns: Columns
    gram: Array
    rows: int
    residual_variance: float
    noise: Array
    """The variances of `Equation.noise_shapes` that explain the residuals."""
    link_noise: Array
    """What white noise of unit variance on each of `channels` adds to its link column's square."""


class _Stretches(NamedTuple):
    starts: Indices
    """Each one's first sample."""
    lengths: Indices
    """How many recurrences it holds."""


def regress(
    traces: Traces,
    i: int,
    channels: Indices,
    equation: Equation,
    delays: Array,
    known: Coefficients | None,
    terms: Array | None = None,
    adjoint: Array | None = None,
) -> Regression:
    """Build circuit i's regression on `channels`, about `equation` and the coefficients `known` so far.

    `terms` are further terms of dx/dt to try, a row each, on the sample clock. `adjoint` (kinds x samples) is
    added to, so that its product with any channel is that of the residual with the channel's columns.
    """
    own = int(np.searchsorted(channels, i))
    stretches = _stretches(traces.highest[i] < equation.linear_below, equation)
    whitener = _Whitener(equation, stretches, channels, own, delays[i] - np.append(delays[channels], 0))
    columns = _columns(
        len(channels), own, len(whitener.slopes), len(traces.inputs), 0 if terms is None else len(terms)
    )
    weights = None if known is None else np.append(known.channels[:, channels], known.own)
    gram = np.zeros((columns.count, columns.count))
    products, covered = np.zeros((2, whitener.rows, whitener.rows))
    fitted = 0
    for groups in _batches(stretches, columns.count, _ROWS_PER_COLUMN):
        masks = [used for _, used in groups]
        design = np.empty((columns.count, sum(used.size for used in masks)))
        for (starts, used), share in zip(groups, _shares(design, masks), strict=True):
            signals = whitener.fill_channels(share, traces, starts, used)
            whitener.fill_own(share, signals, (traces.inputs, terms), starts, used, columns, weights)
            share[:, used == 0] = 0
        batch_gram, residuals = _without_glitches(design, masks, columns.side, columns.free)
        gram += batch_gram
        fitted += len(columns.free)
        for (starts, used), residual in zip(groups, residuals, strict=True):
            rows = used.shape[1]
            products[:rows, :rows] += residual.T @ residual
            covered[:rows, :rows] += used.T @ used
            if adjoint is not None:
                whitener.add_adjoint(adjoint, residual, starts)
    if equation.low_pass:
        gram[columns.recurrence[2:], columns.recurrence[2:]] += np.power(RINGING_STEPS, -2)
    rows = int(covered.trace())
    products *= rows / max(rows - fitted, 1)
    noise = _noise_variances(whitener.shapes, products, covered)
    if known is None:
        # The card's noise is in both sides of the recurrence, and there is no residual yet to take it out by.
        gram[columns.side, columns.recurrence] += (
            noise[0] * _shared_noise(whitener.slopes, whitener.recurrence) @ covered.diagonal()
        )
        gram[:, columns.side] = gram[columns.side]
    return Regression(
        channels=channels,
        columns=columns,
        gram=gram,
        rows=rows,
        residual_variance=max(float(products.trace()) / max(rows, 1), _LEAST_VARIANCE),
        noise=noise,
        link_noise=_shared_noise(whitener.links, whitener.links) @ covered.diagonal(),
    )


def channel_products(traces: Traces, equation: Equation, shut: Flags, progress: Progress) -> Array:
    """Return the products of all channels' columns, for a circuit whose diode is `shut` at those times."""
    count, usual = KINDS * traces.circuits, traces.sources is traces.y_sources
    traces = replace(traces, through_y=np.full((traces.circuits, traces.circuits), usual))
    stretches = _stretches(shut, equation)
    whitener = _Whitener(equation, stretches, np.arange(traces.circuits), 0, np.zeros(traces.circuits + 1))
    gram = np.zeros((count, count))
    batches = _batches(stretches, count, 1)
    for done, groups in enumerate(batches):
        progress(done / len(batches))
        masks = [used for _, used in groups]
        design = np.empty((count, sum(used.size for used in masks)))
        for (starts, used), share in zip(groups, _shares(design, masks), strict=True):
            whitener.fill_channels(share, traces, starts, used)
            share *= used
        gram += design @ design.T
    return gram


class _Whitener:
    """The matrices (samples x rows) that take a stretch's samples straight to whitened columns.

    Whitening is causal, so a shorter stretch uses their leading corner. The last of `advances` is the sample
    clock's.
    """

    def __init__(
        self, equation: Equation, stretches: _Stretches, channels: Indices, own: int, advances: Array
    ) -> None:
        self.equation, self.channels, self.own, self.extra = equation, channels, own, equation.taps - 1
        self.rows = rows = int(stretches.lengths.max(initial=1))
        shapes = equation.noise_shapes(rows)
        covariance = mix(equation.noise, shapes)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance + 1e-10 * covariance[0, 0] * np.eye(rows)))
        self.shapes = whitening @ shapes @ whitening.T
        self.offset = whitening.sum(axis=1)
        by_tap = np.zeros((equation.taps, rows + self.extra, rows))
        for tap in range(equation.taps):
            by_tap[tap, tap : tap + rows] = whitening.T
        in_phase, in_quadrature = mix(equation.forces(advances), by_tap)
        self.links, self.quadratures, self.terms = in_phase[:-1], in_quadrature[:-1], in_phase[-1]
        self.recurrence = mix(equation.recurrence, by_tap)
        self.late = mix(equation.recurrence[1:], by_tap[:-1])
        self.slopes = mix(equation.recurrence_slopes(), by_tap)
        if equation.low_pass:
            self.forced = [mix(each, by_tap) for each in equation.force_slopes()]
            self.gains = equation.gain_slopes()

    def fill_channels(self, design: Array, traces: Traces, starts: Indices, used: Array) -> Array:
        """Fill the channels' part of `design` (columns x stretches x rows), and return their samples."""
        rows, count = used.shape[1], len(self.channels)
        chosen = (self.channels[:, None], starts - MARGIN)
        sources = signals = self._windows(traces.signals, rows)[chosen]
        if traces.y_sources is not None and traces.through_y is not None:
            through_y = traces.through_y[self.channels[self.own], self.channels, None, None]
            sources = np.where(through_y, self._windows(traces.y_sources, rows)[chosen], signals)
        kinds = (sources, self.links), (sources, self.quadratures), (signals, self.recurrence)
        for kind, (samples, matrices) in enumerate(kinds):
            np.matmul(samples, self._corner(matrices, rows), out=design[kind * count : (kind + 1) * count])
        return signals

    def fill_own(
        self,
        design: Array,
        signals: Array,
        further: tuple[Array, Array | None],
        starts: Indices,
        used: Array,
        columns: Columns,
        known: Array | None,
    ) -> None:
        """Fill the rest of `design`. `further` are the known inputs, and the terms to try."""
        rows = used.shape[1]
        # The first channel of a scan holds the ghost of the scan before.
        source = np.searchsorted(self.channels, self.equation.ghost_source)
        design[columns.late_ghost] = signals[source] @ self._corner(self.late, rows)
        design[columns.offset] = self.offset[:rows]
        for places, series in zip((columns.inputs, columns.terms), further, strict=True):
            if series is not None and len(series):
                samples = self._windows(series, rows)[:, starts - MARGIN]
                design[places] = samples @ self._corner(self.terms, rows)
        own, design[columns.recurrence] = signals[self.own], 0
        if known is not None:
            # The recurrence is fitted to the signal less its likeliest noise, or it would be biased.
            design[columns.powers] = self._powers(own)
            residual = (design[columns.side] - mix(known, design[: len(known)])) * used
            own = own - self.equation.noise[0] * residual @ self._corner(self.recurrence, rows).T
            if self.equation.low_pass:
                linked = mix(known[columns.links], signals)
                design[columns.recurrence[2:]] = self._not_ringing(residual, linked)
        design[columns.powers] = self._powers(own)
        design[columns.recurrence] -= own @ self._corner(self.slopes, rows)

    def _not_ringing(self, residual: Array, linked: Array) -> Array:
        """What the links and the other kinds of noise add to the columns of the decay and the filter.

        Behind a filter the ringing is so faint that the fit would otherwise follow these.
        """
        rows, variances = residual.shape[1], self.equation.noise
        noise, by_noise, by_links = (self._corner(matrices, rows) for matrices in self.forced)
        narrow = variances[2:, None, None] * residual @ self.shapes[2:, :rows, :rows]
        dynamics = variances[1] * residual @ noise.T
        return np.asarray(linked @ by_links + dynamics @ by_noise + mix(self.gains.T, narrow))

    def add_adjoint(self, adjoint: Array, residual: Array, starts: Indices) -> None:
        """Add to the series whose products with a channel are those of `residual` with its columns."""
        rows = residual.shape[1]
        places = (starts[:, None] - MARGIN + np.arange(rows + self.extra)).ravel()
        kinds = self.links[self.own], self.quadratures[self.own], self.recurrence
        for series, matrix in zip(adjoint, kinds, strict=True):
            np.add.at(series, places, (residual @ self._corner(matrix, rows).T).ravel())

    def _powers(self, own: Array) -> Array:
        """The square and the cube as forces. They take up a soft knee's tail and an amplifier's curvature."""
        force = self._corner(self.links[self.own], own.shape[1] - self.extra)
        return np.asarray(np.array([own * own, own * own * own]) @ force)

    def _corner(self, matrices: Array, rows: int) -> Array:
        return matrices[..., : rows + self.extra, :rows]

    def _windows(self, series: Array, rows: int) -> Array:
        """Return a view (series x starts x samples) of what so many rows from each start draw on."""
        # The checks of sliding_window_view would cost as much as reading the samples.
        length, (down, along) = rows + self.extra, series.strides
        return as_strided(series, (len(series), series.shape[1] - length + 1, length), (down, along, along))


def _shared_noise(first: Array, second: Array) -> Array:
    """What unit white noise in a signal adds, row by row, to the product of two columns made from it."""
    return np.asarray(np.einsum("...sr,...sr->...r", first, second))


def _batches(
    stretches: _Stretches, columns: int, least_rows_per_column: int
) -> list[list[tuple[Indices, Array]]]:
    """Return the stretches in batches that fit in memory, as groups of first samples and their masks."""
    starts, lengths = stretches
    count = max(1, -(-int(lengths.sum()) // max(_BATCH_VALUES // columns, least_rows_per_column * columns)))
    return [
        [(starts[group], used) for group, used in _by_length(batch, lengths, columns)]
        for batch in (
            np.arange(k * len(starts) // count, (k + 1) * len(starts) // count) for k in range(count)
        )
    ]


def _stretches(shut: Flags, equation: Equation) -> _Stretches:
    order, longest = equation.order, _LONGEST_CYCLES * 2 * np.pi / equation.omega
    longest = _LONGEST_STEP * round(longest / _LONGEST_STEP + 0.5)
    inside = shut.copy()
    inside[:MARGIN] = inside[-1] = False
    starts, stops = np.flatnonzero(inside[1:] != inside[:-1]).reshape(-1, 2).T + 1
    lengths = np.maximum(stops - starts - (order - 1), 0)
    pieces = -(-lengths // longest)
    run = np.repeat(np.arange(len(starts)), pieces)
    piece = np.arange(len(run)) - np.repeat(np.cumsum(pieces) - pieces, pieces)
    first, last = (lengths[run] * (piece + end) // pieces[run] for end in (0, 1))
    # Any stretch may be padded to the longest, and must then still lie within the signal.
    fits = starts[run] + first + longest + order + MARGIN <= len(shut)
    return _Stretches((starts[run] + first)[fits], (last - first)[fits])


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


def _glitches(residuals: list[Array], used: list[Array]) -> list[Flags]:
    # A few rows are added to each count, or the shortest stretches would be dropped by chance.
    sizes = [np.vecdot(r, r) / (u.sum(axis=1) + 4) for r, u in zip(residuals, used, strict=True)]
    usual = middle(np.concatenate(sizes)) if sizes else 0.0
    return [size > OUTLIER * usual for size in sizes]


def _noise_variances(shapes: Array, products: Array, covered: Array) -> Array:
    """One step of Fisher scoring for the variances, none of which may be negative."""
    flat = shapes.reshape(len(shapes), -1)
    information, scores = (flat * covered.ravel()) @ flat.T, flat @ products.ravel()
    kept = np.arange(len(shapes))
    while True:
        variances = np.zeros(len(shapes))
        variances[kept] = solve(part(information, kept, kept), scores[kept])
        if (variances >= 0).all():
            return variances
        kept = kept[kept != np.argmin(variances * np.sqrt(information.diagonal()))]
