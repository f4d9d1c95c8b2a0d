"""Mistakes in a rig that lie between its keys, each of which may be sound by itself."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from analysis.models.wiring import MAIN_LAYER
from drivers.devices import check_cabling
from rigapp.model.controls.control import COUPLING
from rigapp.model.controls.switch import SwitchSection
from rigapp.model.wiring import Links

if TYPE_CHECKING:
    from rigapp.model.rig import Rig


def first_mistake(rig: "Rig") -> str:
    """Empty for a sound rig. Each test relies on those before it."""
    mistakes = itertools.chain(_in_inputs(rig), _in_controls(rig), _in_layers(rig), _in_circuit_numbers(rig))
    return next(mistakes, "").rstrip(".")


def _in_inputs(rig: "Rig") -> Iterator[str]:
    card, count = rig.card, len(rig.card.inputs)
    for key, names in (("names", card.names), ("records", card.records)):
        if names is not None and len(names) != count:
            yield f"card.{key} has {len(names)} names, but card.inputs has {count} inputs"
    for name in card.records or ():
        if name not in rig.outputs and not re.fullmatch(r"[xyz][1-9][0-9]{0,2}", name):
            yield f'card.records has "{name}", which is neither a signal such as "x1" or "y3" nor an output'
    circuits = {each.circuit for each in rig.inputs if each.circuit is not None}
    if absent := set(range(len(circuits) or 1)) - circuits:
        yield f"card.records has no signal of circuit {min(absent) + 1}, and each circuit needs one"
    for name, output in rig.outputs.items():
        if output.recorded and name not in (card.records or ()):
            yield (
                f"controls.{name} is not recorded, so it would pass for links. Wire {output.channel} "
                f'to a spare input, add that to card.inputs, and add "{name}" to card.records, after "x1", '
                '"x2", ... Or set recorded = false'
            )
        if output.recorded and output.limit_v > card.range_v:
            yield f"controls.{name}.limit_v = {output.limit_v:g} is past card.range_v, so it could be clipped"


def _in_controls(rig: "Rig") -> Iterator[str]:
    if COUPLING in rig.controls:
        yield "controls.coupling is the bank of [potentiometers] and [coupling]. Choose another name"
    for name, section in rig.controls.items():
        try:
            section.controls(name)
        except ValueError as error:
            yield f"controls.{name}: {error}"
    try:
        check_cabling({name: control.driver for name, control in rig.control_table.items()})
    except ValueError as error:
        yield str(error)
    setters: dict[tuple[str, int], str] = {}
    for name, bank in rig.banks.items():
        every = () if bank.sets == "coupling" else range(1, len(rig.circuit_channels) + 1)
        for circuit in () if bank.sets == "other" else bank.circuits or every:
            if (first := setters.setdefault((bank.sets, circuit), name)) != name:
                yield f"controls.{first} and controls.{name} both set {bank.sets} of circuit {circuit}"


def _in_layers(rig: "Rig") -> Iterator[str]:
    banks, table, setters = rig.banks, rig.control_table, rig.layer_controls
    for name, layer in rig.wiring.layers.items():
        key, control = f"wiring.layers.{name}", setters[name]
        if name == MAIN_LAYER or name in rig.circuits_taken_over.values():
            yield f"{key}: the links of that layer stand under [wiring] itself. Choose another name"
        if layer.edges(name) is None and not layer.file:
            yield f"{key} needs links, one_way or file"
        if (
            control not in table
            or not table[control].law
            or (control in banks and banks[control].sets != "coupling")
        ):
            yield f'{key}.control is "{control}", which is no bank that sets a coupling'
        if layer.switch and not isinstance(rig.controls.get(layer.switch), SwitchSection):
            yield f'{key}.switch = "{layer.switch}", but [controls] has no switch of that name'
    for name, bank in banks.items():
        if bank.sets == "coupling" and name not in setters.values():
            yield f"controls.{name} sets a coupling, but of no link. Add [wiring.layers.{name}], or circuits"


def _in_circuit_numbers(rig: "Rig") -> Iterator[str]:
    simulator, count = rig.simulator, len(rig.circuit_channels)
    if rig.circuits.speeds is not None and len(rig.circuits.speeds) != count:
        yield f"circuits.speeds has {len(rig.circuits.speeds)} values, but there are {count} circuits"
    if (simulator.link_count or 0) > (pairs := count * (count - 1) // 2):
        yield f"simulator.link_count = {simulator.link_count}: {count} circuits allow {pairs}"
    wirings: dict[str, Links] = {"wiring": rig.wiring, "simulator": simulator}
    wirings |= {f"wiring.layers.{name}": layer for name, layer in rig.wiring.layers.items()}
    groups: dict[str, Sequence[Sequence[int]]] = {
        **{
            f"{name}.{key}": [link[:2] for link in getattr(section, key) or ()]
            for name, section in wirings.items()
            for key in ("links", "one_way")
        },
        **{
            f"controls.{name}.circuits": [getattr(each, "circuits", None) or ()]
            for name, each in rig.controls.items()
        },
        "simulator.triangles": simulator.triangles,
        "simulator.faults": [[k for k in (f.circuit, f.other) if k] for f in simulator.faults],
    }
    for key, members in groups.items():
        for circuits in members:
            if max(circuits, default=1) > count or len(set(circuits)) < len(circuits):
                yield f"{key} has {list(circuits)}: these must be different circuits from 1 to {count}"
