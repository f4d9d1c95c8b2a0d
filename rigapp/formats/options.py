"""What a user can say about a file that does not say it itself, and the limits on what is read."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from analysis.errors import MAX_CHANNELS as MAX_CHANNELS
from rigapp.errors import RigappError

MAX_BYTES_IN_MEMORY = 4 * 2**30
"""For the formats that are read whole. The others are read a block at a time, and can have any size."""

Decimal = Literal["point", "comma"]
Direction = Literal["columns", "rows"]
WiringLayout = Literal["links", "numbered", "counted", "neighbours", "rows"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keywords of `load`, as one value that can be pickled and compared."""

    rate_hz: float | None = field(
        default=None, metadata={"help": "The sample rate of files that carry none."}
    )
    force_rate: bool = field(
        default=False, metadata={"help": "Use the given rate even where the file has its own."}
    )
    channels: str | Sequence[str | int] | None = field(
        default=None, metadata={"help": "Only these channels: names, or positions from 1."}
    )
    rows: str | None = field(default=None, metadata={"help": "Only these samples, counted from 1."})
    time_column: str | int | None = field(
        default=None, metadata={"help": "The time column: its name, its position from 1, or none."}
    )
    dataset: str | None = field(
        default=None, metadata={"help": "The variable, dataset, group or sheet to read."}
    )
    decimal: Decimal | None = field(default=None, metadata={"help": "The decimal mark of a text file."})
    channels_in: Direction | None = field(
        default=None, metadata={"help": "Whether channels are columns or rows."}
    )
    axes: str | None = field(
        default=None, metadata={"help": "The axes of a 3-D array, such as trials,channels,samples."}
    )
    resample_hz: float | None = field(
        default=None, metadata={"help": "Interpolate to this rate, where the time step varies."}
    )

    def __post_init__(self) -> None:
        for flag, rate_hz in (("--rate", self.rate_hz), ("--resample", self.resample_hz)):
            if rate_hz is not None and not 0 < rate_hz < math.inf:
                raise RigappError(f"{flag} must be a positive number of samples a second, not {rate_hz}.")
        if self.axes is not None and sorted(self.axes.split(",")) != ["channels", "samples", "trials"]:
            raise RigappError(f"--axes takes trials,channels,samples in any order, not {self.axes!r}.")
        if self.force_rate and self.rate_hz is None:
            raise RigappError("--force-rate needs the rate to force. Add --rate HZ.")
        if self.rows is not None and not re.fullmatch(r"([1-9]\d*)?:([1-9]\d*)?", self.rows):
            raise RigappError(f"--rows takes FIRST:LAST, counted from 1, such as 1:5000, not {self.rows!r}.")
        if self.decimal not in (None, "point", "comma"):
            raise RigappError(f"--decimal is point or comma, not {self.decimal!r}.")
        if self.channels_in not in (None, "columns", "rows"):
            raise RigappError(f"--channels-in is columns or rows, not {self.channels_in!r}.")

    def rows_of(self, samples: int) -> range:
        """Return the positions that `rows` keeps of a step with that many samples."""
        first, _, last = (self.rows or ":").partition(":")
        kept = range(samples)[int(first or 1) - 1 : int(last or samples)]
        if self.rows and not kept:
            raise RigappError(
                f"--rows {self.rows} keeps none of the {samples} rows. Give a range within them."
            )
        return kept


@dataclass(frozen=True, kw_only=True)
class WiringOptions:
    """The keywords of `load_wiring`."""

    first_node: int | None = field(default=None, metadata={"help": "Whether the wiring counts from 0 or 1."})
    sheet: str | None = field(default=None, metadata={"help": "The sheet or variable that holds the wiring."})
    directed: bool | None = field(
        default=None,
        metadata={"help": "Each listed link runs from its first node to its second, or both ways."},
    )
    layout: WiringLayout | None = field(
        default=None, metadata={"help": "How a list of links is laid out, where two readings fit."}
    )

    def __post_init__(self) -> None:
        if self.first_node not in (None, 0, 1):
            raise RigappError(f"--first-node is 0 or 1, not {self.first_node}.")


def refuse_if_too_large(size_bytes: int) -> None:
    if size_bytes > MAX_BYTES_IN_MEMORY:
        raise RigappError(
            f"It holds {size_bytes / 2**30:.1f} GB, and this format is read up to "
            f"{MAX_BYTES_IN_MEMORY / 2**30:g} GB. Split it, or save it as NPY, HDF5 or TDMS."
        )


def refuse_if_too_wide(channels: int) -> None:
    if channels > MAX_CHANNELS:
        raise RigappError(
            f"It has {channels} channels, and the limit is {MAX_CHANNELS}. If these are samples, "
            "say which way the channels run with --channels-in. Otherwise split the file."
        )
