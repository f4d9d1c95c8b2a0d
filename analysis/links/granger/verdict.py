"""When the scores cannot be trusted, and what the user can do about it."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.links.granger.columns import RIDGE
from analysis.links.granger.common_drive import without_common_drive
from analysis.links.granger.evidence import Evidence, weigh
from analysis.links.granger.influences import Influences
from analysis.models.wiring import links_of

# A channel is in step with the others if they account for all but this share of its standard deviation, and
# what is left is hardly more than its own unpredictable part.
_IN_STEP_SHARE, _IN_STEP_NOISES = 0.15, 1.1
# Where no link shows, this little motion of its own is too little to say that there is none.
_HARDLY_OWN = 0.05
# An absence of links counts only after this many of the signals' time scales, or about 40 cycles.
_FEWEST_SCALES = 100
# How many missed links may be expected of a result that is given: a number, or a share of those found.
_MOST_MISSES, _MOST_MISSED_SHARE = 0.25, 0.02
# The share of the links that may look like a shared input.
_MOST_DOUBTFUL = 0.1


@dataclass(frozen=True, kw_only=True)
class Judgement:
    evidence: Evidence
    rows: int
    reason: str | None
    """Why the result is undetermined."""
    common_drive: bool = False
    wants_more: bool = False
    """Whether more rows or a clearer setting might settle it."""

    @property
    def unsettled(self) -> float:
        """The share of the links that is still in doubt."""
        if self.reason is None:
            return 0.0 if self.evidence.coupled else 1.0
        misses = max(self.evidence.expected_misses, 1.0)
        return misses / (misses + self.evidence.found) if self.wants_more else 1.0


def judge(influences: Influences, names: tuple[str, ...], samples: int, scale: int) -> Judgement:
    """Weigh the influences found in so many `samples`, of signals whose time `scale` is in samples too."""
    evidence = weigh(influences)
    judgement = Judgement(
        evidence=evidence, rows=influences.rows, reason=_synchrony(influences, evidence, names)
    )
    if judgement.reason:
        return judgement
    if not evidence.coupled:
        return replace(judgement, reason=_too_short(samples, scale))
    if cleared := without_common_drive(influences):
        left = weigh(cleared)
        if not left.coupled:
            return replace(
                judgement,
                reason="Every channel helps to predict every other, and no pair stands out. They share an "
                "input that was not recorded, or each is linked to all. Record that input too, or remove it.",
            )
        # Taking the pattern out may clear a pair, but must not make a link of one that showed nothing.
        scores = np.minimum(left.scores, np.maximum(evidence.scores, evidence.deviations))
        influences, evidence = cleared, replace(left, scores=scores)
        judgement = replace(judgement, evidence=evidence, common_drive=True)
    if reason := _shared_input(influences, evidence, names):
        return replace(judgement, reason=reason)
    reason = _weak_evidence(evidence)
    return replace(judgement, reason=reason, wants_more=reason is not None)


def _synchrony(influences: Influences, evidence: Evidence, names: tuple[str, ...]) -> str | None:
    """Say so if some channel is a copy of the others to within noise, which any of them would predict."""
    unique, noise = influences.unique, np.hypot(influences.noise, np.sqrt(2 * RIDGE))
    in_step = (unique < _IN_STEP_SHARE) & (unique < _IN_STEP_NOISES * noise)
    if not evidence.coupled:
        in_step |= unique < _HARDLY_OWN
    if not in_step.any():
        return None
    closest = int(np.where(in_step, unique, np.inf).argmin())
    return (
        f"The signals are synchronised: {in_step.sum()} of {len(names)} channels follow the others closely, "
        f"{names[closest]} to {100 * unique[closest]:.2g} % of its size, so a direct link cannot be told "
        "from a path. Lower the coupling, or perturb the oscillators."
    )


def _too_short(samples: int, scale: int) -> str | None:
    if samples >= _FEWEST_SCALES * scale:
        return None
    return (
        f"No link shows, but {samples} samples are too few to rule links out. "
        f"Record at least {_FEWEST_SCALES * scale}."
    )


def _shared_input(influences: Influences, evidence: Evidence, names: tuple[str, ...]) -> str | None:
    """Say so if too many links look just as an input that their two ends share would."""
    found = evidence.scores > evidence.threshold
    linked = found | found.T
    delayed = np.maximum(evidence.deviations, evidence.deviations.T)
    at_once = np.abs(influences.instantaneous)
    # An input to a group makes every pair in it look linked both ways, and none of them to the outside.
    near = linked | np.eye(len(linked), dtype=bool)
    closed_group = ((near @ near) == near).all(axis=1)
    # A lone two-way link is more common than a group in which all are linked, so it takes more to doubt it.
    suspicious = at_once > np.where(near.sum(axis=1) > 2, 0.3, 0.6) * delayed + 2
    in_group = found & found.T & np.outer(closed_group, closed_group) & suspicious
    doubtful = links_of(in_group | linked & (at_once > 1.2 * delayed + 2))
    if len(doubtful) <= _MOST_DOUBTFUL * evidence.found:
        return None
    i, j = doubtful[0]
    return (
        f"Some channels, such as {names[i]} and {names[j]}, move together at the same instant about as much "
        "as they predict each other. They may be linked, or share an input that was not recorded. Record "
        "that input too, or sample faster."
    )


def _weak_evidence(evidence: Evidence) -> str | None:
    """Say so if links are likely to lie below the threshold."""
    if evidence.found and evidence.expected_misses <= max(_MOST_MISSES, _MOST_MISSED_SHARE * evidence.found):
        return None
    return (
        "The channels are coupled, but the data are too few or too noisy to settle every pair: "
        f"{evidence.found} stand out, and about {max(1, round(evidence.expected_misses))} more are likely. "
        "The scores rank the pairs. Record for longer, or raise the coupling."
    )
