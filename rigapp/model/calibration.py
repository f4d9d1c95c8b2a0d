"""The tap table of each potentiometer. Recordings carry a copy."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat

from drivers.potentiometers import TOP_TAP
from rigapp.model.controls.control import COUPLING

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
    """K, or the bank's other setting, at every tap from 0. Beyond the last of `taps`, it is extrapolated."""


@dataclass(frozen=True, kw_only=True)
class Calibration:
    simulated: bool
    tables: dict[str, TapTable] = field(default_factory=dict)
    """Of the coupling's bank, by circuit name. A circuit that has not been calibrated has none."""
    other_banks: dict[str, dict[str, TapTable]] = field(default_factory=dict)
    """The same for each further bank, by its name."""

    def of_bank(self, bank: str) -> dict[str, TapTable]:
        return self.tables if bank == COUPLING else self.other_banks.get(bank, {})

    def with_bank(self, bank: str, tables: dict[str, TapTable]) -> Self:
        if bank == COUPLING:
            return replace(self, tables=tables)
        return replace(self, other_banks=self.other_banks | {bank: tables})


def circuit_laws(
    calibration: Calibration | None, bank: str, law: Sequence[float], names: Sequence[str]
) -> list[Sequence[float]]:
    """Each circuit's setting at every tap: from its tap table, or else the bank's `law`."""
    tables = calibration.of_bank(bank) if calibration else {}
    return [tables[name].couplings if name in tables else law for name in names]
