"""The options of every command that reads data."""

from typing import Annotated

import typer

from rigapp.cli.option_groups import option, option_group
from rigapp.formats.options import Decimal, Direction, ReadOptions

OPTIONS = {
    "rate_hz": option(float | None, "--rate", "HZ", "The sample rate of files that carry none."),
    "force_rate": option(bool, "--force-rate", None, "Use --rate even where the file has its own.", False),
    "channels": option(str | None, "--channels", "1,2,5-8", "Only these: names, or positions from 1."),
    "rows": option(str | None, "--rows", "FIRST:LAST", "Only these samples, counted from 1."),
    "time_column": option(str | None, "--time-column", "COLUMN", "Its name, its position from 1, or none."),
    "dataset": option(str | None, "--dataset", "NAME", "The variable, dataset, group or sheet to read."),
    "decimal": option(Decimal | None, "--decimal", None, "The decimal mark of a text file."),
    "channels_in": option(Direction | None, "--channels-in", None, "Which way the channels run."),
}

FirstNodeOption = Annotated[
    int | None, typer.Option("--first-node", min=0, max=1, help="Whether a wiring file counts from 0 or 1.")
]

reads_data = option_group("reading", OPTIONS, ReadOptions)
"""Gives a command these options in place of its keyword-only parameter `reading: ReadOptions`."""
