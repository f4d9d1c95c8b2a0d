"""The hand on the simulated bench: rewire it, break it, and see what no real bench would tell."""

from collections.abc import Sequence
from dataclasses import dataclass

import grpc
from pydantic import TypeAdapter

from hardware_sim.faults import Fault
from hardware_sim.settings import Link

SERVICE = "rigapp.Simulator"


@dataclass(frozen=True)
class Command:
    inject: Fault | None = None
    repair: bool = False
    links: tuple[Link, ...] | None = None
    probe: int | None = None


@dataclass(frozen=True)
class BenchState:
    time_s: float
    taps: list[int]
    links: list[Link]
    plugged_links: list[Link]
    """Those that were wired, whether or not a fault has cut them."""
    faults: list[Fault]
    timing_violations: int
    stores: int
    meter_address: str
    supply_address: str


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

    def rewire(self, links: Sequence[Link]) -> BenchState:
        return self._send(Command(links=tuple(links)))

    def move_probe(self, circuit: int) -> BenchState:
        """Clip the meter to the potentiometer of a circuit, numbered from 0."""
        return self._send(Command(probe=circuit))

    def _send(self, command: Command) -> BenchState:
        with grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)]) as channel:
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
