"""The commands that look into a file and convert it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rigapp.cli.console import JsonOption, print_json, progress_bar, say
from rigapp.cli.reading import reads_data
from rigapp.cli.study_options import takes_options
from rigapp.errors import RigappError
from rigapp.formats.options import ReadOptions
from rigapp.model.scope import parse_steps
from rigapp.studies.table import STUDIES

commands = typer.Typer()

FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A recording, or a folder with a sweep.")]


@commands.command()
@reads_data
def info(file: FileArgument, as_json: JsonOption = False, *, reading: ReadOptions) -> None:
    """Show the channels, rate and steps of a recording."""
    from rigapp.formats.loading import load
    from rigapp.output import description

    recording = load(file, **vars(reading))
    if as_json:
        print_json(description.document(recording))
    else:
        typer.echo("\n".join(description.lines(recording)))


@commands.command()
def note(
    file: FileArgument,
    text: Annotated[str | None, typer.Argument(help="The note.")] = None,
    tags: Annotated[str | None, typer.Option(help="Replace its tags, as in paper,star.")] = None,
) -> None:
    """Add a note or tags to a recording. Its samples are not touched."""
    from rigapp.storage.annotating import add_note, set_tags

    if text is None and tags is None:
        raise typer.BadParameter("Give the note, or --tags.")
    if text is not None:
        add_note(file, text)
    if tags is not None:
        set_tags(file, tags.split(","))


@commands.command()
@reads_data
@takes_options(STUDIES["infer"])
def export(
    file: FileArgument,
    to: Annotated[
        Path,
        typer.Option(
            metavar="OUT",
            help="A new file. Signals: .csv, .npz, .mat, .h5, .tdms. The network: .graphml, .hif, .json.",
        ),
    ],
    network: Annotated[
        bool, typer.Option("--network", help="Write the network, not signals, to a .csv.")
    ] = False,
    steps: Annotated[str | None, typer.Option(metavar="1,2,5-8", help="Only these steps.")] = None,
    as_json: JsonOption = False,
    *,
    options: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Write a recording's signals or network in another format."""
    from rigapp.formats.loading import load
    from rigapp.output import exporting

    try:
        kept = None if steps is None else parse_steps(steps)
        # A method is of use only for a network.
        network = network or options not in ({}, {"method": "auto"})
        network = exporting.is_network_format(to, network=network)
    except RigappError as error:
        raise typer.BadParameter(str(error)) from None
    exporting.refuse_taken_name(to)
    recording = exporting.only_steps(load(file, **vars(reading)), kept)
    done: dict[str, object] = {"file": str(to), "holds": "network" if network else "signals"}
    with progress_bar("Exporting") as progress:
        if network:
            from rigapp.studies import network_presentation, networks

            study = networks.infer(recording, progress=progress, **options)
            done |= {"verdict": study.verdict, "reason": study.reason, "links": study.links}
            done |= {"sure_links": study.sure_links, "warnings": study.warnings}
            say("\n".join([*study.warnings, network_presentation.headline(study)]))
        exporting.export(study if network else recording, to, progress=progress)
    say(f"Wrote the {done['holds']} to {to}.")
    if as_json:
        print_json(done)
