"""Running the realisations of a study: seeded, in parallel, and kept on disk so that a run can be resumed."""

import json
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from analysis.signals.sampling import Progress, no_progress
from rigapp.compute.batch import Failure, Task, Workers
from rigapp.compute.cache import code_version
from rigapp.errors import RigappError
from rigapp.model.recording import Step, Volts
from rigapp.studies.documents import jsonable

Results = dict[str, list[Any]]
"""For each experiment, what its realisations returned, as plain data: dicts, lists and numbers."""

# A realisation simulates its own samples.
_NO_SAMPLES = Step(samples=0, source=lambda start, stop: np.empty((0, 0)))


@dataclass(frozen=True)
class Experiment:
    """One calculation, repeated with other random numbers."""

    realise: Callable[..., object]
    """A top-level function, or a `partial` of one, that takes `seed=`. It runs on a worker thread."""
    realisations: int


def run(
    experiments: Mapping[str, Experiment],
    folder: Path,
    *,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Results:
    """Return the results of all experiments, and compute those that `folder` does not hold yet.

    Realisation k has the same seed in every experiment, however many there are. They run in order of k, so an
    interrupted run holds a whole study of fewer realisations.
    """
    wanted = [
        (name, k)
        for k in range(max(each.realisations for each in experiments.values()))
        for name, each in experiments.items()
        if k < each.realisations
    ]
    seeds = {k: int(np.random.default_rng([seed, k]).integers(2**31)) for _, k in wanted}
    keys = {
        name: joblib.hash((version("rigapp"), code_version(), each.realise))[:12]
        for name, each in experiments.items()
    }
    files = {(name, k): folder / keys[name] / f"{seeds[k]}.json" for name, k in wanted}
    stored = {place: _stored(file) for place, file in files.items()}
    missing = [place for place in wanted if stored[place] is None]
    for key in keys.values():
        (folder / key).mkdir(parents=True, exist_ok=True)
    tasks = [
        Task(partial(_realise, experiments[name], seeds[k], files[name, k]), _NO_SAMPLES)
        for name, k in missing
    ]
    with Workers(jobs=jobs, cache=False) as workers:
        for (name, k), result in zip(missing, workers.map(tasks, progress), strict=True):
            if isinstance(result, Failure):
                raise RigappError(
                    f"Realisation {k + 1} of {name} failed: {result.message} The finished ones are kept."
                ) from result.error
            stored[name, k] = result
    return {name: [stored[name, k] for k in range(each.realisations)] for name, each in experiments.items()}


def _realise(experiment: Experiment, seed: int, file: Path, _: Volts) -> Any:
    result = jsonable(experiment.realise(seed=seed))
    unfinished = file.with_suffix(f".{uuid.uuid4().hex}")
    unfinished.write_text(json.dumps(result), encoding="utf-8")
    unfinished.replace(file)
    return result


def _stored(file: Path) -> Any:
    """None for a result that is absent, or that a power cut has left damaged."""
    try:
        return json.loads(file.read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return None
