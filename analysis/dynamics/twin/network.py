"""All circuits and their links: each circuit is fitted with the others' estimated paths as its sources."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.dynamics.twin.estimation import (
    BLOCKS,
    Estimate,
    Pass,
    Solution,
    bounded,
    fit_alone,
    observe,
    solve,
    stepped,
)
from analysis.dynamics.twin.leads import Indices, Leads, Sources, source_columns
from analysis.dynamics.twin.readout import Readout, trial_stretch
from analysis.links.decision import THRESHOLD, decide
from analysis.models.circuit import OMEGA, Coupled
from analysis.models.wiring import Link, links_of
from analysis.signals.sampling import Array, Progress, share

_MOST_PASSES = 10
_MOST_LONG_PASSES = 4
"""After those on the first cycles. A fit that needs more is of circuits in step, or of something else."""
_FIRST_STEPS = 12
_FEWEST_FOR_INFLATION = 4
_ROUGH_CYCLES = 250
"""The fit settles on these first, so that a longer recording usually takes one pass."""
_SETTLED = 3.0
"""A step of less than this in chi-squared, for each coefficient and each `_ROUGH_CYCLES`, is linear enough to
be the last."""
_BLIND = 2e-3
"""Errors above this share of omega could hide a whole network."""
_MOST_NOISE_SHARE = 0.05
"""If every source has more, links through x pass for links through y, whose path is the smoother."""
_RESOLUTION = 5e-4
"""Coupling below this share of omega is not told from the card's crosstalk or from the diode's true shape."""


@dataclass(frozen=True, kw_only=True)
class Couplings:
    """What each circuit takes from each other one. Entry [i][j] is the influence of j on i."""

    coupled: Coupled
    strengths: Array
    errors: Array
    linked: NDArray[np.bool_]
    open_pairs: list[Link]
    mixed: NDArray[np.bool_]
    """Whether each circuit also takes a link through the variable that is not `coupled`."""
    strays: Array
    stray_errors: Array
    straying: NDArray[np.bool_]

    def columns(self, i: int, *, every_pair: bool) -> Indices:
        count = len(self.linked)
        links, strays = source_columns(self.coupled, count), source_columns("stray", count)
        return np.append(
            links[np.arange(count) != i if every_pair else self.linked[i]], strays[self.straying[i]]
        )


@dataclass(frozen=True, kw_only=True)
class NetworkFit:
    leads: list[Leads]
    """With the delays that were estimated, where none were given."""
    sources: Sources
    estimates: list[Estimate]
    """From all but the held-out samples."""
    passes: list[Pass]
    solutions: list[Solution]
    """From all samples. While any pair is open, they keep a link for every pair."""
    couplings: Couplings

    @property
    def coefficients(self) -> Array:
        """Circuits x coefficients."""
        return np.array(
            [bounded(e, s.coefficients) for e, s in zip(self.estimates, self.solutions, strict=True)]
        )


def fit_network(
    leads: list[Leads],
    readout: Readout,
    delays_known: bool,
    mapped: Callable[..., Iterator[Any]],
    progress: Progress,
) -> NetworkFit:
    """Where the delays are not known, one delay from each channel to the next is estimated from the links.

    `mapped` is the `map` over the circuits.
    """
    estimates, paths = list[Estimate](), list[Array]()
    for estimate, path in mapped(partial(_start, readout), leads):
        progress(len(paths) / len(leads) / 3)
        estimates.append(estimate.with_sources(len(leads)))
        paths.append(path)
    rough, most_passes = round(_ROUGH_CYCLES * leads[0].cycle), _MOST_PASSES
    if len(paths[0]) > 2 * rough:
        starts = [each.cut(slice(rough)) for each in leads], [path[:rough] for path in paths]
        fit = _settle(*starts, estimates, delays_known, most_passes, mapped, share(progress, 1, 3))
        leads = [replace(each, delays_s=start.delays_s) for each, start in zip(leads, fit.leads, strict=True)]
        estimates, most_passes = fit.estimates, _MOST_LONG_PASSES
        del fit
    return _settle(leads, paths, estimates, delays_known, most_passes, mapped, share(progress, 2, 3))


def _settle(
    leads: list[Leads],
    paths: list[Array],
    estimates: list[Estimate],
    delays_known: bool,
    most_passes: int,
    mapped: Callable[..., Iterator[Any]],
    progress: Progress,
) -> NetworkFit:
    """Take Gauss-Newton steps for all circuits, each with the others' paths from the pass before."""
    count, rate_hz = len(leads), leads[0].rate_hz
    scan = np.array([each.columns[0] for each in leads], float)
    slight = _SETTLED * max(1, len(paths[0]) / leads[0].cycle / _ROUGH_CYCLES)
    for turn in range(most_passes):
        sources = Sources.of(paths, np.array([each.delays_s[0] for each in leads]), rate_hz)
        passes: list[Pass] = []
        for found in mapped(partial(observe, sources=sources, blocks=BLOCKS), estimates, leads):
            progress(1 - 0.4 ** (turn + len(passes) / count))
            passes.append(found)
        paths = [found.path for found in passes]
        fitted = [found.fitted() for found in passes]
        couplings = _couplings(estimates, fitted)
        skew_s = 0.0 if delays_known else _skew_error_s(couplings, scan, rate_hz)
        if skew_s:
            leads = [replace(each, delays_s=each.delays_s + skew_s * each.columns) for each in leads]
            couplings = replace(couplings, straying=np.zeros((count, count), bool))
        # A link that is dropped too early spoils the paths, and does not come back.
        solutions = [
            solve(estimates[i], fitted[i], couplings.columns(i, every_pair=True)) for i in range(count)
        ]
        observed = estimates
        estimates = [stepped(*each) for each in zip(observed, fitted, solutions, strict=True)]
        settled = all(
            found.size_of(after.coefficients - before.coefficients) < slight * np.count_nonzero(s.errors)
            for found, before, after, s in zip(fitted, observed, estimates, solutions, strict=True)
        )
        if settled and not skew_s:
            break
    couplings = _couplings(observed, passes)
    return NetworkFit(
        leads=leads,
        sources=sources,
        estimates=estimates,
        passes=passes,
        solutions=[
            solve(observed[i], passes[i], couplings.columns(i, every_pair=bool(couplings.open_pairs)))
            for i in range(count)
        ],
        couplings=couplings,
    )


def _start(readout: Readout, leads: Leads) -> tuple[Estimate, Array]:
    """Fit the first cycles of a circuit as if it were alone, and follow its whole path with that."""
    estimate, _ = fit_alone(readout.first_estimate(leads), trial_stretch(leads), _FIRST_STEPS)
    return estimate, observe(estimate, leads).path


def _couplings(estimates: list[Estimate], passes: list[Pass]) -> Couplings:
    """Try every pair, through x and through y, and keep what stands out of its error."""
    count = len(estimates)

    def with_all(*kinds: str) -> list[Solution]:
        columns = np.array([source_columns(kind, count) for kind in kinds])
        return [solve(estimates[i], passes[i], np.delete(columns, i, axis=1).ravel()) for i in range(count)]

    gains = {kind: sum(solution.gain for solution in with_all(kind)) for kind in "xy"}
    coupled: Coupled = "y" if gains["y"] > gains["x"] else "x"
    solutions = with_all(coupled, "stray")
    strays, stray_errors = _of_kind(solutions, "stray")
    inflation, noise_shares = _inflation(strays, stray_errors), _noise_shares(estimates, passes, coupled)
    floor, omega = _RESOLUTION / THRESHOLD, float(np.median([e.guess[OMEGA] for e in estimates]))
    stray_errors = np.hypot(inflation * stray_errors, floor)
    strengths, errors = _of_kind(solutions, coupled)
    least_errors = np.hypot(floor * omega, abs(strengths).max(axis=1, keepdims=True) * noise_shares)
    link_errors = np.hypot(inflation * errors, least_errors)
    others, other_errors = _of_kind(with_all("x", "y"), "x" if coupled == "y" else "y")
    decision = decide(strengths, link_errors)
    linked = decision.scores > THRESHOLD
    if not linked.any():
        blind = link_errors > _BLIND * omega
    else:
        blind = linked & (noise_shares[linked.any(axis=0)].min() > _MOST_NOISE_SHARE)
    return Couplings(
        coupled=coupled if linked.any() else "x",
        strengths=strengths,
        errors=link_errors,
        linked=linked,
        open_pairs=sorted({*decision.open_pairs, *links_of(blind)}),
        mixed=(others > THRESHOLD * np.hypot(inflation * other_errors, least_errors)).any(axis=1),
        strays=-strays,
        stray_errors=stray_errors,
        straying=abs(strays) > THRESHOLD * stray_errors,
    )


def _of_kind(solutions: list[Solution], kind: str) -> tuple[Array, Array]:
    """Return the matrix of one kind of source's coefficients, and that of their errors."""
    columns = source_columns(kind, len(solutions))
    return np.array([s.coefficients[columns] for s in solutions]), np.array(
        [s.errors[columns] for s in solutions]
    )


def _inflation(strays: Array, errors: Array) -> float:
    """By how much the errors are too small, judged by the stray capacitances, of which most are truly zero.

    Near synchrony, the neighbours' spikes stand in for whatever the equations lack of a real diode.
    """
    if len(strays) < _FEWEST_FOR_INFLATION:
        return 1.0
    scores = abs(strays[errors > 0] / errors[errors > 0])
    return max(1.0, float(np.quantile(scores, 0.683)))


def _noise_shares(estimates: list[Estimate], passes: list[Pass], coupled: Coupled) -> Array:
    """The share of noise in what tells each circuit's path from all others.

    Regression passes that share of a link on to the sources that resemble its own, however long the record.
    """
    noise = np.median([estimate.card_variances.min() for estimate in estimates])
    covariance = np.cov(np.hstack([found.path[:, :3] for found in passes]).T)
    precisions = np.diag(np.linalg.inv(covariance + noise * np.eye(len(covariance))))
    return np.asarray(noise * precisions["xy".index(coupled) :: 3])


def _skew_error_s(couplings: Couplings, scan: Array, rate_hz: float) -> float:
    """Return how much later than assumed each channel is read after the one before, or 0 if nothing shows.

    A source that is taken e too late gives its link of strength k a false stray capacitance of k e.
    """
    lever = couplings.linked * couplings.strengths * (scan - scan[:, None]) / couplings.stray_errors
    if not lever.any():
        return 0.0
    error_s = float(np.sum(lever * couplings.strays / couplings.stray_errors) / np.sum(lever**2))
    longest_s = 1 / (rate_hz * np.ptp(scan))
    return float(np.clip(error_s, -longest_s, longest_s)) if abs(error_s) * np.linalg.norm(lever) > 2 else 0.0
