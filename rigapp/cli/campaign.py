"""The command that carries out a campaign."""

import sys
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rigapp.cli.console import FastOption, JsonOption, print_json, progress_bar, say, say_if_amiss
from rigapp.errors import RigappError
from rigapp.interrupts import on_interrupt
from rigapp.output.command_line import command_line
from rigapp.studies.wording import aligned

if TYPE_CHECKING:
    from rigapp.bench.campaign import Operator

commands = typer.Typer()


@commands.command()
def campaign(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="The campaign file.")] = None,
    out: Annotated[Path | None, typer.Option(help="The folder for the runs and the report.")] = None,
    resume: Annotated[
        Path | None, typer.Option(help="Do what remains of the campaign in this folder.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only check the file, and print time and size.")
    ] = False,
    fast: FastOption = False,
    as_json: JsonOption = False,
) -> None:
    """Carry out the runs of a campaign file. Ctrl-C keeps the data and parks."""
    if resume and (file or out or dry_run):
        raise typer.BadParameter("--resume follows the campaign that the folder holds, and takes no other.")
    if file and dry_run:
        return _print_actions(file, fast, as_json)
    if not (resume or (file and out)):
        raise typer.BadParameter("Give a campaign file and --out, or --resume.")
    from rigapp.output import campaign_page
    from rigapp.studies.documents import jsonable

    with progress_bar("Campaign") as progress:
        if file and out:
            summary = campaign_page.campaign(file, out, fast=fast, operator=_operator(), progress=progress)
        elif resume:
            summary = campaign_page.resume_campaign(
                resume, fast=fast, operator=_operator(), progress=progress
            )
    if as_json:
        print_json(jsonable(summary))
    else:
        rows = [[run.name, run.steps, len(run.gaps), len(run.warnings), run.verdict] for run in summary.runs]
        typer.echo("\n".join(aligned(["run", "steps", "gaps", "warnings", "verdict"], rows)))
    say(f"Wrote {summary.page}.")
    if not summary.complete:
        again = command_line("campaign", resume=summary.page.parent)
        raise RigappError(f"{summary.stopped} Go on with `{again}`.")
    return None


def _operator() -> "Operator":
    from rigapp.bench.campaign import Operator
    from rigapp.bench.run_controls import Controls
    from rigapp.model.campaign import action_text

    controls = Controls(on_event=say_if_amiss)
    asking = studying = False

    def ask(request: str) -> bool:
        nonlocal asking
        try:
            asking = True
            _drop_typed_ahead()
            say(f"{request}\nPress Enter when that is done, or Ctrl-C to stop here.")
            return not controls.aborted and bool(sys.stdin and sys.stdin.readline())
        except KeyboardInterrupt:
            return False
        finally:
            asking = False

    def begin_studies() -> None:
        nonlocal studying
        studying = True

    def stop(*_: object) -> None:
        again, controls.aborted = controls.aborted, True
        # A prompt does not heed the controls, and a study may be slow to. Parking is never cut short.
        if asking or (again and studying):
            raise KeyboardInterrupt

    on_interrupt(stop)
    return Operator(
        ask, lambda place, action: say(f"{place + 1}. {action_text(action)}"), controls, begin_studies
    )


def _drop_typed_ahead() -> None:
    """An Enter that was pressed during a run must not answer the prompt that follows it."""
    if not (sys.stdin and sys.stdin.isatty()):
        return
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


def _print_actions(file: Path, fast: bool, as_json: bool) -> None:
    from rigapp.bench.campaign_plan import action_cost, prepared
    from rigapp.model.campaign import RewireAction, action_text
    from rigapp.model.plan import Cost, duration_text, size_text
    from rigapp.storage.campaign_file import load_campaign

    state = prepared(load_campaign(file), fast=fast)
    costs = [(action_text(action), action_cost(action, state.rig)) for action in state.actions]
    total = Cost(*map(sum, zip(*(astuple(cost) for _, cost in costs), strict=True)))
    if as_json:
        listed = [
            {"action": text, "steps": cost.steps, "seconds": cost.seconds, "bytes": cost.file_bytes}
            for text, cost in costs
        ]
        return print_json({"actions": listed, "seconds": total.seconds, "bytes": total.file_bytes})
    rows = [
        [
            place,
            text,
            cost.steps or None,
            duration_text(cost.seconds),
            size_text(cost.file_bytes) if cost.steps else None,
        ]
        for place, (text, cost) in enumerate(costs, 1)
    ]
    typer.echo("\n".join(aligned(["", "action", "steps", "time", "size"], rows)))
    by_hand = ", and the time to rewire" * any(isinstance(action, RewireAction) for action in state.actions)
    return typer.echo(f"On a real bench that takes {total} on disk{by_hand}.")
