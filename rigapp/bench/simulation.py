"""The simulated bench that a rig file describes."""

from hardware_sim.cabling import Bank, Cabling, Lead, edges_of
from hardware_sim.faults import Fault as Fault
from hardware_sim.settings import BenchSettings, CircuitSettings, Link
from rigapp.model.rig import Rig, links_from_zero


def simulated_links(rig: Rig) -> list[Link]:
    """What the simulator is really wired with, numbered from 0."""
    simulator, circuits = rig.simulator, len(rig.channels)
    for given in (simulator.links, rig.wiring.links):
        if given is not None:
            return links_from_zero(given)
    if circuits == 1:
        return []
    # networkx takes a tenth of a second to load, which a real bench need not wait for.
    from hardware_sim.wiring import make_wiring

    return make_wiring(
        simulator.topology, circuits=circuits, links=simulator.link_count, seed=simulator.wiring_seed
    )


def simulator_settings(rig: Rig, *, fast: bool = False, restarts: int = 0) -> BenchSettings:
    simulator, lines, law = rig.simulator, rig.potentiometers, rig.coupling.law
    return BenchSettings(
        circuits=CircuitSettings(**vars(simulator.circuits), count=len(rig.channels)),
        converter=simulator.converter,
        cabling=Cabling(
            leads=tuple(Lead(pin, circuit) for circuit, pin in enumerate(rig.card.inputs)),
            edges=edges_of(simulated_links(rig)),
            triangles=tuple((i - 1, j - 1, k - 1) for i, j, k in simulator.triangles),
            banks=(
                Bank(
                    up_down=lines.up_down,
                    increment=lines.increment,
                    chip_select=lines.chip_select,
                    by_tap=law[::-1] if lines.inverted else law,
                ),
            ),
        ),
        three_body_ratio=simulator.three_body_ratio,
        card=simulator.card,
        supply=simulator.supply,
        faults=simulator.faults,
        seed=simulator.seed,
        restarts=restarts,
        paced=not fast,
    )
