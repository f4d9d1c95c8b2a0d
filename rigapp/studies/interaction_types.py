"""Whether the oscillators of a recording are coupled in pairs, in threes or both, step by step."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from analysis.higher_order import inference
from analysis.higher_order.blocks import join_blocks
from analysis.higher_order.equations import undetermined
from analysis.higher_order.results import Interactions
from analysis.higher_order.statistics import Couplings
from analysis.signals.sampling import Progress, no_progress
from analysis.signals.screening import screen
from rigapp.compute.batch import Failure, Workers
from rigapp.compute.blocks import over_blocks
from rigapp.model.recording import Recording, Volts
from rigapp.model.scope import WHOLE, Scope
from rigapp.studies.channels import circuits_of, is_bench
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.presentation import Axis, Edge, Figure, Graph, Presentation, Table
from rigapp.studies.results import Result, about, failed_steps, left_out_sentences
from rigapp.studies.steps import AtStep, place, step_table
from rigapp.studies.sweeps import Sweep

BLOCK_VALUES = 20_000_000
"""Weak couplings show only in a long stretch, so blocks are five times those of link inference."""
COUPLING_COLUMNS = ("on", "from", "and", "weight", "unit", "confidence")
_Block = tuple[Interactions, int, dict[int, str]]
"""The couplings of one stretch, its samples, and the channels left out."""
_KINDS = ("pairwise", "three_body")


@dataclass(frozen=True, kw_only=True)
class StepInteractions(Interactions, AtStep):
    """The couplings of one step."""

    blocks: int
    """How many separate stretches were analysed and joined. With none, the step failed."""
    left_out: dict[int, str] = field(default_factory=dict)
    """Channels that took no part, each with the reason."""

    def summary(self) -> str:
        if self.type == "undetermined":
            return f"Undetermined. {self.reason}"
        if self.type == "none":
            return f"None: {self.method} finds no coupling beyond chance."
        return (
            f"{self.type.capitalize()}: {len(self.pairwise)} pairwise and {len(self.three_body)} three-body "
            f"couplings, by {self.method}. The Z-test's verdict is {self.dominant} (Z = {self.z:.1f})."
        )


@dataclass(frozen=True, kw_only=True)
class InteractionStudy(Result):
    """The interaction type and the couplings of each step of a recording."""

    requested_method: str
    steps: list[StepInteractions]

    @property
    def method(self) -> str:
        """The method that gave the result: for `auto`, the one that it chose at most steps."""
        return Counter(step.method for step in self.steps if step.blocks).most_common(1)[0][0]

    @property
    def richest_step(self) -> StepInteractions:
        """The decided step with the most couplings, or the first step if none is decided."""
        return max(self.steps, key=lambda s: (s.type != "undetermined", len(s.pairwise) + len(s.three_body)))

    def step_at(self, position: int | None) -> StepInteractions:
        return next((step for step in self.steps if step.position == position), self.richest_step)

    def to_json(self) -> dict[str, Any]:
        return {
            "file": str(self.path),
            "channels": self.channels,
            "simulated": self.simulated,
            "warnings": self.warnings,
            "method": self.method,
            "requested_method": self.requested_method,
            "steps": [
                jsonable(step)
                | {"dominant": step.dominant, "z": step.z, "probabilities": [*step.probabilities]}
                for step in self.steps
            ],
        }

    def to_rows(self) -> list[Row]:
        """One row for each step."""
        rows = []
        for step in self.steps:
            counts = {
                "dominant": step.dominant,
                "pairwise": len(step.pairwise),
                "three_body": len(step.three_body),
                "z": step.z,
            }
            rows.append(
                {
                    **step.first_columns(self.path),
                    "method": step.method,
                    "verdict": step.type if step.blocks else "failed",
                    **(dict.fromkeys(counts) if step.type == "undetermined" else counts),
                    "reason": step.reason,
                }
            )
        return rows

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        shown = self.step_at(step)
        rows, several = self.to_rows(), len(self.steps) > 1
        figure = Graph(
            name="hypergraph",
            title=f"{shown.type.capitalize()}, by {shown.method}",
            caption="Arrows are pairwise couplings. Triangles are three-body ones, and act at the dot.",
            nodes=self.channels,
            edges=hyperedges(shown),
        )
        items: list[Table | Figure] = [figure]
        if several:
            counts = {k.replace("_", "-"): np.array([row[k] for row in rows], float) for k in _KINDS}
            sweep = Sweep(self.steps, self.units, against)
            columns = {name: name for name in ("verdict", "dominant", *_KINDS, "reason")}
            items += [
                sweep.figure("counts", Axis("Couplings"), counts, title="Couplings found at each step"),
                step_table(rows, self.steps, columns),
            ]
        if listed := coupling_rows(shown, self.channels):
            items.append(Table(name="couplings", title="Couplings", header=COUPLING_COLUMNS, rows=listed))
        sentences = [f"Step {shown.position + 1} has the most couplings. Choose one step to see its own."] * (
            several and step is None and shown.type != "undetermined"
        )
        if shown.harmonics:
            sentences.append(
                "The couplings have lags or higher harmonics. Each weight is that of the strongest part."
            )
            parts = [
                [" ".join(self.channels[k] for k in each.nodes), each.order, each.amplitude, each.lag_rad]
                for each in shown.harmonics
            ]
            header = ["coupling", "harmonic", "amplitude", "lag_rad"]
            items.append(Table(name="harmonics", title="Harmonics", header=header, rows=parts))
        return Presentation(
            headline=shown.summary(),
            sentences=[
                *left_out_sentences({each.position: each.left_out for each in self.steps}),
                *sentences,
            ],
            items=items,
            doubtful=shown.type == "undetermined",
        )


def interactions(
    recording: Recording,
    method: str = "auto",
    *,
    phases: bool = False,
    harmonics: int | None = None,
    phase_lags: bool | None = None,
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> InteractionStudy:
    """Infer the interaction type of each step. `phases` says that the channels are phases in radians.

    `harmonics` and `phase_lags` are those of `rigapp.analysis.interactions`.
    """
    recording = circuits_of(recording)
    rate_hz, count = recording.rate_hz, len(recording.channels)
    inference.check_oscillators(count)
    options: dict[str, Any] = {"method": method, "harmonics": harmonics, "phase_lags": phase_lags}
    if not phases:
        options |= {
            "delays_s": recording.delays_s,
            "names": tuple(recording.channels),
            "bench": is_bench(recording),
        }
    analyse = partial(_of_phases if phases else _of_signals, rate_hz=rate_hz, **options)
    scope = replace(scope, block_s=scope.block_s or BLOCK_VALUES / count / rate_hz)
    found = over_blocks(recording, analyse, scope, workers, progress)
    steps = []
    for position, blocks in found.items():
        if isinstance(blocks, Failure):
            result, blocks = undetermined(method, count, blocks.message), []
        else:
            result = join_blocks([block[0] for block in blocks], [block[1] for block in blocks])
        left_out = {k: why for *_, own in blocks for k, why in own.items()}
        steps.append(
            StepInteractions(
                **vars(result), **place(recording, position), blocks=len(blocks), left_out=left_out
            )
        )
    return InteractionStudy(
        **about(recording, found),
        failures=failed_steps(found),
        requested_method=method,
        steps=steps,
    )


def hyperedges(found: Couplings, truth: Couplings | None = None) -> list[Edge]:
    """The couplings as the edges of a graph, marked extra or missing where the `truth` is given."""
    got, true = (
        {(*map(int, row[1:-1]), int(row[0])): row[-1] for row in (*each.pairwise, *each.three_body)}
        for each in (found, truth or found)
    )
    return [
        Edge(nodes, "missing" if nodes not in got else "found" if nodes in true else "extra", True, weight)
        for nodes, weight in (true | got).items()
    ]


def coupling_rows(result: Interactions, channels: list[str]) -> list[list[object]]:
    """One row of `COUPLING_COLUMNS` for each coupling."""
    return [
        [*(channels[k] for k in nodes), *[None] * (3 - len(nodes)), *values]
        for nodes, *values in couplings(result)
    ]


def _of_phases(x: Volts, rate_hz: float, progress: Progress = no_progress, **options: Any) -> _Block:
    return inference.interactions(x, 1 / rate_hz, progress=progress, **options), len(x), {}


def _of_signals(
    x: Volts,
    rate_hz: float,
    delays_s: Sequence[float] | None,
    names: Sequence[str],
    bench: bool,
    progress: Progress = no_progress,
    **options: Any,
) -> _Block:
    """Fit the channels that screening keeps, and number the couplings by all of them again."""
    screening = screen(x, rate_hz, delays_s, names, pairwise=True, bench=bench)
    live, at = screening.signals, screening.signals.positions.tolist()
    if len(at) < 2:
        return (
            undetermined(options["method"], len(names), screening.obstacle or ""),
            len(x),
            screening.left_out,
        )
    found = inference.signal_interactions(
        live.x, rate_hz, delays_s=live.delays_s, names=live.names, progress=progress, **options
    )
    renumbered: dict[str, Any] = {
        name: [(*(at[k] for k in nodes), weight) for *nodes, weight in getattr(found, name)]
        for kind in _KINDS
        for name in (kind, f"raw_{kind}")
    }
    harmonics = [replace(each, nodes=tuple(at[k] for k in each.nodes)) for each in found.harmonics]
    return replace(found, harmonics=harmonics, **renumbered), len(x), screening.left_out


def couplings(result: Interactions) -> Iterator[tuple[tuple[int, ...], float, str, float | None]]:
    """Each coupling's nodes, weight, unit and confidence."""
    units = ("1/s", "1/(V^2 s)") if result.method == "circuit" else ("rad/s", "rad/s")
    rows = (*result.pairwise, *result.three_body)
    confidences = result.pairwise_confidence + result.three_body_confidence
    for k, row in enumerate(rows):
        yield tuple(map(int, row[:-1])), row[-1], units[len(row) - 3], confidences[k] if confidences else None
