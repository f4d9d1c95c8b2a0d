"""The options of every command that reads data."""

from dataclasses import fields
from typing import Any

from rigapp.cli.option_groups import option, option_group
from rigapp.formats.options import Decimal, Direction, ReadOptions, WiringLayout, WiringOptions

_FLAGS = {
    "rate_hz": (float | None, "--rate", "HZ"),
    "force_rate": (bool, "--force-rate", None),
    "channels": (str | None, "--channels", "1,2,5-8"),
    "rows": (str | None, "--rows", "FIRST:LAST"),
    "time_column": (str | None, "--time-column", "COLUMN"),
    "dataset": (str | None, "--dataset", "NAME"),
    "decimal": (Decimal | None, "--decimal", None),
    "channels_in": (Direction | None, "--channels-in", None),
    "axes": (str | None, "--axes", "ORDER"),
    "resample_hz": (float | None, "--resample", "HZ"),
    "first_node": (int | None, "--first-node", "0|1"),
    "sheet": (str | None, "--truth-sheet", "NAME"),
    "directed": (bool | None, "--directed/--undirected", None),
    "layout": (WiringLayout | None, "--truth-layout", None),
}


def _options(kind: type[ReadOptions | WiringOptions]) -> dict[str, tuple[Any, Any]]:
    return {
        each.name: option(*_FLAGS[each.name], each.metadata["help"], each.default) for each in fields(kind)
    }


reads_data = option_group("reading", _options(ReadOptions), ReadOptions)
"""Gives a command these options in place of its keyword-only parameter `reading: ReadOptions`."""
reads_wiring = option_group("wiring_options", _options(WiringOptions), WiringOptions)
"""Likewise for `wiring_options: WiringOptions`, in a command that takes --truth."""
