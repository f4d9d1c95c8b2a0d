"""From beliefs and failed checks to sure links, open pairs and a verdict."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from analysis.links.granger.selection import THRESHOLD, Belief, Mask
from analysis.links.results import Inference, RuledOut
from analysis.models.wiring import links_of
from analysis.signals.sampling import Array

_MOST_MISSED = 0.2
"""The probabilities of the pairs that are ruled out add up to no more than this. The rest are open."""


@dataclass(frozen=True)
class Doubt:
    """A check that failed."""

    reason: str
    unsure: Mask | None = None
    """The pairs that are open, whatever their probability."""
    everywhere: bool = False
    """Whether no pair can be ruled out."""


def named_pair(pairs: Mask, names: Sequence[str]) -> str:
    return " and ".join(names[k] for k in links_of(pairs)[0])


def changing_links(changing: Mask, names: Sequence[str]) -> Iterator[Doubt]:
    if changing.any():
        yield Doubt(
            f"Some links, such as {named_pair(changing, names)}, differ between the two halves of the "
            "recording. Analyse each part on its own, or track the links in time.",
            unsure=changing,
        )


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What one fitted model says. In each matrix, entry [i][j] is about j's effect on i."""

    belief: Belief
    directed: Mask
    """The directions that are sure, if their link is."""
    deviations: Array
    """The evidence in standard errors, before indirect paths and the other pairs are allowed for."""
    lags_s: Array
    ruled_out: RuledOut
    doubts: list[Doubt]
    parameters: dict[str, float | int | str] = field(default_factory=dict)

    @property
    def _unsure(self) -> Mask:
        masks = [doubt.unsure | doubt.unsure.T for doubt in self.doubts if doubt.unsure is not None]
        return np.asarray(np.any([np.zeros_like(self.directed), *masks], axis=0))

    @property
    def sure(self) -> Mask:
        return (self.belief.sure | self.belief.sure.T) & ~self._unsure

    @property
    def chances(self) -> Array:
        """Of a link, for each pair i < j that is not sure."""
        return np.triu(self.belief.chances * ~self.sure * self.belief.likely, 1)

    @property
    def open(self) -> Mask:
        if any(doubt.everywhere for doubt in self.doubts):
            return np.triu(~self.sure, 1)
        chances = self.chances
        rising = np.sort(chances, axis=None)
        undecided: Mask = chances >= rising[np.cumsum(rising) > _MOST_MISSED].min(initial=np.inf)
        return undecided | self._unsure

    def as_inference(self) -> Inference:
        sure, undecided = links_of(self.sure), links_of(self.open)
        reason = self.doubts[0].reason if self.doubts else None
        if undecided and not reason:
            reason = (
                f"The data are too few or too noisy to settle every pair: {len(sure)} links are sure, and "
                f"about {max(1, round(self.chances.sum()))} more are likely. Record for longer."
            )
        directed = self.directed & self.sure
        return Inference(
            method="granger",
            verdict="undetermined" if reason else "ok",
            reason=reason,
            scores=self.belief.scores,
            threshold=THRESHOLD,
            links=[] if reason else sure,
            sure_links=sure,
            open_pairs=undecided,
            directed_links=[(source, target) for target, source in np.argwhere(directed).tolist()],
            ruled_out=None if any(doubt.everywhere for doubt in self.doubts) else self.ruled_out,
            lags_s=self.lags_s * directed,
            p_values=np.vectorize(math.erfc)(self.deviations / math.sqrt(2)),
            parameters=self.parameters | {"expected_misses": round(float(self.chances.sum()), 2)},
        )
