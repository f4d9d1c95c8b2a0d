"""Several observables and measures side by side, and the network that they agree on."""

from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QCheckBox

from analysis.links.similarity.options import MEASURES, OBSERVABLES, Rule, SimilarityOptions
from analysis.models.wiring import adjacency
from rigapp.errors import RigappError
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import Computation, cached_study
from rigapp.gui.reanalysis.panes import Panes
from rigapp.gui.reanalysis.verdict import Verdict
from rigapp.gui.reanalysis.view import Export, View, network_export
from rigapp.gui.widgets.controls import column, label, panel, row, set_tip
from rigapp.gui.widgets.form import Entry, OptionsForm, form_layout
from rigapp.gui.widgets.matrix import MatrixView
from rigapp.gui.widgets.network import NetworkView
from rigapp.gui.widgets.table import TableCard

if TYPE_CHECKING:
    from rigapp.studies.layering import LayeredStudy
    from rigapp.studies.network_results import NetworkStudy


class LayersView(View):
    title, hint = "Layers", "Vote or intersect the functional networks of several observables and measures"
    steps = "one or all"

    def __init__(self, choices: Choices) -> None:
        super().__init__(choices)
        self._study: Computation[LayeredStudy] = choices.computation()
        self._layers: dict[str, NetworkStudy] = {}
        self.ticks = {name: QCheckBox(name) for name in (*MEASURES, *OBSERVABLES)}
        for tick in self.ticks.values():
            tick.setChecked(True)
        for name, tick in self.ticks.items():
            set_tip(tick, f"Include the layers of {name}")
            tick.toggled.connect(choices.changed)
        self.rule = Entry(
            "rule", Rule, "vote keeps the links that most layers find, intersect those that all do"
        )
        self.rule.edited.connect(choices.changed)
        self.options = OptionsForm(SimilarityOptions, skip=("observable",))
        self.options.changed.connect(choices.changed)
        rule = form_layout()
        rule.addRow(label("Rule"), self.rule.editor)
        ticks = [row(*(self.ticks[name] for name in names)) for names in (MEASURES, OBSERVABLES)]
        self.controls = panel(column(*ticks, rule, self.options))
        self.verdict = Verdict()
        self.network = NetworkView("Combined functional network")
        self.votes = MatrixView(
            "Layers that have each link", tip="A dot marks a link of the combined network"
        )
        self.table = TableCard("Layers", tip="Choose one to see its network")
        self.table.table.row_selected.connect(self._show_layer)
        self.layer = NetworkView("One layer")
        self.setLayout(column(self.verdict, (Panes([self.network, self.votes], [self.layer, self.table]), 1)))

    def study(self) -> "LayeredStudy":
        opened, step, chosen = self.choices.opened, self.choices.chosen_step, self._keywords()
        work = cached_study("layers", opened.recording, scope=opened.scope(step), **chosen)
        return self._study.answer((step, chosen), "Comparing the layers", work)

    def command(self) -> str:
        opened = self.choices.opened
        return opened.command("layers", self.choices.chosen_step, **self._keywords(), **opened.truth_keywords)

    def exports(self) -> list[Export]:
        return [network_export(self.study())]

    def refresh(self) -> None:
        study = self.study()
        from rigapp.studies.network_wording import method_table

        self._layers = {
            f"{measure} of {observable}": each for (observable, measure), each in study.layers.items()
        }
        votes = sum(adjacency(each.links, len(study.channels)).astype(int) for each in self._layers.values())
        self.votes.set_matrix(
            votes, study.channels, "Layers", limits=(0, len(self._layers)), marked=study.links
        )
        _draw_network(self.network, study)
        chosen = min(self.table.table.selected or 0, len(self._layers) - 1)
        header, rows = method_table(self._layers)
        self.table.set_table(["layer", *header[1:]], rows, chosen)
        self.verdict.say_of_network(study)

    def _keywords(self) -> dict[str, Any]:
        measures, observables = (
            tuple(name for name in names if self.ticks[name].isChecked()) for names in (MEASURES, OBSERVABLES)
        )
        if not (measures and observables):
            raise RigappError("There is no layer. Tick at least one measure and one observable.")
        return {
            "measures": measures,
            "observables": observables,
            "rule": self.rule.get(),
        } | self.options.differences()

    def _show_layer(self, position: int) -> None:
        name, study = list(self._layers.items())[position]
        self.layer.set_title(f"Layer: {name}")
        _draw_network(self.layer, study)


def _draw_network(view: NetworkView, study: "NetworkStudy") -> None:
    links = study.links if study.verdict == "ok" else None
    view.set_network(study.channels, links, study.truth, left_out=study.pooled.left_out)
