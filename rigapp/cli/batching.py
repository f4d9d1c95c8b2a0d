"""What the commands that study recordings share: their options, many files, bad files and the output."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO, cast

import typer

from rigapp.cli.console import JsonOption, print_json, progress_bar, say
from rigapp.cli.option_groups import Command, option, option_group
from rigapp.errors import RigappError
from rigapp.formats.options import ReadOptions
from rigapp.model.scope import Scope, Span, parse_steps
from rigapp.studies.wording import counted

if TYPE_CHECKING:
    from rigapp.compute.batch import Workers
    from rigapp.output.gathering import Outlet
    from rigapp.studies.results import Result

FilesArgument = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Recordings, data files, or folders of them.")
]


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Where the work runs, and in which form its results leave."""

    jobs: int | None
    scheduler: str | None
    no_cache: bool
    table: Path | None
    as_json: bool

    def workers(self) -> "Workers":
        from rigapp.compute.batch import Workers

        return Workers(jobs=self.jobs, scheduler=self.scheduler, cache=not self.no_cache)


def _scope(steps: str | None, leave_out: list[str] | None, block_s: float | None) -> Scope:
    return Scope(
        steps=None if steps is None else parse_steps(steps),
        leave_out=tuple(map(Span.parse, leave_out or ())),
        block_s=block_s,
    )


_SCOPE_OPTIONS = {
    "steps": option(str | None, "--steps", "1,2,5-8", "Only these steps, counted from 1."),
    "leave_out": option(
        list[str] | None,
        "--leave-out",
        "FROM:TO[@STEP]",
        "Seconds to leave out of every step, or of one. Can be given several times.",
    ),
    "block_s": option(float | None, "--block", "SECONDS", "Analyse long steps in blocks of at most this."),
}
_BATCH_OPTIONS = {
    "as_json": (JsonOption, False),
    "table": option(Path | None, "--table", "CSV", "Write one tidy table of all files and steps."),
    "jobs": (
        Annotated[int | None, typer.Option(min=1, max=4096, metavar="N", help="By default, one a core.")],
        None,
    ),
    "scheduler": option(str | None, "--scheduler", "ADDRESS", "Run on the Dask cluster with this scheduler."),
    "no_cache": option(bool, "--no-cache", None, "Neither use nor keep earlier results.", False),
}


def in_batches(command: Command) -> Command:
    """Give a command the options that fill its keyword-only parameters `scope: Scope` and `batch: Batch`."""
    scoped = option_group("scope", _SCOPE_OPTIONS, _scope)(command)
    return option_group("batch", _BATCH_OPTIONS, Batch)(scoped)


def run_batch(
    files: Sequence[Path],
    reading: ReadOptions,
    batch: Batch,
    title: str,
    study: Callable[..., "Result"],
    *,
    briefly: bool = False,
    takes_twin: bool = False,
    outputs: Sequence[Path] = (),
    outlet: "Callable[[int], Outlet] | None" = None,
) -> None:
    """Print `study(recording, workers=..., progress=...)` of each recording. Any failure gives status 1.

    One file is printed as text, or `briefly` as its verdict, and several as a tidy table. `outlet(count)` is
    given each result too. `outputs` are the paths that it writes, which are not taken for recordings.
    """
    from rigapp.compute.batch import Failure, attempt
    from rigapp.output.description import result_lines
    from rigapp.output.gathering import JsonList, TidyTable
    from rigapp.output.own_files import refuse_others_file, replacing_own
    from rigapp.studies.archive import each_recording, recordings_in

    if batch.table:
        if not batch.table.parent.is_dir():
            raise RigappError(f"There is no folder {batch.table.parent} for --table. Make it first.")
        refuse_others_file(batch.table)
    paths = recordings_in(files, [*outputs, *filter(None, [batch.table])])
    alone = paths == list(files[:1])
    failed = 0
    # Results wait on disk: memory stays flat, and an interrupted batch leaves no half of a document.
    with _scratch_file() as rows, _scratch_file() as table_file, _scratch_file() as json_file:
        outlets: list[Outlet] = [outlet(len(paths))] if outlet else []
        if batch.table or not (alone or batch.as_json):
            outlets.append(TidyTable(table_file, rows))
        if batch.as_json and not alone:
            outlets.append(JsonList(json_file))
        with batch.workers() as workers, progress_bar(title) as progress:
            for path, result in each_recording(
                paths, study, reading=reading, takes_twin=takes_twin, workers=workers, progress=progress
            ):
                if alone and isinstance(result, Failure):
                    raise RigappError(result.message)
                failures = [result.message] if isinstance(result, Failure) else list(result.failures)
                for each in outlets:
                    if isinstance(unwritten := attempt(each.add, path, result), Failure):
                        each.add(path, unwritten)
                        failures.append(unwritten.message)
                for warning in () if alone or isinstance(result, Failure) else result.warnings:
                    say(f"{path}: {warning}")
                for message in failures:
                    say(f"Failed: {message}" if str(path) in message else f"Failed: {path}: {message}")
                failed += bool(failures)
        for each in outlets:
            each.close()
        if outputs:
            say(f"Wrote {' and '.join(map(str, outputs))}.")
        if batch.table:
            with replacing_own(batch.table) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                _copy(table_file, file)
            say(f"Wrote {batch.table}.")
        if alone and not isinstance(result, Failure):
            if batch.as_json:
                print_json(result.to_json())
            elif briefly:
                typer.echo("\n".join([*result.warnings, result.in_words().headline]))
            else:
                typer.echo("\n".join(result_lines(result)))
        elif batch.as_json or not batch.table:
            _copy(json_file if batch.as_json else table_file, sys.stdout)
    if not alone:
        say(
            f"{counted(len(paths) - failed, 'recording')} done"
            + f", {failed} with failures" * bool(failed)
            + "."
        )
    if failed:
        raise typer.Exit(1)


def _scratch_file() -> TextIO:
    return cast(TextIO, tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline=""))


def _copy(source: TextIO, target: TextIO) -> None:
    source.seek(0)
    shutil.copyfileobj(source, target)
