"""All that a report says of one recording: its network, health and synchrony, and the other methods."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from analysis.errors import AnalysisError
from analysis.functional.layers import Layer
from analysis.methods import METHODS
from analysis.scoring import Links
from analysis.signals import Progress, no_progress
from rigapp.recording import Recording
from rigapp.studies.batch import Workers, workers_or_default
from rigapp.studies.blocks import stretches
from rigapp.studies.channel_health import ChannelHealth, channel_health
from rigapp.studies.documents import Row
from rigapp.studies.layering import layers
from rigapp.studies.network_results import NetworkStudy
from rigapp.studies.networks import infer
from rigapp.studies.scope import WHOLE, Scope, Span
from rigapp.studies.synchronisation import SynchronyStudy, synchrony

Result = TypeVar("Result")

COMPARED_SAMPLES = 60_000
"""Of each step, to compare the methods: twice the 2015 paper's, so that a long recording is quick."""


@dataclass(frozen=True, kw_only=True)
class Survey:
    recording: Recording
    scope: Scope
    network: NetworkStudy
    health: list[ChannelHealth]
    synchrony: SynchronyStudy | None
    direct: dict[str, NetworkStudy] = field(default_factory=dict)
    """By name, each method that finds direct links, with its default options."""
    layers: dict[Layer, NetworkStudy] = field(default_factory=dict)
    excerpted: bool = False
    """True if `direct` and `layers` saw only `COMPARED_SAMPLES` of some step."""
    omitted: list[str] = field(default_factory=list)
    """Each analysis that these data do not allow, and why."""

    @property
    def failures(self) -> list[str]:
        return self.network.failures

    def to_json(self) -> dict[str, Any]:
        return self.network.to_json()

    def to_rows(self) -> list[Row]:
        return self.network.to_rows()


def survey(
    recording: Recording,
    method: str = "auto",
    *,
    truth: Links | None = None,
    cut: float | None = None,
    brief: bool = False,
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
    **options: object,
) -> Survey:
    """Infer as `rigapp.infer` does, and gather the evidence. `brief` skips the comparison of methods."""
    others = [] if brief else [name for name, entry in METHODS.items() if not entry.functional]
    # About how long each part takes: the network, health, synchrony, each other method, and the layers.
    parts = _parts(progress, [1, 0.2, 0.2, *[1] * len(others), *[8] * (not brief)])
    omitted: list[str] = []
    with workers_or_default(workers) as pool:

        def attempt(name: str, study: Callable[..., Result], within: Scope) -> Result | None:
            try:
                return study(recording, scope=within, workers=pool, progress=next(parts))
            except AnalysisError as error:
                omitted.append(f"{name}: {error}")
                return None

        network = infer(
            recording,
            method,
            truth=truth,
            cut=cut,
            scope=scope,
            workers=pool,
            progress=next(parts),
            **options,
        )
        usable = [step.position for step in network.steps if not step.failed]
        health = channel_health(recording, usable, scope, pool, next(parts))
        synchronised = attempt("Synchrony", synchrony, scope)
        excerpt = _excerpt(recording, usable, scope)
        same = excerpt == scope and not options and cut is None
        direct = {
            name: network
            if same and name == method
            else attempt(f"Method {name}", partial(infer, method=name, truth=network.truth), excerpt)
            for name in others
        }
        layered = None if brief else attempt("Similarity", partial(layers, truth=network.truth), excerpt)
    return Survey(
        recording=recording,
        scope=scope,
        network=network,
        health=health,
        synchrony=synchronised,
        direct={name: study for name, study in direct.items() if study},
        layers=layered.layers if layered else {},
        excerpted=excerpt != scope,
        omitted=omitted,
    )


def _excerpt(recording: Recording, positions: list[int], scope: Scope) -> Scope:
    """Narrow the scope of each long step to the start of its longest stretch."""
    spans = []
    for position in positions:
        kept = stretches(recording, position, scope.leave_out)
        if sum(stop - start for start, stop in kept) > COMPARED_SAMPLES:
            start, stop = max(kept, key=lambda stretch: stretch[1] - stretch[0])
            spans.append(Span(min(stop, start + COMPARED_SAMPLES) / recording.rate_hz, math.inf, position))
            spans += [Span(0, start / recording.rate_hz, position)] if start else []
    return replace(scope, leave_out=(*scope.leave_out, *spans)) if spans else scope


def _parts(progress: Progress, weights: list[float]) -> Iterator[Progress]:
    def advance(part: int, fraction: float) -> None:
        progress((sum(weights[:part]) + fraction * weights[part]) / sum(weights))

    return (partial(advance, part) for part in range(len(weights)))
