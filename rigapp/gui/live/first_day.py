"""The first-day check of a card: say what will move, ask, run it, and show its answers."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from analysis.signals.sampling import Progress
from rigapp.gui.live.connection import Connection
from rigapp.gui.page import Shell
from rigapp.gui.widgets import dialogs
from rigapp.model.log import now
from rigapp.model.rig import Rig
from rigapp.storage.folders import user_folder

if TYPE_CHECKING:
    from rigapp.bench.checks.first_day import FirstDay
    from rigapp.bench.connection import Bench

_TITLE = "First-day check"


def check_first_day(parent: QWidget, shell: Shell, connection: Connection, rig: Rig) -> None:
    """Try the connected bench or else `rig`, whose file is of most use when its card does not connect."""

    def list_moves(progress: Progress) -> list[str]:
        from rigapp.bench.checks.first_day import first_day_moves

        return first_day_moves(bench_feed.bench if bench_feed else rig)

    def run(tried: "Bench | Rig", progress: Progress) -> "FirstDay":
        from rigapp.bench.checks.first_day import first_day

        return first_day(tried, path, progress=progress)

    def ask(moves: list[str]) -> None:
        question = "\n\n".join(["This takes about a minute, and moves only these:", *moves])
        if connection.bench_feed is bench_feed and dialogs.confirm(parent, question, "Check"):
            with shell.banner.catching():
                if bench_feed:
                    connection.on_bench(_TITLE, run, show)
                else:
                    connection.exclusively(_TITLE, lambda progress: run(rig, progress), show)

    def show(day: "FirstDay") -> None:
        verdict = "The card and the bench passed." if day.ok else "Something failed."
        lines = [verdict, "", *day.lines(), "", f"To report a fault, send {path}"]
        dialogs.show_text(parent, _TITLE, "\n".join(lines))

    bench_feed, path = connection.bench_feed, user_folder("data") / f"first-day-{now():%Y%m%d-%H%M%S}.json"
    shell.tasks.start(_TITLE, list_moves, ask)
