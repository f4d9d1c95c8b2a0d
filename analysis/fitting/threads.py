"""Sharing the circuits' regressions among the cores, in place of BLAS's own threads.

Those wait for each other by spinning. On the fit's small matrices they gain little, and on a busy machine
they cost several times the work itself.
"""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

# Only a BLAS that is loaded can be limited.
import numpy  # noqa: F401
from threadpoolctl import ThreadpoolController

_WIDE, _LONG = 48, 100_000
"""From so many channels or samples, matrix products take most of the time, and release the global lock."""
_THREADS = min(os.cpu_count() or 1, 4)
"""The steps of a sweep may be running on every core already, and each thread holds a batch of stretches."""


class _OneBlasThread:
    """The limit is the whole process's, so it lasts from the first fit that begins to the last that ends."""

    def __init__(self) -> None:
        self._libraries, self._limit = ThreadpoolController(), ExitStack()
        self._lock, self._fits = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            self._fits += 1
            if self._fits == 1:
                self._limit.enter_context(self._libraries.limit(limits=1, user_api="blas"))

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._fits -= 1
            if not self._fits:
                self._limit.close()


_one_blas_thread = _OneBlasThread()


@contextmanager
def circuit_map(channels: float, samples: int = 0) -> Iterator[Callable[..., Iterator[Any]]]:
    """Yield the `map` to use over circuits whose regressions have about so many channels and samples."""
    with _one_blas_thread, ThreadPoolExecutor(_THREADS) as pool:
        try:
            yield pool.map if channels >= _WIDE or samples >= _LONG else map
        finally:
            pool.shutdown(cancel_futures=True)
