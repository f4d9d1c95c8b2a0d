"""The answer to the latest question that a view asked, worked out in the background."""

from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from analysis.signals.sampling import Progress
from rigapp.errors import EXPLAINED, explain
from rigapp.gui.page import Shell

Result = TypeVar("Result")


class NotReady(Exception):
    """There is nothing to show yet, or nothing to show at all."""

    def __init__(self, heading: str, text: str = "", retry: Callable[[], None] | None = None) -> None:
        super().__init__(text or heading)
        self.heading, self.text, self.retry = heading, text, retry


class Waiting(NotReady):
    """The work runs."""


class Computation(Generic[Result]):
    def __init__(self, shell: Shell, changed: Callable[[], object], *, quiet: bool = False) -> None:
        self._shell, self._changed, self._quiet = shell, changed, quiet
        self._key = f"computation {id(self)}"
        self.forget()

    def forget(self) -> None:
        self.suspend()
        self._question: object = None
        self._result: Result | None = None
        self._unfinished: tuple[str, Callable[[Progress], Result]] | None = None
        self._obstacle: Callable[[], NotReady] = partial(Waiting, "")

    def known(self, question: object) -> Result | None:
        return self._result if question == self._question else None

    def answer(self, question: object, title: str, work: Callable[[Progress], Result]) -> Result:
        """Return the result or raise `NotReady`. A new question starts `work`; its end calls `changed`."""
        if question != self._question:
            self.forget()
            self._question, self._unfinished = question, (title, work)
            self._obstacle = partial(Waiting, f"{title}…", "The rest of the window can be used meanwhile.")
        self.go_on()
        if self._result is None:
            raise self._obstacle()
        return self._result

    def suspend(self) -> None:
        """Stop the work until `go_on`, or until its answer is asked for again."""
        self._shell.tasks.cancel(self._key)
        self.running = False

    def go_on(self) -> None:
        if self._unfinished and not self.running:
            self.running = True
            self._shell.tasks.start(
                *self._unfinished,
                self._end,
                failed=self._fail,
                stopped=lambda: self._stop("Cancelled", "What was finished is kept for the next run."),
                key=self._key,
                quiet=self._quiet,
            )

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, EXPLAINED):
            self._shell.banner.error(error)
        self._stop("This could not be analysed", explain(error))

    def _stop(self, heading: str, text: str) -> None:
        self._obstacle = partial(NotReady, heading, text, self.forget)
        self._end(None)

    def _end(self, result: Result | None) -> None:
        self._result, self._unfinished, self.running = result, None, False
        self._changed()
