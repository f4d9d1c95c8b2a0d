"""How well the fitted equations predict held-out samples, and whether that is well enough."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.dynamics.twin.estimation import BLOCKS, FITTED_BLOCKS, LOCKING_CYCLES, observe, plausible
from analysis.dynamics.twin.network import NetworkFit
from analysis.dynamics.twin.observer import NOISE
from analysis.links.decision import THRESHOLD
from analysis.models.circuit import SLOPE
from analysis.signals.sampling import Array

_FREE_CYCLES = 5
_LEAST_DIODE = 5.0
"""Standard errors. Without a diode the equations are a linear resonance, which any sine fits."""
_MOST_MISS = 0.1
"""Circuits give 0.01, and other oscillators 0.2 or more."""
_STILL = 0.5
"""A channel that cannot be predicted to this share of its spread is mostly noise."""
_SLIGHT_NOISE = 0.003
"""Dynamical noise in one radian, over the spread. A missing link of 30 /s passes for this much."""
_TIMES_THE_OTHERS = 2.5
"""Above that, a circuit may not need so much more noise than the quieter ones: something unseen drives it."""


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """One circuit's held-out samples, against its equations running free on its neighbours' signals."""

    ahead_s: Array
    errors_v: Array
    """The root mean square error so far ahead of the last sample that the equations were shown."""
    recorded_v: Array
    predicted_v: Array
    """The first of the stretches."""
    cycle_error_v: float
    """The root mean square error through the second cycle."""
    next_sample_error_v: float
    card_noise_v: float
    spread_v: float
    """The signal's standard deviation, which is the error of knowing nothing."""
    noise_v_per_sqrt_s: float
    """The dynamical noise that the fit needs."""
    shows_diode: bool
    misfit: str | None = None
    """Why the equations do not hold for this circuit, if they do not."""

    @property
    def miss(self) -> float:
        """The error through the second cycle, beyond the card's noise, as a share of the spread."""
        return float(np.sqrt(max(self.cycle_error_v**2 - self.card_noise_v**2, 0)) / self.spread_v)


def validate(fit: NetworkFit) -> list[Forecast]:
    """Try each circuit on its held-out samples, and mark those for which the equations do not hold."""
    forecasts = [_forecast(fit, i) for i in range(len(fit.leads))]
    noises = np.array([f.noise_v_per_sqrt_s / f.spread_v / np.sqrt(fit.leads[0].omega) for f in forecasts])
    most_noise = max(_TIMES_THE_OTHERS * np.quantile(noises, 0.25, method="lower"), _SLIGHT_NOISE)

    def misfit(i: int, forecast: Forecast) -> str | None:
        if forecast.miss > _MOST_MISS:
            return f"they miss held-out samples two cycles ahead by {forecast.miss:.0%} of its spread"
        if not forecast.cycle_error_v < _STILL * forecast.spread_v:
            return "the signal is mostly noise"
        if not plausible(fit.estimates[i], fit.coefficients[i]):
            return "they need a diode or a rate that no such circuit has"
        if fit.couplings.mixed[i]:
            return "there are links through both x and y, and the equations take one kind"
        if min(fit.couplings.strengths[i] / fit.couplings.errors[i]) < -THRESHOLD:
            return "another circuit seems to repel it, as if one of the two were inverted"
        return "something that they lack drives it" if noises[i] > most_noise else None

    return [replace(each, misfit=misfit(i, each)) for i, each in enumerate(forecasts)]


def _forecast(fit: NetworkFit, i: int) -> Forecast:
    leads, estimate, solution = fit.leads[i], fit.estimates[i], fit.solutions[i]
    readings, cycle = leads.readings[:, leads.main], round(leads.cycle)
    free, watched = _FREE_CYCLES * cycle, LOCKING_CYCLES * cycle
    first = round(watched + (len(readings) - watched) * FITTED_BLOCKS / BLOCKS) + 1
    stretches = (len(readings) - first) // (watched + free)
    held_out = slice(first, first + stretches * (watched + free))
    heeded = np.tile(np.arange(watched + free) < watched, stretches)
    found = observe(estimate, leads.cut(held_out), fit.sources.after(first), heeded=heeded)
    errors = found.errors[:, leads.main].reshape(stretches, -1)[:, watched:]
    recorded = readings[first + watched :][:free]
    next_error = _rms(fit.passes[i].errors[first:, leads.main])
    cycle_error, spread = _rms(errors[:, cycle : 2 * cycle]), float(readings.std())
    card_noise = float(np.sqrt(estimate.card_variances[leads.main]))
    return Forecast(
        ahead_s=np.arange(1, free + 1) / leads.rate_hz,
        errors_v=np.sqrt((errors**2).mean(axis=0)),
        recorded_v=recorded,
        predicted_v=recorded - errors[0],
        cycle_error_v=cycle_error,
        next_sample_error_v=next_error,
        card_noise_v=card_noise,
        spread_v=spread,
        noise_v_per_sqrt_s=float(np.exp(estimate.coefficients[NOISE] / 2)),
        shows_diode=bool(fit.coefficients[i, SLOPE] > _LEAST_DIODE * solution.errors[SLOPE]),
    )


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))
