"""The options of every command that reads data."""

from dataclasses import fields
from typing import Annotated

import typer

from rigapp.cli.option_groups import option, option_group
from rigapp.formats.options import Decimal, Direction, ReadOptions

_FLAGS = {
    "rate_hz": (float | None, "--rate", "HZ"),
    "force_rate": (bool, "--force-rate", None),
    "channels": (str | None, "--channels", "1,2,5-8"),
    "rows": (str | None, "--rows", "FIRST:LAST"),
    "time_column": (str | None, "--time-column", "COLUMN"),
    "dataset": (str | None, "--dataset", "NAME"),
    "decimal": (Decimal | None, "--decimal", None),
    "channels_in": (Direction | None, "--channels-in", None),
}
_OPTIONS = {
    field.name: option(*_FLAGS[field.name], field.metadata["help"], field.default)
    for field in fields(ReadOptions)
}

FirstNodeOption = Annotated[
    int | None, typer.Option("--first-node", min=0, max=1, help="Whether a wiring file counts from 0 or 1.")
]

reads_data = option_group("reading", _OPTIONS, ReadOptions)
"""Gives a command these options in place of its keyword-only parameter `reading: ReadOptions`."""
