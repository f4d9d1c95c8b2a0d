"""Tap tables from a meter, which reads one potentiometer at a time."""

from collections.abc import Callable, Generator, Mapping, Sequence

import numpy as np

from analysis.signals.health import Finding
from analysis.signals.sampling import Array, Progress, share
from drivers.instruments import Meter, Quantity
from drivers.potentiometers import TOP_TAP
from rigapp.bench.checks.visits import parked
from rigapp.bench.connection import Bench
from rigapp.errors import RigappError
from rigapp.model.calibration import TapTable

Ask = Callable[[str], None]
"""Shows an instruction, and returns once it has been carried out. It cancels the calibration by raising."""

_TAPS = range(TOP_TAP + 1)
_SMALLEST_STEP = 0.05
"""Of the mean step. A load on the wiper bends the curve, but only a missed pulse leaves a step this small."""
_SAME_CHIP = 2e-4
"""Two curves that agree within this share of their span are likely one chip's."""
_PREPARE = {
    "ohms": "Take the potentiometer of {} out of circuit, but leave it powered.",
    "volts": "Put a steady voltage of up to 5 V across the potentiometer of {}.",
}


def tables_from_meter(
    bench: Bench,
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
    ask = ask or (lambda instruction: None)
    curves = {name: table.readings for name, table in known.items() if table.source == quantity}
    with Meter(bench.meter_address, quantity) as meter, parked(bench):
        # The coupling stays off whenever hands are on the bench.
        bench.home()
        for turn, name in enumerate(wanted):
            advance = share(progress, turn, len(wanted))
            advance(0)
            ask(f"{_PREPARE[quantity].format(name)} Clip the meter to its wiper and its low end.")
            if bench.simulator:
                bench.simulator.move_probe(bench.rig.channels.index(name))
            readings = _read_curve(bench, meter, advance)
            curves.pop(name, None)
            if twin := next((other for other, curve in curves.items() if _same(curve, readings)), None):
                ask(f"{name} reads exactly as {twin} did. Make sure that the meter is on {name}.")
                readings = _read_curve(bench, meter, advance)
            curves[name] = tuple(readings.tolist())
            yield name, _fault(readings, quantity) or _table(bench, meter, readings)


def _read_curve(bench: Bench, meter: Meter, progress: Progress) -> Array:
    readings = np.empty(len(_TAPS))
    # Rewiring can jog a wiper, or cut its power.
    bench.home()
    for tap in _TAPS:
        bench.set_tap(tap)
        readings[tap] = meter.read()
        progress((tap + 1) / len(_TAPS))
    bench.set_tap(0)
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


def _table(bench: Bench, meter: Meter, readings: Array) -> TapTable:
    """The meter shows how far along its track the wiper really is. The rig's law turns that into K."""
    true_taps = TOP_TAP * (readings - readings[0]) / (readings[-1] - readings[0])
    return TapTable(
        source=meter.quantity,
        instrument=meter.identity,
        taps=tuple(_TAPS),
        readings=tuple(readings.tolist()),
        couplings=tuple(np.interp(true_taps, _TAPS, bench.rig.coupling.law).tolist()),
    )
