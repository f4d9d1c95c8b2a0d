"""The 2015 study: what is run, and the account of it."""

import math
from functools import partial

from rigapp.reproduce.runner import Experiment
from rigapp.reproduce.similarity.realisations import uncoupled
from rigapp.reproduce.similarity.scans import PLANS, point_name

_PAPER_REALISATIONS = 100
_QUICK_REALISATIONS = 2
_COSTLY_SHARE = 5


def experiments(quick: bool, realisations: int | None) -> dict[str, Experiment]:
    count = realisations or (_QUICK_REALISATIONS if quick else _PAPER_REALISATIONS)
    return {"uncoupled": Experiment(uncoupled, math.ceil(1.2 * count))} | {
        point_name(name, coupling): Experiment(
            partial(plan.realise, coupling), math.ceil(count / _COSTLY_SHARE) if plan.costly else count
        )
        for name, plan in PLANS.items()
        for coupling in plan.couplings
    }
