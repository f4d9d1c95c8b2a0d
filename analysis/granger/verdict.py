"""When the scores cannot be trusted, and what the user can do about it."""

import numpy as np

from analysis.decision import THRESHOLD
from analysis.granger.evidence import Evidence
from analysis.granger.influences import Influences
from analysis.results import links_of

# A channel is in step with the others if they account for all but this share of its standard deviation, and
# what is left is hardly more than its own unpredictable part.
_IN_STEP_SHARE, _IN_STEP_NOISES = 0.15, 1.3
# Where no link shows, this little motion of its own is too little to say that there is none.
_HARDLY_OWN = 0.05
# Of the links found, the share that may be expected to be missing or wrong.
_TOLERATED = 0.05


def synchrony(influences: Influences, evidence: Evidence, names: tuple[str, ...]) -> str | None:
    """Say so if some channel is a copy of the others to within noise, which any of them would predict."""
    in_step = (influences.unique < _IN_STEP_SHARE) & (influences.unique < _IN_STEP_NOISES * influences.noise)
    if not evidence.coupled:
        in_step |= influences.unique < _HARDLY_OWN
    if not in_step.any():
        return None
    closest = int(np.where(in_step, influences.unique, np.inf).argmin())
    return (
        f"The signals are synchronised: {in_step.sum()} of {len(names)} channels follow the others to within "
        f"the noise, {names[closest]} to {100 * influences.unique[closest]:.2g} % of its size, so a direct link "
        "cannot be told from a path. Lower the coupling, or perturb the oscillators."
    )


def shared_input(influences: Influences, evidence: Evidence, names: tuple[str, ...]) -> str | None:
    """Say so if too many links look just as an input that their two ends share would."""
    found = evidence.scores > THRESHOLD
    linked = found | found.T
    delayed = np.maximum(evidence.deviations, evidence.deviations.T)
    at_once = np.abs(influences.instantaneous)
    # An input to a group makes every pair in it look linked both ways, and none of them to the outside.
    near = linked | np.eye(len(linked), dtype=bool)
    closed_group = ((near @ near) == near).all(axis=1)
    in_group = found & found.T & np.outer(closed_group, closed_group) & (at_once > 0.6 * delayed + 2)
    doubtful = links_of(in_group | linked & (at_once > 1.2 * delayed + 2))
    if not doubtful or len(doubtful) < 2 * _TOLERATED * len(links_of(found)):
        return None
    i, j = doubtful[0]
    return (
        f"Some channels, such as {names[i]} and {names[j]}, move together at the same instant about as much "
        "as they predict each other. They may be linked, or share an input that was not recorded. Record that "
        "input too, or sample faster."
    )


def weak_evidence(evidence: Evidence) -> str | None:
    """Say so if links are likely to lie below the threshold."""
    found = len(links_of(evidence.scores > THRESHOLD))
    if not evidence.coupled or (found and evidence.expected_misses <= max(0.5, _TOLERATED * found)):
        return None
    return (
        f"The channels are coupled, but the data are too few or too noisy to settle every pair: {found} stand "
        f"out, and about {max(1, round(evidence.expected_misses))} more are likely. The scores rank the pairs. "
        "Record for longer, or raise the coupling."
    )
