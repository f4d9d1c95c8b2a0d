"""Tap tables with no meter: the circuit fit measures all the circuits' couplings at once."""

from collections.abc import Generator, Sequence

import numpy as np

from analysis.signals.health import Finding
from analysis.signals.sampling import Array, Progress
from rigapp.bench.checks.potentiometers import judge_bank
from rigapp.bench.checks.survey import Survey, survey
from rigapp.bench.checks.tap_response import STRENGTH_PER_COUPLING, TapResponse
from rigapp.bench.connection import Bench
from rigapp.model.calibration import TapTable

# Each return to a tap is a chance to catch a wiper that slips, which must not get a table.
_ROUTE = (0, 2, 5, 10, 16, 24, 33, 43, 53, 63, 80, 99, 5, 5, 5)
_CYCLES = 1100


def tables_from_fit(
    bench: Bench, wanted: Sequence[str], progress: Progress
) -> Generator[tuple[str, TapTable | Finding], None, None]:
    """Yield each circuit's table, or a fault, or advice where the fit cannot see its potentiometer."""
    names, law = bench.rig.channels, np.array(bench.rig.coupling.law)
    found = survey(bench, _ROUTE, _CYCLES, progress)
    responses = judge_bank(found, bench.wiring, np.tile(law, (len(names), 1))).responses
    for name in wanted:
        response = responses[names.index(name)]
        # A wiper that is off the law, but the same at each visit, is just what a table is for.
        if response.verdict in ("follows", "astray"):
            yield name, _table(found, response, law, bench.facts.product)
        else:
            yield name, response.finding() or Finding("potentiometer", "advice", response.evidence)


def _table(found: Survey, response: TapResponse, law: Array, card: str) -> TapTable:
    strengths, errors = np.array([response.strengths, response.errors], float)
    seen = (errors > 0) & found.firm
    taps, visit = np.unique(np.array(found.taps)[seen], return_inverse=True)
    weights = errors[seen] ** -2
    readings = np.bincount(visit, weights * strengths[seen]) / np.bincount(visit, weights)
    spread = np.sqrt(np.bincount(visit) / np.bincount(visit, weights))
    # A line in the rig's law averages the fit's noise. Only where it misses is it bent to the readings.
    line = np.polyval(np.polyfit(law[taps], readings, 1, w=1 / spread), law)
    misses = readings - line[taps]
    if np.median(abs(misses) / spread) > 2:
        line += np.interp(np.arange(len(law)), taps, misses)
    return TapTable(
        source="fit",
        instrument=card,
        taps=tuple(taps.tolist()),
        readings=tuple(readings.tolist()),
        couplings=tuple((np.maximum(line, 0) / STRENGTH_PER_COUPLING).tolist()),
    )
