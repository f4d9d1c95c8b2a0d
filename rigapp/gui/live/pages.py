"""The live pages, joined by one connection."""

from rigapp.gui.live.check import CheckPage
from rigapp.gui.live.connect import ConnectPage
from rigapp.gui.live.connection import Connection
from rigapp.gui.live.infer import InferPage
from rigapp.gui.live.look import LookPage
from rigapp.gui.live.page import LivePage
from rigapp.gui.live.sweep import SweepPage
from rigapp.gui.page import Shell


def make_pages(shell: Shell) -> list[LivePage]:
    connection = Connection(shell)
    connect = ConnectPage(shell, connection)
    look, infer, sweep = (
        LookPage(shell, connection),
        InferPage(shell, connection),
        SweepPage(shell, connection),
    )
    pages: list[LivePage] = [connect, look, CheckPage(shell, connection, sweep.editor), infer, sweep]
    for page in pages:
        page.shown.connect(connect.connect_once)
    return pages
