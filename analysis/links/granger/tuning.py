"""Choose the embedding delay, the horizon and the form of the coupling, by pilot fits on a few channels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.fitting import algebra
from analysis.links.granger.embedding import WIDTHS, Rows, Trials, cut, spread
from analysis.links.granger.jumps import smooth_jumps
from analysis.links.granger.options import MOST_DELAYS, GrangerOptions
from analysis.links.granger.own_model import Polynomial, choose_polynomial
from analysis.links.granger.regression import (
    Coupling,
    Regression,
    Sources,
    as_deviations,
    chi_squares,
    variance,
)
from analysis.signals.sampling import Array, Progress

PILOT_ROWS, _PILOT_TARGETS = 6000, 5
"""A pilot fit is repeated for every setting, so it takes no more than this. Fewer rows allow more targets."""
_FEWEST_ROWS = 30
"""Below this, a coefficient over its standard error is far from normal."""
_FEWEST_SPACINGS = 500
"""A spacing is tried only if the recording holds this many."""
_ROWS_PER_COLUMN, _ROWS_PER_DELAY = 3, 100
"""A short recording gets fewer columns, of the sources and of its own past, to leave it some freedom."""
_MAP_SCALE = 2
"""Up to this time scale in samples, the signals are those of maps or of noise, and not of a smooth flow."""
_PLAIN = 15.0
"""Links of so many standard errors need no longer spacing. Beyond it, indirect paths limit, and not noise."""
_NOISE = 4.0
"""The standard errors that the best of many fits reaches with no link."""
_NEARLY = 0.85
"""Of the best visibility. A shorter look ahead is worth this loss, since its paths leak less."""

# A flow takes the first of its couplings that the rows allow. Maps try all.
_FLOW_COUPLINGS = [Coupling(delays) for delays in (4, 3, 2, 1)]
_MAP_COUPLINGS = [
    *(Coupling(delays) for delays in (1, 2, 4, MOST_DELAYS)),
    Coupling(0, image=True),
    Coupling(0, square=True),
    Coupling(1, inside=True),
    Coupling(2, image=True, square=True),
]


@dataclass(frozen=True, kw_only=True)
class Setting:
    spacing: int
    """In samples."""
    horizon: int
    """In spacings."""
    own_delays: int
    form: Polynomial
    coupling: Coupling
    jump_form: Polynomial | None
    """The polynomial that finds jumps, where the pilot fit met any."""
    visibility: float
    """How many standard errors from zero a channel's strongest input was in the pilot fit, on average."""
    error: float
    """The prediction error to expect on new rows, in standard deviations of the signals."""
    sensitivity: float
    """The spacing over the error of a mean residual: a link's visibility would be in proportion to it."""

    def rows(self, trials: Trials, most: int, longest_lag: int = 0) -> Rows:
        """Cut up to `most` rows, each with `longest_lag` samples or more of its trial before it."""
        before = max(self.spacing * sum(WIDTHS[: self.own_delays]), longest_lag)
        usable = trials.instants(before, self.spacing * self.horizon)
        rows = cut(
            trials, usable, spacing=self.spacing, delays=self.own_delays, horizons=(self.horizon,), most=most
        )
        if self.jump_form:
            smooth_jumps(rows, self.jump_form)
        return rows


class Search:
    """Pilot fits at spacings of 1, 2, 4, ... samples, made only as far as they are needed."""

    def __init__(self, trials: Trials, scale: int, options: GrangerOptions, progress: Progress) -> None:
        self._untried = _settings(trials, scale, options, progress)
        self._tried: list[Setting] = []

    @property
    def errors(self) -> dict[int, float]:
        """The prediction error at each spacing tried so far."""
        return {setting.spacing: setting.error for setting in self._tried}

    def shortest_plain(self) -> Setting | None:
        """Return the shortest look ahead that shows links plainly, or None if the samples fit no setting.

        Noise hides links at short horizons, and indirect paths grow faster than links do at long ones.
        """
        for setting in self._untried:
            self._tried.append(setting)
            if setting.visibility >= _PLAIN and setting.horizon == self._tried[0].horizon:
                return setting
        return self.clearest() if self._tried else None

    def clearest(self) -> Setting:
        """Return the first setting that is nearly the best, or if none met a link, the most sensitive."""
        self._tried.extend(self._untried)
        best = max(setting.visibility for setting in self._tried)
        if best < _NOISE:
            return max(self._tried, key=lambda setting: setting.sensitivity)
        return next(setting for setting in self._tried if setting.visibility >= _NEARLY * best)


def _settings(trials: Trials, scale: int, options: GrangerOptions, progress: Progress) -> Iterator[Setting]:
    widest = max(1, min(scale // 2, trials.samples // _FEWEST_SPACINGS))
    spacings = [options.spacing] if options.spacing else [2**k for k in range(widest.bit_length())]
    for done, spacing in enumerate(spacings):
        progress(done / len(spacings))
        yield from _try_spacing(trials, spacing, options, flow=scale > _MAP_SCALE)


def _try_spacing(trials: Trials, spacing: int, options: GrangerOptions, *, flow: bool) -> list[Setting]:
    """Return a setting for each horizon, or none if the samples are too few."""
    horizons = (options.horizon,) if options.horizon else (1, 2) if flow else (1,)
    # A row's past may take up half of a trial.
    fitting = np.count_nonzero(spacing * np.cumsum(WIDTHS) <= trials.length / 2)
    delays = max(options.delays or 1, min(max(trials.samples // spacing // _ROWS_PER_DELAY, 2), int(fitting)))
    usable = trials.instants(spacing * sum(WIDTHS[:delays]), spacing * max(horizons))
    if len(usable) < spacing * _FEWEST_ROWS:
        return []
    rows = cut(trials, usable, spacing=spacing, delays=delays, horizons=horizons, most=PILOT_ROWS)
    room = rows.count / _ROWS_PER_COLUMN / trials.channels
    couplings = [Coupling(options.delays)] if options.delays else _FLOW_COUPLINGS if flow else _MAP_COUPLINGS
    couplings = [coupling for coupling in couplings if coupling.delays <= delays and coupling.width <= room]
    if not couplings:
        return []
    form = choose_polynomial(rows, options.degree)
    jump_form = form if not flow and smooth_jumps(rows, form) else None
    if jump_form:
        form = choose_polynomial(rows, options.degree)
    if form.degree == 1:
        # A linear map's image and slope hold nothing that its delayed values do not.
        couplings = [coupling for coupling in couplings if coupling == Coupling(coupling.delays)]
    fits = [(*_pilot_fit(Sources(rows, form, each)), each) for each in (couplings[:1] if flow else couplings)]
    error, visibilities, coupling = min(fits, key=lambda fit: fit[0])
    return [
        Setting(
            spacing=spacing,
            horizon=horizon,
            own_delays=delays,
            form=form,
            coupling=coupling,
            jump_form=jump_form,
            visibility=float(visibility),
            error=error,
            sensitivity=spacing * rows.count**0.5 / error,
        )
        for horizon, visibility in zip(horizons, visibilities, strict=True)
    ]


def _pilot_fit(sources: Sources) -> tuple[float, Array]:
    """Return the error by generalised cross-validation, and the visibility at each horizon."""
    rows = sources.rows
    targets = spread(len(rows.past), _PILOT_TARGETS * PILOT_ROWS // rows.count)
    log_variance, seen = 0.0, np.zeros(rows.future.shape[1])
    for target in targets:
        regression = Regression(sources, target)
        fit = regression.fit(rows.future[target])
        log_variance += math.log(variance(fit.residuals[0])) / len(targets)
        covariances = [regression.covariances(each, regression.pulls(each)) for each in fit.residuals]
        strongest = chi_squares(fit.coefficients, algebra.inverse(np.array(covariances))).max(axis=1)
        seen += as_deviations(strongest, sources.coupling.width)
    return math.exp(log_variance / 2) * rows.count / regression.freedom, seen / len(targets)
