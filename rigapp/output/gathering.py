"""The studies of many recordings as one tidy table, one JSON document or one figure."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol, TextIO

from rigapp.compute.batch import Failure
from rigapp.errors import RigappError
from rigapp.formats.tables import write_rows
from rigapp.studies.documents import Row
from rigapp.studies.results import Result


class Outlet(Protocol):
    """Takes the result of each recording in turn."""

    def add(self, path: Path, result: Any) -> None: ...

    def close(self) -> None: ...


class TidyTable:
    """CSV with the rows of each study, and one row for each file that failed.

    Files may have different controls, so the rows wait on disk until all columns are known.
    """

    def __init__(self, file: TextIO, waiting: TextIO) -> None:
        self._file, self._waiting = file, waiting
        self._columns: dict[str, None] = {}

    def add(self, path: Path, result: Result | Failure) -> None:
        rows: list[Row]
        if isinstance(result, Failure):
            rows = [{"file": str(path), "verdict": "failed", "reason": result.message}]
        else:
            rows = result.to_rows()
            self._columns |= dict.fromkeys(name for row in rows for name in row)
        self._waiting.writelines(json.dumps(row, default=lambda value: value.tolist()) + "\n" for row in rows)

    def close(self) -> None:
        columns = list(self._columns | dict.fromkeys(["file", "verdict", "reason"]))
        self._waiting.seek(0)
        write_rows(self._file, [columns])
        write_rows(self._file, (map(json.loads(line).get, columns) for line in self._waiting))


class JsonList:
    """The document {"recordings": [...]}, in which a file that failed is {"file": ..., "error": ...}."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._separator = file, "\n"
        file.write('{"recordings": [')

    def add(self, path: Path, result: Result | Failure) -> None:
        entry = {"error": result.message} if isinstance(result, Failure) else result.to_json()
        self._file.write(self._separator + json.dumps({"file": str(path)} | entry, allow_nan=False))
        self._separator = ",\n"

    def close(self) -> None:
        self._file.write("\n]}\n")


class SavedResults:
    """Saves the one result, or the comparison of all, to each of `paths`. `keywords` are those of `save`."""

    def __init__(
        self, paths: Sequence[Path], compared: bool, *, average: bool, against: Sequence[str], **keywords: Any
    ) -> None:
        self._paths, self._compared, self._average = paths, compared, average
        self._against, self._keywords = against, keywords
        self._results: list[Result] = []

    def add(self, path: Path, result: Result | Failure) -> None:
        if not isinstance(result, Failure):
            self._results.append(result)

    def close(self) -> None:
        from rigapp.output.result_files import save
        from rigapp.studies.comparison import compare, labelled

        if not self._results:
            raise RigappError("No recording could be analysed, so there is nothing to save.")
        results, first = labelled(self._results), self._results[0]
        shown = compare(results, average=self._average, against=self._against) if self._compared else first
        for path in self._paths:
            save(shown, path, against=self._against, **self._keywords)
