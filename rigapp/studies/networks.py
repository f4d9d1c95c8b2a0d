"""Inferring the network of a whole recording."""

from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import partial

import numpy as np

from analysis import inference
from analysis.pooling import pool
from analysis.results import Inference, Link, links_of
from analysis.scoring import Links, adjacency, score
from analysis.signals import Array, Progress, no_progress
from analysis.wiring_check import check_wiring
from rigapp.recording import Recording, Step
from rigapp.studies.batch import Failure, Workers
from rigapp.studies.blocks import Span, over_blocks
from rigapp.studies.network_results import NetworkStudy, StepNetwork

__all__ = ["NetworkStudy", "StepNetwork", "gather", "infer", "mean_scores"]


def infer(
    recording: Recording,
    method: str = "auto",
    *,
    truth: Links | None = None,
    leave_out: Sequence[Span] = (),
    block_s: float | None = None,
    workers: Workers | None = None,
    progress: Progress = no_progress,
    **options: object,
) -> NetworkStudy:
    """Infer the network of each step, and pool the steps into one.

    `options` are the fields of `rigapp.analysis.METHODS[method].options`. `truth`, by default the recording's
    own wiring, serves only to score the result. A long step is analysed in blocks of at most `block_s`.
    `progress` is told the fraction done, and cancels the work by raising.
    """
    analyse = partial(
        inference.infer,
        rate_hz=recording.rate_hz,
        method=method,
        delays_s=recording.delays_s,
        names=tuple(recording.channels),
        **options,
    )
    wiring = intended_links(recording, truth)
    found = over_blocks(
        recording, analyse, leave_out=leave_out, block_s=block_s, workers=workers, progress=progress
    )
    return gather(recording, found, method, options, wiring)


def intended_links(recording: Recording, truth: Links | None) -> list[Link] | None:
    wiring = recording.wiring if truth is None else truth
    return None if wiring is None else links_of(adjacency(wiring, len(recording.channels)))


def gather(
    recording: Recording,
    found: Sequence[Sequence[Inference] | Failure],
    method: str,
    options: dict[str, object],
    truth: list[Link] | None,
) -> NetworkStudy:
    """Pool the results of each step's blocks, then the steps, and only then score them."""
    count = len(recording.channels)
    steps = [
        _step_network(step, blocks, method, count)
        for step, blocks in zip(recording.steps, found, strict=True)
    ]
    analysed = [step for step in steps if not step.failed]
    study = NetworkStudy(
        path=recording.path,
        channels=recording.channels,
        simulated=recording.simulated,
        requested_method=method,
        options=options,
        steps=steps,
        pooled=pool(steps, [step.coupling for step in steps]),
    )
    if truth is None:
        return study
    return replace(
        study,
        truth=truth,
        steps=[
            step if step.failed else replace(step, score=score(step.links, truth, count, step.scores))
            for step in steps
        ],
        score=score(study.links, truth, count, mean_scores(analysed)),
        wiring_check=None if study.functional else check_wiring(study.pooled, truth, recording.channels),
    )


def mean_scores(results: Sequence[Inference]) -> Array:
    """The scores averaged over the results that found links, or over all if none did."""
    mean: Array = np.mean([each.scores for each in [r for r in results if r.links] or results], axis=0)
    return mean


def _step_network(
    step: Step, blocks: Sequence[Inference] | Failure, method: str, channels: int
) -> StepNetwork:
    network = partial(StepNetwork, tap=step.tap, coupling=step.coupling)
    if isinstance(blocks, Failure):
        return network(
            method=method,
            verdict="undetermined",
            reason=blocks.message,
            scores=np.zeros((channels, channels)),
            links=[],
            blocks=0,
            failed=True,
        )
    result = blocks[0] if len(blocks) == 1 else _pool_blocks(blocks, step.coupling)
    return network(
        blocks=len(blocks), **{each.name: getattr(result, each.name) for each in fields(Inference)}
    )


def _pool_blocks(blocks: Sequence[Inference], coupling: float | None) -> Inference: ...
