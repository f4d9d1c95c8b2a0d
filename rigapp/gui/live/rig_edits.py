"""Changes to a rig's settings that touch several of its sections at once."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from analysis.models.wiring import MAIN_LAYER, Wiring
from rigapp.errors import RigappError
from rigapp.model.wiring import as_written

Settings = dict[str, Any]
"""A rig, or one of its sections, as `model_dump` gives it."""

# The X9C104's terminals stand ±5 V, so no more is offered to a bench unasked.
_FIRST_LIMIT_V = 5.0


def add_control(settings: Settings, name: str, kind: str) -> None:
    """Give it free terminals, and what else it needs: a bank its layer, and an output its input."""
    if name in settings["controls"]:
        raise RigappError(f"There is a control {name} already. Choose another name.")
    lines = _free(settings, settings["potentiometers"]["up_down"].rstrip("0123456789"))
    keys: Settings = {"kind": kind}
    if kind == "potentiometers":
        keys |= {"up_down": next(lines), "increment": next(lines)}
        settings["wiring"]["layers"].setdefault(name, {"links": []})
    elif kind == "switch":
        keys |= {"line": next(lines)}
    elif kind == "output":
        card = settings["card"]
        keys |= {
            "channel": next(_free(settings, "ao")),
            "circuits": [1],
            "limit_v": min(_FIRST_LIMIT_V, card["range_v"]),
        }
        card["records"] = [*(card["records"] or (f"x{k + 1}" for k in range(len(card["inputs"])))), name]
        card["names"] = card["names"] and [*card["names"], name]
        card["inputs"] = [*card["inputs"], max(card["inputs"]) + 1]
    settings["controls"][name] = keys


def remove_control(settings: Settings, name: str) -> None:
    del settings["controls"][name]
    card, layers = settings["card"], settings["wiring"]["layers"]
    if name in (records := card["records"] or ()):
        for key in ("inputs", "names", "records"):
            card[key] = card[key] and [
                value for value, each in zip(card[key], records, strict=False) if each != name
            ]
    if name in layers and not _links(layers[name]) and not layers[name].get("file"):
        del layers[name]


def set_wiring(settings: Settings, wiring: Wiring) -> None:
    """A layer that has lost its links stays only if a control or a switch has a use for it."""
    layers = settings["wiring"]["layers"]
    for name in dict.fromkeys([MAIN_LAYER, *layers, *wiring.layers]):
        section = settings["wiring"] if name == MAIN_LAYER else layers.setdefault(name, {})
        section |= {"file": None, "reading": None, **as_written(wiring.layer(name).edges)}
        in_use = (
            name in (MAIN_LAYER, *settings["controls"]) or section.get("control") or section.get("switch")
        )
        if not (in_use or _links(section)):
            del layers[name]


def drop_absent_circuits(settings: Settings) -> int:
    """Take out all that concerns circuits with no input any more. Return the number of links among it."""
    card, simulator = settings["card"], settings["simulator"]
    for key in ("names", "records"):
        card[key] = card[key] and card[key][: len(card["inputs"])]
    recorded = {name[1:] for name in card["records"] or () if re.fullmatch(r"[xyz]\d+", name)}
    count, dropped = len(recorded or card["inputs"]), 0
    for section in (settings["wiring"], simulator, *settings["wiring"]["layers"].values()):
        dropped += len(_links(section))
        for key in ("links", "one_way"):
            section[key] = section.get(key) and [link for link in section[key] if max(link[:2]) <= count]
        dropped -= len(_links(section))
    simulator["triangles"] = [triple for triple in simulator["triangles"] if max(triple) <= count]
    settings["circuits"]["speeds"] = settings["circuits"]["speeds"] and settings["circuits"]["speeds"][:count]
    return dropped


def _links(section: Settings) -> list[Any]:
    return [*(section.get("links") or ()), *(section.get("one_way") or ())]


def _free(settings: Settings, prefix: str) -> Iterator[str]:
    sections = settings["potentiometers"], *settings["controls"].values()
    taken = [value for section in sections for value in section.values()]
    return (terminal for k in itertools.count() if (terminal := f"{prefix}{k}") not in taken)
