"""Inferring the network of a whole recording."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from os import PathLike
from typing import Any, TypeVar

import numpy as np

from analysis.errors import AnalysisError
from analysis.links import inference
from analysis.links.labels import nominal_strength_per_s
from analysis.links.methods import METHODS
from analysis.links.pooling import Pooled, pool
from analysis.links.results import Inference
from analysis.links.scoring import Score, best_threshold, score
from analysis.links.wiring_check import check_wiring
from analysis.models.wiring import MAIN_LAYER, Links, Wiring, adjacency, links_of
from analysis.signals.sampling import Array, Progress, no_progress
from rigapp.compute.batch import Failure, Task, Workers, workers_or_default
from rigapp.compute.blocks import block_samples, blocks, chosen_steps, each_block, some_usable
from rigapp.errors import RigappError
from rigapp.model.recording import Recording
from rigapp.model.scope import WHOLE, Scope
from rigapp.studies.block_inference import infer_block, infer_block_with_y
from rigapp.studies.channels import circuits_of, is_bench, with_drives, with_y
from rigapp.studies.network_results import NetworkStudy, StepNetwork
from rigapp.studies.results import about, failed_steps
from rigapp.studies.steps import place

Truth = Links | str | PathLike[str]
"""The intended wiring: pairs of positions from 0, a `Wiring`, or a file that holds it."""
Found = Mapping[int, Sequence[Inference] | Failure]
"""By a step's position, the results of its blocks."""
Together = Mapping[tuple[int, ...], Inference]
"""By the positions of steps at one setting, the result of fitting them as trials."""
_Network = TypeVar("_Network", bound=Inference)

_EXCERPT_SAMPLES = 10_000
_POOLED_FIELDS = (
    *("links", "sure_links", "open_pairs", "directed_links", "ruled_out"),
    *("lags_s", "p_values", "strengths", "errors", "left_out"),
)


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
    refuse_too_wide(recording, scope, method, options)
    signals, analyse = inference_of(recording, method, options)
    settings = [_setting(recording, k) for k in scope.positions(len(recording.steps))]
    alone = 1.0 if len(set(settings)) == len(settings) else 0.7
    cost = 0.2 if method == "cc" else 1.0
    with workers_or_default(workers) as pool:
        found = each_block(signals, analyse, scope, pool, lambda done: progress(alone * done), cost)
        trials = _trials(signals, found, scope)
        tasks = [
            Task(analyse, [(signals.steps[k], *block) for k in steps for block in blocks(signals, k, scope)])
            for steps in trials
        ]
        fits = pool.map(tasks, lambda done: progress(alone + (1 - alone) * done))
    together = {steps: fit for steps, fit in zip(trials, fits, strict=True) if _improves(fit, steps, found)}
    if not together:
        some_usable(found)
    study = scored(gather(recording, found, method, options, together), wiring)  # type: ignore[arg-type]
    return study if cut is None else cut_at(study, cut)


def refuse_too_wide(recording: Recording, scope: Scope, method: str, options: Mapping[str, object]) -> None:
    """So that a limit on the channels is met once, and not after each step has been read."""
    circuits = circuits_of(recording)
    steps = [circuits.steps[k] for k in chosen_steps(circuits, scope)]
    samples = int(min(*(step.samples for step in steps), block_samples(circuits, scope) / 2))
    tried = [steps[k] for k in sorted({0, len(steps) // 2, len(steps) - 1})]
    excerpts = (step.read(0, min(step.samples, _EXCERPT_SAMPLES)) for step in tried)
    inference.check_size((samples, len(circuits.channels)), excerpts, recording.rate_hz, method, **options)


def inference_of(
    recording: Recording, method: str, options: Mapping[str, object]
) -> tuple[Recording, Callable[..., Inference]]:
    """Return the channels to read, and `analysis.infer` with all that it may know: never the wiring."""
    signals, drives = with_drives(recording)
    circuits = circuits_of(recording)
    both = with_y(recording) if method in ("auto", "circuit") else None
    y_delays_s = both.delays_s[-len(circuits.channels) :] if both and both.delays_s else None
    return both or signals, partial(
        partial(infer_block_with_y, y_delays_s=y_delays_s) if both else infer_block,
        drives=drives,
        rate_hz=recording.rate_hz,
        method=method,
        delays_s=circuits.delays_s,
        names=tuple(circuits.channels),
        bench=is_bench(recording),
        **dict(sorted(options.items())),  # type: ignore[arg-type]
    )


def intended_links(recording: Recording, truth: Truth | None) -> Wiring | None:
    circuits = circuits_of(recording)
    if isinstance(truth, str | PathLike):
        from rigapp.formats.wirings import load_wiring

        truth = load_wiring(truth, circuits)
    if (links := circuits.wiring if truth is None else truth) is None:
        return None
    pairs = links_of(adjacency(links, len(circuits.channels)))
    return links if isinstance(links, Wiring) else Wiring(pairs)


def gather(
    recording: Recording,
    found: Found,
    method: str,
    options: Mapping[str, object],
    together: Together | None = None,
) -> NetworkStudy:
    """Pool the results of each step's blocks, and then the steps."""
    recording = circuits_of(recording)
    steps = [_step_network(recording, position, blocks, method) for position, blocks in found.items()]
    evidence: list[Inference] = list(steps)
    places = {step.position: k for k, step in enumerate(steps)}
    for positions, fit in (together or {}).items():
        # The joint fit stands in for each of its trials, with errors that give its own again when pooled.
        shared = replace(fit, errors=None if fit.errors is None else fit.errors * math.sqrt(len(positions)))
        for k in map(places.__getitem__, positions):
            steps[k], evidence[k] = replace(steps[k], trials=len(positions), failed=False), shared
    repool = partial(_pool_steps, controls=_layer_controls(recording), known=_pooling(recording, steps))
    pooled, common = repool(steps, evidence), about(recording, found)
    common["warnings"][:0] = pooled.warnings
    return NetworkStudy(
        **common,
        repool=repool,
        failures=failed_steps({k: found[k] for k in found if steps[places[k]].failed}),
        requested_method=method,
        options=dict(options),
        bench=is_bench(recording),
        steps=steps,
        pooled=pooled,
        scores=_joint_scores(evidence, pooled),
    )


def network_of(recording: Recording, result: Inference) -> NetworkStudy:
    """The study of a recording's first step, whose network has been inferred already."""
    return scored(gather(recording, {0: [result]}, result.method, {}), intended_links(recording, None))


def of_steps(study: NetworkStudy, positions: Collection[int]) -> NetworkStudy:
    """The network that only these of a study's steps give, by the method's own rule."""
    if len(steps := [step for step in study.steps if step.position in positions]) == len(study.steps):
        return study
    steps = [replace(step, trials=1) for step in steps]
    pooled = study.repool(steps, steps)
    fewer = replace(study, steps=steps, pooled=pooled, scores=_joint_scores(steps, pooled), score=None)
    return scored(fewer, study.truth)


def scored(study: NetworkStudy, truth: Wiring | None) -> NetworkStudy:
    """Return a finished study with its scores against `truth`, and the wiring check."""
    if truth is None:
        return study
    steps = [step if step.failed else replace(step, score=_score(step, truth)) for step in study.steps]
    return _checked(replace(study, truth=truth, steps=steps))


def tuned_cut(study: NetworkStudy) -> float | None:
    """The threshold that best matches the intended wiring, where that has links and pairs without."""
    if study.truth and study.score and study.score.auc is not None:
        return best_threshold(study.scores, study.truth).threshold
    return None


def cut_at(study: NetworkStudy, cut: float) -> NetworkStudy:
    """Link the pairs that score above `cut`, in place of the method's own rule, also at each step.

    The whole recording is cut by `study.scores`. What was undetermined stays so.
    """
    steps = [
        replace(_above(step, step.scores, cut), threshold=cut) if step.verdict == "ok" else step
        for step in study.steps
    ]
    return scored(replace(pooled_cut_at(study, cut), steps=steps), study.truth)


def pooled_cut_at(study: NetworkStudy, cut: float) -> NetworkStudy:
    """As `cut_at`, but the steps stay as they are, so that a drag can be followed however many they are."""
    if not math.isfinite(cut):
        raise RigappError(f"The cut must be a number, not {cut}.")
    pooled = _above(study.pooled, study.scores, cut) if study.verdict == "ok" else study.pooled
    return _checked(replace(study, pooled=pooled, cut=cut, cut_is_tuned=cut == tuned_cut(study)))


def _above(result: _Network, scores: Array, cut: float) -> _Network:
    """The method's bound on the other pairs holds for its own rule only."""
    return replace(result, links=links_of(scores > cut), ruled_out=None)


def _checked(study: NetworkStudy) -> NetworkStudy:
    if (truth := study.truth) is None:
        return study
    check = None if study.functional else check_wiring(study.pooled, truth, study.channels, bench=study.bench)
    return replace(study, score=_score(study, truth), wiring_check=check)


def _score(result: NetworkStudy | StepNetwork, truth: Wiring) -> Score:
    if result.score:  # Another cut leaves the AUC as it is.
        return replace(score(result.sure_links, truth, len(result.scores)), auc=result.score.auc)
    return score(result.sure_links, truth, len(result.scores), result.scores)


def _setting(recording: Recording, position: int) -> object:
    step = recording.steps[position]
    return position if step.doubt else (step.tap, *step.settings.items())


def _trials(recording: Recording, found: Found, scope: Scope) -> list[tuple[int, ...]]:
    """The steps that repeat one setting and gain by one fit to all, in groups that fit into a block.

    Measured strengths are pooled by their errors, which is as good as one fit, and similarities by a vote.
    """
    repeats: dict[object, list[int]] = {}
    for k, result in found.items():
        if not isinstance(result, Failure) or isinstance(result.error, AnalysisError):
            repeats.setdefault(_setting(recording, k), []).append(k)
    groups = []
    for steps in repeats.values():
        usable = {k: result[0] for k in steps if not isinstance(result := found[k], Failure)}
        if usable and all(r.errors is not None or METHODS[r.method].functional for r in usable.values()):
            continue
        # If no step can be analysed alone, they may all be too short. Otherwise one that fails is spoiled.
        steps = list(usable) or steps
        at_once = int(block_samples(recording, scope) // max(recording.steps[k].samples or 1 for k in steps))
        parts = np.array_split(steps, math.ceil(len(steps) / max(at_once, 1)))
        groups += [tuple(part.tolist()) for part in parts if len(part) > 1]
    return groups


def _improves(fit: Inference | Failure, steps: Sequence[int], found: Found) -> bool:
    """Steps with no label may differ in their coupling. One model then fails where each alone is decided."""
    if isinstance(fit, Failure):
        return False
    alone = [block for k in steps if not isinstance(blocks := found[k], Failure) for block in blocks]
    return fit.verdict == "ok" or 2 * sum(bool(block.links) for block in alone) <= len(alone)


def _pooling(recording: Recording, steps: Sequence[StepNetwork]) -> dict[str, Any]:
    """What `pool` needs to know of the bench, in order to check the steps' labels."""
    known: dict[str, Any] = {"names": recording.channels}
    if recording.log:
        known["equal_links"] = recording.log.equal_links
    if sizes := [step.coupling / step.tap for step in steps if step.coupling and step.tap]:
        known["tap_size"] = min(sizes)
    # With one coupling, a wrong label cannot be told from a bench of other parts.
    if recording.log and len({step.coupling for step in steps if step.coupling}) > 1:
        known["strength_per_coupling"] = nominal_strength_per_s(steps)
    return known


def _layer_controls(recording: Recording) -> dict[str, tuple[str, ...]]:
    """The controls whose product is the K of a layer: its bank, and the switch that connects it, if any."""
    switches = recording.layer_switches
    return {
        layer if layer in switches else control: (control, switches[layer])
        if layer in switches
        else (control,)
        for layer, control in (recording.layer_controls or {MAIN_LAYER: MAIN_LAYER}).items()
    }


def _pool_steps(
    steps: Sequence[StepNetwork],
    evidence: Sequence[Inference],
    controls: Mapping[str, Sequence[str]],
    known: Mapping[str, Any],
) -> Pooled:
    def coupling(step: StepNetwork, factors: Sequence[str]) -> float | None:
        labelled = not step.doubt and step.settings.keys() >= set(factors)
        return math.prod(step.settings[name] for name in factors) if labelled else None

    couplings = {name: [coupling(step, factors) for step in steps] for name, factors in controls.items()}
    return pool(evidence, couplings, step_numbers=[step.position + 1 for step in steps], **known)


def _step_network(
    recording: Recording, position: int, blocks: Sequence[Inference] | Failure, method: str
) -> StepNetwork:
    network = partial(StepNetwork, **place(recording, position), doubt=recording.steps[position].doubt)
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
        threshold=None,
        **{name: getattr(pooled, name) for name in _POOLED_FIELDS},
    )


def _joint_scores(results: Sequence[Inference], pooled: Pooled) -> Array:
    """The pooled scores, but the mean of the results' own in place of shares of votes."""
    if pooled.errors is not None or not pooled.steps_used:
        return pooled.scores
    used = [results[k] for k in pooled.steps_used]
    # Steps too weakly coupled to show a link would only add noise.
    mean: Array = np.mean([each.scores for each in [r for r in used if r.links] or used], axis=0)
    return mean
