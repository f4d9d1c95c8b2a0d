"""Where rigapp keeps its own files. The variable RIGAPP_HOME moves all of them."""

import os
from pathlib import Path
from typing import Literal

import platformdirs


def user_folder(kind: Literal["config", "cache", "data"]) -> Path:
    """Return the folder of that kind, made if need be."""
    home = os.environ.get("RIGAPP_HOME")
    usual = {
        "config": platformdirs.user_config_path,
        "cache": platformdirs.user_cache_path,
        "data": platformdirs.user_data_path,
    }
    folder = Path(home, kind) if home else usual[kind]("rigapp", appauthor=False)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
