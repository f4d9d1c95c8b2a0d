"""Make each potentiometer's tap table, with a meter or from the circuit fit."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import get_args

from analysis.signals.sampling import Progress, no_progress
from rigapp.bench.checks.fit_tables import tables_from_fit
from rigapp.bench.checks.meter_tables import Ask, tables_from_meter
from rigapp.bench.connection import Bench
from rigapp.errors import RigappError
from rigapp.formats.selection import positions
from rigapp.model.calibration import Calibration, Source, TapTable, calibration_of, save_calibration
from rigapp.storage.folders import user_folder
from rigapp.studies.wording import origin


@dataclass(frozen=True, kw_only=True)
class CalibrationRun:
    path: Path
    in_use: bool
    """Whether the rig names that file, so that its recordings carry the tables."""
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


def calibrate(
    bench: Bench,
    path: str | PathLike[str] | None = None,
    *,
    source: Source | None = None,
    channels: str | Sequence[str | int] | None = None,
    again: bool = False,
    ask: Ask | None = None,
    progress: Progress = no_progress,
) -> CalibrationRun:
    """Measure the circuits that have no table in `path` yet, and save each table as soon as it is made.

    `path` is by default the rig's. `source` is by default "ohms" where there is a meter, and otherwise "fit".
    `channels` (names, or positions from 1) are measured even if they have a table, and `again` starts a new
    file. `ask` is told where to clip the meter next. Only the simulator can do without it.
    """
    names, simulated = bench.rig.channels, bench.facts.simulated
    named = bench.rig.coupling.calibration
    # A rig that has no file has no folder of its own either.
    file = Path(path or named or user_folder("data") / f"{origin(simulated)}.calibration.json")
    source = source or ("ohms" if bench.meter_address else "fit")
    calibration = calibration_of(file, simulated=simulated)
    if again or calibration is None:
        calibration = Calibration(simulated=simulated)
    if source not in get_args(Source):
        raise RigappError(f"source must be one of {', '.join(get_args(Source))}, not {source!r}.")
    if again and channels is not None:
        raise RigappError("--again drops every table, and --channels replaces some. Give one of the two.")
    if not file.parent.is_dir():
        raise RigappError(f"There is no folder {file.parent} for the calibration. Make it first.")
    wanted = [names[k] for k in positions(names, channels) if channels or names[k] not in calibration.tables]
    outcomes = (
        tables_from_fit(bench, wanted, progress)
        if source == "fit"
        else tables_from_meter(bench, wanted, source, calibration.tables, ask, progress)
    )
    measured, unverified, faults = [], {}, {}
    with closing(outcomes):
        for name, outcome in outcomes if wanted else ():
            if isinstance(outcome, TapTable):
                calibration = replace(calibration, tables=calibration.tables | {name: outcome})
                save_calibration(calibration, file)
                measured.append(name)
            elif outcome.status == "fault":
                faults[name] = str(outcome)
            else:
                unverified[name] = str(outcome)
    return CalibrationRun(
        path=file,
        in_use=named is not None and file.resolve() == named.resolve(),
        source=source,
        calibration=calibration,
        measured=measured,
        kept=[name for name in names if name in calibration.tables and name not in measured],
        unverified=unverified,
        faults=faults,
    )
