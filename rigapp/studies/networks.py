"""Inferring the network of a whole recording."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from os import PathLike

import numpy as np

from analysis.links import inference
from analysis.links.pooling import Pooled, pool
from analysis.links.results import Inference
from analysis.links.scoring import best_threshold, score
from analysis.links.wiring_check import check_wiring
from analysis.models.wiring import Link, Links, adjacency, links_of
from analysis.signals.sampling import Array, Progress, no_progress
from rigapp.compute.batch import Failure, Workers
from rigapp.compute.blocks import over_blocks
from rigapp.errors import RigappError
from rigapp.formats.wirings import load_wiring
from rigapp.model.recording import Recording
from rigapp.model.scope import WHOLE, Scope
from rigapp.studies.network_results import NetworkStudy, StepNetwork
from rigapp.studies.steps import place

Truth = Links | str | PathLike[str]
"""The intended wiring: pairs of positions from 0, or a file that holds it."""


def infer(
    recording: Recording,
    method: str = "auto",
    *,
    truth: Truth | None = None,
    cut: float | None = None,
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
    **options: object,
) -> NetworkStudy:
    """Infer the network of each step, and pool the steps into one.

    `options` are the fields of `rigapp.analysis.METHODS[method].options`. `truth`, by default the recording's
    own wiring, serves only to score the result. For `cut`, see `cut_at`. `progress` is told the fraction
    done, and cancels the work by raising.
    """
    wiring = intended_links(recording, truth)
    found = over_blocks(recording, inference_of(recording, method, options), scope, workers, progress)
    study = scored(gather(recording, found, method, options), wiring)
    return study if cut is None else cut_at(study, cut)


def inference_of(
    recording: Recording, method: str, options: Mapping[str, object]
) -> Callable[..., Inference]:
    """Return `analysis.infer` with all that it may know of a recording, which leaves out the wiring."""
    return partial(
        inference.infer,
        rate_hz=recording.rate_hz,
        method=method,
        delays_s=recording.delays_s,
        names=tuple(recording.channels),
        **dict(sorted(options.items())),  # type: ignore[arg-type]
    )


def intended_links(recording: Recording, truth: Truth | None) -> list[Link] | None:
    if isinstance(truth, str | PathLike):
        truth = load_wiring(truth, recording)
    wiring = recording.wiring if truth is None else truth
    return None if wiring is None else links_of(adjacency(wiring, len(recording.channels)))


def gather(
    recording: Recording,
    found: Mapping[int, Sequence[Inference] | Failure],
    method: str,
    options: Mapping[str, object],
) -> NetworkStudy:
    """Pool the results of each step's blocks, and then the steps."""
    steps = [_step_network(recording, position, blocks, method) for position, blocks in found.items()]
    pooled = pool(steps, [step.coupling for step in steps])
    return NetworkStudy(
        path=recording.path,
        channels=recording.channels,
        simulated=recording.simulated,
        requested_method=method,
        options=dict(options),
        steps=steps,
        pooled=pooled,
        scores=_joint_scores(steps, pooled),
    )


def scored(study: NetworkStudy, truth: list[Link] | None) -> NetworkStudy:
    """Return a finished study with its scores against `truth`, and the wiring check."""
    if truth is None:
        return study
    count = len(study.channels)
    return replace(
        study,
        truth=truth,
        steps=[
            step if step.failed else replace(step, score=score(step.links, truth, count, step.scores))
            for step in study.steps
        ],
        score=score(study.links, truth, count, study.scores),
        wiring_check=None if study.functional else check_wiring(study.pooled, truth, study.channels),
    )


def cut_at(study: NetworkStudy, cut: float) -> NetworkStudy:
    """Link the pairs that score above `cut`, in place of the method's own rule.

    The whole recording is cut by `study.scores`. What was undetermined stays so.
    """
    if not math.isfinite(cut):
        raise RigappError(f"The cut must be a number, not {cut}.")
    steps = [
        replace(step, links=links_of(step.scores > cut), threshold=cut) if step.verdict == "ok" else step
        for step in study.steps
    ]
    pooled = replace(study.pooled, links=links_of(study.scores > cut) if study.verdict == "ok" else [])
    tunable = study.truth if study.score and study.score.auc is not None else None
    tuned = tunable is not None and cut == best_threshold(study.scores, tunable).threshold
    return scored(replace(study, steps=steps, pooled=pooled, cut=cut, cut_is_tuned=tuned), study.truth)


def _step_network(
    recording: Recording, position: int, blocks: Sequence[Inference] | Failure, method: str
) -> StepNetwork:
    network = partial(StepNetwork, **place(recording, position))
    if isinstance(blocks, Failure):
        return network(
            method=method,
            verdict="undetermined",
            reason=blocks.message,
            scores=np.zeros((len(recording.channels),) * 2),
            links=[],
            blocks=0,
            failed=True,
        )
    result = blocks[0] if len(blocks) == 1 else _pool_blocks(blocks)
    return network(
        blocks=len(blocks), **{each.name: getattr(result, each.name) for each in fields(Inference)}
    )


def _pool_blocks(blocks: Sequence[Inference]) -> Inference:
    pooled = pool(blocks, [1.0] * len(blocks))
    used = [blocks[k] for k in pooled.steps_used] or [each for each in blocks if each.method == pooled.method]
    return replace(
        used[0],
        verdict=pooled.verdict,
        reason=next((each.reason for each in used if each.reason), pooled.reason),
        scores=_joint_scores(blocks, pooled),
        links=pooled.links,
        threshold=None,
        strengths=pooled.strengths,
        errors=pooled.errors,
        left_out=pooled.left_out,
    )


def _joint_scores(results: Sequence[Inference], pooled: Pooled) -> Array:
    """The pooled scores, but the mean of the results' own in place of shares of votes."""
    if pooled.errors is not None or not pooled.steps_used:
        return pooled.scores
    used = [results[k] for k in pooled.steps_used]
    # Steps too weakly coupled to show a link would only add noise.
    mean: Array = np.mean([each.scores for each in [r for r in used if r.links] or used], axis=0)
    return mean
