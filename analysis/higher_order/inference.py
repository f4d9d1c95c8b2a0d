"""The entries to every way of inferring the interaction type: from phases, and from signals."""

import math
from collections.abc import Sequence

from numpy.typing import ArrayLike

from analysis.errors import AnalysisError
from analysis.higher_order import paper, spike_and_slab
from analysis.higher_order.circuits import fit_three_body
from analysis.higher_order.equations import undetermined
from analysis.higher_order.methods import MAX_HARMONICS, METHODS
from analysis.higher_order.motion import Motion, phase_jumps, unwrap, without_jumps
from analysis.higher_order.results import Interactions
from analysis.higher_order.terms import Family, families_of
from analysis.higher_order.validity import FEWEST_SAMPLES, why_no_oscillation, why_not_phases
from analysis.signals.observables import hilbert_phases
from analysis.signals.sampling import Array, Progress, as_samples_by_channels, no_progress

MAX_OSCILLATORS = 300
"""Screening takes time as the cube of this."""
_LARGEST_PHASE_RAD = 1e13
"""Past this, rounding alone is a thousandth of a radian."""


def interactions(
    phases: ArrayLike,
    dt: float,
    method: str = "auto",
    *,
    harmonics: int | None = None,
    phase_lags: bool | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Interactions:
    """Infer the pairwise and three-body couplings behind `phases`, which are sampled every `dt` seconds.

    `phases` is samples x oscillators, in radians, wrapped or not. `harmonics` is the highest one in the
    coupling terms, and `phase_lags` gives each a lag. Left open, the paper's methods fit the paper's terms,
    and `auto` adds a second harmonic and lags where the data show them. Transients may be joined end to end.
    """
    if method == "circuit":
        raise AnalysisError("The method circuit fits signals, not phases. Give the signals, or use auto.")
    if not (math.isfinite(dt) and dt > 0):
        raise AnalysisError(f"dt must be above 0, not {dt}.")
    values = as_samples_by_channels(phases)
    families = _checked_families(method, values, harmonics, phase_lags)
    if (largest := max(values.max(), -values.min())) > _LARGEST_PHASE_RAD:
        raise AnalysisError(
            f"A value of {largest:.3g} is too large for a phase. Check that these are radians."
        )
    unwrapped = unwrap(values)
    joins = phase_jumps(unwrapped)
    if reason := why_not_phases(without_jumps(unwrapped, joins)):
        return undetermined(_name(method), len(unwrapped), reason)
    if method == "auto":
        all_shapes = harmonics is not None and phase_lags is not None
        return spike_and_slab.infer_by_posterior(unwrapped, joins, dt, families, all_shapes, seed, progress)
    return paper.infer_as_published(method, Motion.of(unwrapped, joins), dt, families, seed, progress)


def signal_interactions(
    x: ArrayLike,
    rate_hz: float,
    method: str = "auto",
    *,
    delays_s: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    harmonics: int | None = None,
    phase_lags: bool | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Interactions:
    """The same for signals (samples x channels), through the circuit's equation or the Hilbert transform.

    `auto` takes the circuit fit wherever the signals follow the circuit's equation.
    """
    values = as_samples_by_channels(x)
    _checked_families(method, values, harmonics, phase_lags)
    if method in ("auto", "circuit"):
        fitted = fit_three_body(values, rate_hz, delays_s=delays_s, names=names, progress=progress)
        if fitted is not None:
            return fitted
    if method == "circuit":
        misfit = (
            "The signals do not follow the circuit's equation. Use the method auto, which fits their phases."
        )
        return undetermined(method, values.shape[1], misfit)
    phases = hilbert_phases(values, rate_hz, delays_s)
    if reason := why_no_oscillation(phases, names):
        return undetermined(_name(method), values.shape[1], reason)
    return interactions(
        phases, 1 / rate_hz, method, harmonics=harmonics, phase_lags=phase_lags, seed=seed, progress=progress
    )


def check_oscillators(count: int) -> None:
    if count > MAX_OSCILLATORS:
        raise AnalysisError(
            f"{count} oscillators have {count * math.comb(count - 1, 2):,} possible "
            f"three-body couplings. The limit is {MAX_OSCILLATORS} oscillators: choose some channels."
        )


def _name(method: str) -> str:
    return spike_and_slab.NAME if method == "auto" else method


def _checked_families(
    method: str, values: Array, harmonics: int | None, phase_lags: bool | None
) -> list[Family]:
    """Return the families of terms to fit, or refuse a problem that the method cannot take."""
    samples, oscillators = values.shape
    if method not in METHODS:
        raise AnalysisError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if harmonics is not None and harmonics not in range(1, MAX_HARMONICS + 1):
        raise AnalysisError(f"harmonics must be from 1 to {MAX_HARMONICS}, not {harmonics}.")
    if method not in ("auto", "circuit"):
        families = families_of(oscillators, int(harmonics or 1), bool(phase_lags))
        paper.check_size(method, samples, oscillators, families)
        return families
    check_oscillators(oscillators)
    if samples < FEWEST_SAMPLES:
        raise AnalysisError(
            f"{method} needs at least {FEWEST_SAMPLES} samples, but there are {samples}. Record for longer."
        )
    return families_of(oscillators, int(harmonics or 2), phase_lags is None or phase_lags)
