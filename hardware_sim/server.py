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
                if complaint := _complaint(command, bench):
                    context.abort(grpc.StatusCode.OUT_OF_RANGE, complaint)
                _carry_out(command, bench)
                return BenchState(
                    time_s=bench.time_s,
                    wipers=bench.truth.wipers,
                    relays=bench.truth.relays,
                    outputs=bench.truth.outputs,
                    links=sorted({edge.pair for edge in bench.connected}),
                    plugged_links=sorted({edge.pair for edge in bench.edges}),
                    faults=bench.active,
                    timing_violations=sum(chips.timing_violations for chips in bench.banks.values()),
                    stores=sum(chips.stores for chips in bench.banks.values()),
                    meter_address=meter,
                    supply_address=supply,
                    history=bench.history.during(*command.history) if command.history else [],
                )

        control = grpc.unary_unary_rpc_method_handler(obey, COMMAND.validate_json, STATE.dump_json)
        handlers = [
            DaqmxService(SimulatedCard(bench)).handler(),
            grpc.method_handlers_generic_handler(SERVICE, {"Command": control}),
        ]
        # gRPC would otherwise let two benches share a port, and split the calls between them.
        options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", -1)]
        server = grpc.server(threads, handlers, options=options)
        try:
            port = server.add_insecure_port(f"127.0.0.1:{port}")
        except RuntimeError:
            raise OSError(f"Port {port} is in use. Stop what serves there, or choose another.") from None
        server.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.stop(None).wait()


def _complaint(command: Command, bench: SimulatedBench) -> str | None:
    named = [end for edge in command.edges or () for end in edge.pair]
    if command.inject:
        named += [(command.inject.circuit or 1) - 1, (command.inject.other or 1) - 1]
    if not all(0 <= circuit < bench.settings.circuits.count for circuit in named):
        return "The bench has no circuit of that number."
    if not {command.probed_bank, command.inject and command.inject.bank} <= {None, *bench.banks}:
        return f"The bench has no bank of that name, only {', '.join(bench.banks)}."
    if command.probe is not None and not 0 <= command.probe < len(bench.bank(command.probed_bank).taps):
        return "The bank has no potentiometer of that number."
    return None


def _carry_out(command: Command, bench: SimulatedBench) -> None:
    if command.repair:
        bench.faults.clear()
    if command.edges is not None:
        bench.edges = command.edges
    if command.probe is not None:
        bench.probed, bench.probed_bank = command.probe, command.probed_bank
    if command.inject:
        bench.inject(command.inject)
    bench.apply_faults()
