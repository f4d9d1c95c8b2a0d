"""Running the realisations of a study: seeded, in parallel, and kept on disk so that a run can be resumed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from analysis.signals.sampling import Progress, no_progress
from rigapp.compute.batch import Failure, Task, Workers
from rigapp.errors import RigappError
from rigapp.studies.documents import jsonable

Results = dict[str, list[Any]]
"""For each experiment, what its realisations returned, as plain data: dicts, lists and numbers."""


@dataclass(frozen=True)
class Experiment:
    """One calculation, repeated with other random numbers."""

    realise: Callable[..., object]
    """A top-level function, or a `partial` of one, that takes `seed=`."""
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
    tasks = [Task(partial(_realise, experiments[name].realise, seeds[k])) for name, k in wanted]
    results: Results = {name: [] for name in experiments}
    with Workers(jobs=jobs, cache=folder) as workers:
        for (name, k), result in zip(wanted, workers.map(tasks, progress), strict=True):
            if isinstance(result, Failure):
                raise RigappError(
                    f"Realisation {k + 1} of {name} failed: {result.message} The finished ones are kept."
                ) from result.error
            results[name].append(result)
    return results


def _realise(realise: Callable[..., object], seed: int) -> Any:
    return jsonable(realise(seed=seed))
