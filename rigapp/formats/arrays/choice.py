"""Choose the signals among a file's arrays, with their time, names, units and rate."""

from collections import defaultdict
from collections.abc import Sequence

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.arrays.contents import BARE, SLASH, Contents, Held, SideBySide, Variable
from rigapp.formats.axes import Column
from rigapp.formats.options import MAX_CHANNELS, ReadOptions, refuse_if_too_large, refuse_if_too_wide
from rigapp.formats.selection import listed, position_of_name
from rigapp.formats.series import InMemory, Series, Source

_FEW = 10
"""An array this many times shorter than the longest holds parameters, a wiring or a preview."""
_SCALE_LABELS = ("scale_factor", "scale", "gain", "volts_per_count")
_UNIT_LABELS = ("unit", "units", "unit_string")


def series_of(contents: Contents, options: ReadOptions) -> Series:
    variables = contents.variables
    if not contents.ordered:
        variables = sorted(variables, key=lambda variable: labels.natural_order(variable.name))
    matrix_lengths = {max(each.sizes) for each in variables if len(each.sizes) == 2}
    times = [each for each in variables if len(each.sizes) == 1 and _is_time(each, matrix_lengths, options)]
    signals = [each for each in variables if each not in times] or times
    chosen, warnings = _choose(contents, signals, options)
    times = [each for each in times if each not in chosen]

    if len(chosen[0].sizes) == 2:
        matrix = chosen[0]
        axis = _sample_axis(matrix, times, contents, options)
        samples, width = matrix.sizes[axis], matrix.sizes[1 - axis]
        refuse_if_too_wide(width)
        names = _names(contents, matrix, width)
        owners = [matrix] * width
    else:
        axis, samples = 0, max(each.sizes[0] for each in chosen)
        names, owners = _distinguishing([each.name for each in chosen]), chosen
    clocks = _nearest([each for each in times if each.sizes[0] == samples], chosen[0])
    named_times = [
        each for each in times if labels.names_time(_leaf(each)) and each.parent == chosen[0].parent
    ]
    if named_times and not clocks:
        warnings.append(f"{named_times[0].name} is not used: it is not as long as the signals.")
    names, owners = [_leaf(each) for each in clocks] + names, clocks + owners

    source: Source = SideBySide(
        [(each, 0) for each in clocks] + [(each, axis) for each in chosen], len(names)
    )
    if all(isinstance(each.read, Held) for each in owners):
        refuse_if_too_large(8 * samples * len(names))
        source = InMemory(source(0, samples))
    settings = {each: contents.settings_of(each.name) for each in set(owners)}
    own_rates = {k: labels.stated_rates_hz(settings[each]) for k, each in enumerate(owners)}
    if scale := next(
        (s for s in settings[chosen[0]] if s[0].casefold() in _SCALE_LABELS and s[1] != 1), None
    ):
        warnings.append(f"Its numbers are read as they are stored, without its {scale[0]} of {scale[1]:g}.")
    return Series(
        names=["" if name == BARE else name.replace(SLASH, "/") for name in names],
        units=_units(contents, owners),
        samples=samples,
        source=source,
        rates_hz=_rates_hz(contents, chosen[0]),
        column_rates_hz={k: rates_hz[0] for k, rates_hz in own_rates.items() if len(rates_hz) == 1},
        lengths={k: each.sizes[0] for k, each in enumerate(owners) if max(each.sizes) < samples},
        warnings=warnings,
    )


def _leaf(variable: Variable) -> str:
    return variable.name.rpartition("/")[2]


def _is_time(vector: Variable, matrix_lengths: set[int], options: ReadOptions) -> bool:
    """Time that is not found here is still found by its shape, if it stands among vectors of signals."""
    name, unit = labels.split_unit(_leaf(vector))
    if options.time_column is not None:
        return name.casefold() == labels.split_unit(str(options.time_column))[0].casefold()
    if labels.names_time(name):
        return True
    suspect = name.casefold() == "t" or labels.seconds_in(unit) or vector.sizes[0] in matrix_lengths
    return bool(suspect) and Column(0, name, unit, vector.rows(0, 2000)[:, 0].astype(float)).rises


def _groups(signals: Sequence[Variable]) -> dict[str, list[Variable]]:
    """What could be read as one recording, by the name that --dataset takes for it."""
    groups = {each.name: [each] for each in signals if len(each.sizes) == 2}
    siblings = defaultdict(list)
    for vector in (each for each in signals if len(each.sizes) == 1):
        siblings[vector.parent].append(vector)
    # Each channel may be the one vector of a group of its own, as in ch1/data, ch2/data.
    cousins: dict[tuple[str, int], list[Variable]] = defaultdict(list)
    for parent, vectors in siblings.items():
        longest = max(vector.sizes[0] for vector in vectors)
        vectors = [each for each in vectors if each.sizes[0] * _FEW > longest or each.sizes[0] > MAX_CHANNELS]
        if len(vectors) == 1:
            cousins[_leaf(vectors[0]), longest] += vectors
        else:
            groups[parent or "/"] = vectors
    groups |= {",".join(each.name for each in vectors): vectors for vectors in cousins.values()}
    return {name.replace(SLASH, "/"): group for name, group in groups.items()}


def _choose(
    contents: Contents, signals: list[Variable], options: ReadOptions
) -> tuple[list[Variable], list[str]]:
    groups = _groups(signals)
    if options.dataset is not None:
        return _named(options.dataset, groups, contents), []
    refused = [f"{name} ({kind})" for name, kind in contents.refused.items()]
    if not groups:
        raise RigappError(
            f"It has no vector or matrix of real numbers{', only ' if refused else ''}{listed(refused)}. "
            "Save the signals as a matrix of samples x channels, one file for each step."
        )
    lengths = {name: max(max(each.sizes) for each in group) for name, group in groups.items()}
    long = [name for name in groups if lengths[name] * _FEW > max(lengths.values())]
    # A square matrix beside others is a wiring.
    long = [name for name in long if groups[name][0].sizes[1:] != groups[name][0].sizes[:1]] or long
    if len(long) > 1:
        shown = listed([_shown(name, groups[name]) for name in long])
        raise RigappError(f"It has several arrays that could be the signals: {shown}. Choose with --dataset.")
    others = [name for name in groups if name != long[0] and lengths[name] > _FEW**2]
    left_out = listed([_shown(name, groups[name]) for name in others] + refused)
    return groups[long[0]], [
        f"Read {long[0]}, and not {left_out}. Choose with --dataset."
    ] if left_out else []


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


def _sample_axis(matrix: Variable, times: list[Variable], contents: Contents, options: ReadOptions) -> int:
    if options.channels_in:
        return int(options.channels_in == "rows")
    rows, columns = matrix.sizes
    timed = [axis for axis in (0, 1) if any(each.sizes[0] == matrix.sizes[axis] for each in times)]
    named = [axis for axis in (0, 1) if any(_names(contents, matrix, matrix.sizes[1 - axis]))]
    for evidence in (timed, named):
        if len(evidence) == 1:
            return evidence[0]
    if max(rows, columns) < 2 * min(rows, columns) <= 2 * MAX_CHANNELS:
        raise RigappError(
            f"Its matrix is {rows} x {columns}, so either side could be the channels. "
            "Say which with --channels-in columns or --channels-in rows."
        )
    return int(columns > rows)


def _owners(variable: Variable) -> list[str]:
    """The variable and the groups around it, from the inside out."""
    parts = variable.name.split("/")
    return ["/".join(parts[:count]) for count in range(len(parts), -1, -1)]


def _nearest(times: list[Variable], signal: Variable) -> list[Variable]:
    for owner in _owners(signal):
        if beside := [each for each in times if each.parent == owner]:
            return beside
    return times if len(times) == 1 else []


def _names(contents: Contents, matrix: Variable, width: int) -> list[str]:
    """A list of as many different texts as the matrix has channels."""
    for owner in _owners(matrix):
        for name, texts in contents.texts.items():
            parent, _, label = name.rpartition("/")
            listing = any(
                word in label.casefold() for word in ("name", "chan", "label", "col", "head", "axis")
            )
            if len(texts) == 1 and listing:
                texts = [text.strip() for text in texts[0].split(",")]
            if parent == owner and listing and "unit" not in label.casefold() and len(texts) == width:
                return texts
    return [""] * width


def _distinguishing(names: list[str]) -> list[str]:
    """Of each path, the last part in which they differ."""
    parts = [name.split("/") for name in names]
    for back in range(1, min(map(len, parts)) + 1):
        if len({each[-back] for each in parts}) == len(parts):
            return [each[-back] for each in parts]
    return names


def _units(contents: Contents, owners: list[Variable]) -> list[str]:
    """Each column's unit, from its variable's attribute or from a text beside a matrix."""
    texts = {name.casefold(): found for name, found in contents.texts.items()}
    units = []
    for k, variable in enumerate(owners):
        places = _owners(variable)[: len(variable.sizes)]
        names = [f"{place}/{label}".lstrip("/").casefold() for place in places for label in _UNIT_LABELS]
        found = next((texts[name] for name in names if texts.get(name)), [""])
        units.append(found[k - owners.index(variable) if len(found) == owners.count(variable) else 0])
    return units


def _rates_hz(contents: Contents, signal: Variable) -> list[float]:
    """The rates stated nearest to the signal, or failing those in a group of settings."""
    for owner in _owners(signal):
        if rates_hz := labels.stated_rates_hz(contents.settings_of(owner)):
            return rates_hz
    holders = {owner for each in contents.variables if max(each.sizes) > 100 for owner in _owners(each)}
    apart = {name.rpartition("/")[0] for name in contents.numbers} - holders
    return labels.stated_rates_hz(each for owner in sorted(apart) for each in contents.settings_of(owner))
