"""One functional network from several layers: each an observable compared by a measure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from analysis.links.results import Inference
from analysis.links.similarity.layers import Layer, combine_layers, infer_layers
from analysis.links.similarity.options import MEASURES, OBSERVABLES, Measure, Observable, Rule
from analysis.models.wiring import adjacency
from analysis.signals.sampling import Progress, no_progress
from rigapp.compute.batch import Failure, Workers
from rigapp.compute.blocks import over_blocks
from rigapp.model.recording import Recording, Volts
from rigapp.model.scope import WHOLE, Scope
from rigapp.studies import network_figures
from rigapp.studies.channels import circuits_of, is_bench
from rigapp.studies.documents import jsonable
from rigapp.studies.network_presentation import method_table
from rigapp.studies.network_results import NetworkStudy
from rigapp.studies.networks import Truth, gather, intended_links, refuse_too_wide, scored
from rigapp.studies.presentation import Axis, Matrix, Presentation


@dataclass(frozen=True, kw_only=True)
class LayeredStudy(NetworkStudy):
    """The network that the layers agree on, at each step and pooled."""

    layers: dict[Layer, NetworkStudy]
    """The network of each layer by itself."""

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        named = self._named
        votes = Matrix(
            name="votes",
            title="Networks that have each link",
            caption="A dot marks a link of the combined network.",
            nodes=self.channels,
            values=np.sum(
                [adjacency(each.links, len(self.channels)) for each in named.values()], axis=0, dtype=float
            ),
            quantity=Axis("Networks", limits=(0, len(named))),
            marked=[cell for link in self.links for cell in (link, link[::-1])],
        )
        graphs = [
            replace(
                network_figures.graph(each.pooled, self.channels, self.truth),
                name=name,
                title=name,
                detail=True,
            )
            for name, each in named.items()
        ]
        shown = super().show(step, against)
        network, *others = shown.items
        return replace(
            shown, items=[network, votes, *others, method_table("layers", "measure", named), *graphs]
        )

    def in_words(self) -> Presentation:
        shown = super().in_words()
        return replace(shown, items=[*shown.items, method_table("layers", "measure", self._named)])

    @property
    def _named(self) -> dict[str, NetworkStudy]:
        return {f"{measure} of {observable}": each for (observable, measure), each in self.layers.items()}

    def to_json(self) -> dict[str, Any]:
        layers = [
            {"observable": observable, "measure": measure}
            | {name: jsonable(getattr(study, name)) for name in ("verdict", "reason", "links", "score")}
            | {"steps": [{"verdict": step.verdict, "links": jsonable(step.links)} for step in study.steps]}
            for (observable, measure), study in self.layers.items()
        ]
        return super().to_json() | {"layers": layers}


def layers(
    recording: Recording,
    measures: Sequence[Measure] = MEASURES,
    observables: Sequence[Observable] = OBSERVABLES,
    rule: Rule = "vote",
    *,
    truth: Truth | None = None,
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> LayeredStudy:
    """Keep the links that most layers find (`rule="vote"`), or that all do ("intersect").

    `options`, such as `threshold`, are those of the methods cc, mi and miop, and hold for every layer.
    """
    wiring, recording = intended_links(recording, truth), circuits_of(recording)
    refuse_too_wide(recording, scope, "mi", options)
    analyse = partial(
        _of_block,
        rule=rule,
        rate_hz=recording.rate_hz,
        delays_s=recording.delays_s,
        names=tuple(recording.channels),
        bench=is_bench(recording),
        measures=tuple(measures),
        observables=tuple(observables),
        **dict(sorted(options.items())),
    )
    found = over_blocks(recording, analyse, scope, workers, progress)

    def study_of(layer: Layer | None, method: str, given: dict[str, object]) -> NetworkStudy:
        own = {
            k: each if isinstance(each, Failure) else [b[layer] for b in each] for k, each in found.items()
        }
        return scored(gather(recording, own, method, given | options), wiring)

    return LayeredStudy(
        **vars(study_of(None, "layers", {"measures": measures, "observables": observables, "rule": rule})),
        layers={(o, m): study_of((o, m), m, {"observable": o}) for o in observables for m in measures},
    )


def _of_block(
    x: Volts, rule: Rule, progress: Progress = no_progress, **settings: Any
) -> dict[Layer | None, Inference]:
    found = infer_layers(x, progress=progress, **settings)
    return dict([(None, combine_layers(found, rule)), *found.items()])
