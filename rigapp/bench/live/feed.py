"""What the live views look at: a bench, or a recording that is played back."""

import threading
from dataclasses import dataclass, field

from rigapp.bench.live.history import History
from rigapp.model.recording import Input, Volts

BLOCK_S = 1 / 40


@dataclass(kw_only=True, eq=False)
class Feed:
    """A thread of its own fills `history`, and keeps the fields from `tap` on up to date."""

    name: str
    history: History
    channels: list[str]
    delays_s: tuple[float, ...] | None
    range_v: float | None
    wiring: list[tuple[int, int]] | None
    simulated: bool | None
    inputs: tuple[Input, ...] | None = None
    units: dict[str, str] = field(default_factory=dict)
    step_samples: int | None = None
    """The length of a replay's shortest step."""
    tap: int | None = None
    """None while it is unknown, as before homing and after a loss of power. So are the next two."""
    coupling: float | None = None
    settings: dict[str, float] | None = None
    trouble: str | None = None
    """Why no samples come, or why they mean nothing."""

    def __post_init__(self) -> None:
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="feed")

    @property
    def rate_hz(self) -> float:
        return self.history.rate_hz

    def latest(self, samples: int) -> Volts | None:
        """Return unbroken samples at one coupling, or None until there are enough. Short steps give fewer."""
        samples = min(samples, self.history.capacity, (self.step_samples or 2 * samples) // 2)
        volts = self.history.steady(samples)
        return volts if len(volts) == samples else None

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _serve(self) -> None:
        raise NotImplementedError
