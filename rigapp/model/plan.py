"""What a run is to do, as plain data that can be printed and costed with no hardware."""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Literal, get_args

from drivers.potentiometers import TOP_TAP
from rigapp.errors import RigappError

if TYPE_CHECKING:
    from rigapp.model.rig import Rig
    from rigapp.model.schedule import Schedule

Order = Literal["given", "up", "down", "up-down", "shuffled"]
ORDERS: tuple[Order, ...] = get_args(Order)
Grid = Literal["raster", "snake", "path"]
GRIDS: tuple[Grid, ...] = get_args(Grid)
Point = tuple[float, ...]

USUAL_TAPS = tuple(range(0, TOP_TAP + 1, 3))
USUAL_SAMPLES = 30_000
NOMINAL_FREQUENCY_HZ = 1110.0
MAX_STEPS = 100_000
_LONGEST = 1e12
# Connecting, and starting the process that writes the HDF5 file; then that file, written and read back.
_OVERHEAD_S, _FINALISED_BYTES_PER_S = 2.0, 100e6


@dataclass(frozen=True)
class Cost:
    steps: int
    seconds: float
    file_bytes: int

    def __str__(self) -> str:
        return f"about {duration_text(self.seconds)} and {size_text(self.file_bytes)}"


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Give `taps`, `couplings` or `settings`, and a step's length as `samples`, `seconds` or `cycles`."""

    taps: Sequence[int] | None = None
    couplings: Sequence[float] | None = None
    """Values of K. Each is taken at the nearest tap."""
    settings: Mapping[str, Sequence[float] | float] = field(default_factory=dict, hash=False)
    """Values of any control, by name. The first changes slowest, and `taps` or `couplings` fastest."""
    grid: Grid = "raster"
    """How several controls combine. A snake takes every other row backwards. A path moves them together."""
    order: Order = "given"
    """In a grid, up-down takes each row there and back."""
    repeats: int = 1
    """Steps in a row at each point."""
    loops: int = 1
    """How often the whole plan is gone through."""
    samples: int | None = None
    seconds: float | None = None
    cycles: float | None = None
    shuffle_seed: int = 0
    free: bool = False
    """A free recording stays at one point, keeps its samples at a gap, and may run until it is stopped."""

    def __post_init__(self) -> None:
        self._check_length()
        for name, choices in (("order", ORDERS), ("grid", GRIDS)):
            if (choice := getattr(self, name)) not in choices:
                raise RigappError(f"{name} must be one of {', '.join(choices)}, not {choice!r}.")
        if (self.taps is not None) + (self.couplings is not None) + ("coupling" in self.settings) > 1:
            raise RigappError("Give the coupling in one way: as taps, as couplings, or among the settings.")
        self._keep_values_as_tuples()
        lengths = [
            len(values) for values in (*self.values.values(), self.couplings or self.listed_taps) if values
        ]
        if self.grid == "path" and len(set(lengths) - {1}) > 1:
            raise RigappError(
                "A path moves its controls together, so each needs as many values, or one. They have "
                f"{', '.join(map(str, lengths))}."
            )
        for name in ("repeats", "loops"):
            if (times := getattr(self, name)) not in range(1, MAX_STEPS + 1):
                raise RigappError(f"{name} must be a whole number from 1 to {MAX_STEPS}, not {times!r}.")
            object.__setattr__(self, name, int(times))
        count = (max(lengths) if self.grid == "path" else math.prod(lengths)) * self.repeats * self.loops
        if count > MAX_STEPS:
            raise RigappError(f"The plan has {count} steps. Plan up to {MAX_STEPS}.")
        if self.free and count != 1:
            raise RigappError("A free recording is taken at one setting of each control, once.")

    @property
    def values(self) -> dict[str, Sequence[float]]:
        """`settings`, each as a list."""
        return {name: each if isinstance(each, Sequence) else (each,) for name, each in self.settings.items()}

    @property
    def listed_taps(self) -> Sequence[int]:
        """Empty where the plan leaves the coupling to `couplings`, to `settings`, or parked."""
        if self.taps or self.couplings or self.settings:
            return self.taps or ()
        return (0,) if self.free else USUAL_TAPS

    def schedule(self, rig: "Rig") -> "Schedule":
        """Every control's position at each step. One that the plan does not name stays as the rig says."""
        from rigapp.model.controls.control import require_controls
        from rigapp.model.schedule import Schedule

        controls = rig.control_table
        named = self.values | ({"coupling": self.couplings} if self.couplings else {})
        require_controls(named, controls)
        axes: dict[str, Sequence[float]] = {
            name: [controls[name].position(value) for value in values] for name, values in named.items()
        }
        if self.listed_taps:
            axes["coupling"] = self.listed_taps
        points = [
            point for point in self._points(list(axes.values())) for _ in range(self.repeats)
        ] * self.loops
        columns = {name: (control.usual,) * len(points) for name, control in controls.items()}
        return Schedule(columns | dict(zip(axes, zip(*points, strict=True), strict=True)))

    def step_taps(self, rig: "Rig") -> list[int]:
        """The coupling's tap at each step, in the order taken."""
        return [int(tap) for tap in self.schedule(rig).columns["coupling"]]

    def step_samples(self, rate_hz: float, frequency_hz: float = NOMINAL_FREQUENCY_HZ) -> int | None:
        """None for a free recording that runs until it is stopped."""
        seconds = self.cycles / frequency_hz if self.cycles else self.seconds
        if seconds:
            return max(1, round(seconds * rate_hz))
        return self.samples or (None if self.free else USUAL_SAMPLES)

    def cost(self, rig: "Rig") -> Cost:
        """The time from connecting to the finished file, and that file's size."""
        schedule, rate_hz = self.schedule(rig), rig.card.rate_hz
        samples = len(schedule) * (self.step_samples(rate_hz) or 0)
        size = 2 * samples * len(rig.card.inputs)
        seconds = samples / rate_hz + schedule.moving_s(rig.control_table)
        return Cost(len(schedule), seconds + _OVERHEAD_S + size / _FINALISED_BYTES_PER_S, size)

    def _points(self, axes: list[Sequence[float]]) -> list[Point]:
        if self.grid == "path":
            steps = max(map(len, axes))
            points = self._ordered(
                [tuple(axis[k % len(axis)] for axis in axes) for k in range(steps)], turns=True
            )
        else:
            fastest = max((k for k, axis in enumerate(axes) if len(axis) > 1), default=0)
            points = [()]
            for k, axis in enumerate(axes):
                row = self._ordered([(position,) for position in axis], turns=k == fastest)
                rows = [
                    row[::-1] if self.grid == "snake" and turn % 2 else row for turn in range(len(points))
                ]
                points = [point + each for point, row in zip(points, rows, strict=True) for each in row]
        if self.order == "shuffled":
            random.Random(self.shuffle_seed).shuffle(points)
        return points

    def _ordered(self, points: list[Point], *, turns: bool) -> list[Point]:
        if self.order != "given":
            points = sorted(points, reverse=self.order == "down")
        return points + points[-2::-1] if turns and self.order == "up-down" else points

    def _check_length(self) -> None:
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

    def _keep_values_as_tuples(self) -> None:
        if self.taps is not None:
            if wrong := [tap for tap in self.taps if tap not in range(TOP_TAP + 1)]:
                raise RigappError(f"A tap is a whole number from 0 to {TOP_TAP}, not {wrong[0]!r}.")
            object.__setattr__(self, "taps", tuple(map(int, _numbers("taps", self.taps))))
        if self.couplings is not None:
            object.__setattr__(self, "couplings", _numbers("couplings", self.couplings))
        settings = {name: _numbers(f"values of {name}", each) for name, each in self.settings.items()}
        object.__setattr__(self, "settings", settings)


def _numbers(what: str, values: Sequence[float] | float) -> tuple[float, ...]:
    """Text is read as on the command line."""
    if isinstance(values, str):
        values = parse_values(values)
    listed = list(values) if isinstance(values, Iterable) else [values]
    if not listed:
        raise RigappError(f"There are no {what} in the plan. Give at least one.")
    if wrong := [each for each in listed if not (isinstance(each, Real) and math.isfinite(each))]:
        raise RigappError(f"The {what} must be numbers, not {wrong[0]!r}.")
    return tuple(map(float, listed))


def parse_taps(text: str) -> list[int]:
    """Read "0:99:3" or "0,5,10", or a mix. A range includes its end when the stride lands on it."""
    values = parse_values(text)
    if wrong := [value for value in values if value != round(value)]:
        raise RigappError(f"A tap is a whole number from 0 to {TOP_TAP}, not {wrong[0]:g}.")
    return [round(value) for value in values]


def parse_settings(assignments: Sequence[str]) -> dict[str, list[float]]:
    """Read such as ["inter=0:0.02:0.002", "drive.amplitude=0.5"]."""
    settings = {}
    for assignment in assignments:
        name, _, values = (part.strip() for part in assignment.partition("="))
        if not (name and values):
            raise RigappError(f"{assignment!r} is not NAME=VALUES, such as inter=0:0.02:0.002.")
        if name in settings:
            raise RigappError(f"{name} is set twice. Give all its values at once, as in {name}=1,2,3.")
        settings[name] = parse_values(values)
    return settings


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
