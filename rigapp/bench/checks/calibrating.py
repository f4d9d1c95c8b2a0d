"""Make each potentiometer's tap table, with a meter or from the circuit fit."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import get_args

from analysis.signals.sampling import Progress, no_progress
from drivers.potentiometers import TOP_TAP
from rigapp.bench.checks.tap_tables import Ask, tables_from_fit, tables_from_meter
from rigapp.bench.checks.wording import calibration_lines, calibration_verdict, keep
from rigapp.bench.connection import Bench
from rigapp.errors import RigappError
from rigapp.formats.selection import positions
from rigapp.model.calibration import Calibration, Source, TapTable
from rigapp.model.controls.control import COUPLING
from rigapp.storage.calibration_file import calibration_of, save_calibration
from rigapp.storage.folders import user_folder
from rigapp.studies.wording import origin


@dataclass(frozen=True, kw_only=True)
class CalibrationRun:
    path: Path
    in_use: bool
    """Whether the rig names that file, so that its recordings carry the tables."""
    control: str
    source: Source
    calibration: Calibration
    """All the tables that the file now holds."""
    measured: list[str]
    kept: list[str]
    """Circuits that had a table already, and were not measured again."""
    unverified: dict[str, str]
    """Circuits that the fit cannot see, each with the reason."""
    faults: dict[str, str]
    """Circuits whose potentiometer is not fit for a table, each with the cause and the remedy."""

    @property
    def tables(self) -> dict[str, TapTable]:
        """Those of the bank that was calibrated."""
        return self.calibration.of_bank(self.control)


def calibrate(
    bench: Bench,
    path: str | PathLike[str] | None = None,
    *,
    control: str = COUPLING,
    source: Source | None = None,
    channels: str | Sequence[str | int] | None = None,
    again: bool = False,
    ask: Ask | None = None,
    progress: Progress = no_progress,
) -> CalibrationRun:
    """Measure the circuits that have no table in `path` yet, and save each table as soon as it is made.

    `path` is by default the rig's. `source` is by default "ohms" where there is a meter, and otherwise "fit".
    `channels` (names, or positions from 1) are measured even if they have a table, and `again` starts the
    bank `control` anew. `ask` is told where to clip the meter next. Only the simulator can do without it.
    """
    rig = bench.rig
    banks = [name for name, each in bench.controls.items() if len(each.law or ()) == TOP_TAP + 1]
    if control not in banks:
        raise RigappError(f"{control} is no bank of potentiometers. This rig has {', '.join(banks)}.")
    names, simulated = [rig.circuit_names[circuit] for circuit in rig.chips(control)], bench.facts.simulated
    named = rig.coupling.calibration
    # A rig that has no file has no folder of its own either.
    file = Path(path or named or user_folder("data") / f"{origin(simulated)}.calibration.json")
    source = source or ("ohms" if bench.meter_address else "fit")
    calibration = calibration_of(file, simulated=simulated) or Calibration(simulated=simulated)
    tables = {} if again else calibration.of_bank(control)
    calibration = calibration.with_bank(control, tables)
    if source == "fit" and control not in rig.layer_controls.values():
        raise RigappError(f"{control} sets no coupling, so the fit cannot see it. Calibrate it with a meter.")
    if source not in get_args(Source):
        raise RigappError(f"source must be one of {', '.join(get_args(Source))}, not {source!r}.")
    if again and channels is not None:
        raise RigappError("--again drops every table, and --channels replaces some. Give one of the two.")
    if not file.parent.is_dir():
        raise RigappError(f"There is no folder {file.parent} for the calibration. Make it first.")
    wanted = [names[k] for k in positions(names, channels) if channels or names[k] not in tables]
    outcomes = (
        tables_from_fit(bench, control, wanted, progress)
        if source == "fit"
        else tables_from_meter(bench, control, wanted, source, tables, ask, progress)
    )
    measured, unverified, faults = [], {}, {}
    with closing(outcomes):
        for name, outcome in outcomes if wanted else ():
            if isinstance(outcome, TapTable):
                tables = tables | {name: outcome}
                calibration = calibration.with_bank(control, tables)
                save_calibration(calibration, file)
                measured.append(name)
            elif outcome.status == "fault":
                faults[name] = str(outcome)
            else:
                unverified[name] = str(outcome)
    run = CalibrationRun(
        path=file,
        in_use=named is not None and file.resolve() == named.resolve(),
        control=control,
        source=source,
        calibration=calibration,
        measured=measured,
        kept=[name for name in names if name in tables and name not in measured],
        unverified=unverified,
        faults=faults,
    )
    if wanted:
        problems = [f"{name}: {fault}" for name, fault in faults.items()]
        keep(
            "calibration",
            run,
            calibration_lines(run),
            calibration_verdict(run),
            simulated=simulated,
            problems=problems,
        )
    return run
