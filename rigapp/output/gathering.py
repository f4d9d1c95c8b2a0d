"""The studies of many recordings as one tidy table or one JSON document, written as they arrive."""

import json
from pathlib import Path
from typing import Any, Protocol, TextIO

from rigapp.compute.batch import Failure
from rigapp.formats.tables import write_rows
from rigapp.studies.documents import Row, Study


class Outlet(Protocol):
    """Takes the result of each recording in turn, and keeps none of them."""

    def add(self, path: Path, result: Any) -> None: ...

    def close(self) -> None: ...


class TidyTable:
    """CSV with the rows of each study, and one row for each file that failed."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._columns: list[str] = []
        self._waiting: list[Row] = []

    def add(self, path: Path, result: Study | Failure) -> None:
        if isinstance(result, Failure):
            self._waiting.append({"file": path, "verdict": "failed", "reason": result.message})
            return
        rows = result.to_rows()
        self._waiting += rows
        if rows:
            self._write(list(rows[0]))

    def close(self) -> None:
        self._write(["file", "verdict", "reason"])

    def _write(self, columns: list[str]) -> None:
        if not self._columns:
            self._columns = columns
            write_rows(self._file, [columns])
        write_rows(self._file, (map(row.get, self._columns) for row in self._waiting))
        self._waiting.clear()


class JsonList:
    """The document {"recordings": [...]}, in which a file that failed is {"file": ..., "error": ...}."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._separator = file, "\n"
        file.write('{"recordings": [')

    def add(self, path: Path, result: Study | Failure) -> None:
        entry = {"error": result.message} if isinstance(result, Failure) else result.to_json()
        self._file.write(self._separator + json.dumps({"file": str(path)} | entry, allow_nan=False))
        self._separator = ",\n"

    def close(self) -> None:
        self._file.write("\n]}\n")
