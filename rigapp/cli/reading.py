"""The options of every command that reads data."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from rigapp.errors import RigappError
from rigapp.formats.options import Decimal, Direction, ReadOptions


def _option(kind: object, flag: str, metavar: str | None, text: str) -> Any:
    return Annotated[kind, typer.Option(flag, metavar=metavar, help=text)]


_OPTIONS = {
    "rate_hz": _option(float | None, "--rate", "HZ", "The sample rate of files that carry none."),
    "force_rate": _option(bool, "--force-rate", None, "Use --rate even where the file has its own."),
    "channels": _option(str | None, "--channels", "1,2,5-8", "Only these: names, or positions from 1."),
    "rows": _option(str | None, "--rows", "FIRST:LAST", "Only these samples, counted from 1."),
    "time_column": _option(str | None, "--time-column", "COLUMN", "Its name, its position from 1, or none."),
    "dataset": _option(str | None, "--dataset", "NAME", "The variable, dataset, group or sheet to read."),
    "decimal": _option(Decimal | None, "--decimal", None, "The decimal mark of a text file."),
    "channels_in": _option(Direction | None, "--channels-in", None, "Which way the channels run."),
}

FirstNodeOption = Annotated[
    int | None, typer.Option("--first-node", min=0, max=1, help="Whether a wiring file counts from 0 or 1.")
]


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options in place of its keyword-only parameter `reading: ReadOptions`."""

    @functools.wraps(command)
    def with_options(**arguments: Any) -> None:
        try:
            reading = ReadOptions(**{name: arguments.pop(name) for name in _OPTIONS})
        except RigappError as error:
            raise typer.BadParameter(str(error)) from None
        command(**arguments, reading=reading)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    added = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=getattr(ReadOptions, name), annotation=kind
        )
        for name, kind in _OPTIONS.items()
    ]
    with_options.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    with_options.__annotations__ = {p.name: p.annotation for p in (*own, *added)}
    return with_options
