"""The flags `--method`, `--observable` and the rest, made from the table of methods."""

import dataclasses
import types
import typing
from collections.abc import Iterator
from typing import Any, Literal

from analysis.errors import AnalysisError
from analysis.links.methods import METHODS
from analysis.links.similarity.options import MEASURES, OBSERVABLES, Measure, Observable, Rule
from rigapp.cli.option_groups import option, option_group
from rigapp.errors import RigappError
from rigapp.output.command_line import flag

_WIDEST_MEASURE = "mi"
"""It has every option of the other measures."""


@dataclasses.dataclass(frozen=True)
class Choice:
    """A method, and those of its options that were given."""

    method: str
    options: dict[str, Any]


def _fields(method: str) -> dict[str, dataclasses.Field[Any]]:
    return {field.name: field for field in dataclasses.fields(METHODS[method].options)}


def _takers(name: str) -> list[str]:
    return [method for method in METHODS if name in _fields(method)]


def _alternatives(kind: object) -> Iterator[object]:
    """Yield each type or literal value that `kind` allows."""
    if typing.get_origin(kind) in (types.UnionType, typing.Union, Literal):
        for part in typing.get_args(kind):
            yield from _alternatives(part)
    elif kind is not types.NoneType:
        yield kind


def _flag_of(name: str) -> tuple[Any, Any]:
    takers_of_help: dict[str, list[str]] = {}
    kinds: list[object] = []
    for method in _takers(name):
        field = _fields(method)[name]
        default = "" if field.default is None else f" Default: {field.default}."
        takers_of_help.setdefault(field.metadata["help"] + default, []).append(method)
        kinds += _alternatives(field.type)
    text = " ".join(f"For {', '.join(methods)}: {words}" for words, methods in takers_of_help.items())
    if set(kinds) == {bool}:
        return option(bool | None, f"{flag(name)}/{flag('no_' + name)}", None, text)
    words = (kind if isinstance(kind, str) else "N" if kind in (int, float) else "VALUE" for kind in kinds)
    # Methods may give one name different types, so the value is read once the method is known.
    return option(str | None, flag(name), "|".join(dict.fromkeys(words)), text)


def _choice(method: str, **given: object) -> Choice:
    fields = _fields(method)
    if given.get("observable") == "x" and "observable" not in fields:
        del given["observable"]  # Such a method reads x in any case.
    options = {name: value for name, value in given.items() if value is not None}
    for name, value in options.items():
        if name not in fields:
            raise RigappError(
                f"Method {method} does not take {flag(name)}. Add --method {'|'.join(_takers(name))}, "
                "or leave it out."
            )
        options[name] = _parse(name, fields[name].type, value)
    try:
        METHODS[method].options(**options)
    except AnalysisError as error:
        raise RigappError(str(error)) from None
    return Choice(method, options)


def _layer_choice(
    measures: str | None, observables: str | None, rule: str, **given: object
) -> dict[str, Any]:
    lists = {
        "measures": (tuple[Measure, ...], measures),
        "observables": (tuple[Observable, ...], observables),
    }
    chosen = {name: _parse(name, kind, text) for name, (kind, text) in lists.items() if text is not None}
    return chosen | {"rule": rule} | _choice(_WIDEST_MEASURE, **given).options


def _parse(name: str, kind: Any, value: object) -> object:
    import pydantic

    several = any(typing.get_origin(part) is tuple for part in _alternatives(kind))
    try:
        return pydantic.TypeAdapter(kind).validate_python(str(value).split(",") if several else value)
    except pydantic.ValidationError as error:
        raise RigappError(f"{flag(name)} {value}: {error.errors()[0]['msg']}.") from None


_SUMMARIES = " ".join(f"{method.name}: {method.summary}." for method in METHODS.values())

chooses_method = option_group(
    "choice",
    {
        "method": option(Literal[tuple(METHODS)], "--method", None, f"{_SUMMARIES} Default: auto.", "auto"),
        **{name: _flag_of(name) for method in METHODS for name in _fields(method)},
    },
    _choice,
)
"""Gives a command these flags in place of its keyword-only parameter `choice: Choice`."""

chooses_layers = option_group(
    "choice",
    {
        "measures": option(str | None, "--measures", ",".join(MEASURES), "By default, all."),
        "observables": option(str | None, "--observables", ",".join(OBSERVABLES), "By default, all."),
        "rule": option(Rule, "--rule", None, "Keep the links of most layers, or of all.", "vote"),
        **{name: _flag_of(name) for name in _fields(_WIDEST_MEASURE) if name != "observable"},
    },
    _layer_choice,
)
"""The same for `choice: dict[str, Any]`, the keywords of `rigapp.layers`."""
