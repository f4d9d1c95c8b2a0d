"""A recording played back in real time, step after step and over again."""

import itertools
import time

import numpy as np

from rigapp.bench.live.feed import BLOCK_S, Feed
from rigapp.bench.live.history import History
from rigapp.errors import EXPLAINED, RigappError
from rigapp.model.recording import Recording

_READ_S = 1.0
_FASTEST_VALUES_PER_S = 4e6


class Replay(Feed):
    def __init__(self, recording: Recording) -> None:
        if not recording.steps:
            raise RigappError(f"{recording.path} has no finished step to replay.")
        super().__init__(
            name=recording.path.name,
            history=History(
                len(recording.channels), recording.rate_hz, np.float32, lambda rows: rows.astype(float)
            ),
            channels=recording.channels,
            delays_s=recording.delays_s,
            range_v=recording.log.card.range_v if recording.log else None,
            wiring=recording.wiring,
            simulated=recording.simulated,
            inputs=recording.inputs,
            units=recording.units,
            step_samples=min(step.samples for step in recording.steps),
        )
        self._steps = recording.steps
        self._thread.start()

    def _serve(self) -> None:
        # A record of millions of samples a second is played back slower than it was taken.
        pace_hz = min(self.rate_hz, _FASTEST_VALUES_PER_S / len(self.channels))
        block, due_s, sample = max(1, round(BLOCK_S * pace_hz)), time.monotonic(), 0
        stride = block * round(_READ_S / BLOCK_S)
        try:
            for step in itertools.cycle(self._steps):
                self.tap, self.coupling, self.settings = step.tap, step.coupling, step.settings or None
                # One step does not follow on from the last.
                sample += 1
                for start in range(0, step.samples, stride):
                    volts = step.read(start, start + stride)
                    for rows in np.split(volts, range(block, len(volts), block)):
                        self.history.add(sample, rows, None)
                        sample += len(rows)
                        due_s += len(rows) / pace_hz
                        if self._closing.wait(due_s - time.monotonic()):
                            return
        except EXPLAINED as error:
            self.trouble = str(error)
