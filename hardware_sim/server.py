"""Serve a simulated bench on loopback."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc

from hardware_sim.bench import SimulatedBench
from hardware_sim.card import SimulatedCard
from hardware_sim.control import COMMAND, SERVICE, STATE, BenchState, Command
from hardware_sim.daqmx_service import DaqmxService
from hardware_sim.scpi import serve_instruments
from hardware_sim.settings import BenchSettings


@contextmanager
def serve(settings: BenchSettings, port: int = 0) -> Iterator[str]:
    """Yield the card's address. Port 0 takes any that is free."""
    bench = SimulatedBench(settings)
    with ThreadPoolExecutor(4) as threads, serve_instruments(bench, settings.supply) as (meter, supply):

        def obey(command: Command, context: grpc.ServicerContext) -> BenchState:
            with bench.lock:
                bench.catch_up()
                if not _fits(command, settings.circuits.count):
                    context.abort(grpc.StatusCode.OUT_OF_RANGE, "The bench has no circuit of that number.")
                _carry_out(command, bench)
                chips = bench.potentiometers
                return BenchState(
                    time_s=bench.time_s,
                    taps=chips.taps.tolist(),
                    links=list(bench.circuits.links),
                    plugged_links=list(bench.links),
                    faults=bench.active,
                    timing_violations=chips.timing_violations,
                    stores=chips.stores,
                    meter_address=meter,
                    supply_address=supply,
                )

        control = grpc.unary_unary_rpc_method_handler(obey, COMMAND.validate_json, STATE.dump_json)
        handlers = [
            DaqmxService(SimulatedCard(bench)).handler(),
            grpc.method_handlers_generic_handler(SERVICE, {"Command": control}),
        ]
        # gRPC would otherwise let two benches share a port, and split the calls between them.
        server = grpc.server(threads, handlers, options=[("grpc.so_reuseport", 0)])
        try:
            port = server.add_insecure_port(f"127.0.0.1:{port}")
        except RuntimeError:
            raise OSError(f"Port {port} is in use. Stop what serves there, or choose another.") from None
        server.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.stop(None).wait()


def _fits(command: Command, circuits: int) -> bool:
    named = [end for link in command.links or () for end in link] + [command.probe or 0]
    if command.inject:
        named += [(command.inject.circuit or 1) - 1, (command.inject.other or 1) - 1]
    return all(0 <= circuit < circuits for circuit in named)


def _carry_out(command: Command, bench: SimulatedBench) -> None:
    if command.repair:
        bench.faults.clear()
    if command.links is not None:
        bench.links = command.links
    if command.probe is not None:
        bench.probed = command.probe
    if command.inject:
        bench.inject(command.inject)
    bench.apply_faults()
