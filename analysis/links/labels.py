"""Whether each step was coupled as its label says. The signals are the only read-back of a potentiometer.

The model is S_ij = g K w_ij: one scale g for the bench, the labelled coupling K, and each link's weight w.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.links.results import Inference
from analysis.models.wiring import adjacency
from analysis.signals.sampling import Array, channel_names

USUAL_TAP_SIZE = 0.05 / 99
"""The K of one tap, on the bench of the papers."""
_NOMINAL_STRENGTHS_PER_S = {"x": 10_000.0, "y": 2_000.0}
"""A link's strength at K = 1: a1 psi through x, and the figure of the 28-circuit bench through y."""

# How far a sound bench may be from its labels.
_TAPS = 1.5
"""The X9C104's linearity is 1 tap, and its wiper's resistance adds a little."""
_SHARE = 0.12
"""Two channels' gains of 2 % each, the couplers' resistors, and the fit's bias at strong coupling."""
_UNDECIDED_SHARE = 0.5
"""The same for a step that is undetermined, whose strengths are biased near synchrony."""
_STANDARD_ERRORS = 4.0
"""Noise passes this for all of a circuit's links in fewer than one sweep of a hundred."""
_OTHER_SCALE_SHARE = 0.75
"""Wipers that are all off by one amount mimic another scale over a few steps, but not over so many."""
_SCALES_TRIED = 64

Mask = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class WrongLabel:
    step: int
    """Its place among the results."""
    circuits: list[int]
    """Those whose incoming links disagree."""
    whole_bank: bool
    scale_assumed: bool
    """True if links show at this K alone, so that a bench of another scale would look the same."""
    measured_per_s: float
    expected_per_s: float
    reason: str


def check_labels(
    results: Sequence[Inference],
    couplings: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    strength_per_coupling: float | None = None,
    tap_size: float = USUAL_TAP_SIZE,
    names: Sequence[str] | None = None,
) -> list[WrongLabel]:
    """Return the steps whose measured strengths disagree with `couplings`.

    `couplings` has one K for each step, or steps x circuits after a calibration. `weights` is the matrix of
    the links that this K drives, by default 1 for every link found. The scale is the one that most steps
    agree on. `strength_per_coupling`, in 1/s, is the nominal one, which holds until they show another.
    """
    count = len(results[0].scores)
    strengths, variances = measurements(results)
    found = adjacency({link for result in results for link in result.sure_links}, count)
    wanted = found * 1.0 if weights is None else np.asarray(weights, float)
    for step, result in enumerate(results):
        if result.verdict != "ok":
            variances[step, ~adjacency(result.sure_links, count)] = np.inf
    # A direction that never shows is a one-way or a missing link, which is no matter of labels.
    shown = (strengths > _STANDARD_ERRORS * np.sqrt(variances)).any(axis=0)
    targets, sources = np.nonzero((wanted > 0) & found & shown)
    if not len(targets):
        return []
    labels = np.broadcast_to(np.asarray(couplings, float).reshape(len(results), -1), (len(results), count))
    links = _Links(
        strengths=strengths[:, targets, sources] / wanted[targets, sources],
        errors=np.sqrt(variances[:, targets, sources]) / wanted[targets, sources],
        labels=labels[:, targets],
        shares=np.array([[_SHARE if each.verdict == "ok" else _UNDECIDED_SHARE] for each in results]),
        tap_size=tap_size,
    )
    if (scale := _common_scale(links, strength_per_coupling)) is None:
        return []
    sides, usable = links.sides(scale), links.usable
    clear = links.clear
    one_coupling = len(np.unique(links.labels[clear.any(axis=1)], axis=0)) < 2
    names, wrong = channel_names(names, count), []
    for step in np.flatnonzero(sides.any(axis=1)).tolist():
        side, seen = np.zeros((count, count)), np.zeros((count, count), bool)
        side[targets, sources], seen[targets, sources] = sides[step], usable[step]
        circuits, whole_bank = _astray(side, seen, len(set(targets[np.isfinite(links.labels[step])])))
        # Near synchrony the fit shifts strength from one circuit to another, though not from all.
        if circuits and (whole_bank or results[step].verdict == "ok"):
            theirs = np.isin(targets, circuits) & usable[step]
            measured = max(float(np.median(links.strengths[step, theirs])), 0)
            expected = scale * float(np.median(links.labels[step, theirs]))
            whose = "The links" if whole_bank else f"The links into {', '.join(names[i] for i in circuits)}"
            wrong.append(
                WrongLabel(
                    step=step,
                    circuits=circuits,
                    whole_bank=whole_bank,
                    scale_assumed=one_coupling and bool(clear[step].any()),
                    measured_per_s=measured,
                    expected_per_s=expected,
                    reason=f"{whose} measure {measured:.0f} /s, but the label means {expected:.0f} /s.",
                )
            )
    return wrong


def nominal_strength_per_s(results: Sequence[Inference]) -> float:
    """That of a link at K = 1, through the variable that the fits find to be coupled."""
    through = [result.parameters.get("coupled") for result in results]
    return _NOMINAL_STRENGTHS_PER_S["y" if through.count("y") > through.count("x") else "x"]


def measurements(results: Sequence[Inference]) -> tuple[Array, Array]:
    """Return strengths and variances, steps x N x N. A variance is infinite where nothing was measured."""
    strengths = np.zeros((len(results), *results[0].scores.shape))
    variances = np.full_like(strengths, np.inf)
    for step, result in enumerate(results):
        if result.strengths is not None and result.errors is not None:
            strengths[step] = result.strengths
            variances[step] = np.where(result.errors > 0, result.errors**2, np.inf)
    return strengths, variances


@dataclass(frozen=True, kw_only=True)
class _Links:
    """Steps x directed links, each for a weight of 1."""

    strengths: Array
    errors: Array
    labels: Array
    shares: Array
    tap_size: float

    @property
    def usable(self) -> Mask:
        usable: Mask = np.isfinite(self.errors) & np.isfinite(self.labels)
        return usable

    @property
    def clear(self) -> Mask:
        """Where a link stands out of the noise, at a K above 0."""
        return self.usable & (self.labels > 0) & (self.strengths > _STANDARD_ERRORS * self.errors)

    def sides(self, scale: float) -> Array:
        """1 where a link is stronger than its label allows, -1 where it is weaker, and otherwise 0."""
        slack = scale * (self.shares * abs(self.labels) + _TAPS * self.tap_size)
        excess = self.strengths - scale * self.labels
        return np.where(abs(excess) > slack + _STANDARD_ERRORS * self.errors, np.sign(excess), 0)


def _common_scale(links: _Links, nominal: float | None) -> float | None:
    """The strength at K = 1 that explains most steps."""
    clear = links.clear
    steps = np.flatnonzero(clear.any(axis=1))
    if not len(steps):
        return nominal
    ratios = np.array([np.median(links.strengths[k, clear[k]] / links.labels[k, clear[k]]) for k in steps])
    levels = np.array([np.median(links.labels[k, clear[k]]) for k in steps])

    def agreeing(scale: float) -> Mask:
        agree: Mask = abs(ratios - scale) * levels <= scale * (_SHARE * levels + _TAPS * links.tap_size)
        return agree

    tried = np.quantile(ratios, np.linspace(0, 1, _SCALES_TRIED), method="nearest")
    agree = max(map(agreeing, tried), key=np.count_nonzero)
    # A power cut can leave most steps wrong, so two couplings that bear the nominal scale out settle it.
    if nominal and len(set(levels[agreeing(nominal)])) > 1:
        agree = agreeing(nominal)
    elif nominal and (len(set(levels[agree])) < 2 or agree.mean() <= _OTHER_SCALE_SHARE):
        return nominal
    return float(np.quantile(ratios[agree], 0.5, weights=levels[agree], method="inverted_cdf"))


def _astray(side: Array, seen: Mask, circuits: int) -> tuple[list[int], bool]:
    """The circuits whose incoming links all err to one side, and whether they are most of the `circuits`."""
    degrees = seen.sum(axis=1)
    astray = (degrees > 0) & (abs(side.sum(axis=1)) == degrees)
    if astray.sum() > circuits / 2:
        return np.flatnonzero(astray).tolist(), True
    # A potentiometer sets the links into its circuit. Where those out of it err alike, the fault is a wire's.
    return np.flatnonzero(astray & (seen & (side != side.T)).any(axis=1)).tolist(), False
