"""What a run is to do, as plain data that can be printed and costed with no hardware."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from drivers.potentiometers import TOP_TAP
from rigapp.errors import RigappError

if TYPE_CHECKING:
    from rigapp.model.rig import Rig

Order = Literal["given", "up", "down", "up-down", "shuffled"]
ORDERS: tuple[Order, ...] = get_args(Order)

USUAL_TAPS = tuple(range(0, TOP_TAP + 1, 3))
USUAL_SAMPLES = 30_000
NOMINAL_FREQUENCY_HZ = 1110.0
MAX_STEPS = 100_000
_LONGEST = 1e12
_PULSE_S = 0.004


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Give `taps` or `couplings`, and one of `samples`, `seconds` and `cycles` for the length of a step."""

    taps: Sequence[int] | None = None
    couplings: Sequence[float] | None = None
    """Values of K. Each is taken at the nearest tap."""
    order: Order = "given"
    repeats: int = 1
    """Steps in a row at each tap."""
    samples: int | None = None
    seconds: float | None = None
    cycles: float | None = None
    shuffle_seed: int = 0
    free: bool = False
    """A free recording stays at one tap, keeps its samples at a gap, and may run until it is stopped."""

    def __post_init__(self) -> None:
        lengths = {name: getattr(self, name) for name in ("samples", "seconds", "cycles")}
        given = {name: length for name, length in lengths.items() if length is not None}
        if len(given) > 1:
            raise RigappError(f"Give the length in one way, and not as both {' and '.join(given)}.")
        for name, length in given.items():
            if not 0 < length < _LONGEST:
                raise RigappError(f"{name} must be above 0 and under {_LONGEST:g}, not {length}.")
        if self.samples is not None and self.samples != int(self.samples):
            raise RigappError(f"samples must be a whole number, not {self.samples}.")
        object.__setattr__(self, "samples", self.samples and int(self.samples))
        if self.taps is not None and self.couplings is not None:
            raise RigappError("Give taps or couplings, and not both.")
        if self.order not in ORDERS:
            raise RigappError(f"order must be one of {', '.join(ORDERS)}, not {self.order!r}.")
        self._keep_settings_as_tuples()
        count = len(self.couplings or self.listed_taps) * self.repeats
        if not 1 <= count <= MAX_STEPS:
            raise RigappError(f"With {self.repeats} repeats there are {count} steps. Plan 1 to {MAX_STEPS}.")
        if self.free and count != 1:
            raise RigappError("A free recording is taken at one tap, once.")

    def step_taps(self, rig: "Rig") -> list[int]:
        """The tap of each step, in the order taken."""
        law = rig.coupling.law
        taps = [_nearest_tap(law, k) for k in self.couplings or ()] or list(self.listed_taps)
        if self.order != "given":
            taps.sort(reverse=self.order == "down")
        if self.order == "up-down":
            taps += taps[-2::-1]
        if self.order == "shuffled":
            random.Random(self.shuffle_seed).shuffle(taps)
        return [tap for tap in taps for _ in range(self.repeats)]

    def step_samples(self, rate_hz: float, frequency_hz: float = NOMINAL_FREQUENCY_HZ) -> int | None:
        """None for a free recording that runs until it is stopped."""
        seconds = self.cycles / frequency_hz if self.cycles else self.seconds
        if seconds:
            return max(1, round(seconds * rate_hz))
        return self.samples or (None if self.free else USUAL_SAMPLES)

    @property
    def listed_taps(self) -> Sequence[int]:
        return self.taps or ((0,) if self.free else USUAL_TAPS)

    def _keep_settings_as_tuples(self) -> None:
        for name, kind in (("taps", int), ("couplings", float)):
            if (values := getattr(self, name)) is None:
                continue
            if not len(values):
                raise RigappError(f"There are no {name} in the plan. Give at least one.")
            if name == "taps" and (wrong := [tap for tap in values if tap not in range(TOP_TAP + 1)]):
                raise RigappError(f"A tap is a whole number from 0 to {TOP_TAP}, not {wrong[0]!r}.")
            object.__setattr__(self, name, tuple(map(kind, values)))


@dataclass(frozen=True)
class Cost:
    seconds: float
    file_bytes: int

    def __str__(self) -> str:
        return f"about {duration_text(self.seconds)} and {size_text(self.file_bytes)}"


def cost(rig: "Rig", taps: Sequence[int], samples: int) -> Cost:
    """The time and the file size of steps of `samples` each, from a homed bench."""
    moves = [abs(after - before) for before, after in zip([-1, *taps], taps, strict=False) if after != before]
    seconds = len(taps) * samples / rig.card.rate_hz + len(moves) * rig.coupling.settle_s
    return Cost(seconds + _PULSE_S * sum(moves), len(taps) * samples * len(rig.channels) * 2)


def parse_taps(text: str) -> list[int]:
    """Read "0:99:3" or "0,5,10", or a mix. A range includes its end when the stride lands on it."""
    values = parse_values(text)
    if wrong := [value for value in values if value != round(value)]:
        raise RigappError(f"A tap is a whole number from 0 to {TOP_TAP}, not {wrong[0]:g}.")
    return [round(value) for value in values]


def parse_values(text: str) -> list[float]:
    values: list[float] = []
    for part in text.split(","):
        try:
            numbers = [float(number) for number in part.split(":")]
        except ValueError:
            numbers = []
        if not 1 <= len(numbers) <= 3 or not all(map(math.isfinite, numbers)) or numbers[2:] == [0]:
            raise RigappError(f"{text!r} is neither a list such as 0,5,10 nor a range such as 0:99:3.")
        first, last = numbers[0], numbers[:2][-1]
        stride = math.copysign(numbers[2] if numbers[2:] else 1, last - first)
        strides = (last - first) / stride + 1e-9
        if len(values) + strides > MAX_STEPS:
            raise RigappError(f"{text!r} gives more than the {MAX_STEPS} steps that a plan may have.")
        values += [round(first + k * stride, 12) for k in range(math.floor(strides) + 1)]
    return values


def values_text(values: Sequence[float]) -> str:
    """Write values as `parse_values` reads them, as a range if they form one."""
    if len(values) > 3 and values[0] != values[1]:
        as_range = f"{values[0]:.12g}:{values[-1]:.12g}:{abs(values[1] - values[0]):.12g}"
        if math.isclose(values[-1] - values[0], (len(values) - 1) * (values[1] - values[0])) and parse_values(
            as_range
        ) == list(values):
            return as_range
    return ",".join(f"{value:.12g}" for value in values)


def duration_text(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def size_text(size_bytes: float) -> str:
    return f"{size_bytes / 1e6:.1f} MB" if size_bytes < 1e9 else f"{size_bytes / 1e9:.1f} GB"


def _nearest_tap(law: Sequence[float], coupling: float) -> int:
    if not min(law) - 1e-12 <= coupling <= max(law) + 1e-12:
        raise RigappError(f"This rig's coupling runs from {min(law):g} to {max(law):g}, so not {coupling:g}.")
    return min(range(TOP_TAP + 1), key=lambda tap: abs(law[tap] - coupling))
