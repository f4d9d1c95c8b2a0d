"""From signals to a twin, or to the reason why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.dynamics.twin.fitted import Twin
from analysis.dynamics.twin.leads import source_columns
from analysis.dynamics.twin.network import NetworkFit, fit_network
from analysis.dynamics.twin.readout import (
    Channel,
    Readout,
    checked_channels,
    circuit_channels,
    circuit_leads,
    identify,
)
from analysis.dynamics.twin.validation import Forecast, validate
from analysis.errors import AnalysisError
from analysis.fitting.threads import circuit_map
from analysis.models.circuit import A1, CORNER, STRENGTH_PER_COUPLING, B
from analysis.signals.health import health
from analysis.signals.sampling import (
    Array,
    Progress,
    as_samples_by_channels,
    channel_names,
    check_rate,
    no_progress,
)
from analysis.signals.screening import screen
from analysis.signals.skew import checked_delays_s

MOST_CIRCUITS = 128
"""Every pair is tried, so the time grows as the cube. So many take about a minute for each second."""
_LEAST_ERRORS = np.array([2e-3, 2e-4, 1e-3, 1e-3, 2e-3, 2e-3, 3e-2])
"""Shares of each parameter that no length of recording removes: the integrator's error at the knee."""
_IN_STEP = 0.97
"""A circuit's correlation with the one most like it. From about here on, links stay undecided."""
_GAIN_SPREAD = 0.012
"""Of channels whose gains lie within 2 %. A fitted strength carries the ratio of two."""


@dataclass(frozen=True, kw_only=True)
class Stray:
    """Coupling a quarter cycle off: a capacitance from the x of `source` into the x stage of `target`."""

    source: int
    target: int
    share: float
    """Of the target's own capacitor, so 0.001 is 1 pF beside 1 nF."""
    error: float


@dataclass(frozen=True, kw_only=True)
class TwinFit:
    twin: Twin
    coupling: float
    readout: Readout
    filter_hz: float | None
    forecasts: tuple[Forecast, ...]
    strays: tuple[Stray, ...]
    seconds: float
    """How much of the recording was used."""


def fit_twin(
    x: ArrayLike,
    rate_hz: float,
    coupling: float,
    *,
    delays_s: ArrayLike | None = None,
    channels: Sequence[Channel] | None = None,
    names: Sequence[str] | None = None,
    progress: Progress = no_progress,
) -> TwinFit:
    """Fit every circuit and link to `x` (samples x channels), which was recorded at the `coupling` K.

    `channels` gives each one's variable and circuit, such as ("y", 0). Without it, each is one circuit's
    x or y, and the data tell which. An `AnalysisError` says why, if the equations do not hold.
    """
    values = as_samples_by_channels(x, min_channels=1)
    if not 0 <= coupling < np.inf:
        raise AnalysisError(f"The coupling K must be 0 or more, not {coupling:g}.")
    names = channel_names(names, values.shape[1])
    channels = checked_channels(channels, values.shape[1])
    main = [group[0] for group in circuit_channels(channels)]
    _check_count(len(main))
    names = [names[k] for k in main]
    if reason := _bad_channel(values[:, main], rate_hz, names):
        raise AnalysisError(reason)
    fit, readout, forecasts = fit_equations(values, rate_hz, delays_s, channels, progress)
    if reason := _misfit(forecasts, names) or _unsure_links(fit, coupling, names):
        if _nearly_in_step(values[:, main]):
            reason += " Most channels are nearly in step, which hides the links: record at a lower K."
        raise AnalysisError(reason)
    couplings = fit.couplings
    return TwinFit(
        twin=_twin(fit, forecasts, coupling, names),
        coupling=coupling,
        readout=readout,
        filter_hz=float(np.median(fit.coefficients[:, CORNER]) / (2 * np.pi)) if readout.filtered else None,
        forecasts=tuple(forecasts),
        strays=tuple(
            Stray(
                source=j,
                target=i,
                share=float(couplings.strays[i, j]),
                error=float(couplings.stray_errors[i, j]),
            )
            for i, j in np.argwhere(couplings.straying).tolist()
        ),
        seconds=len(fit.leads[0].readings) / fit.leads[0].rate_hz,
    )


def fit_equations(
    x: Array,
    rate_hz: float,
    delays_s: ArrayLike | None,
    channels: Sequence[Channel],
    progress: Progress,
    *,
    any_diode: bool = False,
) -> tuple[NetworkFit, Readout, list[Forecast]]:
    """Fit the network, and try each circuit on held-out samples."""
    check_rate(rate_hz)
    _check_count(count := len(circuit_channels(channels)))
    delays = np.zeros(x.shape[1]) if delays_s is None else checked_delays_s(x, rate_hz, delays_s)
    with circuit_map(count) as each:
        readout, leads = identify(circuit_leads(x, rate_hz, delays, channels), any_diode=any_diode)
        fit = fit_network(leads, readout, delays_s is not None, each, progress)
        return fit, readout, validate(fit)


def _check_count(circuits: int) -> None:
    if circuits > MOST_CIRCUITS:
        raise AnalysisError(
            f"The equations are fitted to at most {MOST_CIRCUITS} circuits, not {circuits}. "
            "Choose the channels of one part that nothing else drives."
        )


def _bad_channel(x: Array, rate_hz: float, names: Sequence[str]) -> str | None:
    """The equations can fit a clipped or a duplicated signal, but with the wrong parameters or links."""
    if len(names) > 1 and (left_out := screen(x, rate_hz, names=names).left_out):
        return f"{next(iter(left_out.values()))} A twin needs every channel that it is given."
    for circuit in health(x, rate_hz, names=names).circuits:
        for finding in circuit.findings:
            if finding.kind == "clipped" or not circuit.amplitude_v:
                return f"{circuit.name}: {finding}"
    return None


def _misfit(forecasts: list[Forecast], names: Sequence[str]) -> str | None:
    failed = [(name, each.misfit) for name, each in zip(names, forecasts, strict=True) if each.misfit]
    # A circuit that hardly reaches its diode is taken for one, with wide errors, only beside others.
    if not failed and not any(each.shows_diode for each in forecasts):
        failed = [(name, "the signal shows no diode") for name in names]
    if not failed:
        return None
    evidence = f"For {failed[0][0]}, {failed[0][1]}."
    if len(failed) > len(names) / 2:
        return (
            f"The Rössler circuit's equations do not fit this recording. {evidence} A twin needs x or y of "
            "such circuits, with every coupled circuit recorded and no drive from outside."
        )
    return (
        f"The equations do not fit {', '.join(name for name, _ in failed)}. {evidence} Check the lead and "
        "the input range, and that all that drives it is recorded. An uncoupled channel can be left out."
    )


def _unsure_links(fit: NetworkFit, coupling: float, names: Sequence[str]) -> str | None:
    couplings = fit.couplings
    if couplings.open_pairs:
        i, j = couplings.open_pairs[0]
        return (
            f"The recording does not decide {len(couplings.open_pairs)} of the pairs, such as {names[i]} and "
            f"{names[j]}. Unless the circuits are in step, record longer or at a higher K."
        )
    if couplings.linked.any() and not coupling:
        return "The circuits are coupled, though K is said to be 0. Give the K at which they were recorded."
    return None


def _nearly_in_step(x: Array) -> bool:
    others = np.atleast_2d(np.corrcoef(x.T)) - np.eye(x.shape[1])
    return bool(np.median(others.max(axis=1)) > _IN_STEP)


def _twin(fit: NetworkFit, forecasts: list[Forecast], coupling: float, names: Sequence[str]) -> Twin:
    coupled, own = fit.couplings.coupled, slice(0, CORNER)
    links = source_columns(coupled, len(names))
    coefficients = fit.coefficients
    strengths = np.maximum(coefficients[:, links], 0)
    covariances = np.array([each.covariance for each in fit.solutions])
    diagonal = np.arange(CORNER)
    covariances[:, diagonal, diagonal] += (_LEAST_ERRORS * coefficients[:, own]) ** 2
    # What the links take from the circuit itself is only known to the channels' gains.
    pulled = A1 if coupled == "x" else B
    covariances[:, pulled, pulled] += _GAIN_SPREAD**2 * (
        strengths.sum(axis=1) ** 2 + (strengths**2).sum(axis=1)
    )
    errors = np.hypot([each.errors[links] for each in fit.solutions], np.sqrt(2) * _GAIN_SPREAD * strengths)
    unit = STRENGTH_PER_COUPLING[coupled] * (coupling or 1)
    return Twin(
        names=tuple(names),
        parameters=coefficients[:, own],
        covariances=covariances,
        coupled=coupled,
        weights=strengths / unit,
        weight_errors=errors / unit,
        noise_v_per_sqrt_s=float(np.median([each.noise_v_per_sqrt_s for each in forecasts])),
    )
