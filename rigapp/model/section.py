"""What the sections of a rig file have in common."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


class Section(BaseModel):
    """Each setting is declared once, for the rig file, its comments and the window's form."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _line(line: str) -> str:
    if not (named := re.fullmatch(r"([\w-]+/)?(port\d+/line\d+)", line, re.IGNORECASE)):
        raise ValueError('it must be a line such as "port0/line1", or "Mod2/port0/line1" on another device')
    return (named[1] or "") + named[2].lower()


def _name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
        raise ValueError("a name begins with a letter, and has up to 40 letters, digits, _ and -")
    return name


Circuit = Annotated[int, Field(ge=1)]
"""A circuit's number, from 1 as on the bench."""
Line = Annotated[str, AfterValidator(_line)]
Name = Annotated[str, AfterValidator(_name)]
