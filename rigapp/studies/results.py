"""What the results of all studies have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from rigapp.compute.batch import Failure
from rigapp.model.recording import Recording
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.presentation import Presentation
from rigapp.studies.wording import named_steps


@dataclass(frozen=True, kw_only=True)
class Result(ABC):
    """One study of one recording. `about` gives these fields."""

    path: Path
    channels: list[str]
    simulated: bool | None
    units: dict[str, str] = field(default_factory=dict)
    """Of each control that has one."""
    warnings: list[str] = field(default_factory=list)
    """What puts the whole result in doubt, such as a step that may not have been at its settings."""
    failures: list[str] = field(default_factory=list)
    """Which steps could not be read or analysed, and why."""

    @abstractmethod
    def to_rows(self) -> list[Row]:
        """A tidy table. All rows have the same columns, the first of them `AtStep.first_columns`."""

    @abstractmethod
    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        """What `present` returns, less the warnings that every study shares."""

    def present(self, *, step: int | None = None, against: Sequence[str] = ()) -> Presentation:
        """Say how the result is shown.

        `step` is the position of the step to show in detail, by default the study's choice. `against` names
        the control of the curves, or the two of the maps. By default they are those that were swept.
        """
        return self._with_warnings(self.show(step, against))

    def in_words(self) -> Presentation:
        """What a terminal prints. A study whose figures take long to prepare may leave them out."""
        return self.present()

    def _with_warnings(self, shown: Presentation) -> Presentation:
        return replace(
            shown,
            warnings=[*self.warnings, *shown.warnings],
            doubtful=shown.doubtful or bool(self.warnings or shown.warnings or self.failures),
        )

    def to_json(self) -> dict[str, Any]:
        """The document that the study's command prints with --json."""
        own = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "path"}
        return {"file": str(self.path), **jsonable(own)}

    def files(self) -> dict[str, Callable[[Path], None]]:
        """By suffix, what writes a file that is particular to this study, for --out."""
        return {}


def doubts(recording: Recording, positions: Iterable[int]) -> list[str]:
    """What the run itself had against the settings of these steps."""
    doubted: dict[str, list[int]] = {}
    for position in positions:
        if doubt := recording.steps[position].doubt:
            doubted.setdefault(doubt, []).append(position)
    return [f"The settings of {named_steps(steps)} are in doubt. {why}" for why, steps in doubted.items()]


def about(recording: Recording, positions: Iterable[int], *, uses_rate: bool = True) -> dict[str, Any]:
    """The fields of `Result`, but for its failures, for a study of the steps at `positions`."""
    warnings = doubts(recording, positions)
    if uses_rate and recording.rate_assumption:
        warnings.append(
            f"Times, frequencies and strengths rest on an assumed sample rate of {recording.rate_hz:.6g} Hz. "
            f"{recording.rate_assumption}"
        )
    return {
        "path": recording.path,
        "channels": recording.channels,
        "simulated": recording.simulated,
        "units": recording.units,
        "warnings": warnings,
    }


def failed_steps(found: Mapping[int, object]) -> list[str]:
    """`Result.failures`, from what `over_blocks` returns."""
    return [f"step {k + 1}: {each.message}" for k, each in found.items() if isinstance(each, Failure)]


def left_out_sentences(steps: Mapping[int, Mapping[int, str]]) -> list[str]:
    """Name each channel that screening left out, given the reasons by step and then by channel."""
    sentences = []
    for channel in sorted({channel for reasons in steps.values() for channel in reasons}):
        where = [position for position, reasons in steps.items() if channel in reasons]
        part = f" of {named_steps(where)}" * (len(where) < len(steps))
        sentences.append(f"Left out{part}: {steps[where[0]][channel]}")
    return sentences
