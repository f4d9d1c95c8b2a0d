"""What the window remembers from one start to the next."""

import json
from typing import Any

from PySide6.QtCore import QSettings

from rigapp.storage.folders import user_folder


class Settings:
    """JSON values by name. Qt locks the file and replaces it whole, so two windows can share it."""

    def __init__(self) -> None:
        self._store = QSettings(str(user_folder("config") / "window.ini"), QSettings.Format.IniFormat)

    def get(self, name: str, default: Any = None) -> Any:
        """Return the value, or `default` where it is absent, damaged or not of the default's type."""
        try:
            value = json.loads(str(self._store.value(name, "")))
        except ValueError:
            return default
        return value if default is None or isinstance(value, type(default)) else default

    def set(self, name: str, value: object) -> None:
        self._store.setValue(name, json.dumps(value))
        self._store.sync()
