"""A recording's size in words."""

import pyqtgraph as pg

from rigapp.model.plan import duration_text
from rigapp.studies.wording import counted


def length_text(seconds: float) -> str:
    return str(pg.siFormat(seconds, suffix="s")) if seconds < 10 else duration_text(seconds)


def channels_text(channels: int, rate_hz: float) -> str:
    return f"{counted(channels, 'channel')} at {pg.siFormat(rate_hz, precision=6, suffix='S/s')}"
