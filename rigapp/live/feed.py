"""What the live views look at: a bench, or a recording that is played back."""

import threading
from dataclasses import dataclass

from rigapp.live.history import History

BLOCK_S = 1 / 40


@dataclass(kw_only=True, eq=False)
class Feed:
    """A thread of its own fills `history`, and keeps the last three fields up to date."""

    name: str
    history: History
    channels: list[str]
    delays_s: tuple[float, ...] | None
    range_v: float | None
    wiring: list[tuple[int, int]] | None
    simulated: bool | None
    tap: int | None = None
    coupling: float | None = None
    trouble: str | None = None
    """Why no samples come, or why they mean nothing."""

    def __post_init__(self) -> None:
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="feed")

    @property
    def rate_hz(self) -> float:
        return self.history.rate_hz

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _serve(self) -> None:
        raise NotImplementedError
