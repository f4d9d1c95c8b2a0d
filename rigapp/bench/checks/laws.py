"""The coupling that each circuit should have at each tap."""

import numpy as np

from analysis.signals.sampling import Array
from rigapp.bench.connection import Bench
from rigapp.model.calibration import calibration_of


def expected_laws(bench: Bench) -> Array:
    """Circuits x taps: K from each circuit's tap table, or from the rig's law where it has none."""
    known = calibration_of(bench.rig.coupling.calibration, simulated=bench.facts.simulated)
    tables, law = known.tables if known else {}, bench.rig.coupling.law
    return np.array([tables[name].couplings if name in tables else law for name in bench.rig.channels])
