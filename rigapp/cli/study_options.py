"""The flags of a study and of its link method, made from the two tables."""

import dataclasses
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal

from analysis.errors import AnalysisError
from analysis.links.methods import METHODS
from rigapp.cli.option_groups import Command, option, option_group
from rigapp.errors import RigappError
from rigapp.output.command_line import flag
from rigapp.studies.table import Study

_WIDEST_MEASURE = "mi"
"""It has every option of the other similarity measures."""

Fields = dict[str, dataclasses.Field[Any]]


def takes_options(study: Study) -> Callable[[Command], Command]:
    """Give a command the study's flags in place of `options`, which gets the keywords that were given."""
    own = _fields(study.options)
    flags = {name: _flag(name, {"": field}) for name, field in own.items()}
    methods = {"any": list(METHODS), "similarity": [_WIDEST_MEASURE], None: []}[study.link_method]
    if study.link_method == "any":
        summaries = " ".join(f"{method.name}: {method.summary}." for method in METHODS.values())
        flags["method"] = option(Literal[tuple(METHODS)], "--method", None, f"{summaries} Default: auto.")
    for name in dict.fromkeys(name for method in methods for name in _fields(METHODS[method].options)):
        if study.link_method == "any" or name != "observable":
            flags[name] = _flag(name, _takers(name))

    def keywords(**values: Any) -> dict[str, Any]:
        given = {name: value for name, value in values.items() if value is not None}
        chosen = _parsed(study.options, {name: given.pop(name) for name in own if name in given})
        if study.link_method == "any" and "method" in given:
            chosen["method"] = given.pop("method")
        usual = "auto" if study.link_method == "any" else _WIDEST_MEASURE
        return chosen | (_method_options(chosen.get("method", usual), given) if given else {})

    return option_group("options", flags, keywords)


def _fields(options: type) -> Fields:
    return {field.name: field for field in dataclasses.fields(options)}


def _takers(name: str) -> Fields:
    """By method, its option of that name."""
    return {key: own[name] for key, method in METHODS.items() if name in (own := _fields(method.options))}


def _alternatives(kind: object) -> Iterator[object]:
    """Yield each type or literal value that `kind` allows, or that the items of a tuple do."""
    if typing.get_origin(kind) in (types.UnionType, typing.Union, Literal, tuple):
        for part in typing.get_args(kind):
            yield from _alternatives(part)
    elif kind not in (types.NoneType, Ellipsis):
        yield kind


def _is_list(kind: object) -> bool:
    return tuple in map(typing.get_origin, (kind, *typing.get_args(kind)))


def _flag(name: str, takers: Fields) -> tuple[Any, Any]:
    """Methods may give one name different types, so a value is text until the method is known."""
    takers_of_help: dict[str, list[str]] = {}
    for taker, field in takers.items():
        shown = ",".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
        default = "" if shown is None or shown is False or shown == "" else f" Default: {shown}."
        takers_of_help.setdefault(field.metadata["help"] + default, []).append(taker)
    text = " ".join(f"For {', '.join(own)}: " * any(own) + words for words, own in takers_of_help.items())
    kinds = [kind for field in takers.values() for kind in _alternatives(field.type)]
    if set(kinds) == {bool}:
        return option(bool | None, f"{flag(name)}/{flag('no_' + name)}", None, text)
    number = "SECONDS" if name.endswith("_s") else "N"
    words = (kind if isinstance(kind, str) else number if kind in (int, float) else "TEXT" for kind in kinds)
    several = any(_is_list(field.type) for field in takers.values())
    return option(str | None, flag(name), "|".join(dict.fromkeys(words)) + ",..." * several, text)


def _method_options(method: str, given: dict[str, Any]) -> dict[str, Any]:
    own = _fields(METHODS[method].options)
    if given.get("observable") == "x" and "observable" not in own:
        del given["observable"]  # Such a method reads x in any case.
    for name in given.keys() - own.keys():
        raise RigappError(
            f"Method {method} does not take {flag(name)}. Add --method {'|'.join(_takers(name))}, "
            "or leave it out."
        )
    return _parsed(METHODS[method].options, given)


def _parsed(options: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Read each value as its field's type, and let the options check them together."""
    values = {}
    for name, text in given.items():
        import pydantic

        kind: Any = _fields(options)[name].type
        try:
            values[name] = pydantic.TypeAdapter(kind).validate_python(
                text.split(",") if _is_list(kind) else text
            )
        except pydantic.ValidationError as error:
            raise RigappError(f"{flag(name)} {text}: {error.errors()[0]['msg']}.") from None
    try:
        options(**values)
    except AnalysisError as error:
        raise RigappError(str(error)) from None
    return values
