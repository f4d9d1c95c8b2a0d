"""The description that our NPZ, MAT and TDMS exports carry, by which they load back as they were."""

import json
from collections import defaultdict
from dataclasses import astuple
from datetime import datetime
from itertools import accumulate, pairwise, zip_longest
from pathlib import Path

from analysis.models.wiring import Edge, Wiring
from rigapp.formats.arrays.contents import Contents, Joined
from rigapp.formats.errors import parsing
from rigapp.model.recording import Input, Recording, Step

DESCRIPTION = "rigapp"
SIGNALS = "signals"
"""The one matrix of NPZ and MAT, in which step follows step. TDMS has a group for each step instead."""
_FIELDS = (
    "channels",
    "rate_hz",
    "complete",
    "delays_s",
    "wiring",
    "simulated",
    "units",
    "layer_controls",
    "rate_assumption",
)
_STEP_FIELDS = ("tap", "coupling", "settings", "doubt", "samples")


def group_name(position: int) -> str:
    return f"step {position + 1}"


def notes(recording: Recording) -> list[str]:
    return [note.text for note in recording.log.of_kind("note")] if recording.log else []


def description(recording: Recording) -> str:
    return json.dumps(
        {
            **{name: getattr(recording, name) for name in _FIELDS},
            "steps": [{name: getattr(step, name) for name in _STEP_FIELDS} for step in recording.steps],
            "edges": [astuple(edge) for edge in Wiring(recording.wiring or ()).edges],
            "inputs": recording.inputs and list(map(astuple, recording.inputs)),
            "started": [step.started and step.started.isoformat() for step in recording.steps],
            "notes": notes(recording),
        }
    )


def restored(path: Path, contents: Contents) -> Recording | None:
    """None if the file is no export of ours, or if its arrays have been changed in size since."""
    if DESCRIPTION not in contents.texts:
        return None
    with parsing("an export of rigapp"):
        told = json.loads(contents.texts[DESCRIPTION][0])
        width, lengths = len(told["channels"]), [step["samples"] for step in told["steps"]]
        if not (sources := _sources(contents, width, lengths)):
            return None
        told["delays_s"] = told["delays_s"] and tuple(told["delays_s"])
        if told["wiring"]:
            edges = [Edge(*edge) for edge in told.get("edges", ())]
            told["wiring"] = Wiring(() if edges else told["wiring"], edges=edges)
        inputs = tuple(Input(*each) for each in told.get("inputs") or ()) or None
        starts = [text and datetime.fromisoformat(text) for text in told.get("started", ())]
        steps = [
            Step(**step, source=source, started=started)
            for step, source, started in zip_longest(told["steps"], sources, starts)
        ]
        return Recording(
            path=path, steps=steps, inputs=inputs, **{name: told[name] for name in _FIELDS if name in told}
        )


def _sources(contents: Contents, width: int, lengths: list[int]) -> list[Joined]:
    """Of each step: its rows of the one matrix, or its group of vectors."""
    whole, bounds = tuple(size for size in (sum(lengths), width) if size != 1), [0, *accumulate(lengths)]
    by_parent = defaultdict(list)
    for each in contents.variables:
        if each.name == SIGNALS and each.sizes == whole:
            return [Joined([[(each, 0)]], [-start, stop - start], width) for start, stop in pairwise(bounds)]
        by_parent[each.parent].append(each)
    groups = [(by_parent[group_name(k)], length) for k, length in enumerate(lengths)]
    if any([each.shape for each in group] != [(length,)] * width for group, length in groups):
        return []
    return [Joined([[(each, 0) for each in group]], [0, length], width) for group, length in groups]
