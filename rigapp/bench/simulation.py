"""The simulated bench that a rig file describes."""

from collections.abc import Iterator

from analysis.models.wiring import MAIN_LAYER, Wiring
from hardware_sim.cabling import Bank, Cabling, Drive, Layer, Lead, Relay, edges_of
from hardware_sim.faults import Fault as Fault
from hardware_sim.settings import BenchSettings, CircuitSettings
from rigapp.bench.linked_files import with_files_read
from rigapp.errors import RigappError
from rigapp.model.controls.switch import SwitchSection
from rigapp.model.rig import Rig


def require_own_simulator(rig: Rig) -> None:
    """Only a simulator that rigapp starts can be hurried."""
    if not rig.starts_simulator:
        raise RigappError(f'--fast needs card.address = "simulator", but it is "{rig.card.address}".')


def simulator_settings(rig: Rig, *, fast: bool = False, restarts: int = 0) -> BenchSettings:
    rig = with_files_read(rig)
    simulator, wiring = rig.simulator, simulated_wiring(rig)
    through = {name: layer.through for name, layer in rig.wiring.layers.items()}
    try:
        return BenchSettings(
            circuits=CircuitSettings(
                **vars(simulator.circuits), count=len(rig.circuit_channels), speeds=rig.circuits.speeds
            ),
            converter=simulator.converter,
            cabling=Cabling(
                leads=tuple(_leads(rig)),
                edges=edges_of(wiring),
                layers=tuple(Layer(name, through.get(name)) for name in rig.layer_controls),
                triangles=tuple((i - 1, j - 1, k - 1) for i, j, k in simulator.triangles),
                banks=tuple(_banks(rig)),
                relays=tuple(_relays(rig)),
                drives=tuple(_drives(rig)),
            ),
            three_body_ratio=simulator.three_body_ratio,
            card=simulator.card,
            supply=simulator.supply,
            faults=simulator.faults,
            seed=simulator.seed,
            restarts=restarts,
            paced=not fast,
        )
    except ValueError as error:
        raise RigappError(f"The simulator cannot build this rig. {error}") from None


def simulated_wiring(rig: Rig) -> Wiring:
    """What the simulator is really wired with."""
    simulator, circuits = rig.simulator, len(rig.circuit_channels)
    for section in (simulator, rig.wiring):
        if (edges := section.edges(MAIN_LAYER)) is not None:
            return rig.with_layers(edges)
    if circuits == 1 or rig.wiring.layers:
        return rig.with_layers(())
    # networkx takes a tenth of a second to load, which a real bench need not wait for.
    from hardware_sim.wiring import make_wiring

    links = make_wiring(
        simulator.topology, circuits=circuits, links=simulator.link_count, seed=simulator.wiring_seed
    )
    return rig.with_layers(Wiring(links).edges)


def _leads(rig: Rig) -> Iterator[Lead]:
    for k, (pin, source) in enumerate(zip(rig.card.inputs, rig.inputs, strict=True)):
        if rig.card.records is None:
            yield Lead(pin, source.circuit)
        elif source.variable == "drive":
            yield Lead(pin, output=rig.outputs[rig.card.records[k]].channel)
        else:
            yield Lead(pin, source.circuit, source.variable)


def _banks(rig: Rig) -> Iterator[Bank]:
    for name, bank in rig.banks.items():
        yield Bank(
            name=name,
            up_down=bank.up_down,
            increment=bank.increment,
            chip_select=bank.chip_select,
            by_tap=bank.law[::-1] if bank.inverted else bank.law,
            sets=bank.sets,
            layers=tuple(layer for layer, control in rig.layer_controls.items() if control == name),
            circuits=tuple(rig.chips(name)),
        )


def _relays(rig: Rig) -> Iterator[Relay]:
    every = tuple(range(1, len(rig.circuit_channels) + 1))
    for name, switch in rig.controls.items():
        if isinstance(switch, SwitchSection):
            yield Relay(
                name=name,
                line=switch.line,
                inverted=switch.inverted,
                layers=tuple(layer for layer, its_switch in rig.layer_switches.items() if its_switch == name),
                resets=_from_zero(switch.circuits or every) if switch.reset_s else (),
            )


def _drives(rig: Rig) -> Iterator[Drive]:
    for output in (each for each in rig.outputs.values() if each.circuits):
        yield Drive(
            channel=output.channel,
            circuits=_from_zero(output.circuits),
            through=output.through,
            gain_per_s=output.gain_per_s,
            pinning=output.pinning,
        )


def _from_zero(circuits: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(circuit - 1 for circuit in circuits)
