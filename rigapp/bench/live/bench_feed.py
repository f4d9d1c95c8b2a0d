"""A bench that is read without pause on one thread, which also does every job that needs the card."""

import queue
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import numpy as np

from drivers.errors import DeviceError, OverrunError
from rigapp.bench.connecting import open_bench
from rigapp.bench.connection import Bench, Block
from rigapp.bench.live.feed import BLOCK_S, Feed
from rigapp.bench.live.history import History
from rigapp.errors import explain
from rigapp.model.rig import Rig

Result = TypeVar("Result")
_NO_POWER = "The signals are silent. Switch the bench on, and then set the coupling again."
_RETRY_S = 0.5


class BenchFeed(Feed):
    """Connects at once. On `close` it parks the controls, if it has ever set them."""

    def __init__(self, rig: Rig) -> None:
        self._cleanup = ExitStack()
        self.bench = bench = self._cleanup.enter_context(open_bench(rig))
        facts = bench.facts
        super().__init__(
            name=f"{facts.product} ({rig.card.device}), {facts.rate_hz / 1000:g} kS/s",
            history=History(len(rig.channels), facts.rate_hz, np.int16, facts.volts),
            channels=rig.channels,
            delays_s=facts.delays_s,
            range_v=facts.range_v,
            wiring=bench.wiring and rig.among_channels(bench.wiring),
            inputs=rig.inputs,
            units=rig.units,
            simulated=facts.simulated,
        )
        bench.block_s, bench.on_block = BLOCK_S, self._keep
        self._jobs: queue.SimpleQueue[tuple[Callable[[Bench], Any], Future[Any]]] = queue.SimpleQueue()
        self._moved, self._wired = False, bench.wiring
        self._thread.start()

    def submit(self, job: Callable[[Bench], Result]) -> Future[Result]:
        """Run `job(bench)` on the reader's thread, after the jobs before it."""
        future: Future[Result] = Future()
        self._jobs.put((job, future))
        return future

    def close(self) -> None:
        """Raises a `DeviceError` if the coupling could not be parked, with everything closed all the same."""
        parked = self.submit(lambda bench: bench.park() if self._moved else None)
        with self._cleanup:
            super().close()
            parked.result()

    def _serve(self) -> None:
        while not (self._closing.is_set() and self._jobs.empty()):
            if self._jobs.empty():
                self._idle()
            else:
                job, future = self._jobs.get()
                try:
                    future.set_result(job(self.bench))
                except BaseException as error:
                    future.set_exception(error)
            self._note_settings()

    def _idle(self) -> None:
        try:
            self.bench.read()
        except DeviceError as error:
            if not isinstance(error, OverrunError):
                self.trouble = str(error)
                self.bench.forget(str(error))
                self._note_settings()
                self._closing.wait(_RETRY_S)
            with suppress(DeviceError):
                self.bench.recover(error, stop=lambda: True)
        except Exception as error:
            # The thread must live on, to answer the jobs that wait for it and to park.
            self.trouble = explain(error)
            self._closing.wait(_RETRY_S)

    def _keep(self, block: Block) -> None:
        self.history.add(block.start, block.counts, block.positions)
        self.trouble = _NO_POWER if self.bench.silent else None
        self._note_settings()

    def _note_settings(self) -> None:
        self.tap, self.settings = self.bench.tap, self.bench.settings
        self.coupling = self.settings["coupling"] if self.settings else None
        self._moved |= self.settings is not None
        if self.bench.wiring is not self._wired:
            # A campaign has had the bench rewired.
            self._wired = self.bench.wiring
            self.wiring = self._wired and self.bench.rig.among_channels(self._wired)
