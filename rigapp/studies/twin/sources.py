"""The twin that a study is made on: from its file or from a recording, with the changes to be tried."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from analysis.dynamics.twin.fitted import Twin
from analysis.models.wiring import Link
from analysis.signals.sampling import Progress
from rigapp.compute.batch import Workers
from rigapp.errors import RigappError
from rigapp.formats.loading import load
from rigapp.formats.selection import positions
from rigapp.model.recording import Recording
from rigapp.model.rig import Rig
from rigapp.model.scope import Scope
from rigapp.storage.rig_file import load_rig
from rigapp.studies.twin import fitting
from rigapp.studies.twin.rig_file import load_twin

TwinSource = Recording | fitting.TwinStudy | Rig | str | PathLike[str]
"""A twin, as its .toml file, its rig or its study, or a recording to fit one to."""


@dataclass(frozen=True)
class Opened:
    twin: Twin
    rig: Rig
    about: dict[str, Any]
    """The fields of `Result`."""


def open_twin(
    source: TwinSource, coupling: float | None, scope: Scope, workers: Workers | None, progress: Progress
) -> Opened:
    if isinstance(source, str | PathLike) and Path(source).suffix.lower() != ".toml":
        source = load(source)
    if isinstance(source, Recording):
        source = fitting.twin(source, coupling=coupling, scope=scope, workers=workers, progress=progress)
    if isinstance(source, fitting.TwinStudy):
        about = {name: getattr(source, name) for name in ("path", "channels", "simulated", "warnings")}
        return Opened(source.twin, source.rig, about)
    twin, path = load_twin(source), Path("twin" if isinstance(source, Rig) else source)
    return Opened(twin, load_rig(source), {"path": path, "channels": list(twin.names), "simulated": True})


def what_if(
    twin: Twin, add: Sequence[str], cut: Sequence[str], weight: Sequence[str], detune: Sequence[str]
) -> tuple[Twin, list[str]]:
    """Return the changed twin, and each change in words. Circuits are named, or numbered from 1."""
    names, weights, said = twin.names, dict[Link, float | None](), []
    for option, texts in (("--add", add), ("--cut", cut), ("--weight", weight)):
        for text in texts:
            pair, value = _split(option, text, "1-5=0.5") if option == "--weight" else (text, None)
            i, j = link = _link(names, option, pair)
            if option != "--weight" and (link in twin.wiring) == (option == "--add"):
                state = "linked already. --weight changes a link" if option == "--add" else "not linked"
                raise RigappError(f"{option} {text}: {names[i]} and {names[j]} are {state}.")
            weights[link] = 0.0 if option == "--cut" else value
            done = {"--add": "added", "--cut": "cut"}.get(option) or f"at weight {value:g}"
            said.append(f"{names[i]}-{names[j]} {done}")
    shares = {}
    for text in detune:
        circuit, percent = _split("--detune", text.removesuffix("%"), "3=+2%")
        for i in positions(names, [circuit]):
            shares[i] = percent / 100
            said.append(f"{names[i]} {abs(percent):g} % {'faster' if percent > 0 else 'slower'}")
    return twin.with_links(weights).detuned(shares), said


def _split(option: str, text: str, example: str) -> tuple[str, float]:
    subject, _, value = text.rpartition("=")
    if not subject or not re.fullmatch(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?\s*", value):
        raise RigappError(f"{option} takes values such as {example}, not {text!r}.")
    return subject, float(value)


def _link(names: Sequence[str], option: str, text: str) -> Link:
    """A name may hold a dash itself, so each dash is tried."""
    known = {str(k + 1): k for k in range(len(names))} | {name: k for k, name in enumerate(names)}
    for dash in re.finditer("-", text):
        i, j = known.get(text[: dash.start()].strip()), known.get(text[dash.end() :].strip())
        if i is not None and j is not None and i != j:
            return min(i, j), max(i, j)
    raise RigappError(
        f"{option} takes two circuits, by name or from 1 to {len(names)}, such as 1-2, not {text!r}."
    )
