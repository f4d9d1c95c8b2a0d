"""Functional networks of several observables and measures, and the one network that they agree on."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from analysis.errors import AnalysisError
from analysis.links.inference import as_screened, infer
from analysis.links.results import Inference
from analysis.links.scoring import pair_values
from analysis.links.similarity.method import Observed
from analysis.links.similarity.options import (
    MEASURES,
    OBSERVABLES,
    Measure,
    Observable,
    Rule,
    check_choice,
    options_of,
)
from analysis.models.wiring import adjacency, links_of
from analysis.signals.sampling import Array, Progress, no_progress, share
from analysis.signals.screening import screen

Layer = tuple[Observable, Measure]
"""An observable and a measure."""


def infer_layers(
    x: ArrayLike,
    rate_hz: float,
    *,
    measures: Sequence[Measure] = MEASURES,
    observables: Sequence[Observable] = OBSERVABLES,
    delays_s: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    bench: bool = False,
    progress: Progress = no_progress,
    **options: object,
) -> dict[Layer, Inference]:
    """Return what `infer` gives for each observable by each measure, without doing any work twice."""
    layers = {
        (observable, measure): options_of(measure, {**options, "observable": observable})
        for observable in observables
        for measure in measures
    }
    if not layers or "observable" in options:
        raise AnalysisError("Layers need a list of `measures` and a list of `observables`, neither empty.")
    screening = screen(x, rate_hz, delays_s, names, pairwise=True, bench=bench)
    if len(screening.signals.positions) < 2:
        return {
            layer: infer(x, rate_hz, chosen.measure, names=names, bench=bench)
            for layer, chosen in layers.items()
        }
    observed = Observed(screening.signals.x, rate_hz, screening.signals.delays_s)
    return {
        layer: as_screened(observed.network(chosen, share(progress, k, len(layers))), screening)
        for k, (layer, chosen) in enumerate(layers.items())
    }


def combine_layers(layers: Mapping[Layer, Inference] | Iterable[Inference], rule: Rule = "vote") -> Inference:
    """Keep the links that most layers have ("vote"), or that all have ("intersect").

    Undetermined layers have no say. A pair's score is the share of pairs that it outscores or equals,
    averaged over the layers.
    """
    check_choice("rule", rule, Rule)
    results = list(layers.values() if isinstance(layers, Mapping) else layers)
    if len({result.scores.shape for result in results}) != 1:
        raise AnalysisError("Give one or more layers, all of the same channels.")
    decided = [result for result in results if result.verdict == "ok"]
    channels = len(results[0].scores)
    votes = sum((adjacency(result.links, channels) for result in decided), np.zeros((channels, channels)))
    needed = max(1, len(decided) if rule == "intersect" else len(decided) // 2 + 1)
    return Inference(
        method="layers",
        verdict="ok" if decided else "undetermined",
        reason=None if decided else results[0].reason,
        scores=np.mean([_ranks(result.scores) for result in decided or results], axis=0),
        links=links_of(votes >= needed),
        left_out={k: why for result in results for k, why in result.left_out.items()},
        parameters={"rule": rule, "layers": len(decided), "votes_needed": needed},
    )


def _ranks(scores: Array) -> Array:
    values = np.sort(pair_values(scores))
    return np.where(scores == 0, 0, np.searchsorted(values, scores, "right") / len(values))
