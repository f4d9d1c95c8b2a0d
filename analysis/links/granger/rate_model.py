"""The rate equations of all channels: whether they hold, and the links that they show."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.links.granger.embedding import Trials, spread
from analysis.links.granger.evidence import LAGGED_DOUBT
from analysis.links.granger.findings import Doubt, Findings, changing_links, named_pair
from analysis.links.granger.phases import are_phases
from analysis.links.granger.rate_equation import FORMS, QUADRATURE, RateFit, RateLibrary
from analysis.links.granger.selection import indirect_paths, least_shown, select
from analysis.links.results import RuledOut
from analysis.signals.sampling import Progress, Signals
from analysis.signals.screening import synchrony_remedy

_FEWEST_ROWS = 40
"""Fewer would allow under five terms."""
_FEWEST_MEANS = 400
"""Samples are averaged, against measurement noise, only as long as so many means remain."""
_PILOT_TARGETS = 3
"""The spacing is chosen on so few channels, since most recordings do not follow a rate equation."""
_LEAST_HELP = 0.8
"""The equation must leave less than this share of the steps, which a random walk would not."""
_UNRIVALLED = 0.2
"""And this little, where the samples are too few for a delay equation to be compared with."""
_HOPELESS = 2.0
"""Averaging does not save an equation whose error is this many times that of the delay equation."""
_LEAK = 0.7
"""No state is hidden here, so an indirect path leaks this much less than in a delay equation."""
_LOCKED = 0.9
"""The phase locking value from which a pair's sine hardly varies, and could hide in the constant term."""


@dataclass(frozen=True)
class _Errors:
    """Geometric means over the channels, in standard deviations of the signals."""

    held_out: float
    step: float
    unsteady: float

    @classmethod
    def of(cls, fits: list[RateFit]) -> "_Errors":
        return cls(*np.exp(np.log([np.add((f.error, f.step, f.unsteady), 1e-12) for f in fits]).mean(axis=0)))

    def beat(self, rival: float | None) -> bool:
        return self.held_out < (min(rival, _LEAST_HELP * self.step) if rival else _UNRIVALLED * self.step)


def rate_findings(
    signals: Signals, trials: Trials, rivals: Mapping[int, float], progress: Progress
) -> Findings | None:
    """Return None unless the equations predict held-out steps better than the `rivals`, given by spacing."""
    if len(trials.instants(1, 1)) < _FEWEST_ROWS:
        return None
    if phases := are_phases(signals.x):
        # A delay equation has no sines, and so is no rival.
        rivals = {2**k: math.inf for k in range(trials.samples.bit_length())}
    best, least_left = None, math.inf
    for spacing in rivals or [1]:
        if spacing > 1 and (trials.samples < _FEWEST_MEANS * spacing or trials.length < 8 * spacing):
            break
        library = RateLibrary(signals, trials.edges, spacing)
        errors = _Errors.of(
            [library.fit(target, pilot=True) for target in spread(trials.channels, _PILOT_TARGETS)]
        )
        if errors.held_out > _HOPELESS * rivals.get(spacing, math.inf):
            break
        if errors.beat(rivals.get(spacing)) and errors.held_out / errors.unsteady < least_left:
            best, least_left = library, errors.held_out / errors.unsteady
    if best is None:
        return None
    fits = []
    for target in range(trials.channels):
        progress(target / trials.channels)
        fits.append(best.fit(target))
    if not _Errors.of(fits).beat(rivals.get(best.spacing)):
        return None
    findings = _judge(fits, best, signals, phases)
    # With no link through sines, signals that grow may be no phases at all.
    return None if phases and not findings.belief.likely else findings


def _judge(fits: list[RateFit], library: RateLibrary, signals: Signals, phases: bool) -> Findings:
    channels, names = len(fits), signals.names
    deviations = np.sqrt([fit.gains for fit in fits]) * (1 - np.eye(channels))
    paths = indirect_paths(deviations)
    belief = select(deviations, np.ones_like(deviations), _LEAK * paths, doubt=LAGGED_DOUBT)
    # Half of the rows should give half of the statistic.
    in_one_half = np.array([fit.half_gains < 0.05 * fit.gains for fit in fits])
    doubts = list(changing_links(in_one_half & belief.sure, names))
    least = least_shown(LAGGED_DOUBT, channels)
    unsettled = ~(belief.sure | belief.sure.T | np.eye(channels, dtype=bool))
    locked = phases & (np.array([fit.locking for fit in fits]) > _LOCKED) & ~np.eye(channels, dtype=bool)
    alike = locked | np.array([fit.contested for fit in fits]) & unsettled
    if alike.any():
        reason = (
            "Some channels are so nearly synchronised that a link, such as between "
            f"{named_pair(alike, names)}, cannot be told from others. {synchrony_remedy(signals.bench)}"
        )
        doubts.append(Doubt(reason, unsure=alike))
    needed = deviations > np.clip(QUADRATURE * paths, least, max(least, math.sqrt(library.rows)))
    if (weak := needed & unsettled).any():
        reason = (
            f"Some terms, such as that between {named_pair(weak, names)}, are far weaker than a path through "
            "other channels. They may be weak links, or errors of the model. Sample faster."
        )
        doubts.append(Doubt(reason, unsure=weak))
    return Findings(
        belief=belief,
        directed=belief.sure,
        deviations=deviations,
        lags_s=np.zeros_like(deviations),
        ruled_out=RuledOut(
            least_link=least * _Errors.of(fits).held_out / math.sqrt(library.rows),
            unit=f"standard deviations of its target in {library.spacing / signals.rate_hz:.3g} s",
            forms=FORMS,
        ),
        doubts=doubts,
        parameters={"equation": "rate", "spacing_samples": library.spacing, "rows": library.rows},
    )
