"""A connected bench: one stream of samples, each labelled with the tap that it was really taken at."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from drivers.card import Card
from drivers.card_facts import CardFacts
from drivers.errors import DeviceError, DeviceLostError, OverrunError
from drivers.potentiometers import PotentiometerBank
from hardware_sim.control import SimulatorControl
from hardware_sim.process import start_simulator
from rigapp.bench.simulation import simulator_settings
from rigapp.errors import RigappError
from rigapp.model.log import UNPARKED
from rigapp.model.recording import Volts
from rigapp.model.rig import Rig
from rigapp.storage.rig_file import RigSource, load_rig

_LONGEST_READ_S = 0.5
_SILENCE_S, _SILENCE_SAMPLES = 0.005, 64
_RETRY_PAUSE_S = 0.5
ATTEMPTS = 5
"""How often one stretch of samples is begun before its faults are taken to be lasting."""


@dataclass(frozen=True)
class Block:
    start: int
    """Its first sample's number. The numbers skip one where samples were lost."""
    counts: NDArray[np.int16]
    tap: int | None
    """None while the coupling is unknown, moving or settling."""


class Bench:
    """The card and the potentiometers. One thread uses it at a time, and keeps reading."""

    def __init__(self, rig: Rig, server: str | None, *, fast: bool = False) -> None:
        self.rig, self.fast = rig, fast
        self.block_s = _LONGEST_READ_S if fast else 0.1
        self.on_block: Callable[[Block], None] = lambda block: None
        self.position = 0
        self.silent = False
        """Whether the last block showed a bench with no power."""
        self._server = server
        self._quiet_samples = 0
        self._lost: DeviceError | None = None
        self.facts = self._connect()
        self.simulator: SimulatorControl | None = None
        self.wiring = rig.intended_links
        self.meter_address, self.supply_address = rig.instruments.meter, rig.instruments.supply
        if server and self.facts.simulated:
            # A device that NI MAX simulates has no such controls.
            with suppress(ConnectionError):
                self._adopt(SimulatorControl(server))

    @property
    def rate_hz(self) -> float:
        return self.facts.rate_hz

    @property
    def delays_s(self) -> tuple[float, ...]:
        return self.facts.delays_s

    @property
    def tap(self) -> int | None:
        """None until homed, and again after a lost card or lost power."""
        return self._bank.tap

    @property
    def settled(self) -> bool:
        """Whether the next sample to be read was taken at `tap`, with the settling time over."""
        return self.tap is not None and self.position >= self._settled_at

    @property
    def backlog(self) -> int:
        """About how many samples wait to be read."""
        counted_s, count = self._counted
        due = 0 if self.fast else count + round((time.monotonic() - counted_s) * self.rate_hz)
        return max(0, due - self.position)

    def close(self) -> None:
        self._card.close()

    def forget_tap(self) -> None:
        """Make the next move home first."""
        self._bank.tap = None

    def home(self) -> None:
        self.set_tap(0, home=True)

    def set_tap(self, tap: int, *, home: bool = False) -> None:
        """Move there, homing first if asked to or if the position is unknown."""
        self._require_card()
        if home:
            self.forget_tap()
        if tap != self.tap:
            self._bank.move_to(tap)
            self.settle()

    def park(self) -> None:
        """Home anew, since a miscount would otherwise leave the coupling on, and go to the parking tap."""
        tap = self.rig.coupling.park_tap
        try:
            try:
                self.set_tap(tap, home=True)
            except DeviceLostError as error:
                self.recover(error, stop=lambda: True)
                self.set_tap(tap, home=True)
        except DeviceError as error:
            raise DeviceError(f"{UNPARKED}: {error} Then run `rigapp park`.") from None

    @contextmanager
    def parking_on_failure(self) -> Iterator[None]:
        """Park if the block raises. A card that is gone cannot, and must not hide the first error."""
        try:
            yield
        except BaseException:
            with suppress(DeviceError):
                self.park()
            raise

    def settle(self) -> None:
        """Start the settling time now, which is the card's count and not the reader's."""
        wait = self.facts.fifo_samples + math.ceil(self.rig.coupling.settle_s * self.rate_hz)
        try:
            self._settled_at = self._count_acquired() + wait
        except OverrunError:
            # Nobody has read for a while, as when a person is waited for.
            self._restart()
            self._settled_at = self._count_acquired() + wait

    def read(self, at_most: int | None = None) -> Block:
        """Return the next samples. A block is either all settled or not at all."""
        self._require_card()
        if not self.fast and time.monotonic() - self._counted[0] > 1:
            self._count_acquired()
        wanted = min(max(self.block_s * self.rate_hz, self.backlog), _LONGEST_READ_S * self.rate_hz)
        settling = self._settled_at - self.position
        counts = self._card.read(min(math.ceil(wanted), max(settling, 0) or at_most or math.ceil(wanted)))
        self.silent = self._is_silent(counts)
        if self.silent:
            # At power-up, each chip goes to the tap that it last stored.
            self.forget_tap()
        block = Block(self.position, counts, self.tap if self.settled else None)
        self.position += len(counts)
        self.on_block(block)
        return block

    def capture(self, samples: int) -> Volts:
        """Return an unbroken stretch at the present tap, once it has settled. Faults are ridden out.

        A bench that stays silent gives its silence.
        """
        tap = self.tap
        for attempts_left in reversed(range(ATTEMPTS)):
            try:
                if tap is not None:
                    self.set_tap(tap)
                while self.position < self._settled_at:
                    self.read()
                blocks, end = [], self.position + samples
                while self.position < end:
                    blocks.append(self.read(end - self.position).counts)
                if self.tap == tap:
                    break
            except (OverrunError, DeviceLostError) as error:
                if not attempts_left:
                    raise
                self.recover(error)
        return self.facts.volts(np.concatenate(blocks))

    def recover(self, error: DeviceError, stop: Callable[[], bool] = lambda: False) -> None:
        """Get samples flowing again after `error`. Raise if the card stays away, or once `stop` is true."""
        if isinstance(error, OverrunError):
            try:
                self._restart()
                return self.settle()
            except DeviceLostError as loss:
                error = loss
        self.position += 1
        self.forget_tap()
        self._lost = error
        deadline_s = time.monotonic() + self.rig.card.reconnect_s
        while True:
            self._card.close()
            try:
                facts = self._connect()
                break
            except DeviceError:
                if stop() or time.monotonic() >= deadline_s:
                    raise error from None
                time.sleep(0.01 if self.fast else _RETRY_PAUSE_S)
        if facts != self.facts:
            self._card.close()
            raise DeviceError(f"The card came back as another one, or with other settings: {facts}.")
        self._lost = None
        return None

    def _restart(self) -> None:
        self._card.restart()
        self._first = self.position = self.position + 1

    def _require_card(self) -> None:
        if self._lost:
            raise DeviceLostError(str(self._lost))

    def _connect(self) -> CardFacts:
        card, lines = self.rig.card, self.rig.potentiometers
        self._card = Card(card.device, self._server)
        with ExitStack() as on_failure:
            on_failure.callback(self._card.close)
            self._bank = PotentiometerBank(
                self._card.digital_output(lines.lines),
                chip_select=lines.chip_select is not None,
                inverted=lines.inverted,
            )
            facts = self._card.start(
                card.inputs, terminal=card.terminal, range_v=card.range_v, rate_hz=card.rate_hz
            )
            on_failure.pop_all()
        self._first = self._settled_at = self.position
        self._counted = time.monotonic(), self.position
        return facts

    def _adopt(self, simulator: SimulatorControl) -> None:
        state = simulator.state()
        self.simulator = simulator
        if self.wiring is None and len(state.taps) == len(self.delays_s):
            self.wiring = state.plugged_links
        # A simulated bench has nothing to do with real instruments that the rig file may name.
        self.meter_address, self.supply_address = state.meter_address, state.supply_address

    def _count_acquired(self) -> int:
        self._counted = time.monotonic(), self._first + self._card.acquired()
        return self._counted[1]

    def _is_silent(self, counts: NDArray[np.int16]) -> bool:
        """Whether every signal is near 0 V for some cycles on end."""
        limit_v = self.rig.card.silent_below_v
        low, high = self.facts.counts_near_ground(-limit_v), self.facts.counts_near_ground(limit_v)
        loud_rows = np.flatnonzero(((counts <= low) | (counts >= high)).any(axis=1))
        quiet_runs = np.diff(loud_rows, prepend=-1 - self._quiet_samples, append=len(counts)) - 1
        self._quiet_samples = int(quiet_runs[-1])
        return bool(quiet_runs.max() >= max(_SILENCE_SAMPLES, _SILENCE_S * self.rate_hz))


@contextmanager
def open_bench(
    rig: RigSource = None, *, fast: bool = False, seed: int | None = None, restarts: int = 0
) -> Iterator[Bench]:
    """Connect to the rig's card, starting the simulator if that is what it names. Nothing is moved.

    `fast` runs the simulator as quickly as samples are read, and `seed` replaces the rig's.
    """
    rig = load_rig(rig)
    if fast and not rig.starts_simulator:
        raise RigappError(f'--fast needs card.address = "simulator", but it is "{rig.card.address}".')
    with ExitStack() as stack:
        server = rig.card.server
        if rig.starts_simulator:
            rig = rig.with_seed(seed)
            server = stack.enter_context(
                start_simulator(simulator_settings(rig, fast=fast, restarts=restarts))
            )
        yield stack.enter_context(closing(Bench(rig, server, fast=fast)))
