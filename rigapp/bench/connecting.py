"""From a rig to its connected bench: the card in this PC, one behind a server, or a simulator's."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from analysis.models.wiring import MAIN_LAYER, Wiring
from hardware_sim.control import simulator_at
from hardware_sim.process import start_simulator
from rigapp.bench.connection import Bench
from rigapp.bench.linked_files import with_files_read
from rigapp.bench.simulation import require_own_simulator, simulator_settings
from rigapp.model.rig import Rig
from rigapp.storage.rig_file import RigSource, load_rig


def rig_of(rig: RigSource | Bench) -> Rig:
    """The rig of an open bench or of a file, with the files that it names read."""
    return rig.rig if isinstance(rig, Bench) else with_files_read(load_rig(rig))


def connect(rig: Rig, server: str | None, *, fast: bool = False) -> Bench:
    """Return the bench behind `server`, or in this PC. A simulated one brings its instruments and wiring."""
    bench = Bench(rig, server, fast=fast)
    if server and bench.facts.simulated and (simulator := simulator_at(server)):
        bench.simulator, state = simulator, simulator.state()
        bench.meter_address, bench.supply_address = state.meter_address, state.supply_address
        if bench.wiring is None and len(state.taps) == len(rig.circuit_channels):
            plugged = Wiring(state.plugged_links)
            described = Wiring(edges=bench.rig.simulator.edges(MAIN_LAYER) or ())
            bench.wiring = bench.rig.with_layers((described if described == plugged else plugged).edges)
    return bench


@contextmanager
def open_bench(
    rig: RigSource = None, *, fast: bool = False, seed: int | None = None, restarts: int = 0
) -> Iterator[Bench]:
    """Connect to the rig's card, starting the simulator if that is what it names. Nothing is moved.

    `fast` runs the simulator as quickly as samples are read, and `seed` replaces the rig's.
    """
    rig = rig_of(rig)
    if fast:
        require_own_simulator(rig)
    with ExitStack() as stack:
        server = rig.card.server
        if rig.starts_simulator:
            rig = rig.with_seed(seed)
            server = stack.enter_context(
                start_simulator(simulator_settings(rig, fast=fast, restarts=restarts))
            )
        yield stack.enter_context(closing(connect(rig, server, fast=fast)))
