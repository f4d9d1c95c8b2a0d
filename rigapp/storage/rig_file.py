"""The rig as a commented TOML file."""

import json
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from rigapp.errors import RigappError
from rigapp.model.rig import Rig
from rigapp.storage.safe_write import write_bytes
from rigapp.storage.toml_file import checked, parse_toml, read_toml

RigSource = Rig | str | PathLike[str] | None


def load_rig(source: RigSource = None) -> Rig:
    """Return the rig of a file. None gives the simulated rig, and a `Rig` gives itself."""
    if source is None or isinstance(source, Rig):
        return source or Rig()
    path = Path(source)
    rig = make_rig(read_toml(path, "rig file", "`rigapp init` writes one."), str(path))
    settings, folder = rig.model_dump(), path.resolve().parent
    settings["coupling"]["calibration"] = folder / (rig.coupling.calibration or usual_calibration(path))
    for section in file_sections(settings).values():
        section["file"] = folder / section["file"]
    return make_rig(settings, str(path))


def file_sections(settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The sections of `rig.model_dump()` that name a file of links or a waveform, by key."""
    sections = {name: settings[name] for name in ("wiring", "simulator")}
    sections |= {f"wiring.layers.{name}": keys for name, keys in settings["wiring"]["layers"].items()}
    sections |= {
        f"controls.{name}": keys for name, keys in settings["controls"].items() if keys["kind"] == "output"
    }
    return {key: section for key, section in sections.items() if section["file"]}


def usual_calibration(rig_file: Path) -> Path:
    return rig_file.resolve().with_suffix(".calibration.json")


def parse_rig(text: str, name: str = "The rig file") -> Rig:
    return make_rig(parse_toml(text, name), name)


def make_rig(settings: Mapping[str, Any], name: str = "The rig") -> Rig:
    """Check sections of settings. The error gives each mistake's key, its value and what is allowed."""
    return checked(Rig, settings, name)


def changed(rig: Rig, **sections: Mapping[str, object]) -> Rig:
    """Return a copy with other settings, as in `changed(rig, card={"rate_hz": 40_000})`."""
    settings = rig.model_dump()
    return make_rig(
        settings | {name: {**(settings.get(name) or {}), **keys} for name, keys in sections.items()}
    )


def differences(one: Rig, other: Rig) -> dict[str, tuple[object, object]]:
    """The keys, such as card.rate_hz, whose values differ. None stands for a key that is absent."""
    return {".".join(keys): values for keys, values in _differences(_plain(one), _plain(other))}


def rig_text(rig: Rig) -> str:
    lines = [
        "# A rigapp rig file. Any key may be left out, and then has the value that `rigapp init` writes."
    ]
    return "\n".join([*lines, *_section_lines((), rig)]) + "\n"


def write_rig(rig: Rig, path: Path) -> None:
    try:
        write_bytes(path, rig_text(rig).encode(), replace=False)
    except FileExistsError:
        raise RigappError(f"{path} exists already. Choose another name, or remove it first.") from None
    except FileNotFoundError:
        raise RigappError(f"{path}: No such file or directory.") from None


def save_rig(rig: Rig, path: Path) -> None:
    """Write `rig`, or change only the keys that differ in a rig file that is there, keeping its comments."""
    import tomlkit

    if not path.exists():
        implied = rig.coupling.calibration == usual_calibration(path)
        return write_rig(changed(rig, coupling={"calibration": None}) if implied else rig, path)
    document = tomlkit.parse(path.read_text("utf-8-sig"))
    for (*parents, key), (_, value) in _differences(_plain(load_rig(path)), _plain(rig)):
        table: Any = document
        for parent in parents:
            table.setdefault(parent, {})
            table = table[parent]
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value
    return write_bytes(path, document.as_string().encode(), replace=True)


def _plain(section: BaseModel) -> dict[str, Any]:
    return section.model_dump(mode="json", exclude_none=True)


def _differences(
    one: object, other: object, keys: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], tuple[object, object]]]:
    if isinstance(one, dict) and isinstance(other, dict):
        for key in one | other:
            yield from _differences(one.get(key), other.get(key), (*keys, key))
    elif one != other:
        yield keys, (one, other)


def _section_lines(keys: tuple[str, ...], section: BaseModel) -> list[str]:
    """A section's own keys, and then the sections within it, as TOML demands."""
    import tomlkit

    values, own, within = _plain(section), [], []
    for key, field in type(section).model_fields.items():
        held, value, comment = getattr(section, key), values.get(key), f"# {field.description}"
        if isinstance(held, BaseModel):
            within += _section_lines((*keys, key), held)
        elif isinstance(held, dict):
            within += ["", comment]
            within += [
                line for name, each in held.items() for line in _section_lines((*keys, key, name), each)
            ]
        elif isinstance(value, dict):
            for parent in reversed((*keys, key)):
                value = {parent: value}
            within += ["", comment, tomlkit.dumps(value).strip()]
        elif value is not None:
            own += [comment] * bool(field.description) + [f"{key} = {_value_text(value)}"]
        elif field.examples:
            own += [comment, f"# {key} = {_value_text(field.examples[0])}"]
    summary = (type(section).__doc__ or "").partition("\n")[0]
    return ["", f"# {summary}", f"[{'.'.join(keys)}]"] * bool(keys) + own + within


def _value_text(value: object) -> str:
    import tomlkit

    # tomlkit takes seconds over a waveform, and a list of numbers is the same in JSON.
    if isinstance(value, list) and all(isinstance(each, int | float) for each in value):
        return json.dumps(value)
    # Within an array, tomlkit writes a list of tables on one line, so later keys stay in the section.
    holder = tomlkit.array()
    holder.append(value)
    return holder.as_string()[1:-1]
