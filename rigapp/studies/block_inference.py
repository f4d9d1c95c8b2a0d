"""The inference of one block of samples. It stands apart so that a worker process imports little else."""

from typing import Any

import numpy as np

from analysis.links import inference
from analysis.links.circuit.combining import combine_fits
from analysis.links.results import Inference
from analysis.signals.sampling import Array, Progress, no_progress


def infer_block(*trials: Array, drives: int, progress: Progress = no_progress, **settings: Any) -> Inference:
    """The last `drives` channels are known inputs, and no nodes."""
    count = trials[0].shape[1] - drives
    x, inputs = [each[:, :count] for each in trials], [each[:, count:] for each in trials]
    return inference.infer(x, inputs=inputs if drives else None, progress=progress, **settings)


def infer_block_with_y(*trials: Array, y_delays_s: tuple[float, ...] | None, **settings: Any) -> Inference:
    """After the channels that `infer_block` takes comes each circuit's y."""
    count = len(settings["names"])
    from_x = infer_block(*(each[:, :-count] for each in trials), **settings)
    if from_x.method != "circuit":
        return from_x
    settings |= {"method": "circuit", "delays_s": y_delays_s, "progress": no_progress}
    y_first = (np.hstack([each[:, -count:], each[:, count:-count]]) for each in trials)
    return combine_fits(from_x, infer_block(*y_first, **settings))
