"""How a view joins the Reanalyse page: derive from `View`, and list it in `workspace.VIEWS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from PySide6.QtWidgets import QWidget

import rigapp
from analysis.signals.sampling import Progress
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import NotReady
from rigapp.gui.shortcuts import Shortcut, bind
from rigapp.gui.widgets.plot import Plot

if TYPE_CHECKING:
    from rigapp.studies.network_results import NetworkStudy
    from rigapp.studies.results import Result as Study

NO_TRUTH = "The true wiring is not known. Load it with Wiring, at the top left."


@dataclass(frozen=True)
class Export:
    """A line of the Export menu."""

    text: str
    ending: str
    """Added to the recording's stem, for the name that is suggested."""
    write: Callable[[Path, Progress], object]
    """Called in the background."""
    kinds: str = ""
    """The file dialog's filter, where more than the ending's suffix is allowed."""
    replaces: bool = True


class View(QWidget):
    title = ""
    hint = ""
    steps: Literal["one", "one or all", "all"] = "one"
    uses_method = False
    shortcuts: Sequence[Shortcut] = ()

    def __init__(self, choices: Choices) -> None:
        super().__init__()
        self.choices = choices
        self.controls: QWidget | None = None
        """Its own settings, which stand in the side panel."""
        bind(self, self.shortcuts)

    def refresh(self) -> None:
        """Show what the choices asks for, or raise `NotReady` or an error that says why not."""
        raise NotImplementedError

    def command(self) -> str:
        """The command line that gives the same numbers."""
        raise NotImplementedError

    def study(self) -> "Study":
        """The result that `command` prints."""
        raise NotReady("This view has no results", "Its figure has an Export button of its own.")

    def caveat(self) -> str:
        """What an export of `study` must say of itself, if it is not a blind result."""
        return ""

    def exports(self) -> list[Export]:
        """The files that only this view can write."""
        return []


def network_export(study: "NetworkStudy") -> Export:
    return Export(
        "This network (GraphML, HIF, CSV)",
        "-network.graphml",
        lambda path, progress: rigapp.export(study, path),
        "Network (*.graphml *.hif *.csv)",
        replaces=False,
    )


def draw_sweep(
    plot: Plot, name: str, levels: list[float], values: list[Any], colour: str | None = None
) -> None:
    """Join the steps in order of their level, and not in the order of a shuffled sweep. None leaves a gap."""
    order = np.argsort(levels, kind="stable")
    plot.set_curve(
        name, np.take(levels, order), np.array(values, float)[order], colour=colour, style="line+points"
    )
