"""Stage: rare jumps that no smooth prediction can follow, as when a map wraps around or is started again.

Least squares gives a few of them more weight than all the other rows together.
"""

import numpy as np

from analysis.fitting import algebra
from analysis.links.granger.columns import cholesky, combine, products
from analysis.links.granger.embedding import Rows
from analysis.links.granger.own_model import OwnModel, Polynomial

_JUMP = 6.0
"""Standard deviations of the other residuals, which normal noise does not reach."""
_ROUNDS = 8
"""Of reweighting, at most. Each lessens the pull of the jumps on the fit."""


def smooth_jumps(rows: Rows, form: Polynomial) -> bool:
    """Put a channel's own forecast in place of each future that is far from it. Say if there were any."""
    found = False
    for past, futures in zip(rows.past, rows.future, strict=True):
        own = OwnModel(past, form)
        for future in futures:
            weights = own.weights(future[None])[0]
            for left in range(_ROUNDS, -1, -1):
                forecast = combine(weights, own.columns)
                misfit = np.abs(future - forecast)
                misfit /= 1.483 * np.median(misfit) + 1e-3
                if not left or misfit.max() < _JUMP:
                    break
                # Cauchy's weights, under which a far row pulls less the farther it is.
                weighted = own.columns / (1 + (misfit / 2) ** 2)
                gram = products(weighted, own.columns)
                root = algebra.inverse(cholesky(gram, gram.diagonal()))
                weights = root @ products(future[None], weighted)[0] @ root
            jumps = misfit > _JUMP
            # Where little else varies, the jumps are the signal.
            if jumps.any() and future[~jumps].var() > future.var() / 2:
                future[jumps] = forecast[jumps]
                found = True
    return found
