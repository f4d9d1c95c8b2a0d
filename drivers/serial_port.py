"""The settings of an RS-232 port, which must match those in the instrument's own menu."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class SerialPort:
    """The defaults suit a 34401A or an E3631A set to no parity. A DP832 needs "crlf" and no handshake."""

    baud: Literal[300, 600, 1200, 2400, 4800, 9600, 19200, 38400, 57600, 115200] = 9600
    parity: Literal["none", "even", "odd"] = "none"
    """With a parity bit, there are 7 data bits."""
    handshake: Literal["dtr-dsr", "none"] = "dtr-dsr"
    termination: Literal["lf", "crlf"] = "lf"
