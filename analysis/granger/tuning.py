"""Choose the time scales and the columns of the regression from the data."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.granger.embedding import WIDTHS, Rows, cut, spread, time_scale
from analysis.granger.options import MOST_DELAYS, GrangerOptions
from analysis.granger.own_model import Shape, choose_shape
from analysis.granger.regression import Regression, Route, Sources, as_deviations, chi_squares
from analysis.signals import Array, Progress

TRIAL_ROWS = 6000
_TRIAL_TARGETS = 6
_FEWEST_ROWS = 30
_FEWEST_SPACINGS = 500
_ROWS_PER_COLUMN = 3
_ROWS_PER_DELAY = 100
# Standard deviations, in a trial, at which a channel's strongest input counts as plainly seen.
_PLAIN = 15.0


@dataclass(frozen=True, kw_only=True)
class Setting:
    spacing: int
    horizon: int
    shape: Shape
    route: Route
    rows: Rows
    scale: int


def choose_setting(x: Array, options: GrangerOptions, progress: Progress) -> Setting | None:
    """Return the shortest look ahead that shows links plainly, or else the one that shows them best.

    Echoes along paths grow faster with the horizon than links do, and noise hides both at short ones.
    Return None if there are too few samples for any setting.
    """
    scale = time_scale(x)
    widest = max(1, min(scale, len(x) // _FEWEST_SPACINGS))
    spacings = [options.spacing] if options.spacing else [2**k for k in range(widest.bit_length())]
    horizons = (options.horizon,) if options.horizon else (1, 2) if scale > 2 else (1,)
    tried: list[tuple[float, Setting]] = []
    for done, spacing in enumerate(spacings):
        progress(done / len(spacings))
        delays = int(np.clip(len(x) // spacing // _ROWS_PER_DELAY, options.delays or 2, MOST_DELAYS))
        if len(x) < spacing * (sum(WIDTHS[:delays]) + max(horizons) + _FEWEST_ROWS):
            break
        rows = cut(x, spacing=spacing, delays=delays, horizons=horizons, most=TRIAL_ROWS)
        room = rows.count / _ROWS_PER_COLUMN / x.shape[1]
        routes = [route for route in _routes(scale, delays, options) if route.width <= room]
        if not routes:
            break
        shape = choose_shape(rows, options.degree)
        route, seen = _try_routes(rows, shape, routes if scale <= 2 else routes[:1])
        for index, horizon in enumerate(horizons):
            one = replace(rows, values=rows.values.take([*range(delays), delays + index], axis=1))
            setting = Setting(
                spacing=spacing, horizon=horizon, shape=shape, route=route, rows=one, scale=scale
            )
            if seen[index] >= _PLAIN:
                return setting
            tried.append((seen[index], setting))
    return max(tried, key=lambda trial: trial[0])[1] if tried else None


def _routes(scale: int, delays: int, options: GrangerOptions) -> list[Route]:
    """Return the ways in which a link may act. For smooth signals only the first that fits is tried."""
    if options.delays:
        return [Route(options.delays)]
    if scale > 2:
        return [Route(count) for count in (4, 3, 2) if count <= delays]
    linear = [Route(count) for count in (1, 2, 4, MOST_DELAYS) if count <= delays]
    return [*linear, Route(0, "forecast"), Route(1, modulated=True), Route(2, "forecast and square")]


def _try_routes(rows: Rows, shape: Shape, routes: list[Route]) -> tuple[Route, Array]:
    """Return the route that predicts best, and how plainly it shows links at each horizon."""
    channels = len(rows.past)
    targets = spread(channels, _TRIAL_TARGETS * TRIAL_ROWS // rows.count)
    trials = []
    for route in routes:
        sources = Sources(rows, shape, route)
        cost, seen = 0.0, np.zeros(rows.future.shape[1])
        for target in targets:
            regression = Regression(sources, target)
            fit = regression.fit(rows.future[target])
            # Generalised cross-validation.
            cost += np.log((fit.residuals[0].var() + 1e-12) / regression.freedom**2)
            precisions = np.linalg.inv([regression.covariances(series) for series in fit.residuals])
            seen += as_deviations(chi_squares(fit.coefficients, precisions).max(axis=1), route.width)
        trials.append((cost, route, seen / len(targets)))
    return min(trials, key=lambda trial: trial[0])[1:]
