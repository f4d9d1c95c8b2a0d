"""The commands that examine a bench: check, calibrate and scan."""

import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rigapp.cli.console import (
    FastOption,
    JsonOption,
    RigOption,
    SeedOption,
    open_rig,
    print_json,
    progress_bar,
    say,
)
from rigapp.interrupts import on_interrupt

if TYPE_CHECKING:
    from rigapp.bench.connection import Bench

commands = typer.Typer()


@commands.command()
def check(
    rig: RigOption = None, as_json: JsonOption = False, fast: FastOption = False, seed: SeedOption = None
) -> None:
    """Say whether the bench is fit to measure.

    This judges its signals, wiring, potentiometers and supply. The exit status is 1 if there is a fault.
    Advice, and what cannot be verified, leave it at 0.
    """
    from rigapp.bench.checks.bench_check import check_bench
    from rigapp.bench.checks.wording import check_lines

    with _at_bench("Checking", rig, fast, seed) as (bench, progress):
        result = check_bench(bench, progress)
    _show(result, check_lines(result), as_json=as_json, failed=not result.ok)


@commands.command()
def calibrate(
    rig: RigOption = None,
    control: Annotated[str, typer.Option(help="The bank to calibrate.")] = "coupling",
    source: Annotated[
        Literal["ohms", "volts", "fit"] | None,
        typer.Option(help="What the meter reads, or fit for no meter. By default ohms if there is a meter."),
    ] = None,
    channels: Annotated[
        str | None, typer.Option(metavar="1,2,5-8", help="Measure these again: names, or positions from 1.")
    ] = None,
    again: Annotated[bool, typer.Option("--again", help="Drop the tables, and start anew.")] = False,
    out: Annotated[Path | None, typer.Option(help="The file of tables. By default the rig's.")] = None,
    as_json: JsonOption = False,
    fast: FastOption = False,
    seed: SeedOption = None,
) -> None:
    """Measure each potentiometer's coupling at every tap. Run it again to go on where it stopped."""
    from rigapp.bench.checks import calibrating
    from rigapp.bench.checks.wording import calibration_lines

    out = out or (None if rig else Path("simulated.calibration.json"))
    with _at_bench("Calibrating", rig, fast, seed) as (bench, progress):

        def ask(instruction: str) -> None:
            say(f"{instruction} Then press Enter.")
            # The simulator moves its own leads, so it waits only for someone at a terminal.
            if (bench.simulator is None or sys.stdin.isatty()) and not sys.stdin.readline():
                raise typer.Abort

        run = calibrating.calibrate(
            bench,
            out,
            control=control,
            source=source,
            channels=channels,
            again=again,
            ask=ask,
            progress=progress,
        )
    _show(run, calibration_lines(run), as_json=as_json, failed=bool(run.faults) or not run.tables)


@commands.command()
def scan(
    rig: RigOption = None, as_json: JsonOption = False, fast: FastOption = False, seed: SeedOption = None
) -> None:
    """Suggest the taps of a sweep. They span the range between independence and synchrony."""
    from rigapp.bench.checks.quick_scan import quick_scan
    from rigapp.bench.checks.wording import scan_lines

    with _at_bench("Scanning", rig, fast, seed) as (bench, progress):
        result = quick_scan(bench, progress)
    _show(result, scan_lines(result), as_json=as_json)


@contextmanager
def _at_bench(
    title: str, rig: Path | None, fast: bool, seed: int | None
) -> Iterator[tuple["Bench", Callable[[float], None]]]:
    from rigapp.bench.connecting import open_bench

    # Being told to end then parks the coupling, as Ctrl-C does.
    on_interrupt(signal.default_int_handler)
    with open_bench(open_rig(rig), fast=fast, seed=seed) as bench, progress_bar(title) as progress:
        yield bench, progress


def _show(result: object, lines: Iterable[str], *, as_json: bool, failed: bool = False) -> None:
    from rigapp.studies.documents import jsonable

    if as_json:
        print_json(jsonable(result))
    else:
        typer.echo("\n".join(lines))
    if failed:
        raise typer.Exit(1)
