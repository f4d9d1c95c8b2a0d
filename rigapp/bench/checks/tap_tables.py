"""Tap tables: from the circuit fit, which measures a whole bank at once, or from a meter, chip by chip."""

from collections.abc import Callable, Generator, Mapping, Sequence

import numpy as np

from analysis.signals.health import Finding
from analysis.signals.sampling import Array, Progress, share
from drivers.instruments import Meter, Quantity
from drivers.potentiometers import TOP_TAP
from rigapp.bench.checks.potentiometers import judge_bank
from rigapp.bench.checks.tap_fits import TapFits, fit_taps
from rigapp.bench.checks.tap_response import TapResponse
from rigapp.bench.connection import Bench
from rigapp.errors import RigappError
from rigapp.model.calibration import TapTable
from rigapp.model.controls.control import COUPLING

Ask = Callable[[str], None]
"""Shows an instruction, and returns once it has been carried out. It cancels the calibration by raising."""

# Each return to a tap is a chance to catch a wiper that slips, which must not get a table.
_FITTED_TAPS = (0, 2, 5, 10, 16, 24, 33, 43, 53, 63, 80, 99, 5, 5, 5)
_CYCLES = 1100
_TAPS = range(TOP_TAP + 1)
_SMALLEST_STEP = 0.05
"""Of the mean step. A load on the wiper bends the curve, but only a missed pulse leaves a step this small."""
_SAME_CHIP = 2e-4
"""Two curves that agree within this share of their span are likely one chip's."""
_PREPARE = {
    "ohms": "Take the potentiometer of {} out of circuit, but leave it powered.",
    "volts": "Put a steady voltage of up to 5 V across the potentiometer of {}.",
}


def tables_from_fit(
    bench: Bench, bank: str, wanted: Sequence[str], progress: Progress
) -> Generator[tuple[str, TapTable | Finding], None, None]:
    """Yield each circuit's table, or a fault, or advice where the fit cannot see its potentiometer."""
    names, law = bench.rig.circuit_names, np.array(bench.controls[bank].law)
    found = fit_taps(bench, bank, _FITTED_TAPS, _CYCLES, progress)
    responses, _ = judge_bank(found, np.tile(law, (len(names), 1)), bench.rig.circuits.speeds)
    for name in wanted:
        response = responses[names.index(name)]
        # A wiper that is off the law, but the same at each reading, is just what a table is for.
        if response.verdict in ("follows", "astray"):
            yield name, _fitted_table(found, response, law, bench.facts.product)
        else:
            yield name, response.finding() or Finding("potentiometer", "advice", response.evidence)


def _fitted_table(found: TapFits, response: TapResponse, law: Array, card: str) -> TapTable:
    strengths, errors = np.array([response.strengths, response.errors], float)
    seen = (errors > 0) & found.firm
    taps, reading = np.unique(np.array(found.taps)[seen], return_inverse=True)
    weights = errors[seen] ** -2
    readings = np.bincount(reading, weights * strengths[seen]) / np.bincount(reading, weights)
    spread = np.sqrt(np.bincount(reading) / np.bincount(reading, weights))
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
        couplings=tuple((np.maximum(line, 0) / found.nominal_scale).tolist()),
    )


def tables_from_meter(
    bench: Bench,
    bank: str,
    wanted: Sequence[str],
    quantity: Quantity,
    known: Mapping[str, TapTable],
    ask: Ask | None,
    progress: Progress,
) -> Generator[tuple[str, TapTable | Finding], None, None]:
    """Yield each circuit's table, or what is wrong with its potentiometer."""
    if not bench.meter_address:
        raise RigappError("The rig file names no meter. Set instruments.meter, or calibrate from the fit.")
    if ask is None and bench.simulator is None:
        raise RigappError(
            "Someone has to move the meter's leads. Give `ask`, a function that waits for that."
        )
    chips = [bench.rig.circuit_names[circuit] for circuit in bench.rig.chips(bank)]
    ask = ask or (lambda instruction: None)
    curves = {name: table.readings for name, table in known.items() if table.source == quantity}
    with (
        Meter(bench.meter_address, quantity, serial=bench.rig.instruments.meter_serial) as meter,
        bench.parking(),
    ):
        # The coupling stays off whenever hands are on the bench.
        bench.park()
        for turn, name in enumerate(wanted):
            advance = share(progress, turn, len(wanted))
            advance(0)
            whose = name if bank == COUPLING else f"{name} in the bank {bank}"
            ask(f"{_PREPARE[quantity].format(whose)} Clip the meter to its wiper and its low end.")
            if bench.simulator:
                bench.simulator.move_probe(chips.index(name), bank)
            readings = _read_curve(bench, bank, meter, advance)
            curves.pop(name, None)
            if twin := next((other for other, curve in curves.items() if _same(curve, readings)), None):
                ask(f"{name} reads exactly as {twin} did. Make sure that the meter is on {name}.")
                readings = _read_curve(bench, bank, meter, advance)
            curves[name] = tuple(readings.tolist())
            yield (
                name,
                _fault(readings, quantity) or _metered_table(bench.controls[bank].law or (), meter, readings),
            )


def _read_curve(bench: Bench, bank: str, meter: Meter, progress: Progress) -> Array:
    readings = np.empty(len(_TAPS))
    # Rewiring can jog a wiper, or cut its power.
    bench.forget()
    for tap in _TAPS:
        bench.move({bank: tap})
        readings[tap] = meter.read()
        progress((tap + 1) / len(_TAPS))
    bench.move(bench.parked)
    return readings


def _same(curve: Sequence[float], readings: Array) -> bool:
    return len(curve) == len(readings) and bool(abs(curve - readings).max() < _SAME_CHIP * np.ptp(readings))


def _fault(readings: Array, quantity: Quantity) -> Finding | None:
    span = readings[-1] - readings[0]
    if abs(span) <= 0.01 * abs(readings).max():
        evidence = f"The meter reads {readings[0]:.5g} {quantity} at tap 0 and {readings[-1]:.5g} at the top."
        remedy = "Check that one lead is on the wiper, and the chip's U/D, INC and CS. Or replace the chip."
    elif len(missed := np.flatnonzero(np.diff(readings) / span * TOP_TAP < _SMALLEST_STEP)):
        evidence = (
            f"The wiper missed {len(missed)} of {TOP_TAP} pulses, first on the way to tap {missed[0] + 1}."
        )
        remedy = "Check the chip's INC line and its 5 V, and that what the meter reads is steady."
    else:
        return None
    return Finding("potentiometer", "fault", evidence, remedy)


def _metered_table(law: Sequence[float], meter: Meter, readings: Array) -> TapTable:
    """The meter shows how far along its track the wiper really is. The rig's law turns that into K."""
    true_taps = TOP_TAP * (readings - readings[0]) / (readings[-1] - readings[0])
    return TapTable(
        source=meter.quantity,
        instrument=meter.identity,
        taps=tuple(_TAPS),
        readings=tuple(readings.tolist()),
        couplings=tuple(np.interp(true_taps, _TAPS, law).tolist()),
    )
