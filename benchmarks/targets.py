"""How every benchmark times its work and prints a figure beside its target."""

import time
from collections.abc import Callable


def best_time_s(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of `repeats` calls, which leaves out compiling when there are two or more."""
    times_s = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - start)
    return min(times_s)


def show(
    what: str, value: float, unit: str = "", *, at_least: float | None = None, at_most: float | None = None
) -> None:
    """Print one measured figure, and whether it meets its target if it has one."""
    target = ""
    if at_least is not None:
        target = f"target >= {at_least:g}  {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        target = f"target <= {at_most:g}  {'met' if value <= at_most else 'MISSED'}"
    print(f"{what:<76} {value:>9.4g} {unit:<6} {target}", flush=True)
