"""Lay out a file's arrays of signals as columns, with their time, names, units and settings."""

import re
from collections import defaultdict
from datetime import datetime
from itertools import accumulate, permutations

from rigapp.errors import RigappError
from rigapp.formats import labels
from rigapp.formats.arrays.choice import FEW, choose
from rigapp.formats.arrays.contents import BARE, SLASH, Contents, Held, Joined, Trial, Variable
from rigapp.formats.options import MAX_CHANNELS, ReadOptions, refuse_if_too_large, refuse_if_too_wide
from rigapp.formats.series import Heading, InMemory, Series, Source
from rigapp.formats.time_columns import Column

_SCALE_LABELS = ("scale_factor", "scale", "gain", "volts_per_count")
_UNIT_LABELS = ("unit", "units", "unit_string")
_NAME_LABELS = ("label", "name", "long_name")
_COUNT_LABELS = {
    "samples": r"pnts|(n|num)_?(samples|points|times)",
    "channels": r"(n|nb|num)_?chan\w*",
    "trials": r"((n|num)_?)?(trials|epochs)",
}


def series_of(contents: Contents, options: ReadOptions) -> Series:
    variables = contents.variables
    if not contents.ordered:
        variables = sorted(variables, key=lambda variable: labels.natural_order(variable.name))
    matrices = [each.sizes for each in variables if len(each.sizes) > 1]
    lengths = {size for sizes in matrices for size in sizes if size * FEW > max(sizes)}
    times = [each for each in variables if _is_time(each, contents, lengths, options)]
    others = [each for each in variables if each not in times]
    chosen, warnings = choose(contents, others or times, options.dataset)
    times = [each for each in times if each not in chosen]
    first, axis = chosen[0], 0
    if len(first.sizes) > 1:
        chosen, axis = _matrices(chosen, _order(chosen, times, contents, options, warnings))
    side_by_side = len(first.sizes) == 1 and (first.leaf != "trial" or len(chosen) == 1)
    trials = [chosen] if side_by_side else [[each] for each in chosen]
    layouts = [_with_clocks(trial, axis, times) for trial in trials]
    if len(set(map(len, layouts))) > 1:
        layouts = [[(each, axis) for each in trial] for trial in trials]
    names, headings = dict(zip(chosen, _distinguishing([each.name for each in chosen]), strict=True)), []
    for each, _ in layouts[0]:
        if each in times:
            headings.append(_heading(each, each.leaf, contents, []))
        elif side_by_side:
            headings.append(_heading(each, names[each], contents, chosen))
        else:
            headings += _headings(each, axis, contents)
    unused = [each for each in times if labels.names_time(each.leaf) and each.parent == first.parent]
    if unused and len(layouts[0]) == len(trials[0]):
        warnings.append(f"{unused[0].name} is not used: it is not as long as the signals.")
    for label, value, _ in headings[-1].settings:
        if label.casefold() in _SCALE_LABELS and value != 1:
            warnings.append(f"Its numbers are read as they are stored, without its {label} of {value:g}.")

    bounds = [0, *accumulate(max(each.sizes[axis] for each in trial) for trial in trials)]
    source: Source = Joined(layouts, bounds, len(headings))
    if isinstance(first.read, Held) and all(isinstance(each.read, Held | Trial) for each, _ in layouts[0]):
        refuse_if_too_large(8 * bounds[-1] * len(headings))
        source = InMemory(source(0, bounds[-1]))
    return Series(
        headings=headings,
        samples=bounds[-1],
        source=source,
        settings=_settings(contents, first),
        origin=_origin(contents, first),
        breaks=bounds[1:-1],
        trials=True,
        warnings=warnings,
    )


def _heading(vector: Variable, name: str, contents: Contents, among: list[Variable]) -> Heading:
    """From its attributes, and from those of its group if each channel has a group of its own."""
    apart = len({each.parent for each in among}) == len(among) > 1
    owners = vector.owners[: 1 + apart]
    return Heading(
        contents.text_of(owners, _NAME_LABELS)[0] or ("" if name == BARE else name.replace(SLASH, "/")),
        contents.text_of(owners, _UNIT_LABELS)[0],
        [each for owner in owners for each in contents.settings_of(owner)],
        vector.sizes[0] if among else None,
    )


def _headings(matrix: Variable, axis: int, contents: Contents) -> list[Heading]:
    """A list beside a matrix, with an entry for each channel, gives their names, units, rates or starts."""
    width = matrix.sizes[1 - axis] if matrix.sizes[1:] else 1
    refuse_if_too_wide(width)
    names = next((each for each in _name_lists(contents, matrix) if len(each) == width), [""] * width)
    units = contents.text_of(matrix.owners[:2], _UNIT_LABELS)
    vectors = [each for each in contents.variables if each.sizes == (width,) and each.parent in matrix.owners]
    own = {each.leaf: each.rows(0, width)[:, 0] for each in vectors}
    shared = contents.settings_of(matrix.name)
    return [
        Heading(
            names[k],
            units[k if len(units) == width else 0],
            [*shared, *((label, float(values[k]), "") for label, values in own.items())],
        )
        for k in range(width)
    ]


def _name_lists(contents: Contents, matrix: Variable) -> list[list[str]]:
    """The lists of texts that could name its channels, the nearest first."""
    lists: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, texts in contents.texts.items():
        # A list may also be a field of an array of structs.
        parent, _, label = re.sub(r"/\d+/(labels?|name)$", "", name).casefold().rpartition("/")
        if re.search("name|chan|label|col|head|axis", label) and "unit" not in label:
            lists[parent, label] += texts
    return [
        texts if texts[1:] else [text.strip() for text in "".join(texts).split(",")]
        for owner in matrix.owners
        for (parent, _), texts in lists.items()
        if parent == owner.casefold()
    ]


def _order(
    arrays: list[Variable],
    times: list[Variable],
    contents: Contents,
    options: ReadOptions,
    warnings: list[str],
) -> tuple[str, ...]:
    """What runs along each axis. The sizes that the file gives elsewhere decide, and then habit."""
    array, sizes = arrays[0], arrays[0].sizes
    if len(sizes) == 3 and options.axes:
        return tuple(options.axes.split(","))
    if len(sizes) == 2 and options.channels_in:
        return ("channels", "samples") if options.channels_in == "rows" else ("samples", "channels")
    orders = list(permutations(list(_COUNT_LABELS)[: len(sizes)]))
    # Trials may differ in length, but not in their channels.
    orders = [o for o in orders if len({each.sizes[o.index("channels")] for each in arrays}) == 1]
    if not orders:
        raise RigappError(f"Its trials differ in their channels. Choose one, such as --dataset {array.name}.")

    def narrowed(role: str, counts: set[float]) -> list[tuple[str, ...]]:
        return [order for order in orders if role in order and sizes[order.index(role)] in counts] or orders

    stated = [each for owner in array.owners for each in contents.settings_of(owner)]
    for role, pattern in _COUNT_LABELS.items():
        orders = narrowed(role, {count for label, count, _ in stated if re.fullmatch(pattern, label, re.I)})
    orders = narrowed("samples", {each.sizes[0] for each in times})
    orders = narrowed("channels", set(map(len, _name_lists(contents, array))))
    shape = " x ".join(map(str, sizes))
    if len(orders) == len(sizes) == 2 and max(sizes) < 2 * min(sizes) <= 2 * MAX_CHANNELS:
        raise RigappError(
            f"Its matrix is {shape}, so either side could be the channels. "
            "Say which with --channels-in columns or --channels-in rows."
        )
    orders = narrowed("samples", {max(sizes)})
    if len(orders) == 1 or len(sizes) == 2:
        return orders[0]
    # MNE has trials x channels x samples, and MATLAB's habit is the reverse.
    for order in (each for each in orders if each[1] == "channels"):
        warnings.append(f"Its array of {shape} is read as {','.join(order)}. If not, give --axes.")
        return order
    choices = " or ".join(f"--axes {','.join(order)}" for order in orders)
    raise RigappError(f"Its array is {shape}, and could be read in several ways. Say which with {choices}.")


def _matrices(arrays: list[Variable], order: tuple[str, ...]) -> tuple[list[Variable], int]:
    """A matrix for each trial, and the axis along which their samples run."""
    if "trials" in order:
        whole = arrays[0]
        axis = [k for k, size in enumerate(whole.shape) if size != 1][order.index("trials")]
        one = (*whole.shape[:axis], 1, *whole.shape[axis + 1 :])
        arrays = [Variable(whole.name, one, Trial(whole, axis, k)) for k in range(whole.shape[axis])]
    return arrays, int(order.index("samples") > order.index("channels"))


def _is_time(vector: Variable, contents: Contents, matrix_lengths: set[int], options: ReadOptions) -> bool:
    """Time that is not found here is still found by its shape, if it stands among vectors of signals."""
    if len(vector.sizes) > 1:
        return False
    name, unit = labels.split_unit(vector.leaf)
    if options.time_column is not None:
        return name.casefold() == labels.split_unit(str(options.time_column))[0].casefold()
    if labels.names_time(name) or labels.names_time(contents.text_of([vector.name], _NAME_LABELS)[0]):
        return True
    unit = unit or contents.text_of([vector.name], _UNIT_LABELS)[0]
    suspect = labels.may_name_time(name) or labels.seconds_in(unit) or vector.sizes[0] in matrix_lengths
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


def _nearest(times: list[Variable], signal: Variable) -> list[Variable]:
    for owner in signal.owners:
        if beside := [each for each in times if each.parent == owner]:
            return beside
    return times if len(times) == 1 else []


def _distinguishing(names: list[str]) -> list[str]:
    """Of each path, the last part in which they differ."""
    parts = [name.split("/") for name in names]
    for back in range(1, min(map(len, parts)) + 1):
        if len({each[-back] for each in parts}) == len(parts):
            return [each[-back] for each in parts]
    return names


def _settings(contents: Contents, signal: Variable) -> list[labels.Setting]:
    """Those nearest to the signal that give a rate, or failing them all that belong to no other signal."""
    for owner in signal.owners:
        if labels.stated_rates_hz(settings := contents.settings_of(owner)):
            return settings
    holders = {owner for each in contents.variables if max(each.sizes) > 100 for owner in each.owners}
    apart = {name.rpartition("/")[0] for name in (*contents.numbers, *contents.texts)} - holders
    return [each for owner in (*signal.owners, *sorted(apart)) for each in contents.settings_of(owner)]


def _origin(contents: Contents, signal: Variable) -> datetime | None:
    """LabVIEW's start times are in UTC. Others name no time zone that could be relied on."""
    if contents.first_moment is None or f"{signal.name}/wf_start_time" not in contents.numbers:
        return None
    return datetime.fromisoformat(f"{contents.first_moment.astype('M8[us]')}Z")
