"""The `rigapp` command."""

import io
import os
import sys

import typer

from rigapp.cli import bench, checks, files, interactions, networks, reproduce, runs, window
from rigapp.errors import EXPLAINED, explain

# Plain help spares the import of rich, which would be half of the time that `--help` takes.
app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False)
for group in (window, bench, checks, runs, files, networks, interactions, reproduce):
    app.add_typer(group.commands)


@app.callback(invoke_without_command=True)
def open_window_by_default(context: typer.Context) -> None:
    """Sweep, watch and record a bench of coupled Rössler circuits, and infer its wiring.

    With no command, open the window.
    """
    if context.invoked_subcommand is None:
        window.gui()


def main() -> None:
    # Redirected output on Windows is cp1252, which cannot hold every channel's name.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="rigapp")
    except EXPLAINED as error:
        sys.exit(f"Error: {explain(error)}")
    except Exception as error:
        if os.environ.get("RIGAPP_TRACEBACK"):
            raise
        sys.exit(f"Error: {explain(error)} RIGAPP_TRACEBACK=1 shows where it happened.")
