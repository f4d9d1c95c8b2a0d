"""The stages of the method granger, and how to switch each one off, to see what it buys."""

from unittest.mock import patch

import numpy as np

_OFF = {
    "joins": ("method.find_joins", lambda x: ()),
    "rate equation": ("method.rate_findings", lambda *_: None),
    "library": ("library.Library.candidates", lambda *_: []),
    "tones": ("method.find_tones", lambda x, spacing: [[]] * x.shape[1]),
    "crosstalk": ("crosstalk._MOST", 0.0),
    "jumps": ("tuning.smooth_jumps", lambda *_: False),
    "outliers": ("method.winsorised", lambda x: x),
    "hidden drive": ("delay_model.without_hidden_drive", lambda _: None),
    "indirect paths": ("evidence.indirect_paths", np.zeros_like),
    "common filter": ("evidence._MOST_UNLIKE", -1.0),
    "own units": ("evidence._units", lambda sizes, *_: np.ones_like(sizes)),
    "within one sample": ("influences.direct_correlations", lambda correlations, _: 0 * correlations),
}
STAGES = list(_OFF)


def without(stage):
    """Return a context in which the `stage` does nothing."""
    name, replacement = _OFF[stage]
    return patch(f"analysis.links.granger.{name}", replacement)
