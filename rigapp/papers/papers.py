"""Reproducing a paper with one call.

A paper's module has two functions: `experiments(quick, realisations) -> dict[str, Experiment]`, where
`realisations` is None for its own numbers, and `describe(results: Results, quick) -> Account`.
"""

import importlib
from os import PathLike
from pathlib import Path

from analysis.signals.sampling import Progress, no_progress
from rigapp.errors import RigappError
from rigapp.papers.account import Account, account_page, write_account
from rigapp.papers.runner import run

_MODULES = {
    "similarity": "rigapp.papers.similarity.study",
    "higher-order": "rigapp.papers.higher_order.study",
}
MOST_REALISATIONS = 1000


def reproduce_paper(
    paper: str,
    out: str | PathLike[str],
    *,
    quick: bool = False,
    realisations: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Account:
    """Make the study "similarity" (2015) or "higher-order" (2025) again, and write it into the folder `out`.

    Realisations that `out` holds already are not computed again.
    """
    if paper not in _MODULES:
        raise RigappError(f"There is no study {paper!r}. Choose from {', '.join(_MODULES)}.")
    if realisations is not None and not 1 <= realisations <= MOST_REALISATIONS:
        raise RigappError(f"realisations must be from 1 to {MOST_REALISATIONS}, not {realisations}.")
    study, folder = importlib.import_module(_MODULES[paper]), Path(out)
    account_page(folder)
    experiments = study.experiments(quick, realisations)
    results = run(experiments, folder / "realisations", seed=seed, jobs=jobs, progress=progress)
    account: Account = study.describe(results, quick)
    write_account(account, folder)
    return account
