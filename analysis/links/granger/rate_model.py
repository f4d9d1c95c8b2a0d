"""The rate equations of all channels: whether they hold, and the links that they show."""

import math

import numpy as np

from analysis.links.granger.embedding import Trials, spread
from analysis.links.granger.evidence import LAGGED_DOUBT
from analysis.links.granger.findings import Findings, changing_links
from analysis.links.granger.rate_equation import FORMS, RateFit, RateLibrary
from analysis.links.granger.selection import indirect_paths, least_shown, select
from analysis.links.results import RuledOut
from analysis.signals.sampling import Progress, Signals

_FEWEST_ROWS = 40
_PILOT_TARGETS = 3
_LEAST_HELP = 0.8
"""The equation must leave less than this share of the steps, which a random walk would not."""
_UNRIVALLED = 0.2
"""And this little, where the samples are too few for a delay equation to be compared with."""
_INDEPENDENT_ROWS = 250
"""The error of Simpson's rule does not average out. Counting so many rows at most, a term needs to explain
about a tenth of the residual variance."""
_LEAK = 0.3
"""No state is hidden here, so an indirect path leaks this much less than in a delay equation."""


def rate_findings(
    signals: Signals, trials: Trials, rival: float | None, progress: Progress
) -> Findings | None:
    """Return None unless the equations predict held-out steps with less than the `rival` error."""
    if len(trials.instants(1, 1)) < _FEWEST_ROWS:
        return None
    library, channels = RateLibrary(signals.x, trials, signals.inputs), trials.channels
    pilots = {target: library.fit(target) for target in spread(channels, _PILOT_TARGETS)}
    if not _hold(list(pilots.values()), rival):
        return None
    fits = []
    for target in range(channels):
        progress(target / channels)
        fits.append(pilots.get(target) or library.fit(target))
    if not _hold(fits, rival):
        return None

    deviations = np.sqrt([fit.gains for fit in fits]) * (1 - np.eye(channels))
    error = math.sqrt(1 + library.rows / _INDEPENDENT_ROWS)
    paths = _LEAK * indirect_paths(deviations)
    belief = select(deviations, np.full_like(deviations, error), paths, doubt=LAGGED_DOUBT)
    # Half of the rows should give half of the statistic.
    in_one_half = np.array([fit.half_gains < 0.05 * fit.gains for fit in fits])
    step_s = 1 / signals.rate_hz
    return Findings(
        belief=belief,
        directed=belief.sure,
        deviations=deviations,
        lags_s=np.zeros_like(deviations),
        ruled_out=RuledOut(
            least_link=least_shown(LAGGED_DOUBT, channels)
            * error
            * float(np.median([fit.error for fit in fits]))
            / math.sqrt(library.rows),
            unit=f"standard deviations of its target in {step_s:.3g} s",
            forms=FORMS,
        ),
        doubts=list(changing_links(in_one_half & belief.sure, signals.names)),
        parameters={"equation": "rate", "rows": library.rows},
    )


def _hold(fits: list[RateFit], rival: float | None) -> bool:
    error, step = np.exp(np.log([(fit.error + 1e-12, fit.step + 1e-12) for fit in fits]).mean(axis=0))
    return bool(error < (min(rival, _LEAST_HELP * step) if rival else _UNRIVALLED * step))
