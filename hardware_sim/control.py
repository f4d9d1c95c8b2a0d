"""The hand on the simulated bench: rewire it, break it, and see what no real bench would tell."""

from dataclasses import dataclass

import grpc
from pydantic import TypeAdapter

from hardware_sim.cabling import Edge, Link, Links, edges_of
from hardware_sim.faults import Fault
from hardware_sim.waveform import WaveformSummary

SERVICE = "rigapp.Simulator"


@dataclass(frozen=True)
class Command:
    inject: Fault | None = None
    repair: bool = False
    edges: tuple[Edge, ...] | None = None
    probe: int | None = None
    probed_bank: str | None = None
    history: tuple[int, int] | None = None


@dataclass(frozen=True)
class Truth:
    """Where every control really stood, from one sample on."""

    first_sample: int
    wipers: dict[str, list[int]]
    relays: dict[str, bool]
    outputs: dict[str, WaveformSummary]
    powered: bool


@dataclass(frozen=True)
class BenchState:
    time_s: float
    wipers: dict[str, list[int]]
    """Of each bank's chips, from their low end."""
    relays: dict[str, bool]
    outputs: dict[str, WaveformSummary]
    links: list[Link]
    plugged_links: list[Link]
    """Those that were wired, whether or not a fault or a relay has cut them."""
    faults: list[Fault]
    timing_violations: int
    stores: int
    meter_address: str
    supply_address: str
    history: list[Truth]

    @property
    def taps(self) -> list[int]:
        """The wipers of the first bank."""
        return next(iter(self.wipers.values()), [])


COMMAND, STATE = TypeAdapter(Command), TypeAdapter(BenchState)


class SimulatorControl:
    """Reaches the simulator at `address` from any thread. Raises `ConnectionError` where there is none."""

    def __init__(self, address: str) -> None:
        self.address = address

    def state(self) -> BenchState:
        return self._send(Command())

    def inject(self, fault: Fault) -> BenchState:
        return self._send(Command(inject=fault))

    def repair(self) -> BenchState:
        """End every fault."""
        return self._send(Command(repair=True))

    def rewire(self, links: Links) -> BenchState:
        return self._send(Command(edges=edges_of(links)))

    def move_probe(self, chip: int, bank: str | None = None) -> BenchState:
        """Clip the meter to a potentiometer, numbered from 0 in its bank, which is by default the first."""
        return self._send(Command(probe=chip, probed_bank=bank))

    def history(self, first: int = 0, stop: int = 2**62) -> list[Truth]:
        """Return each state of the bench while some samples were taken.

        Samples are numbered from 0 over all that the card has handed to any client. Lost ones have no number.
        """
        return self._send(Command(history=(first, stop))).history

    def _send(self, command: Command) -> BenchState:
        options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
        with grpc.insecure_channel(self.address, options) as channel:
            try:
                reply = channel.unary_unary(f"/{SERVICE}/Command")(COMMAND.dump_json(command), timeout=10)
            except grpc.RpcError as error:
                raise ConnectionError(f"The simulator at {self.address} says: {error.details()}") from None
        return STATE.validate_json(reply)


def simulator_at(address: str) -> SimulatorControl | None:
    """None for any other server. A device that NI MAX simulates, for one, has no such controls."""
    control = SimulatorControl(address)
    try:
        control.state()
    except ConnectionError:
        return None
    return control
