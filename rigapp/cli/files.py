"""The commands that look into a file and convert it."""

from pathlib import Path
from typing import Annotated

import typer

from rigapp.cli.console import JsonOption, print_json
from rigapp.cli.reading import reads_data
from rigapp.formats.options import ReadOptions

commands = typer.Typer()

FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help="A recording, or a folder with a sweep.")]


@commands.command()
@reads_data
def info(file: FileArgument, as_json: JsonOption = False, *, reading: ReadOptions) -> None:
    """Show the channels, rate and steps of a recording."""
    from rigapp.formats import description
    from rigapp.formats.loading import load

    recording = load(file, **vars(reading))
    if as_json:
        print_json(description.document(recording))
    else:
        typer.echo("\n".join(description.lines(recording)))
