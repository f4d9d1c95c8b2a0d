"""The command that opens the window."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from rigapp.errors import RigappError

commands = typer.Typer()


@commands.command()
def gui(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A recording to open.")] = None,
    rig: Annotated[
        Path | None,
        typer.Option(help="The rig file. Without it, the last one used, at first the simulated rig."),
    ] = None,
) -> None:
    """Open the window."""
    # Collecting among the imports frees nothing. The window then collects on its own thread.
    gc.disable()
    try:
        from rigapp.gui.application import run
    except ImportError as error:
        raise RigappError(
            f"The window cannot start: {error}. Install the system libraries for Qt that the README lists."
        ) from error
    run(file, rig)
