"""The rig and campaign files of five published kinds of experiment."""

import json
import os
from pathlib import Path
from typing import Literal, get_args

from rigapp.errors import RigappError
from rigapp.storage.safe_write import write_bytes

Example = Literal["multiplex", "explosive", "forcing", "bifurcation", "wirings"]


def write_example(name: Example, rig_file: str | os.PathLike[str] = "rig.toml") -> Path:
    """Write an example's rig file, and campaign.toml beside it. Return the campaign's path."""
    if name not in get_args(Example):
        raise RigappError(f"There is no example {name}. Choose from {', '.join(get_args(Example))}.")
    rig, source = Path(rig_file), Path(__file__).with_name(name)
    campaign = rig.with_name("campaign.toml")
    for path in (rig, campaign):
        if os.path.lexists(path) or rig == campaign:
            raise RigappError(f"{path} exists already. Work in another folder, or remove it first.")
    rig.parent.mkdir(parents=True, exist_ok=True)
    actions = (
        (source / "campaign.toml")
        .read_text("utf-8")
        .replace('"rig.toml"', json.dumps(rig.name, ensure_ascii=False))
    )
    write_bytes(rig, (source / "rig.toml").read_bytes(), replace=False)
    write_bytes(campaign, actions.encode(), replace=False)
    return campaign
