"""Read a wiring from a file of the user's choice, and ask where the file can be read in two ways."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from analysis.models.wiring import Wiring
from analysis.signals.sampling import Progress
from rigapp.errors import EXPLAINED
from rigapp.formats.options import WiringOptions
from rigapp.gui.page import Shell
from rigapp.gui.widgets import dialogs
from rigapp.gui.widgets.form import ask_options
from rigapp.model.recording import Recording


def choose_wiring(
    parent: QWidget,
    shell: Shell,
    channels: Recording | Sequence[str],
    take: Callable[[Wiring, Path, WiringOptions], object],
) -> None:
    def read(path: Path, options: WiringOptions) -> None:
        def work(progress: Progress) -> Wiring:
            from rigapp.formats.wirings import load_wiring

            return load_wiring(path, channels, **vars(options))

        def failed(error: Exception) -> None:
            if not (isinstance(error, EXPLAINED) and " --" in str(error)):
                shell.banner.error(error)
            elif answer := ask_options(parent, str(error), options):
                read(path, answer)

        shell.tasks.start(
            "Reading the wiring", work, lambda wiring: take(wiring, path, options), failed=failed
        )

    if path := dialogs.file_to_open(parent, "Load a wiring"):
        read(path, WiringOptions())
