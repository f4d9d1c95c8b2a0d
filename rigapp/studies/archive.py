"""The same study of many recordings, a few at a time, so that memory does not grow with their number."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from analysis.signals import Progress, no_progress
from rigapp.recording import Recording
from rigapp.studies.batch import Failure, Workers, outcome

Study = TypeVar("Study")


def each_recording(
    paths: Sequence[Path],
    load: Callable[[Path], Recording],
    study: Callable[..., Study],
    workers: Workers,
    progress: Progress = no_progress,
) -> Iterator[tuple[Path, Study | Failure]]:
    """Yield each path in order, with `study(load(path), workers=..., progress=...)` or the reason it failed."""
    fractions: dict[int, float] = {}
    abandoned = False

    def advance(position: int, fraction: float) -> None:
        if abandoned:
            raise CancelledError
        fractions[position] = fraction

    def work(position: int) -> Study:
        return study(load(paths[position]), workers=workers, progress=partial(advance, position))

    def tell(finished: int) -> None:
        progress((finished + sum(fractions.copy().values())) / len(paths))

    # One more than the workers can take, so that a file is being opened while they are all busy.
    at_once = workers.jobs + 1
    threads = ThreadPoolExecutor(at_once, "rigapp-recording")
    started = (threads.submit(work, position) for position in range(len(paths)))
    running: deque[Future[Study]] = deque(islice(started, at_once))
    try:
        for position, path in enumerate(paths):
            result = outcome(running.popleft(), partial(tell, position))
            fractions.pop(position, None)
            running.extend(islice(started, 1))
            yield path, result
        progress(1.0)
    finally:
        abandoned = True
        threads.shutdown(cancel_futures=True)
