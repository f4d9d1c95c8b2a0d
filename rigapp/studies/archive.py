"""The same study of many recordings, a few at a time, so that memory does not grow with their number."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TypeVar

from analysis.signals.sampling import Progress, no_progress
from rigapp.compute.batch import Failure, Shares, Workers, attempt, workers_or_default
from rigapp.errors import RigappError
from rigapp.formats.loading import find_recordings, load
from rigapp.formats.options import ReadOptions
from rigapp.model.recording import Recording

Result = TypeVar("Result")


def recordings_in(files: Iterable[str | PathLike[str]], outputs: Sequence[Path] = ()) -> list[Path]:
    """Return each recording in these files and folders once, but for those at or under `outputs`.

    A path that holds none stays in the list, so that it fails in its turn and the rest are done.
    """
    found = find_recordings(files)
    written = [output.resolve() for output in outputs]
    kept = [path for path in found if not any(map(path.resolve().is_relative_to, written))]
    if not kept:
        raise RigappError("There is no recording to analyse. Give a file or folder other than the output.")
    return kept


def each_recording(
    sources: Sequence[Recording | str | PathLike[str]],
    study: Callable[..., Result],
    *,
    reading: ReadOptions | None = None,
    takes_twin: bool = False,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> Iterator[tuple[Path, Result | Failure]]:
    """Yield each path in order, with `study(recording, workers=..., progress=...)` or why that failed.

    A study that `takes_twin` is given a .toml file as its path.
    """

    def work(position: int) -> Result:
        source = sources[position]
        if not (isinstance(source, Recording) or (takes_twin and Path(source).suffix.lower() == ".toml")):
            source = load(source, **vars(reading or ReadOptions()))
        return study(source, workers=pool, progress=shares.of(position))

    with workers_or_default(workers) as pool:
        pool.files = len(sources)
        # One more than the workers can take, so that a file is being opened while they are all busy.
        at_once = pool.jobs + 1
        with (
            ThreadPoolExecutor(at_once, "rigapp-recording") as threads,
            Shares(len(sources), progress) as shares,
        ):
            started = (threads.submit(attempt, work, position) for position in range(len(sources)))
            running = deque(islice(started, at_once))
            for position, source in enumerate(sources):
                result = shares.outcome(position, running.popleft())
                running.extend(islice(started, 1))
                yield source.path if isinstance(source, Recording) else Path(source), result
            progress(1.0)
