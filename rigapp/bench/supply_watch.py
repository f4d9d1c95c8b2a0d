"""Read the bench's supply during a run, on a thread of its own so that a slow reply costs no sample."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from drivers.errors import DeviceError
from drivers.instruments import Supply, SupplyReading
from rigapp.model.log import EventKind

_POLL_S = 1.0
_LOGGED_EVERY_S = 60.0
_TOLERANCE = 0.05
_LOGIC_V = 5.0


def supply_complaint(reading: SupplyReading, supply_v: float) -> str | None:
    """Say what is wrong, if a live output gives neither the op-amps' `supply_v` nor the logic's 5 V."""

    def near(volts: float, nominal_v: float) -> bool:
        return abs(abs(volts) - nominal_v) <= _TOLERANCE * nominal_v

    off = [
        output
        for output in reading.outputs
        if abs(output.volts) > 1 and not (near(output.volts, supply_v) or near(output.volts, _LOGIC_V))
    ]
    if not off and any(near(output.volts, supply_v) for output in reading.outputs):
        return None
    gives = " and ".join(f"{output.volts:.2f} V on {output.name}" for output in off or reading.outputs)
    return (
        f"The supply gives {gives}, where the circuits need {supply_v:g} V. Check its current limit, and "
        "look for a short."
    )


@contextmanager
def watching_supply(address: str, supply_v: float, tell: Callable[[EventKind, str], None]) -> Iterator[None]:
    """Tell a reading each minute, and warn whenever the supply goes wrong or stops answering."""
    done = threading.Event()

    def watch() -> None:
        state, logged_s = "", 0.0
        with closing(Supply(address)) as supply:
            while True:
                try:
                    reading = supply.read()
                except DeviceError as error:
                    if state != "unreadable":
                        tell("warning", str(error))
                    state = "unreadable"
                else:
                    complaint = supply_complaint(reading, supply_v)
                    before, state = state, "wrong" if complaint else "good"
                    if state != before or time.monotonic() - logged_s > _LOGGED_EVERY_S:
                        outputs = (f"{o.name} {o.volts:.3f} V {o.amps:.3f} A" for o in reading.outputs)
                        tell("supply", ", ".join(outputs))
                        logged_s = time.monotonic()
                    if complaint and state != before:
                        tell("warning", complaint)
                if done.wait(_POLL_S):
                    return

    thread = threading.Thread(target=watch, name="supply")
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
