"""The rig as a commented TOML file."""

import difflib
import json
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from hardware_sim.faults import Fault
from rigapp.errors import RigappError
from rigapp.model.rig import Rig

RigSource = Rig | str | PathLike[str] | None
_LARGEST_FILE_BYTES = 1_000_000


def load_rig(source: RigSource = None) -> Rig:
    """Return the rig of a file. None gives the simulated rig, and a `Rig` gives itself."""
    if source is None or isinstance(source, Rig):
        return source or Rig()
    path = Path(source)
    if not path.is_file():
        raise RigappError(f"There is no rig file {path}. `rigapp init` writes one.")
    if path.stat().st_size > _LARGEST_FILE_BYTES:
        raise RigappError(f"{path} is over 1 MB, so it is no rig file. `rigapp init` writes one.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise RigappError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    rig = parse_rig(text, str(path))
    calibration = rig.coupling.calibration or usual_calibration(path)
    return changed(rig, coupling={"calibration": path.resolve().parent / calibration})


def usual_calibration(rig_file: Path) -> Path:
    return rig_file.resolve().with_suffix(".calibration.json")


def parse_rig(text: str, name: str = "The rig file") -> Rig:
    try:
        return make_rig(tomllib.loads(text), name)
    except tomllib.TOMLDecodeError as error:
        raise RigappError(f"{name} is not valid TOML: {error}.") from None


def make_rig(settings: Mapping[str, Any], name: str = "The rig") -> Rig:
    """Check sections of settings. The error gives each mistake's key, its value and what is allowed."""
    try:
        return Rig.model_validate(settings)
    except ValidationError as error:
        mistakes = error.errors()
        # pydantic also calls a list too short when it has dropped a bad item from it.
        inside = {mistake["loc"][:-1] for mistake in mistakes}
        lines = [_explain(mistake) for mistake in mistakes if mistake["loc"] not in inside - {()}]
        raise RigappError(f"{name}: " + "\n".join(lines[:10])) from None


def changed(rig: Rig, **sections: Mapping[str, object]) -> Rig:
    """Return a copy with other settings, as in `changed(rig, card={"rate_hz": 40_000})`."""
    settings = rig.model_dump()
    return make_rig(settings | {name: {**settings.get(name, {}), **keys} for name, keys in sections.items()})


def differences(one: Rig, other: Rig) -> dict[str, tuple[object, object]]:
    """The keys, such as card.rate_hz, whose values differ."""
    first, second = one.model_dump(mode="json"), other.model_dump(mode="json")
    return {
        f"{section}.{key}": (value, second[section][key])
        for section, keys in first.items()
        for key, value in keys.items()
        if value != second[section][key]
    }


def rig_text(rig: Rig) -> str:
    lines = [
        "# A rigapp rig file. Any key may be left out, and then has the value that `rigapp init` writes."
    ]
    for name, section in rig:
        lines += ["", f"# {type(section).__doc__}", f"[{name}]", *_section_lines(name, section)]
    return "\n".join(lines) + "\n"


def write_rig(rig: Rig, path: Path) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(rig_text(rig))
    except FileExistsError:
        raise RigappError(f"{path} exists already. Choose another name, or remove it first.") from None


def save_rig(rig: Rig, path: Path) -> None:
    """Write `rig`, or change only the keys that differ in a rig file that is there, keeping its comments."""
    import tomlkit

    if not path.exists():
        implied = rig.coupling.calibration == usual_calibration(path)
        return write_rig(changed(rig, coupling={"calibration": None}) if implied else rig, path)
    changes = differences(load_rig(path), rig)
    document, wanted = tomlkit.parse(path.read_text("utf-8-sig")), tomlkit.parse(rig_text(rig)).unwrap()
    for section, _, key in (name.partition(".") for name in changes):
        if key in wanted[section]:
            document.setdefault(section, {})[key] = wanted[section][key]
        else:
            document.get(section, {}).pop(key, None)
    draft = path.with_name(path.name + ".new")
    draft.write_text(document.as_string(), "utf-8")
    draft.replace(path)
    return None


def _section_lines(name: str, section: BaseModel) -> list[str]:
    import tomlkit

    values = section.model_dump(mode="json", exclude_none=True)
    lines = []
    for key, field in type(section).model_fields.items():
        value = values.get(key)
        if isinstance(value, dict):
            lines += ["", f"# {field.description}", tomlkit.dumps({name: {key: value}}).strip()]
        elif value is None:
            lines += [f"# {field.description}", f"# {key} = {json.dumps((field.examples or [''])[0])}"]
        else:
            # Within an array, tomlkit writes a list of tables on one line, so later keys stay in the section.
            holder = tomlkit.array()
            holder.append(value)
            lines += [f"# {field.description}", f"{key} = {holder.as_string()[1:-1]}"]
    return lines


def _explain(mistake: ErrorDetails) -> str:
    names = [part for part in mistake["loc"] if isinstance(part, str)]
    key = ".".join(names)
    if mistake["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{key} = {_shown(mistake['input'])}: there is no such key. {_advice_on_key(names)}"
    said = mistake["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    said = said.replace("Tuple should", "it must").replace("valid tuple", "list in [ ]")
    said = said.replace(" after validation", "").replace("Field required", "a value is missing")
    return f"{key} = {_shown(mistake['input'])}: {said}." if key else f"{said}."


def _advice_on_key(names: list[str]) -> str:
    *parents, wrong = names
    holder: object = Rig()
    for parent in parents:
        holder = Fault("hum") if parent == "faults" else getattr(holder, parent)
    if homes := [name for name, section in Rig() if wrong in vars(section)]:
        return f"It belongs under [{homes[0]}]."
    near = difflib.get_close_matches(wrong.lower(), list(vars(holder)), n=1)
    return (f"Did you mean {near[0]}? " if near else "") + f"Allowed here: {', '.join(vars(holder))}."


def _shown(value: object) -> str:
    text = json.dumps(value, default=str, ensure_ascii=False)
    return text if len(text) <= 60 else text[:57] + "..."
