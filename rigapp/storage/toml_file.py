"""Read the TOML that users write, and name each mistake in it with its key, its value and what is allowed."""

import dataclasses
import difflib
import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rigapp.errors import RigappError
from rigapp.model.controls.control import ControlSection
from rigapp.model.controls.kinds import KINDS

Model = TypeVar("Model", bound=BaseModel)
_LARGEST_FILE_BYTES = 10_000_000


def read_toml(path: Path, kind: str, remedy: str) -> dict[str, Any]:
    if not path.is_file():
        raise RigappError(f"There is no {kind} {path}. {remedy}")
    if path.stat().st_size > _LARGEST_FILE_BYTES:
        raise RigappError(f"{path} is over 10 MB, so it is no {kind}. {remedy}")
    try:
        return parse_toml(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise RigappError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None


def parse_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise RigappError(f"{name} is not valid TOML: {error}.") from None


def checked(model: type[Model], settings: Mapping[str, Any], name: str) -> Model:
    try:
        return model.model_validate(settings)
    except RigappError as error:
        raise RigappError(f"{name}: {error}") from None
    except ValidationError as error:
        mistakes = error.errors()
        # pydantic also calls a list too short when it has dropped a bad item from it.
        inside = {mistake["loc"][:-1] for mistake in mistakes}
        lines = [_explain(model, each, settings) for each in mistakes if each["loc"] not in inside - {()}]
        raise RigappError(f"{name}: " + "\n".join(lines[:10])) from None


def _explain(root: type, mistake: ErrorDetails, settings: Mapping[str, Any]) -> str:
    names = [part for part in mistake["loc"] if isinstance(part, str) and part != "[key]"]
    key = ".".join(names)
    if mistake["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        advice = _advice_on_key(root, names, settings)
        return f"{key} = {_shown(mistake['input'])}: there is no such key. {advice}"
    if mistake["type"] == "missing":
        return f"{key}: a value is missing."
    said = mistake["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    said = said.replace("Tuple should", "it must").replace("valid tuple", "list in [ ]")
    said = said.replace(" after validation", "")
    return f"{key} = {_shown(mistake['input'])}: {said}." if key else f"{said}."


def _advice_on_key(root: type, names: list[str], settings: Mapping[str, Any]) -> str:
    *parents, wrong = names
    holder = root
    for parent in parents:
        if holder is ControlSection:
            holder = KINDS[settings["controls"][parent]["kind"]]
        elif parent in (keys := _keys_of(holder)):
            holder = _table_in(keys[parent]) or holder
    homes = [name for name, kind in _keys_of(root).items() if wrong in _keys_of(_table_in(kind) or object)]
    if homes and len(parents) < 2 and homes[0] not in ("controls", "action"):
        return f"It belongs under [{homes[0]}]."
    allowed = list(_keys_of(holder))
    near = difflib.get_close_matches(wrong.lower(), allowed, n=1)
    return (f"Did you mean {near[0]}? " if near else "") + f"Allowed here: {', '.join(allowed)}."


def _keys_of(table: type) -> dict[str, Any]:
    """Each key with its type."""
    if issubclass(table, BaseModel):
        return {key: field.annotation for key, field in table.model_fields.items()}
    return get_type_hints(table)


def _table_in(kind: Any) -> type | None:
    """The section that a key's type is, or is made of."""
    if isinstance(kind, type) and (issubclass(kind, BaseModel) or dataclasses.is_dataclass(kind)):
        return kind
    return next(filter(None, map(_table_in, get_args(kind))), None)


def _shown(value: object) -> str:
    text = json.dumps(value, default=str, ensure_ascii=False)
    return text if len(text) <= 60 else text[:57] + "..."
