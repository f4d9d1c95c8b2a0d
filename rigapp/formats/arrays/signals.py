"""Choose the signals among a file's arrays, with their time, names, units and rate."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.arrays.contents import BARE, SLASH, Contents, EndToEnd, Held, SideBySide, Trial, Variable
from rigapp.formats.options import MAX_CHANNELS, ReadOptions, refuse_if_too_large, refuse_if_too_wide
from rigapp.formats.selection import listed, position_of_name
from rigapp.formats.series import InMemory, Series, Source
from rigapp.formats.time_columns import Column

_FEW = 10
"""An array this many times shorter than the longest holds parameters, a wiring or a preview."""
_SCALE_LABELS = ("scale_factor", "scale", "gain", "volts_per_count")
_UNIT_LABELS = ("unit", "units", "unit_string")
_NAME_LABELS = ("label", "name", "long_name")


def series_of(contents: Contents, options: ReadOptions) -> Series:
    variables = contents.variables
    if not contents.ordered:
        variables = sorted(variables, key=lambda variable: labels.natural_order(variable.name))
    lengths = {
        size
        for each in variables
        if len(each.sizes) > 1
        for size in each.sizes
        if size * _FEW > max(each.sizes)
    }
    times = [
        each for each in variables if len(each.sizes) == 1 and _is_time(each, contents, lengths, options)
    ]
    chosen, warnings = _choose(contents, [each for each in variables if each not in times] or times, options)
    times = [each for each in times if each not in chosen]
    first, axis = chosen[0], 0
    if len(first.sizes) == 1 and len(chosen) > 1 and _leaf(first) == "trial":
        trials, names = [[each] for each in chosen], _names(contents, first, 1) or [""]
    elif len(first.sizes) == 1:
        trials = [chosen]
        names = _distinguishing([each.name for each in chosen])
        names = [_label(each, contents, chosen) or name for each, name in zip(chosen, names, strict=True)]
    else:
        if len(first.sizes) == 3:
            chosen, axis = _trials(first, times, contents, options, warnings)
        else:
            axis = _sample_axis(chosen, times, contents, options)
        trials, width = [[each] for each in chosen], chosen[0].sizes[1 - axis]
        if any(each.sizes[1 - axis] != width for each in chosen):
            raise RigappError(
                f"Its trials differ in their channels. Choose one, such as --dataset {first.name}."
            )
        refuse_if_too_wide(width)
        names = _names(contents, first, width) or [""] * width

    layouts = [_with_clocks(trial, axis, times) for trial in trials]
    if len(set(map(len, layouts))) > 1:
        layouts = [[(each, axis) for each in trial] for trial in trials]
    owners = [
        each for each, along in layouts[0] for _ in range(each.sizes[1 - along] if each.sizes[1:] else 1)
    ]
    spare = iter(names)
    names = [_label(each, contents, []) or _leaf(each) if each in times else next(spare) for each in owners]
    unused = [each for each in times if labels.names_time(_leaf(each)) and each.parent == first.parent]
    if unused and len(layouts[0]) == len(trials[0]):
        warnings.append(f"{unused[0].name} is not used: it is not as long as the signals.")

    bounds = [0, *accumulate(max(each.sizes[axis] for each in trial) for trial in trials)]
    source: Source = EndToEnd([SideBySide(layout, len(names)) for layout in layouts], bounds)
    if isinstance(first.read, Held) and all(isinstance(each.read, Held | Trial) for each in owners):
        refuse_if_too_large(8 * bounds[-1] * len(names))
        source = InMemory(source(0, bounds[-1]))
    found = {each: _own_settings(each, contents, chosen) for each in set(owners)}
    settings = [list(found[each]) for each in owners]
    if len(first.sizes) > 1:
        # A vector beside a matrix may give each of its channels a rate or a start.
        for vector in (v for v in variables if v.sizes == (width,) and v.parent in _owners(first)):
            for own, value in zip(settings[-width:], vector.rows(0, width)[:, 0].tolist(), strict=True):
                own.append((_leaf(vector), value, ""))
    own_rates = dict(enumerate(map(labels.stated_rates_hz, settings)))
    if scale := next((s for s in found[chosen[0]] if s[0].casefold() in _SCALE_LABELS and s[1] != 1), None):
        warnings.append(f"Its numbers are read as they are stored, without its {scale[0]} of {scale[1]:g}.")
    return Series(
        names=["" if name == BARE else name.replace(SLASH, "/") for name in names],
        units=_units(contents, owners),
        samples=bounds[-1],
        source=source,
        settings=_settings(contents, first),
        column_rates_hz={k: rates_hz[0] for k, rates_hz in own_rates.items() if len(rates_hz) == 1},
        starts_s={k: sum(map(labels.start_s, own)) for k, own in enumerate(settings)},
        origin=_origin(contents, first),
        lengths={k: each.sizes[0] for k, each in enumerate(owners) if max(each.sizes) < bounds[1]},
        breaks=bounds[1:-1],
        trials=True,
        warnings=warnings,
    )


def _origin(contents: Contents, signal: Variable) -> datetime | None:
    """LabVIEW's start times are in UTC. Others name no time zone that could be relied on."""
    if contents.first_moment is None or f"{signal.name}/wf_start_time" not in contents.numbers:
        return None
    return datetime.fromisoformat(f"{contents.first_moment.astype('M8[us]')}Z")


def _leaf(variable: Variable) -> str:
    """The last part of its name that is more than its place in a cell array."""
    return next((part for part in reversed(variable.name.split("/")) if not part.isdecimal()), variable.name)


def _alone(variable: Variable, among: list[Variable]) -> list[str]:
    """The variable, and its group too if each channel has a group of its own."""
    apart = len({each.parent for each in among}) == len(among) > 1
    return [variable.name, variable.parent][: 1 + apart]


def _label(variable: Variable, contents: Contents, among: list[Variable]) -> str:
    return contents.text_of(_alone(variable, among), _NAME_LABELS)[0]


def _own_settings(variable: Variable, contents: Contents, among: list[Variable]) -> list[labels.Setting]:
    return [each for owner in _alone(variable, among) for each in contents.settings_of(owner)]


def _is_time(vector: Variable, contents: Contents, matrix_lengths: set[int], options: ReadOptions) -> bool:
    """Time that is not found here is still found by its shape, if it stands among vectors of signals."""
    name, unit = labels.split_unit(_leaf(vector))
    if options.time_column is not None:
        return name.casefold() == labels.split_unit(str(options.time_column))[0].casefold()
    if labels.names_time(name) or labels.names_time(_label(vector, contents, [])):
        return True
    unit = unit or contents.text_of([vector.name], _UNIT_LABELS)[0]
    suspect = name.casefold() == "t" or labels.seconds_in(unit) or vector.sizes[0] in matrix_lengths
    return bool(suspect) and Column(0, name, unit, vector.rows(0, 2000)[:, 0].astype(float)).rises


def _with_clocks(signals: list[Variable], axis: int, times: list[Variable]) -> list[tuple[Variable, int]]:
    """Each signal after the time vectors nearest to it, with the axis along which its samples run."""
    layout: dict[Variable, int] = {}
    for signal in signals:
        fitting = [each for each in times if each.sizes[0] == signal.sizes[axis]]
        place = signal.name.rpartition("/")[2]
        in_step = [each for each in fitting if place.isdecimal() and each.name.endswith(f"/{place}")]
        layout |= dict.fromkeys(in_step[:1] or _nearest(fitting, signal), 0) | {signal: axis}
    return list(layout.items())


def _trials(
    array: Variable, times: list[Variable], contents: Contents, options: ReadOptions, warnings: list[str]
) -> tuple[list[Variable], int]:
    """The matrices of a 3-D array, and the axis along which their samples run."""
    sizes, shape = array.sizes, " x ".join(map(str, array.sizes))
    if not (order := options.axes):
        timed = [axis for axis in range(3) if any(each.sizes[0] == sizes[axis] for each in times)]
        along = timed[0] if len(timed) == 1 else sizes.index(max(sizes))
        named = [axis for axis in range(3) if axis != along and _names(contents, array, sizes[axis])]
        # MNE has trials x channels x samples, and MATLAB's habit is the reverse. Samples in the middle go
        # with both EEGLAB's order and that of machine learning.
        if along == 1 and len(named) != 1:
            raise RigappError(
                f"Its array is {shape}, so either end could be the channels. Say which with "
                "--axes trials,samples,channels or --axes channels,samples,trials."
            )
        across = named[0] if len(named) == 1 else 1
        order = ",".join({along: "samples", across: "channels"}.get(axis, "trials") for axis in range(3))
        if len(named) != 1:
            warnings.append(
                f"Its array of {shape} is read as {order}. If that is wrong, give the order with --axes."
            )
    words = order.split(",")
    axis = [k for k, size in enumerate(array.shape) if size != 1][words.index("trials")]
    one = (*array.shape[:axis], 1, *array.shape[axis + 1 :])
    trials = [Variable(array.name, one, Trial(array, axis, k)) for k in range(array.shape[axis])]
    return trials, int(words.index("samples") > words.index("channels"))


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
        vectors = [each for each in vectors if each.sizes[0] * _FEW > longest or each.sizes[0] > MAX_CHANNELS]
        if len(vectors) == 1:
            cousins[re.sub(r"\d", "", _leaf(vectors[0])), longest] += vectors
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
    lengths = {
        name: (sum if group[0].sizes[1:] else max)(max(each.sizes) for each in group)
        for name, group in groups.items()
    }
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


def _sample_axis(
    trials: list[Variable], times: list[Variable], contents: Contents, options: ReadOptions
) -> int:
    if options.channels_in:
        return int(options.channels_in == "rows")
    matrix = trials[0]
    rows, columns = matrix.sizes
    varying = [axis for axis in (0, 1) if len({each.sizes[axis] for each in trials}) > 1]
    timed = [axis for axis in (0, 1) if any(each.sizes[0] == matrix.sizes[axis] for each in times)]
    named = [axis for axis in (0, 1) if _names(contents, matrix, matrix.sizes[1 - axis])]
    for evidence in (varying, timed, named):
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
    """A list of as many texts as the matrix has channels, or none."""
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
    return []


def _distinguishing(names: list[str]) -> list[str]:
    """Of each path, the last part in which they differ."""
    parts = [name.split("/") for name in names]
    for back in range(1, min(map(len, parts)) + 1):
        if len({each[-back] for each in parts}) == len(parts):
            return [each[-back] for each in parts]
    return names


def _units(contents: Contents, owners: list[Variable]) -> list[str]:
    """Each column's unit, from its variable's attribute or from a text beside a matrix."""
    units = []
    for k, variable in enumerate(owners):
        found = contents.text_of(_owners(variable)[: len(variable.sizes)], _UNIT_LABELS)
        units.append(found[k - owners.index(variable) if len(found) == owners.count(variable) else 0])
    return units


def _settings(contents: Contents, signal: Variable) -> list[labels.Setting]:
    """Those nearest to the signal that give a rate, or failing them all that belong to no other signal."""
    for owner in _owners(signal):
        if labels.stated_rates_hz(settings := contents.settings_of(owner)):
            return settings
    holders = {owner for each in contents.variables if max(each.sizes) > 100 for owner in _owners(each)}
    apart = {name.rpartition("/")[0] for name in (*contents.numbers, *contents.texts)} - holders
    return [each for owner in (*_owners(signal), *sorted(apart)) for each in contents.settings_of(owner)]
