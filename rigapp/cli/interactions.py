"""The command that tells pairwise from three-body coupling."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from analysis.higher_order.methods import MAX_HARMONICS, METHODS
from rigapp.cli.batching import Batch, FilesArgument, in_batches, run_batch
from rigapp.cli.console import say
from rigapp.cli.reading import reads_data
from rigapp.formats.options import ReadOptions
from rigapp.model.scope import Scope

if TYPE_CHECKING:
    from rigapp.model.recording import Recording
    from rigapp.studies.interaction_types import InteractionStudy

commands = typer.Typer()


@commands.command()
@reads_data
@in_batches
def interactions(
    files: FilesArgument,
    phases: Annotated[
        bool, typer.Option("--phases", help="The columns are phases in radians, wrapped or not.")
    ] = False,
    method: Annotated[
        Literal[tuple(METHODS)],  # type: ignore[valid-type]
        typer.Option(help=" ".join(f"{name}: {summary}." for name, summary in METHODS.items())),
    ] = "auto",
    harmonics: Annotated[
        int | None, typer.Option(min=1, max=MAX_HARMONICS, metavar="N", help="The highest harmonic to fit.")
    ] = None,
    phase_lags: Annotated[bool | None, typer.Option(help="Give each term a phase lag, or none.")] = None,
    out: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Save one recording's couplings: .hif or .json (HIF), .csv, .pdf, .svg or .png. "
            "Can be given several times.",
        ),
    ] = None,
    *,
    reading: ReadOptions,
    scope: Scope,
    batch: Batch,
) -> None:
    """Tell pairwise from three-body coupling. The couplings are listed too."""
    from rigapp.output.exporting import refuse_taken_name
    from rigapp.studies import interaction_types
    from rigapp.studies.archive import recordings_in

    if phases and method == "circuit":
        raise typer.BadParameter("The method circuit fits signals, so it cannot go with --phases.")
    if out and (len(recordings_in(files)) > 1):
        raise typer.BadParameter("--out takes one file's couplings. For many, use --table or --json.")
    for path in out or ():
        interaction_types.check_suffix(path)
        refuse_taken_name(path)

    def study(recording: "Recording", **running: Any) -> "InteractionStudy":
        options: dict[str, Any] = {"phases": phases, "harmonics": harmonics, "phase_lags": phase_lags}
        found = interaction_types.interactions(recording, method, scope=scope, **options, **running)
        for path in out or ():
            found.save(path)
            say(f"Wrote {path}.")
        return found

    run_batch(files, reading, batch, "Fitting", study, interaction_types.describe)
