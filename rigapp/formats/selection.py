"""Some of the channels and rows of a recording."""

import logging
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import lru_cache

from analysis.models.wiring import Links, Wiring
from rigapp.errors import RigappError
from rigapp.formats.options import ReadOptions
from rigapp.formats.series import taken
from rigapp.model.recording import Recording, Volts

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Selection(Recording):
    """A recording with only the channels that were asked for."""

    all_channels: list[str]
    """Those of the whole file, by which a wiring file may number its nodes."""


@dataclass(frozen=True)
class _Part:
    source: Callable[[int, int], Volts]
    first_row: int
    columns: list[int]

    def __call__(self, start: int, stop: int) -> Volts:
        return taken(self.source(self.first_row + start, self.first_row + stop), self.columns)


def select(recording: Recording, options: ReadOptions) -> Recording:
    """Apply `channels` and `rows`. The names, delays, inputs and wiring follow the channels."""
    if options.channels is None and options.rows is None:
        return recording
    kept = positions(recording.channels, options.channels)
    steps = []
    for step in recording.steps:
        rows = options.rows_of(step.samples)
        started = step.started and step.started + timedelta(seconds=rows.start / recording.rate_hz)
        steps.append(
            replace(step, samples=len(rows), started=started, source=_Part(step.source, rows.start, kept))
        )
    delays_s, wiring = recording.delays_s, recording.wiring
    changed = replace(
        recording,
        channels=[recording.channels[k] for k in kept],
        steps=steps,
        delays_s=None if delays_s is None else tuple(delays_s[k] for k in kept),
        inputs=recording.inputs and tuple(recording.inputs[k] for k in kept),
        wiring=None if wiring is None else links_among(wiring, kept),
    )
    return (
        changed
        if isinstance(changed, Selection)
        else Selection(**vars(changed), all_channels=recording.channels)
    )


def links_among(links: Links, kept: Sequence[int]) -> Wiring:
    """Return the links between the kept nodes, renumbered by their place in `kept`."""
    new = {old: place for place, old in enumerate(kept)}
    edges = [edge for edge in Wiring(links).edges if edge.source in new and edge.target in new]
    return Wiring(edges=(replace(edge, source=new[edge.source], target=new[edge.target]) for edge in edges))


def positions(names: Sequence[str], wanted: str | Sequence[str | int] | None) -> list[int]:
    """Return the positions, from 0, of channels given by name, by position from 1, or as a range "3-6"."""
    if wanted is None:
        return list(range(len(names)))
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in names else [word.strip() for word in wanted.split(",") if word.strip()]
    found = [position for word in wanted for position in _positions_of(word, names)]
    if not found or len(set(found)) < len(found):
        raise RigappError(f"--channels must name channels, each only once. There are: {listed(names)}.")
    return found


def position_of_name(word: str, names: Sequence[str]) -> int | None:
    """Find a name as it is written or, if that leaves one match, whatever its case and spaces."""
    if word in names:
        return names.index(word)
    alike = [k for k, name in enumerate(names) if _folded(name) == _folded(word)]
    return alike[0] if len(alike) == 1 else None


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def _positions_of(word: str | int, names: Sequence[str]) -> Sequence[int]:
    if isinstance(word, str) and (named := position_of_name(word, names)) is not None:
        if word.isdecimal() and int(word) != named + 1 and 1 <= int(word) <= len(names):
            log.warning("%s is taken as the name of column %d, and not as a position.", word, named + 1)
        return [named]
    if span := re.fullmatch(r"(\d+)(?:-(\d+))?", str(word)):
        first, last = int(span[1]), int(span[2] or span[1])
        if 1 <= first <= last <= len(names):
            return range(first - 1, last)
    raise RigappError(
        f"There is no channel {word!r}. Give --channels positions from 1 to {len(names)}, "
        f"or names among: {listed(names)}."
    )


def listed(names: Sequence[str], most: int = 16) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
