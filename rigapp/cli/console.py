"""What the commands share: results go to standard output, progress and messages to standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rigapp.model.log import Event
    from rigapp.model.rig import Rig

JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document on standard output.")]
RigOption = Annotated[Path | None, typer.Option("--rig", help="The rig file. Without it, the simulated rig.")]
SeedOption = Annotated[
    int | None, typer.Option(min=0, max=2**32 - 1, help="Seed of the simulated parts and noise.")
]
FastOption = Annotated[bool, typer.Option("--fast", help="Run the simulated rig faster than real time.")]


def say(message: str) -> None:
    # A progress bar takes the place of sys.stderr to keep messages above itself. typer.echo goes past it.
    print(message, file=sys.stderr, flush=True)


def say_if_amiss(event: "Event") -> None:
    if event.kind in ("gap", "warning"):
        say(event.text)


def open_rig(file: Path | None) -> "Rig":
    """Load the rig of `--rig`, and say so where it is simulated."""
    from rigapp.storage.rig_file import load_rig

    rig = load_rig(file)
    if rig.starts_simulator:
        say("Using the simulated rig." + " For a real bench, give --rig FILE." * (file is None))
    return rig


def print_json(document: object) -> None:
    typer.echo(json.dumps(document, allow_nan=False))


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the fraction done. In a log, it prints a line at each tenth."""
    if not sys.stderr.isatty():
        yield _lines_at_tenths(title)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(title), total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


def _lines_at_tenths(title: str) -> Callable[[float], None]:
    tenths_told = 0

    def advance(fraction: float) -> None:
        nonlocal tenths_told
        if int(10 * fraction) > tenths_told:
            tenths_told = int(10 * fraction)
            say(f"{title}: {fraction:.0%}")

    return advance
