"""Choose which of a file's arrays hold the signals."""

import re
from collections import defaultdict
from collections.abc import Sequence

from rigapp.errors import RigappError
from rigapp.formats.arrays.contents import SLASH, Contents, Variable
from rigapp.formats.options import MAX_CHANNELS
from rigapp.formats.selection import listed, position_of_name

FEW = 10
"""An array this many times shorter than the longest holds parameters, a wiring or a preview."""


def choose(
    contents: Contents, signals: list[Variable], wanted: str | None
) -> tuple[list[Variable], list[str]]:
    """Return the vectors or matrices of one recording, and a warning of what else could have been read."""
    groups = _groups(signals)
    if wanted is not None:
        return _named(wanted, groups, contents), []
    refused = [f"{name} ({kind})" for name, kind in contents.refused.items()]
    if not groups:
        raise RigappError(
            f"It has no vector or matrix of real numbers{', only ' if refused else ''}{listed(refused)}. "
            "Save the signals as a matrix of samples x channels, one file for each step."
        )
    lengths = {
        name: (sum if group[0].sizes[1:] else max)(max(each.sizes) for each in group)
        for name, group in groups.items()
    }
    long = [name for name in groups if lengths[name] * FEW > max(lengths.values())]
    # A square matrix beside others is a wiring.
    long = [name for name in long if groups[name][0].sizes[1:] != groups[name][0].sizes[:1]] or long
    if len(long) > 1:
        shown = listed([_shown(name, groups[name]) for name in long])
        raise RigappError(f"It has several arrays that could be the signals: {shown}. Choose with --dataset.")
    others = [name for name in groups if name != long[0] and lengths[name] > FEW**2]
    left_out = listed([_shown(name, groups[name]) for name in others] + refused)
    warning = f"Read {long[0]}, and not {left_out}. Choose with --dataset."
    return groups[long[0]], [warning] if left_out else []


def _groups(signals: Sequence[Variable]) -> dict[str, list[Variable]]:
    """What could be read as one recording, by the name that --dataset takes for it."""
    groups: dict[str, list[Variable]] = defaultdict(list)
    for array in (each for each in signals if len(each.sizes) > 1):
        # The matrices of a cell array are trials.
        in_cell = len(array.sizes) == 2 and array.parent and array.name.rpartition("/")[2].isdecimal()
        groups[array.parent if in_cell else array.name].append(array)
    siblings = defaultdict(list)
    for vector in (each for each in signals if len(each.sizes) == 1):
        siblings[vector.parent].append(vector)
    # Each channel may be the one vector of a group of its own, as in ch1/data, ch2/data.
    cousins: dict[tuple[str, int], list[Variable]] = defaultdict(list)
    for parent, vectors in siblings.items():
        longest = max(vector.sizes[0] for vector in vectors)
        vectors = [each for each in vectors if each.sizes[0] * FEW > longest or each.sizes[0] > MAX_CHANNELS]
        if len(vectors) == 1:
            cousins[re.sub(r"\d", "", vectors[0].leaf), longest] += vectors
        else:
            groups[parent or "/"] = vectors
    groups |= {",".join(each.name for each in vectors): vectors for vectors in cousins.values()}
    return {name.replace(SLASH, "/"): group for name, group in groups.items()}


def _shown(name: str, group: list[Variable]) -> str:
    sizes = group[0].sizes if len(group) == 1 else (len(group), *group[0].sizes)
    return f"{name!r} ({' x '.join(map(str, sizes))})"


def _named(wanted: str, groups: dict[str, list[Variable]], contents: Contents) -> list[Variable]:
    """A group, a variable or several vectors, by their whole names or by the end of them."""
    every = {each.name.replace(SLASH, "/"): [each] for each in contents.variables} | groups

    def find(word: str) -> list[Variable]:
        word = word.strip() if word in every else word.strip(" /")
        for spelling in (word, word.replace(".", "/")):
            if (place := position_of_name(spelling, list(every))) is not None:
                return list(every.values())[place]
            for near in (
                [group for name, group in every.items() if name.endswith(f"/{spelling}")],
                [group for name, group in groups.items() if name.startswith(f"{spelling}/")],
            ):
                if len(near) == 1:
                    return near[0]
        return []

    if whole := find(wanted):
        return whole
    parts = [find(word) for word in wanted.split(",")]
    if all(part and len(part[0].sizes) == 1 for part in parts):
        return [each for part in parts for each in part]
    if wanted in contents.refused:
        raise RigappError(f"{wanted} is {contents.refused[wanted]}. Save it as real samples x channels.")
    raise RigappError(f"It has no array {wanted!r}. Give --dataset one of: {listed(list(groups))}.")
