"""The `rigapp` command."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from typing import Any

import typer
from typer.core import TyperGroup

from rigapp.cli import bench, campaign, checks, files, first_day, reproduce, runs, studies, window
from rigapp.errors import EXPLAINED, explain
from rigapp.interrupts import on_interrupt

_TASKS = {
    "Set up and check the bench": (window, bench, first_day, checks),
    "Record": (runs, campaign),
    "Look into files": (files,),
    "Analyse recordings": (studies,),
    "Reproduce the papers": (reproduce,),
}


class _CommandsByTask(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for task, modules in _TASKS.items():
            names = [name for module in modules for name in _command_names(module.commands)]
            with formatter.section(task):
                formatter.write_dl(
                    [
                        (name.ljust(12), self.commands[name].get_short_help_str(formatter.width - 17))
                        for name in names
                    ]
                )


def _command_names(group: typer.Typer) -> list[str]:
    return [
        *(
            each.name or getattr(each.callback, "__name__", "").replace("_", "-")
            for each in group.registered_commands
        ),
        *(str(each.name) for each in group.registered_groups),
    ]


# Plain help spares the import of rich, which would be half of the time that `--help` takes.
app = typer.Typer(
    cls=_CommandsByTask, rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False
)
for _modules in _TASKS.values():
    for _module in _modules:
        app.add_typer(_module.commands)


@app.callback(invoke_without_command=True)
def open_window_by_default(context: typer.Context) -> None:
    """Sweep, watch and record a bench of coupled Rössler circuits, and infer its wiring.

    With no command, open the window.
    """
    if context.invoked_subcommand is None:
        window.gui()


class _Messages(io.TextIOWrapper):
    """Standard error carries only progress and messages, so the work goes on if its reader is gone."""

    def write(self, text: str) -> int:
        with suppress(OSError):
            super().write(text)
        return len(text)


def _guard_streams() -> None:
    # Redirected output on Windows is cp1252, which cannot hold the name of every channel or file.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    if sys.stderr is None:
        # Otherwise the next file opened, such as a journal, would get its number and libraries' messages.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        os.set_inheritable(2, True)
        sys.stderr = _Messages(io.FileIO(2, "w", closefd=False), "utf-8", "replace", write_through=True)
    elif isinstance(sys.stderr, io.TextIOWrapper):
        # With no buffer, nothing is left to fail at exit.
        raw: Any = getattr(sys.stderr.buffer, "raw", sys.stderr.buffer)
        sys.stderr = _Messages(raw, "utf-8", "backslashreplace", write_through=True)


def main() -> None:
    _guard_streams()
    # An exit, unlike the signals' own default, lets every writer remove its draft.
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    on_interrupt(lambda number, frame: sys.exit(128 + number))
    signal.signal(signal.SIGINT, on_ctrl_c)
    try:
        app(prog_name="rigapp")
    except EXPLAINED as error:
        sys.exit(f"Error: {explain(error)}")
    except Exception as error:
        if os.environ.get("RIGAPP_TRACEBACK"):
            raise
        sys.exit(f"Error: {explain(error)} RIGAPP_TRACEBACK=1 shows where it happened.")
    finally:
        # Otherwise the interpreter searches all that was imported for garbage, only to end.
        gc.freeze()
