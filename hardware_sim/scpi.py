"""A 34401A meter and an E3631A or DP832 supply that look at the simulated bench, on loopback SCPI sockets."""

import re
import socketserver
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np

from hardware_sim.bench import NOMINAL_SUPPLY_V, SimulatedBench
from hardware_sim.potentiometers import TOP_TAP
from hardware_sim.settings import SupplyModel

_OVERLOAD = 9.9e37
_LONGEST_LINE = 256
_POLL_S = 0.02
_METER_NOISE = 2e-5
_DIVIDER_V = 5.0
"""What lies across the probed potentiometer while the meter reads volts at its wiper."""
_LOW_IMPEDANCE_OHMS = 10e6
_LOGIC_V = 5.0
_AMPS_PER_CIRCUIT = {"logic": 0.003, "rail": 0.025}
_SUPPLIES = {
    "E3631A": ("HEWLETT-PACKARD,E3631A,0,simulated", {"P6V": _LOGIC_V, "P25V": 15.0, "N25V": -15.0}),
    # Its outputs float, and the one wired as the negative rail reads positive.
    "DP832": ("RIGOL TECHNOLOGIES,DP832,0,simulated", {"CH1": 15.0, "CH2": 15.0, "CH3": _LOGIC_V}),
}


class _Instrument:
    """Understands the short forms of commands. Any other earns an error in the queue and no reply."""

    def __init__(self, bench: SimulatedBench, role: str, identity: str) -> None:
        self._bench, self._role, self._identity = bench, role, identity
        self._errors: deque[str] = deque(maxlen=20)

    def answer(self, line: str) -> str | None:
        with self._bench.lock:
            self._bench.catch_up()
            self._bench.in_remote_mode.add(self._role)
            match re.split(r"[\s,]+", line.strip().upper().removeprefix(":")):
                case ["SYST:LOC"]:
                    self._bench.in_remote_mode.discard(self._role)
                    return None
                case ["*IDN?"]:
                    return self._identity
                case ["*CLS"]:
                    self._errors.clear()
                    return None
                case ["SYST:ERR?"]:
                    return self._errors.popleft() if self._errors else '+0,"No error"'
                case words:
                    return self._obey(words)

    def _obey(self, words: list[str]) -> str | None:
        self._errors.append('-113,"Undefined header"')
        return None


class _Meter(_Instrument):
    """Clipped between the wiper and the low end of the potentiometer `bench.probed`."""

    def __init__(self, bench: SimulatedBench) -> None:
        super().__init__(bench, "meter", "HEWLETT-PACKARD,34401A,0,simulated")
        self._random = np.random.default_rng(bench.settings.seed)
        self._reads_ohms = self._high_impedance = False

    def _obey(self, words: list[str]) -> str | None:
        match words:
            case ["CONF:RES" | "CONF:VOLT:DC" as function, *_]:
                self._reads_ohms, self._high_impedance = function == "CONF:RES", False
            case ["INP:IMP:AUTO", "ON" | "OFF" as state]:
                self._high_impedance = state == "ON"
            case ["READ?"]:
                return f"{self._reading() * self._random.normal(1, _METER_NOISE):+.8E}"
            case _:
                return super()._obey(words)
        return None

    def _reading(self) -> float:
        chips, chip = self._bench.bank(self._bench.probed_bank), self._bench.probed
        # The wiper's switch is open while the chip has no power.
        if self._bench.has("power-cycle"):
            return _OVERLOAD if self._reads_ohms else 0.0
        if self._reads_ohms:
            return chips.ohms(chip)
        share = chips.taps[chip] / TOP_TAP
        source_ohms = chips.ohms(chip) * (1 - share)
        return float(
            _DIVIDER_V * share / (1 + (not self._high_impedance) * source_ohms / _LOW_IMPEDANCE_OHMS)
        )


class _Supply(_Instrument):
    def __init__(self, bench: SimulatedBench, model: SupplyModel) -> None:
        identity, self._outputs_v = _SUPPLIES[model]
        super().__init__(bench, "supply", identity)

    def _obey(self, words: list[str]) -> str | None:
        match words:
            case ["MEAS:VOLT?" | "MEAS:CURR?" as query, output] if output in self._outputs_v:
                volts, share = self._outputs_v[output], self._bench.supply_v / NOMINAL_SUPPLY_V
                if volts == _LOGIC_V:
                    share = float(not self._bench.has("power-cycle"))
                amps = _AMPS_PER_CIRCUIT["logic" if volts == _LOGIC_V else "rail"]
                full = volts if query == "MEAS:VOLT?" else amps * self._bench.settings.circuits.count
                return f"{share * full:+.8E}"
            case _:
                return super()._obey(words)


@contextmanager
def serve_instruments(bench: SimulatedBench, supply: SupplyModel = "E3631A") -> Iterator[tuple[str, str]]:
    """Yield the VISA addresses of the meter and the supply."""
    with ExitStack() as stack:
        yield stack.enter_context(_serve(_Meter(bench))), stack.enter_context(_serve(_Supply(bench, supply)))


@contextmanager
def _serve(instrument: _Instrument) -> Iterator[str]:
    ending = threading.Event()

    class Conversation(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            # Closing the server waits for each conversation, and on Windows no other thread can end a read.
            self.request.settimeout(_POLL_S)
            unfinished = b""
            with suppress(OSError):
                while not ending.is_set():
                    with suppress(TimeoutError):
                        if not (received := self.request.recv(_LONGEST_LINE)):
                            return
                        *lines, unfinished = (unfinished[:_LONGEST_LINE] + received).split(b"\n")
                        for line in lines:
                            if (reply := instrument.answer(line.decode("latin-1"))) is not None:
                                self.request.sendall(f"{reply}\n".encode())

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Conversation) as server:
        thread = threading.Thread(target=server.serve_forever, args=(_POLL_S,))
        thread.start()
        try:
            yield f"TCPIP0::127.0.0.1::{server.server_address[1]}::SOCKET"
        finally:
            ending.set()
            server.shutdown()
            thread.join()
