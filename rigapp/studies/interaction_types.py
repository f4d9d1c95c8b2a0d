"""Whether the oscillators of a recording are coupled in pairs, in threes or both, step by step."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from analysis.higher_order import inference
from analysis.higher_order.blocks import join_blocks
from analysis.higher_order.equations import undetermined
from analysis.higher_order.results import Interactions
from analysis.signals.sampling import Progress, no_progress
from rigapp.compute.batch import Failure, Workers
from rigapp.compute.blocks import over_blocks
from rigapp.errors import RigappError
from rigapp.formats.tables import write_csv
from rigapp.model.recording import Recording, Volts
from rigapp.model.scope import WHOLE, Scope
from rigapp.output.hif import Hyperedge, write_hif
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.steps import AtStep, place
from rigapp.studies.wording import aligned, counted, title_line

BLOCK_VALUES = 20_000_000
"""Weak couplings show only in a long stretch, so blocks are five times those of link inference."""
FIGURE_SUFFIXES = (".pdf", ".svg", ".png")
SUFFIXES = (".hif", ".json", ".csv", *FIGURE_SUFFIXES)
COUPLING_COLUMNS = ("on", "from", "and", "weight", "unit", "confidence")


@dataclass(frozen=True, kw_only=True)
class StepInteractions(Interactions, AtStep):
    """The couplings of one step."""

    blocks: int
    """How many separate stretches were analysed and joined. With none, the step failed."""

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
class InteractionStudy:
    """The interaction type and the couplings of each step of a recording."""

    path: Path
    channels: list[str]
    simulated: bool | None
    requested_method: str
    steps: list[StepInteractions]

    @property
    def method(self) -> str:
        """The method that gave the result: for `auto`, the one that it chose at most steps."""
        return Counter(step.method for step in self.steps if step.blocks).most_common(1)[0][0]

    @property
    def failures(self) -> list[str]:
        return [f"step {step.position + 1}: {step.reason}" for step in self.steps if not step.blocks]

    @property
    def richest_step(self) -> StepInteractions:
        """The decided step with the most couplings, or the first step if none is decided."""
        return max(self.steps, key=lambda s: (s.type != "undetermined", len(s.pairwise) + len(s.three_body)))

    def to_json(self) -> dict[str, Any]:
        """The document that `rigapp interactions --json` prints."""
        return {
            "file": str(self.path),
            "channels": self.channels,
            "simulated": self.simulated,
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

    def save(self, path: str | PathLike[str], step: int | None = None) -> None:
        """Write the couplings of `steps[step]`, by default `richest_step`, replacing any file of that name.

        The suffix gives the form: a hypergraph in HIF (.hif, .json), a table (.csv), or a drawing.
        """
        path = Path(path)
        check_suffix(path)
        chosen = self.richest_step if step is None else self.steps[step]
        if path.suffix.lower() in FIGURE_SUFFIXES:
            from rigapp.output.hypergraph import save_hypergraph

            save_hypergraph(path, chosen, self.channels)
        elif path.suffix.lower() == ".csv":
            write_csv(path, COUPLING_COLUMNS, coupling_rows(chosen, self.channels))
        else:
            edges = [
                Hyperedge(nodes[1:], nodes[0], weight, {"unit": unit, "confidence": confidence})
                for nodes, weight, unit, confidence in _couplings(chosen)
            ]
            about = {name: getattr(chosen, name) for name in ("method", "type", "reason", "tap", "coupling")}
            write_hif(
                path, self.channels, edges, {"file": self.path.name, "simulated": self.simulated, **about}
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
    rate_hz, count = recording.rate_hz, len(recording.channels)
    options: dict[str, Any] = {"method": method, "harmonics": harmonics, "phase_lags": phase_lags}
    if phases:
        analyse = partial(inference.interactions, dt=1 / rate_hz, **options)
    else:
        options |= {"delays_s": recording.delays_s, "names": tuple(recording.channels)}
        analyse = partial(inference.signal_interactions, rate_hz=rate_hz, **options)
    scope = replace(scope, block_s=scope.block_s or BLOCK_VALUES / count / rate_hz)
    steps = []
    for position, blocks in over_blocks(
        recording, partial(_with_length, analyse), scope, workers, progress
    ).items():
        if isinstance(blocks, Failure):
            result, used = undetermined(method, count, blocks.message), 0
        else:
            result, used = join_blocks(*zip(*blocks, strict=True)), len(blocks)
        steps.append(StepInteractions(**vars(result), **place(recording, position), blocks=used))
    return InteractionStudy(
        path=recording.path,
        channels=recording.channels,
        simulated=recording.simulated,
        requested_method=method,
        steps=steps,
    )


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise RigappError(f"{path.name} names no format for couplings. End it in {', '.join(SUFFIXES)}.")


def coupling_rows(result: Interactions, channels: list[str]) -> list[list[object]]:
    """One row of `COUPLING_COLUMNS` for each coupling."""
    return [
        [*(channels[k] for k in nodes), *[None] * (3 - len(nodes)), *values]
        for nodes, *values in _couplings(result)
    ]


def describe(study: InteractionStudy) -> Iterator[str]:
    """The lines that the command prints."""
    step = study.richest_step
    yield f"{title_line(study.path, study.simulated)}: {counted(len(study.channels), 'channel')}"
    if len(study.steps) > 1:
        columns = ["step", "tap", "coupling", "verdict", "dominant", "pairwise", "three_body", "reason"]
        yield from aligned(columns, ([row[name] for name in columns] for row in study.to_rows()))
        if step.type == "undetermined":
            return
        yield f"\nStep {step.position + 1} has the most couplings. Choose another with --steps."
    yield step.summary()
    if rows := coupling_rows(step, study.channels):
        yield from aligned(COUPLING_COLUMNS, rows)
    if step.harmonics:
        yield "\nThe couplings have lags or higher harmonics, and each weight is that of the strongest part."
        yield from aligned(
            ["coupling", "harmonic", "amplitude", "lag_rad"],
            (
                [" ".join(study.channels[k] for k in each.nodes), each.order, each.amplitude, each.lag_rad]
                for each in step.harmonics
            ),
        )


def _with_length(
    analyse: Callable[..., Interactions], x: Volts, progress: Progress = no_progress
) -> tuple[Interactions, int]:
    return analyse(x, progress=progress), len(x)


def _couplings(result: Interactions) -> Iterator[tuple[tuple[int, ...], float, str, float | None]]:
    """Each coupling's nodes, weight, unit and confidence."""
    units = ("1/s", "1/(V^2 s)") if result.method == "circuit" else ("rad/s", "rad/s")
    rows = (*result.pairwise, *result.three_body)
    confidences = result.pairwise_confidence + result.three_body_confidence
    for k, row in enumerate(rows):
        yield tuple(map(int, row[:-1])), row[-1], units[len(row) - 3], confidences[k] if confidences else None
