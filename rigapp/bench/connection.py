"""A connected bench: one stream of samples, each labelled with the settings that it was really taken at.

No control can be read back. So whenever the bench goes unwatched, or shows any sign of having lost its power,
all positions become unknown, and the next move homes.
"""

import math
import queue
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from analysis.models.wiring import Wiring
from drivers.card_facts import CardFacts, CardSettings
from drivers.devices import open_devices
from drivers.errors import DeviceError, DeviceLostError, OverrunError
from hardware_sim.control import SimulatorControl
from rigapp.bench.linked_files import with_files_read
from rigapp.bench.power import SilenceWatch
from rigapp.errors import RigappError
from rigapp.model.controls.control import COUPLING, Positions, require_controls
from rigapp.model.log import UNPARKED
from rigapp.model.recording import Volts
from rigapp.model.rig import Rig

if TYPE_CHECKING:
    from drivers.instruments import Supply

ATTEMPTS = 5
"""How often one stretch of samples is begun before its faults are taken to be lasting."""
_LONGEST_READ_S = 0.5
_RETRY_PAUSE_S = 0.5
# The card's count is compared with the PC's clock each second. If that was long ago, and the card counted
# less than the time, it stood still while the PC slept.
_COUNTED_EVERY_S, _AWAY_S, _UNCOUNTED_S = 1.0, 2.5, 1.0
# Circuits that are let go from 0 V grow to their full size in some tens of cycles.
_REGROWTH_S = 0.1


@dataclass(frozen=True)
class Block:
    start: int
    """Its first sample's number. The numbers skip one where samples were lost."""
    counts: NDArray[np.int16]
    positions: Positions | None
    """None while any control is unknown, moving or settling."""


@dataclass(frozen=True)
class Lapse:
    """Why the positions became unknown."""

    reason: str
    since: int
    """The first sample whose label may be wrong."""


class Bench:
    """The card and the controls. One thread uses it at a time, and keeps reading."""

    def __init__(self, rig: Rig, server: str | None, *, fast: bool = False) -> None:
        self.rig, self.fast = with_files_read(rig), fast
        self.controls = self.rig.control_table
        self.block_s = _LONGEST_READ_S if fast else 0.1
        self.on_block: Callable[[Block], None] = lambda block: None
        self.next_sample = 0
        self.positions: Positions | None = None
        """Of every control. None until they are homed, and again after any lapse."""
        self.lapse = Lapse("The controls have not been homed.", 0)
        """The latest."""
        self.minds_silence = True
        self._server = server
        self._lost: DeviceError | None = None
        self._supply_cuts: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._last_silent = -1
        self._in_reset: tuple[float, float] = (0, 0)
        self._first = self._settled_at = 0
        self._counted = 0.0, 0.0, 0
        """When the card's count was last read, by the steady clock and the calendar's, and that count."""
        self.facts = self._connect()
        self._silence = SilenceWatch(self.facts, rig.circuit_channels, rig.card.silent_below_v)
        self.simulator: SimulatorControl | None = None
        self.wiring: Wiring | None = self.rig.intended_wiring
        """The intended links between circuits, which runs store."""
        self.meter_address, self.supply_address = rig.instruments.meter, rig.instruments.supply

    @property
    def rate_hz(self) -> float:
        return self.facts.rate_hz

    @property
    def delays_s(self) -> tuple[float, ...]:
        return self.facts.delays_s

    @property
    def tap(self) -> int | None:
        """The coupling's, or None where it is unknown."""
        positions = self.positions
        return None if positions is None else int(positions[COUPLING])

    @property
    def settings(self) -> dict[str, float] | None:
        """Every control's setting, or None where they are unknown."""
        positions = self.positions
        return None if positions is None else self.settings_at(positions)

    @property
    def parked(self) -> Positions:
        return {name: control.park for name, control in self.controls.items()}

    @property
    def settled(self) -> bool:
        """Whether the next sample to be read was taken at `positions`, with the settling time over."""
        return self.positions is not None and self.next_sample >= self._settled_at

    @property
    def silent(self) -> bool:
        """Whether the last block showed a bench with no power."""
        return self._silence.silent

    @property
    def backlog(self) -> int:
        """About how many samples wait to be read."""
        counted_s, _, count = self._counted
        due = 0 if self.fast else count + round((time.monotonic() - counted_s) * self.rate_hz)
        return max(0, due - self.next_sample)

    def settings_at(self, positions: Positions) -> dict[str, float]:
        return {name: self.controls[name].setting(position) for name, position in positions.items()}

    def supply(self) -> "Supply | None":
        """A connection of the caller's own to the bench's supply, if the rig names one."""
        if not self.supply_address:
            return None
        # pyvisa is slow to load, and most benches have no instruments.
        from drivers.instruments import Supply

        return Supply(self.supply_address, serial=self.rig.instruments.supply_serial)

    def close(self) -> None:
        """Let go of the card. Analog outputs go to 0 V, and all else stays."""
        self._devices.close()

    def forget(self, reason: str = "The controls are homed anew.", since: int | None = None) -> None:
        """Make the next move home first."""
        self.positions, self.lapse = None, Lapse(reason, self.next_sample if since is None else since)
        for control in self._devices.controls.values():
            control.forget()

    def note_supply_cut(self, since: int) -> None:
        """From any thread: an output of the supply went off or came on, at that sample or later."""
        self._supply_cuts.put(since)

    def home(self) -> None:
        self.set_tap(0, home=True)

    def set_tap(self, tap: int, *, home: bool = False) -> None:
        """Move the coupling there, homing first if asked to or if the position is unknown."""
        if home:
            self.forget()
        self.move({COUPLING: tap})

    def set(self, settings: Mapping[str, float]) -> None:
        """Set controls by name, as in `set({"coupling": 0.01})`. A bank goes to its nearest tap."""
        require_controls(settings, self.controls)
        self.move({name: self.controls[name].position(value) for name, value in settings.items()})

    def move(self, positions: Positions) -> None:
        """Go there, homing first if need be. Other controls stay, or park if they are unknown."""
        self._require_card()
        target = {**(self.positions or self.parked), **positions}
        for name, position in positions.items():
            self.controls[name].driver.check(position)
        for attempts_left in reversed(range(ATTEMPTS + 1)):
            if self.positions == target:
                return
            if not attempts_left:
                raise OverrunError(self.lapse.reason)
            before, self.positions = self.positions or {}, None
            moved = [each for name, each in self.controls.items() if target[name] != before.get(name)]
            # Outputs come first: they are quick, and a failure of a bank must not keep them from 0 V.
            for control in sorted(moved, key=lambda each: each.law is not None):
                self._devices.controls[control.name].move_to(0 if control.pulse_s else target[control.name])
            self.positions = target
            self.settle(max(control.settle_s for control in moved))

    def reset_circuits(self) -> Block | None:
        """Pulse the switches that reset the circuits, if any is set to 1. Return the last block of that."""
        positions = self.positions or {}
        pulsed = [each for name, each in self.controls.items() if each.pulse_s and positions.get(name)]
        if not pulsed:
            return None
        self._in_reset = (self._count_acquired(), math.inf)
        try:
            for control in pulsed:
                self._devices.controls[control.name].move_to(1)
            held_until = self._after(max(control.pulse_s or 0 for control in pulsed))
            settled_at, self._settled_at = self._settled_at, held_until
            while self.next_sample < held_until:
                held = self.read()
            for control in pulsed:
                self._devices.controls[control.name].move_to(0)
            self._in_reset = (self._in_reset[0], self._after(_REGROWTH_S))
        except BaseException:
            self._in_reset = (0, 0)
            self.forget()
            raise
        self._settled_at = settled_at
        self.settle(max(control.settle_s for control in pulsed))
        return held

    def park(self) -> None:
        """Home anew, since a miscount would otherwise leave the coupling on, and park every control."""
        try:
            try:
                self.forget()
                self.move(self.parked)
            except DeviceLostError as error:
                self.recover(error, stop=lambda: True)
                self.move(self.parked)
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

    @contextmanager
    def parking(self) -> Iterator[None]:
        """Park at the end, however it comes."""
        with self.parking_on_failure():
            yield
        self.park()

    def settle(self, seconds: float | None = None) -> None:
        """Start a settling time now, by default the longest, by the card's count and not the reader's."""
        if seconds is None:
            seconds = max(control.settle_s for control in self.controls.values())
        try:
            self._count_acquired()
            self._settled_at = max(self._settled_at, self._after(seconds))
        except OverrunError as error:
            # Nobody has read for a while, as when a person is waited for.
            self._restart(error)

    def read(self, at_most: int | None = None) -> Block:
        """Return the next samples. A block is either all settled or not at all."""
        self._require_card()
        start = self.next_sample
        wanted = min(max(self.block_s * self.rate_hz, self.backlog), _LONGEST_READ_S * self.rate_hz)
        limits = [edge - start for edge in (self._settled_at, *self._in_reset) if edge > start]
        if at_most and start >= self._settled_at:
            limits.append(at_most)
        counts = self._devices.input.read(math.ceil(min([wanted, *limits])))
        self._look_for_lapse(counts)
        block = Block(start, counts, self.positions if self.settled else None)
        self.next_sample += len(counts)
        self.on_block(block)
        return block

    def capture(self, samples: int) -> Volts:
        """Return an unbroken stretch at the present settings, once they have settled. Faults are ridden out.

        A bench that stays silent gives its silence.
        """
        positions = self.positions
        for attempts_left in reversed(range(ATTEMPTS)):
            try:
                if positions:
                    self.move(positions)
                self.reset_circuits()
                while self.next_sample < self._settled_at:
                    self.read()
                blocks, end = [], self.next_sample + samples
                while self.next_sample < end:
                    blocks.append(self.read(end - self.next_sample).counts)
                if self.positions == positions or (self.silent and not attempts_left):
                    return self.facts.volts(np.concatenate(blocks))
            except (OverrunError, DeviceLostError) as error:
                if not attempts_left:
                    raise
                self.recover(error)
        raise RigappError(
            f"No steady signal in {ATTEMPTS} tries. {self.lapse.reason} Check the bench's supply."
        )

    def recover(self, error: DeviceError, stop: Callable[[], bool] = lambda: False) -> None:
        """Get samples flowing again after `error`. Raise if the card stays away, or once `stop` is true."""
        if isinstance(error, OverrunError):
            try:
                return self._restart(error)
            except DeviceLostError as loss:
                error = loss
        self.forget(str(error))
        self.next_sample += 1
        self._lost = error
        deadline_s = time.monotonic() + self.rig.card.reconnect_s
        while True:
            self._devices.close()
            try:
                facts = self._connect()
                break
            except DeviceError:
                if stop() or time.monotonic() >= deadline_s:
                    raise error from None
                time.sleep(0.01 if self.fast else _RETRY_PAUSE_S)
        if change := facts.change_since(self.facts):
            self._devices.close()
            raise DeviceError(f"The card came back as another one, or with other settings: {change}.")
        self._lost = None
        return None

    def _look_for_lapse(self, counts: NDArray[np.int16]) -> None:
        in_reset = self._in_reset[0] <= self.next_sample < self._in_reset[1]
        if not in_reset and self._silence.lost_power(counts) and self.minds_silence:
            self._last_silent = self.next_sample + len(counts)
            self.forget("The bench lost its power.")
        while not self._supply_cuts.empty():
            # Where the signals showed the same cut, they have dated it better.
            if (since := self._supply_cuts.get()) > self._last_silent:
                self.forget("An output of the supply went off or came on.", since)
        if not self.fast and max(self._since_counted_s()) > _COUNTED_EVERY_S:
            self._count_acquired()

    def _since_counted_s(self) -> tuple[float, float]:
        """By two clocks, since on some systems the steady one stops while the PC sleeps."""
        return time.monotonic() - self._counted[0], time.time() - self._counted[1]

    def _count_acquired(self) -> int:
        away_s, before = max(self._since_counted_s()), self._counted[2]
        count = self._first + self._devices.input.acquired()
        self._counted = time.monotonic(), time.time(), count
        uncounted_s = away_s - (count - before) / self.rate_hz
        if not self.fast and away_s > _AWAY_S and uncounted_s > _UNCOUNTED_S:
            raise OverrunError(f"The bench went unwatched for {away_s:.0f} s, as when the PC sleeps.")
        return count

    def _after(self, seconds: float) -> int:
        """The first sample that is sure to be taken so long after this moment."""
        return self._first + self._devices.input.taken_at_most() + math.ceil(seconds * self.rate_hz)

    def _restart(self, error: OverrunError) -> None:
        self.forget(str(error))
        self._devices.input.restart()
        self.next_sample += 1
        self._count_from_here()

    def _count_from_here(self) -> None:
        self._first = self._settled_at = self.next_sample
        self._counted = time.monotonic(), time.time(), self.next_sample

    def _require_card(self) -> None:
        if self._lost:
            raise DeviceLostError(str(self._lost))

    def _connect(self) -> CardFacts:
        card = self.rig.card
        settings = CardSettings(
            device=card.device,
            server=self._server,
            inputs=card.inputs,
            terminal=card.terminal,
            range_v=card.range_v,
            rate_hz=card.rate_hz,
            real_time=not self.fast,
        )
        self._devices = open_devices(settings, {name: each.driver for name, each in self.controls.items()})
        self._count_from_here()
        return self._devices.input.facts
