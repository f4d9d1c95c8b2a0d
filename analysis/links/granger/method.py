"""The method `granger`: who helps to predict whom, given everyone else. docs/granger.md states the model."""

from dataclasses import replace

import numpy as np

from analysis.errors import AnalysisError
from analysis.links.granger.delay_model import DelayModel
from analysis.links.granger.embedding import Trials, time_scale
from analysis.links.granger.findings import Findings
from analysis.links.granger.options import GrangerOptions
from analysis.links.granger.outliers import winsorised
from analysis.links.granger.phases import unwrapped
from analysis.links.granger.rate_model import rate_findings
from analysis.links.granger.tones import find_tones
from analysis.links.granger.tuning import PILOT_ROWS, Search, Setting
from analysis.links.results import Inference, too_few_samples
from analysis.signals.joins import find_joins
from analysis.signals.sampling import Progress, Signals, share

MOST_CHANNELS = 256
"""Each channel's regression holds all the others, so the time grows with the fourth power of their number."""
_MOST_ROWS = 48_000
"""Bounds the time and the memory of one fit."""
_SAMPLES_PER_ROW = 5
"""In the first fit, which settles most recordings."""
_NOISE_LIMITED = 20.0
"""Standard errors of the usual link. Above them, pairs are open through paths, and more rows do not help."""
_MOST_SCALES = 2**16
"""Of a longer recording only the middle is used: so many time scales, which hold all the rows fitted."""


def check_size(shape: tuple[int, int], *_: object) -> None:
    if shape[1] > MOST_CHANNELS:
        raise AnalysisError(
            f"Granger causality takes at most {MOST_CHANNELS} channels, but there are {shape[1]}. "
            "Choose some with --channels."
        )


def infer(signals: Signals, options: GrangerOptions, progress: Progress) -> Inference:
    samples, channels = signals.x.shape
    check_size((samples, channels))
    signals = replace(signals, x=winsorised(unwrapped(signals.x)))
    scale = time_scale(signals.x)
    signals = _middle(signals, _MOST_SCALES * max(scale, options.spacing or 1))
    trials = Trials(signals.x, (*signals.joins, *find_joins(signals.x)), signals.inputs)
    search = Search(trials, scale, options, lambda _: progress(0.0))
    setting, findings = search.shortest_plain(), None
    if unset := options == GrangerOptions():
        findings = rate_findings(signals, trials, search.errors, share(progress, 0, 3))
    if setting and not findings:
        tones = find_tones(signals.x, max(1, scale // 4))
        model = DelayModel(signals=signals, trials=trials, scale=scale, tones=tones, max_lag=options.max_lag)
        findings = _delay_findings(model, search, setting, progress)
    progress(1.0)
    if findings:
        result = findings.as_inference()
        used = {"samples_used": trials.samples, "trials": len(trials.edges) - 1}
        return replace(result, parameters=result.parameters | used)
    remedy = f"Record for longer{'' if unset else ', or leave the options unset'}."
    return too_few_samples("granger", samples, channels, remedy)


def _middle(signals: Signals, samples: int) -> Signals:
    first = max(0, (len(signals.x) - samples) // 2)
    return replace(
        signals,
        x=signals.x[first:][:samples],
        inputs=None if signals.inputs is None else signals.inputs[first:][:samples],
        joins=tuple(join - first for join in signals.joins if 0 < join - first < samples),
    )


def _delay_findings(model: DelayModel, search: Search, setting: Setting, progress: Progress) -> Findings:
    """Fit some of the rows, and if noise leaves pairs open, all of them at the clearest setting."""
    samples = model.trials.samples
    rows = int(np.clip(samples // _SAMPLES_PER_ROW, PILOT_ROWS, _MOST_ROWS // 2))
    first = model.findings(setting, rows, share(progress, 1, 3))
    found = first.deviations[first.directed]
    if first.doubts or not (first.open.any() and found.size and np.median(found) < _NOISE_LIMITED):
        return first
    if search.clearest() == setting and samples // setting.spacing < 1.2 * rows:
        return first
    second = model.findings(search.clearest(), _MOST_ROWS, share(progress, 2, 3))
    return min(first, second, key=lambda findings: findings.chances.sum())
