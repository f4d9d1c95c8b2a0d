"""All that a report says of one recording: its network, health and synchrony, and the other methods."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from analysis.errors import AnalysisError
from analysis.links.methods import METHODS
from analysis.links.similarity.layers import Layer
from analysis.signals.sampling import Progress, no_progress
from rigapp.compute.batch import Workers, workers_or_default
from rigapp.compute.blocks import longest_of, stretches
from rigapp.model.recording import Recording
from rigapp.model.scope import WHOLE, Scope, Span
from rigapp.studies.channel_health import ChannelHealth, channel_health
from rigapp.studies.documents import Row
from rigapp.studies.layering import layers
from rigapp.studies.network_results import NetworkStudy
from rigapp.studies.networks import Truth, infer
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
    compared_samples: int | None = None
    """The most that `direct` and `layers` saw of a step, where that is not all of it."""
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
    truth: Truth | None = None,
    cut: float | None = None,
    brief: bool = False,
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
    **options: object,
) -> Survey:
    """Infer as `rigapp.infer` does, and gather the evidence. `brief` skips the comparison of methods."""
    others = [] if brief else [name for name, entry in METHODS.items() if not entry.functional]
    # About how long each part takes, where one inference is 1.
    weights = {"Network": 1, "Health": 0.2, "Synchrony": 0.2, "Similarity": 8 * (not brief)}
    weights |= {f"Method {name}": 1 for name in others}
    part = _parts(progress, weights)
    omitted: list[str] = []
    with workers_or_default(workers) as pool:

        def attempt(name: str, study: Callable[..., Result], within: Scope) -> Result | None:
            try:
                return study(recording, scope=within, workers=pool, progress=part(name))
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
            progress=part("Network"),
            **options,
        )
        usable = [step.position for step in network.steps if not step.failed]
        health = channel_health(recording, usable, scope, pool, part("Health"))
        synchronised = attempt("Synchrony", synchrony, scope)
        excerpt = _excerpt(recording, usable, scope)
        direct = {
            name: attempt(f"Method {name}", partial(infer, method=name, truth=network.truth), excerpt)
            if name != method or options or cut is not None or excerpt != scope
            else network
            for name in others
        }
        layered = None if brief else attempt("Similarity", partial(layers, truth=network.truth), excerpt)
    progress(1.0)
    return Survey(
        recording=recording,
        scope=scope,
        network=network,
        health=health,
        synchrony=synchronised,
        direct={name: study for name, study in direct.items() if study},
        layers=layered.layers if layered else {},
        compared_samples=None if excerpt == scope else COMPARED_SAMPLES,
        omitted=omitted,
    )


def _excerpt(recording: Recording, positions: list[int], scope: Scope) -> Scope:
    """Narrow the scope of each long step to the start of its longest stretch."""
    spans = []
    for position in positions:
        kept = stretches(recording, position, scope.leave_out)
        if sum(stop - start for start, stop in kept) > COMPARED_SAMPLES:
            start, stop = longest_of(kept)
            spans.append(Span(min(stop, start + COMPARED_SAMPLES) / recording.rate_hz, math.inf, position))
            spans += [Span(0, start / recording.rate_hz, position)] if start else []
    return replace(scope, leave_out=(*scope.leave_out, *spans)) if spans else scope


def _parts(progress: Progress, weights: dict[str, float]) -> Callable[[str], Progress]:
    """Return a function that gives the `Progress` of each named part."""
    done: dict[str, float] = {}

    def advance(name: str, fraction: float) -> None:
        done[name] = fraction * weights[name]
        progress(sum(done.values()) / sum(weights.values()))

    return lambda name: partial(advance, name)
