"""Conditional Granger causality: who helps to predict whom, given everyone else."""

from dataclasses import replace

import numpy as np

from analysis.decision import THRESHOLD
from analysis.errors import AnalysisError
from analysis.granger import verdict
from analysis.granger.common_drive import without_common_drive
from analysis.granger.evidence import PLAIN, weigh
from analysis.granger.influences import measure
from analysis.granger.options import GrangerOptions
from analysis.granger.tuning import Setting, choose_setting
from analysis.results import Inference, links_of
from analysis.signals import Progress, Signals, share

MOST_CHANNELS = 256
"""Each channel's regression holds all the others, so the time grows with the fourth power of their number."""
# An absence of links counts only after this many of the signals' time scales, or about 40 cycles.
_FEWEST_SCALES = 100


def infer(signals: Signals, options: GrangerOptions, progress: Progress) -> Inference:
    samples, channels = signals.x.shape
    if channels > MOST_CHANNELS:
        raise AnalysisError(
            f"Granger causality takes at most {MOST_CHANNELS} channels, but there are {channels}. "
            "Choose fewer channels, or the method cc."
        )
    setting = choose_setting(signals.x, options, share(progress, 0, 2))
    if setting is None:
        return Inference(
            method="granger",
            verdict="undetermined",
            reason=f"{samples} samples are too few to tell {channels} channels apart. Record for longer.",
            scores=np.zeros((channels, channels)),
            links=[],
        )
    return _infer_with(signals, setting, share(progress, 1, 2))


def _infer_with(signals: Signals, setting: Setting, progress: Progress) -> Inference:
    influences = measure(signals.x, setting, progress)
    evidence = weigh(influences)
    reason = verdict.synchrony(influences, evidence, signals.names)
    cleared = None if reason else without_common_drive(influences)
    if cleared:
        influences, left = cleared, weigh(cleared)
        if evidence.coupled and not left.coupled:
            reason = (
                "Every channel helps to predict every other, and no pair stands out. They share an input that "
                "was not recorded, or each is linked to all. Record that input too, or remove it."
            )
        elif left.coupled:
            # Taking the pattern out may clear a pair, but must not make a link of one that showed nothing.
            evidence = replace(
                left, scores=np.minimum(left.scores, np.maximum(evidence.scores, evidence.deviations))
            )
    if evidence.coupled:
        reason = (
            reason
            or verdict.shared_input(influences, evidence, signals.names)
            or verdict.weak_evidence(evidence)
        )
    elif len(signals.x) < _FEWEST_SCALES * setting.scale:
        reason = (
            f"No link shows, but {len(signals.x)} samples are too few to rule links out. "
            f"Record at least {_FEWEST_SCALES * setting.scale}."
        )
    threshold = THRESHOLD if evidence.coupled else PLAIN
    return Inference(
        method="granger",
        verdict="undetermined" if reason else "ok",
        reason=reason,
        scores=evidence.scores,
        links=[] if reason else links_of(evidence.scores > threshold),
        threshold=threshold,
        parameters={
            "spacing_samples": setting.spacing,
            "delays": setting.route.delays,
            "horizon_spacings": setting.horizon,
            "degree": setting.shape.degree,
            "rows": setting.rows.count,
            "route": str(setting.route),
            "links_alike": "yes" if evidence.alike else "no",
            "common_drive": "removed" if cleared else "none",
            "expected_misses": round(evidence.expected_misses, 2),
        },
    )
