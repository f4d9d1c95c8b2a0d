"""Whether the coupling is pairwise, three-body or both, and its hypergraph."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import rigapp
from analysis.higher_order.methods import METHODS
from rigapp.gui import theme
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import Computation, cached_study
from rigapp.gui.reanalysis.panes import Panes
from rigapp.gui.reanalysis.verdict import Verdict
from rigapp.gui.reanalysis.view import Export, View, draw_sweep
from rigapp.gui.widgets.controls import choice, column, label, panel
from rigapp.gui.widgets.form import OptionsForm
from rigapp.gui.widgets.network import NetworkView
from rigapp.gui.widgets.plot import Plot
from rigapp.gui.widgets.table import TableCard

if TYPE_CHECKING:
    from rigapp.studies.interaction_types import InteractionStudy, StepInteractions


@dataclass(frozen=True)
class _Options:
    phases: bool = field(default=False, metadata={"help": "The channels are phases in radians already."})
    harmonics: int | None = field(default=None, metadata={"help": "The highest harmonic to fit."})
    phase_lags: Literal[True, False] | None = field(default=None, metadata={"help": "Give each term a lag."})


class InteractionsView(View):
    title, hint = "Interaction type", "Pairwise or three-body coupling, with the hypergraph"
    steps = "one or all"

    def __init__(self, choices: Choices) -> None:
        super().__init__(choices)
        self._study: Computation[InteractionStudy] = choices.computation()
        self._path = choices.opened.path
        self._couplings: list[tuple[int, ...]] = []
        self.method = choice(METHODS, "\n".join(f"{name}: {summary}" for name, summary in METHODS.items()))
        self.method.currentIndexChanged.connect(choices.changed)
        self._summary, self.options = label(role="muted", wrap=True), OptionsForm(_Options)
        self.options.changed.connect(choices.changed)
        self.controls = panel(column(self.method, self._summary, self.options))
        self.verdict = Verdict()
        self.hypergraph = NetworkView(
            "Hypergraph", tip="Lines are pairwise couplings, triangles three-body ones"
        )
        self.table = TableCard("Couplings", tip="Choose one to find it in the hypergraph")
        self.table.table.row_selected.connect(
            lambda position: self.hypergraph.select(self._couplings[position])
        )
        self.counts = Plot("Couplings found at each step", ("Step", ""), ("Couplings", ""), legend=True)
        self._panes = Panes([self.hypergraph, self.table], [self.counts], heights=(2, 1))
        self.setLayout(column(self.verdict, (self._panes, 1)))

    def study(self) -> "InteractionStudy":
        opened, step, chosen = self.choices.opened, self.choices.chosen_step, self._keywords()
        work = cached_study("interactions", opened.recording, scope=opened.scope(step), **chosen)
        return self._study.answer((step, chosen), "Fitting pairwise and three-body couplings", work)

    def command(self) -> str:
        return self.choices.opened.command("interactions", self.choices.chosen_step, **self._keywords())

    def exports(self) -> list[Export]:
        study = self.study()
        return [
            Export(text, f"-hypergraph{ending}", lambda path, progress: rigapp.save(study, path), kinds)
            for text, ending, kinds in (
                ("This hypergraph (HIF)", ".hif", ""),
                ("This hypergraph drawn for a paper (PDF, SVG, PNG)", ".pdf", "Figure (*.pdf *.svg *.png)"),
            )
        ]

    def refresh(self) -> None:
        if self._path != self.choices.opened.path:
            # That one file holds phases says nothing of the next.
            self._path = self.choices.opened.path
            self.options.set_values({"phases": False})
        self._summary.setText(f"{METHODS[self.method.currentText()]}.")
        study = self.study()
        step, several = study.richest_step, len(study.steps) > 1
        self._panes.show_row(1, several)
        if several:
            self._show_counts(study)
        self._show_couplings(step, study.channels)
        heading, _, rest = step.summary().partition(". ")
        which = f"This is step {step.position + 1}, which has the most couplings." if several else None
        if step.type == "undetermined":
            self.verdict.say(f"{heading}.", rest, doubtful=True)
        else:
            shaped = "The couplings have lags or higher harmonics: see the JSON export." * bool(
                step.harmonics
            )
            self.verdict.say(f"{heading.rstrip('.')}.", rest, which, shaped)

    def _keywords(self) -> dict[str, Any]:
        return {"method": self.method.currentText(), **self.options.differences()}

    def _show_couplings(self, step: "StepInteractions", channels: list[str]) -> None:
        from rigapp.studies.interaction_types import COUPLING_COLUMNS, coupling_rows

        if step.type == "undetermined":
            for figure in (self.hypergraph, self.table):
                figure.show_message("An undetermined result lists no couplings.")
            return
        pairs, triples = [(i, j) for i, j, _ in step.pairwise], [(i, j, k) for i, j, k, _ in step.three_body]
        self._couplings = [*pairs, *triples]
        self.hypergraph.set_network(channels, pairs, triangles=triples)
        self.hypergraph.select(None)
        self.table.set_table(COUPLING_COLUMNS, coupling_rows(step, channels))

    def _show_counts(self, study: "InteractionStudy") -> None:
        from rigapp.studies.steps import axis_of

        axis, rows = axis_of(study.steps), study.to_rows()
        self.counts.set_axes((axis.label, ""), self.counts.axes[1])
        for name, key, colour in (
            ("pairwise", "pairwise", theme.BLUE),
            ("three-body", "three_body", theme.PURPLE),
        ):
            draw_sweep(self.counts, name, axis.values, [row[key] for row in rows], colour)
