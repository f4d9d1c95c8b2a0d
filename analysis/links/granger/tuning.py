"""Choose the time scales and the columns of the regression from the data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.links.granger.columns import inverted
from analysis.links.granger.embedding import WIDTHS, Rows, cut, spread
from analysis.links.granger.jumps import smooth_jumps
from analysis.links.granger.options import MOST_DELAYS, GrangerOptions
from analysis.links.granger.own_model import Shape, choose_shape
from analysis.links.granger.regression import Regression, Route, Sources, as_deviations, chi_squares
from analysis.signals.sampling import Array, Progress

TRIAL_ROWS = 6000
_TRIAL_TARGETS = 5
_FEWEST_ROWS = 30
_FEWEST_SPACINGS = 500
_ROWS_PER_COLUMN = 3
_ROWS_PER_DELAY = 100
# Up to this time scale in samples, the signals are those of maps or of noise, and not of a smooth flow.
_MAP_SCALE = 2
# The visibility at which links are plain, and that which noise alone may reach.
_PLAIN, _NOISE = 15.0, 4.0
_NEARLY = 0.85

# A flow takes the first of its routes that the rows allow, and the even one as a last resort. Maps try all.
_FLOW_ROUTES = [Route(4), Route(3), Route(2)]
_EVEN_ROUTE = Route(2, squares=3)
_MAP_ROUTES = [
    *(Route(delays) for delays in (1, 2, 4, MOST_DELAYS)),
    Route(0, forecast=True),
    Route(0, squares=1),
    Route(1, modulated=True),
    Route(2, forecast=True, squares=1),
]


@dataclass(frozen=True, kw_only=True)
class Setting:
    spacing: int
    """In samples."""
    horizon: int
    """In spacings."""
    own_delays: int
    shape: Shape
    route: Route
    jump_shape: Shape | None
    """The polynomial that finds jumps, where the trial met any."""
    visibility: float
    """How many standard errors from zero a channel's strongest input was in the trial, on average."""
    sensitivity: float
    """The spacing over the error of a mean residual: a link's visibility would be in proportion to it."""


class Search:
    """Trials of ever longer spacings and horizons on a few channels, made only as far as they are needed."""

    def __init__(self, x: Array, scale: int, options: GrangerOptions, progress: Progress) -> None:
        self._untried = _trials(x, scale, options, progress)
        self._tried: list[Setting] = []

    def shortest_plain(self) -> Setting | None:
        """Return the shortest look ahead that shows links plainly, or None if the samples fit no setting.

        Noise hides links at short horizons, and echoes along paths grow faster than they do at long ones.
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


def _trials(x: Array, scale: int, options: GrangerOptions, progress: Progress) -> Iterator[Setting]:
    widest = max(1, min(scale // 2, len(x) // _FEWEST_SPACINGS))
    spacings = [options.spacing] if options.spacing else [2**k for k in range(widest.bit_length())]
    flow = scale > _MAP_SCALE
    routes = [Route(options.delays)] if options.delays else _FLOW_ROUTES if flow else _MAP_ROUTES
    tried = []
    for done, spacing in enumerate(spacings):
        progress(done / len(spacings))
        tried += (settings := _try_spacing(x, spacing, routes, options, flow=flow))
        yield from settings
    if flow and tried and not options.delays:
        spacing = max(tried, key=lambda setting: setting.sensitivity).spacing
        yield from _try_spacing(x, spacing, [_EVEN_ROUTE], options, flow=flow)


def _try_spacing(
    x: Array, spacing: int, routes: list[Route], options: GrangerOptions, *, flow: bool
) -> list[Setting]:
    """Return a setting for each horizon, or none if the samples are too few."""
    horizons = (options.horizon,) if options.horizon else (1, 2) if flow else (1,)
    delays = int(np.clip(len(x) // spacing // _ROWS_PER_DELAY, max(options.delays or 0, 2), MOST_DELAYS))
    if len(x) < spacing * (sum(WIDTHS[:delays]) + max(horizons) + _FEWEST_ROWS):
        return []
    rows = cut(x, spacing=spacing, delays=delays, horizons=horizons, most=TRIAL_ROWS)
    room = rows.count / _ROWS_PER_COLUMN / x.shape[1]
    routes = [route for route in routes if route.delays <= delays and route.width <= room]
    if not routes:
        return []
    shape = choose_shape(rows, options.degree)
    jump_shape = shape if not flow and smooth_jumps(rows, shape) else None
    if jump_shape:
        shape = choose_shape(rows, options.degree)
    route, noise, visibilities = _try_routes(rows, shape, routes[:1] if flow else routes)
    return [
        Setting(
            spacing=spacing,
            horizon=horizon,
            own_delays=delays,
            shape=shape,
            route=route,
            jump_shape=jump_shape,
            visibility=float(visibility),
            sensitivity=spacing * rows.count**0.5 / noise,
        )
        for horizon, visibility in zip(horizons, visibilities, strict=True)
    ]


def _try_routes(rows: Rows, shape: Shape, routes: list[Route]) -> tuple[Route, float, Array]:
    """Return the route that predicts best, its typical residual, and its visibility at each horizon."""
    targets = spread(len(rows.past), _TRIAL_TARGETS * TRIAL_ROWS // rows.count)
    trials = []
    for route in routes:
        sources = Sources(rows, shape, route)
        log_variance, seen = 0.0, np.zeros(rows.future.shape[1])
        for target in targets:
            regression = Regression(sources, target)
            fit = regression.fit(rows.future[target])
            log_variance += math.log(float(fit.residuals[0].var()) + 1e-12) / len(targets)
            precisions = inverted(np.array([regression.covariances(series) for series in fit.residuals]))
            seen += as_deviations(chi_squares(fit.coefficients, precisions).max(axis=1), route.width)
        # Generalised cross-validation: the error to expect on rows that were not fitted.
        noise = math.exp(log_variance / 2) * rows.count / regression.freedom
        trials.append((route, noise, seen / len(targets)))
    return min(trials, key=lambda trial: trial[1])
