"""The command for a lab's first day with a real card."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from rigapp.cli.console import JsonOption, RigOption, open_rig, print_json, progress_bar, say
from rigapp.interrupts import on_interrupt

commands = typer.Typer()


@commands.command()
def first_day(
    rig: RigOption = None,
    out: Annotated[Path, typer.Option(help="A new file for the results.")] = Path("first-day.json"),
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before moving a real bench.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Test a new card, and save the results.

    This says what it will move, takes about a minute, and leaves the bench parked. Send the file with a bug
    report. The exit status is 1 if a trial fails.
    """
    from rigapp.bench.checks import first_day as trials

    settings = open_rig(rig)
    trials.check_name(out)
    say("\n  ".join(["This will move, and nothing else:", *trials.first_day_moves(settings)]))
    if not (yes or settings.starts_simulator):
        typer.confirm("Go on?", abort=True, err=True)
    # Being told to end then parks the bench, as Ctrl-C does.
    on_interrupt(signal.default_int_handler)
    with progress_bar("Trying the card") as progress:
        day = trials.first_day(settings, out, progress=progress)
    if as_json:
        print_json(day.to_json())
    else:
        typer.echo("\n".join(day.lines()))
    say(f"The answers and the versions are in {out}.")
    if not day.ok:
        raise typer.Exit(1)
