"""The tap table of each potentiometer, and the JSON file that holds them. Recordings carry a copy."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from drivers.potentiometers import TOP_TAP
from rigapp.errors import RigappError

Source = Literal["ohms", "volts", "fit"]


@dataclass(frozen=True, kw_only=True)
class TapTable:
    """What one circuit's coupling is at each tap, and the readings behind that."""

    source: Source
    """The meter's quantity, or "fit" for link strengths in 1/s that were fitted to the signals."""
    made: str = field(default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds"))
    instrument: str
    taps: tuple[int, ...]
    readings: tuple[FiniteFloat, ...]
    """One for each of `taps`."""
    couplings: Annotated[tuple[FiniteFloat, ...], Field(min_length=TOP_TAP + 1, max_length=TOP_TAP + 1)]
    """K at every tap from 0. Beyond the last of `taps`, it is extrapolated."""


@dataclass(frozen=True, kw_only=True)
class Calibration:
    simulated: bool
    tables: dict[str, TapTable] = field(default_factory=dict)
    """By channel name. A circuit that has not been calibrated has none."""


_FORMAT = TypeAdapter(Calibration)


def load_calibration(path: Path) -> Calibration:
    try:
        return _FORMAT.validate_json(path.read_bytes())
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the file"
        raise RigappError(
            f"{path} is not a calibration ({where}: {first['msg']}). Move it away, and run rigapp calibrate."
        ) from None


def calibration_of(path: Path | None, *, simulated: bool) -> Calibration | None:
    """The tables at `path` for a bench that is `simulated` or not. None if there is no such file."""
    if path is None or not path.exists():
        return None
    calibration = load_calibration(path)
    if calibration.simulated != simulated:
        made, used = ("real", "simulated") if simulated else ("simulated", "real")
        raise RigappError(f"{path} calibrates a {made} bench, but this one is {used}. Move the file away.")
    return calibration


def save_calibration(calibration: Calibration, path: Path) -> None:
    """Replace the file in one step, so that a crash leaves either the old tables or the new."""
    draft = path.with_name(f"{path.name}.part")
    draft.write_bytes(_FORMAT.dump_json(calibration, indent=1))
    draft.replace(path)
