"""How well each method does on one recording, at each step and pooled."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from analysis.errors import AnalysisError
from analysis.links.methods import METHODS
from analysis.links.scoring import best_threshold, score
from analysis.links.similarity.layers import Layer
from analysis.models.wiring import links_of
from analysis.signals.sampling import Progress, no_progress, share
from rigapp.compute.batch import Workers, workers_or_default
from rigapp.compute.blocks import chosen_steps, longest_of, stretches
from rigapp.errors import RigappError
from rigapp.model.recording import Recording
from rigapp.model.scope import WHOLE, Scope, Span
from rigapp.studies import network_figures
from rigapp.studies.channels import circuits_of
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.layering import layers
from rigapp.studies.network_presentation import method_table
from rigapp.studies.network_results import NetworkStudy, StepNetwork
from rigapp.studies.networks import Truth, infer, of_steps
from rigapp.studies.presentation import Panels, Presentation
from rigapp.studies.results import Result, about
from rigapp.studies.sweeps import Sweep
from rigapp.studies.table import AccuracyOptions
from rigapp.studies.wording import counted, named_steps

COMPARED_SAMPLES = 60_000
"""Of each step: twice the 2015 paper's, so that a long recording is quick."""

_OBSERVABLES = {
    "x": "the signals",
    "phase": "the Hilbert phases",
    "frequency": "the instantaneous frequencies",
}
_TUNED = (
    "As in Tirabassi et al. (2015), each step is cut at the threshold that best matches the intended wiring, "
    "which no blind rule can know. Beside them, auto decides blind."
)


@dataclass(frozen=True, kw_only=True)
class AccuracyStudy(Result):
    direct: dict[str, NetworkStudy]
    """By name, each method that finds direct links, with its default options."""
    similarity: dict[Layer, NetworkStudy] = field(default_factory=dict)
    data: str = "the same data"
    """What part of the recording the methods saw, in words."""
    omitted: list[str] = field(default_factory=list)
    """Each method that these data do not allow, and why."""

    @property
    def studies(self) -> dict[str, NetworkStudy]:
        return self.direct | {f"{m} of {o}": each for (o, m), each in self.similarity.items()}

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        studies = self.studies
        first = next(iter(studies.values()))
        decided = {name: each for name, each in studies.items() if each.verdict == "ok"}
        headline = f"{len(decided)} of {counted(len(studies), 'method')} reach a verdict."
        if first.truth is not None:
            exact = [name for name, each in decided.items() if each.score and not each.score.errors]
            headline += f" The intended wiring is found exactly by {', '.join(exact) or 'none'}."
        caption = (
            "CC, MI and MIOP give functional networks: they join similar signals, wired together or not."
        )
        sweep = Sweep(first.steps, self.units, against)
        return Presentation(
            headline=headline,
            sentences=[f"The methods analysed {self.data}, blind.", *self.omitted],
            items=[
                *(self._figures(sweep) if len(first.steps) > 1 else ()),
                method_table("method_results", "method", studies, caption),
            ],
        )

    def to_json(self) -> dict[str, Any]:
        names = ("channels", "simulated", "warnings", "data", "omitted")
        methods = {name: each.to_json() for name, each in self.studies.items()}
        return {"file": str(self.path), **{n: jsonable(getattr(self, n)) for n in names}, "methods": methods}

    def to_rows(self) -> list[Row]:
        return [row | {"method": name} for name, each in self.studies.items() for row in each.to_rows()]

    def _figures(self, sweep: Sweep) -> Iterator[Panels]:
        figure = partial(network_figures.accuracy, sweep=sweep)
        blind = self.direct | {m: each for (o, m), each in self.similarity.items() if o == "x"}
        caption = "Each method decides by its default rule. CC, MI and MIOP compare the signals. "
        yield figure(
            blind,
            name="methods",
            title=f"{'Every method' if len(blind) > 1 else 'The result at each step'}, blind",
            caption=caption + network_figures.BARS,
        )
        reference = {name: each for name, each in self.direct.items() if name == "auto"}
        for observable, words in _OBSERVABLES.items():
            name, title = f"similarity_{observable}", f"Similarity of {words}"
            own: dict[str, NetworkStudy] = {
                m: each for (o, m), each in self.similarity.items() if o == observable
            }
            if best := {measure: study for measure, each in own.items() if (study := _tuned(each))}:
                yield figure(
                    reference | best,
                    name=name,
                    title=f"Tuned, not blind: similarity of {words}",
                    caption=_TUNED,
                )
            elif own and observable != "x":
                yield figure(own, name=name, title=title, caption=f"{title}, by the default rule.")


def accuracy(
    recording: Recording,
    *,
    most_steps: int = AccuracyOptions.most_steps,
    truth: Truth | None = None,
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
    inferred: NetworkStudy | None = None,
) -> AccuracyStudy:
    """Infer by every method, on at most `most_steps` steps that are spread over the sweep.

    `inferred` is a result of `infer` on the same scope, whose method then need not be run again.
    """
    if most_steps < 1:
        raise RigappError(f"most_steps must be 1 or more, not {most_steps}.")
    positions = chosen_steps(recording, scope)
    chosen = _spread(recording, positions, most_steps)
    ends = _long_ends(recording, chosen, scope)
    excerpt = replace(scope, steps=chosen, leave_out=(*scope.leave_out, *ends))
    direct: dict[str, NetworkStudy] = {}
    if inferred and not (ends or inferred.options or inferred.functional or inferred.cut is not None):
        direct[inferred.requested_method] = of_steps(inferred, chosen)
    names = [name for name, method in METHODS.items() if not method.functional]
    omitted: dict[str, AnalysisError] = {}
    similarity: dict[Layer, NetworkStudy] = {}
    with workers_or_default(workers) as pool:
        running: dict[str, Any] = {"truth": truth, "scope": excerpt, "workers": pool}
        for k, name in enumerate(names):
            try:
                if (auto := direct.get("auto")) and {step.method for step in auto.steps} == {name}:
                    direct[name] = replace(auto, requested_method=name)
                elif name not in direct:
                    direct[name] = infer(
                        recording, name, progress=share(progress, k, 2 * len(names)), **running
                    )
            except AnalysisError as error:
                omitted[name] = error
        try:
            similarity = layers(recording, progress=share(progress, 1, 2), **running).layers
        except AnalysisError as error:
            omitted["the similarity measures"] = error
    if not direct and not similarity:
        raise next(iter(omitted.values()))
    steps = "each step" if chosen == positions else named_steps(chosen)
    return AccuracyStudy(
        **about(circuits_of(recording), chosen, uses_rate=False),
        failures=next(iter((*direct.values(), *similarity.values()))).failures,
        direct={name: direct[name] for name in names if name in direct},
        similarity=similarity,
        data=f"at most {COMPARED_SAMPLES} samples of {steps}" if ends else steps,
        omitted=[f"These data do not allow {name}: {error}" for name, error in omitted.items()],
    )


def _spread(recording: Recording, positions: list[int], most: int) -> list[int]:
    """Choose among the settings, more closely at the low end where links appear, and then among repeats."""
    if len(positions) <= most:
        return positions
    at_setting: dict[tuple[float, ...], list[int]] = {}
    for k in positions:
        step = recording.steps[k]
        at_setting.setdefault((step.coupling or 0, step.tap or 0, *step.settings.values()), []).append(k)
    groups = [at_setting[setting] for setting in sorted(at_setting)]
    count = min(len(groups), most)
    # Each is at least one past the one before.
    places = np.arange(count) + (np.linspace(0, 1, count) ** 2 * (len(groups) - count)).round().astype(int)
    return sorted(k for place in places for k in groups[place][: most // count])


def _long_ends(recording: Recording, positions: list[int], scope: Scope) -> list[Span]:
    """The spans that narrow each long step to the start of its longest stretch."""
    spans = []
    for position in positions:
        kept = stretches(recording, position, scope.leave_out)
        if sum(stop - start for start, stop in kept) > COMPARED_SAMPLES:
            start, stop = longest_of(kept)
            spans.append(Span(min(stop, start + COMPARED_SAMPLES) / recording.rate_hz, math.inf, position))
            spans += [Span(0, start / recording.rate_hz, position)] if start else []
    return spans


def _tuned(study: NetworkStudy) -> NetworkStudy | None:
    """Cut each step where it best matches the true wiring, as the 2015 paper does. That is no inference.

    None without a wiring that has both links and pairs without.
    """
    truth, count = study.truth, len(study.channels)
    if not truth or len(truth) == math.comb(count, 2):
        return None

    def at_best(step: StepNetwork) -> StepNetwork:
        links = links_of(step.scores > best_threshold(step.scores, truth).threshold)
        return replace(step, verdict="ok", links=links, score=score(links, truth, count))

    return replace(study, steps=[step if step.failed else at_best(step) for step in study.steps])
