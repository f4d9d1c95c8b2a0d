"""A campaign as a TOML file, and its state in the folder of its runs."""

import os
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rigapp.errors import RigappError
from rigapp.model.campaign import ACTION_KEYS, Action, Campaign, CampaignState, Outcome
from rigapp.storage.safe_write import despite_readers, write_bytes
from rigapp.storage.toml_file import checked, read_toml

STATE_FILE = "campaign.json"
_LATER_OUTCOMES = "campaign.done.jsonl"
"""A line for each action that was done since the state was saved, with its place and its outcome."""
_DEEPEST_LOOP = 5


def load_campaign(file: str | PathLike[str]) -> Campaign:
    """Read a campaign file. The files that it names are looked for beside it."""
    path = Path(file)
    settings = read_toml(path, "campaign file", "`rigapp init --example multiplex` writes one.")
    folder = path.resolve().parent
    actions = _actions(settings.get("action", []), f"{path}, action ", folder, _DEEPEST_LOOP)
    campaign = checked(Campaign, settings | {"action": actions}, str(path))
    return campaign.model_copy(update={"rig": campaign.rig and folder / campaign.rig})


def save_campaign(campaign: Campaign, path: Path, *, replace: bool = False) -> None:
    import tomlkit

    text = tomlkit.dumps(
        _absolute(campaign.model_dump(mode="json", exclude_defaults=True, exclude_none=True))
    )
    write_bytes(path, text.encode(), replace=replace)


def load_state(folder: Path) -> CampaignState:
    path = folder / STATE_FILE
    if not path.is_file():
        raise RigappError(
            f"{folder} holds no campaign, since it has no {STATE_FILE}. Give the folder of --out."
        )
    # These are read first, since a running campaign removes them once its state holds them.
    later = _later_outcomes(folder)
    try:
        state = CampaignState.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise RigappError(
            f"{path} is damaged, or from a later rigapp: {error.errors()[0]['msg']}. Its runs still open, "
            "and each goes on with `rigapp sweep --resume`."
        ) from None
    return state.after([outcome for place, outcome in later if place >= len(state.outcomes)])


def save_state(state: CampaignState, folder: Path) -> None:
    write_bytes(folder / STATE_FILE, state.model_dump_json().encode(), replace=True)
    later = folder / _LATER_OUTCOMES
    despite_readers(later, lambda: later.unlink(missing_ok=True))


def add_outcome(place: int, outcome: Outcome, folder: Path) -> None:
    """Mark the next action as done, in a time that does not grow with the campaign."""
    with (folder / _LATER_OUTCOMES).open("ab") as file:
        file.write(b"[%d,%b]\n" % (place, outcome.model_dump_json().encode()))
        file.flush()
        os.fsync(file.fileno())


def _later_outcomes(folder: Path) -> list[tuple[int, Outcome]]:
    """Up to a line that a crash has torn. Its action is done again, or found to be complete."""
    entry, found = TypeAdapter(tuple[int, Outcome]), []
    with suppress(FileNotFoundError, ValidationError):
        for line in (folder / _LATER_OUTCOMES).read_bytes().splitlines():
            found.append(entry.validate_json(line))
    return found


def _actions(tables: object, place: str, folder: Path, depth: int) -> list[Action]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise RigappError(f"{place}1 must begin with [[action]], in double brackets.")
    if not depth:
        raise RigappError(f"{place}1 lies in more than {_DEEPEST_LOOP - 1} loops.")
    return [_action(table, f"{place}{number}", folder, depth) for number, table in enumerate(tables, 1)]


def _action(table: dict[str, Any], place: str, folder: Path, depth: int) -> Action:
    kinds = {kind for key, kind in ACTION_KEYS.items() if key in table}
    if len(kinds) != 1:
        raise RigappError(
            f"{place} has the keys {', '.join(table) or 'of no action'}. It needs exactly one of "
            f"{', '.join(ACTION_KEYS)}."
        )
    table = table | {
        key: _beside(table[key], folder) for key in table.keys() & {"wiring", "rewire", "wirings"}
    }
    if "action" in table:
        table["action"] = _actions(table["action"], f"{place}.", folder, depth - 1)
    return checked(kinds.pop(), table, place)


def _beside(wiring: object, folder: Path) -> object:
    """A wiring, or a list of them, with each file's name taken from `folder`."""
    if isinstance(wiring, list):
        return [_beside(each, folder) for each in wiring]
    if isinstance(wiring, str):
        return {"file": folder / wiring}
    if isinstance(wiring, Mapping) and isinstance(wiring.get("file"), str):
        return {**wiring, "file": folder / wiring["file"]}
    return wiring


def _absolute(value: Any, key: str = "") -> Any:
    """The same settings with each file's name in full, so that they hold wherever they are saved."""
    if isinstance(value, dict):
        return {name: _absolute(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_absolute(each) for each in value]
    return str(Path(value).absolute()) if key in ("rig", "file") else value
