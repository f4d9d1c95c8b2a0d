"""What the chosen method finds at each step, against the coupling."""

from typing import TYPE_CHECKING

from rigapp.gui import theme
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import NotReady
from rigapp.gui.reanalysis.panes import Panes
from rigapp.gui.reanalysis.verdict import Verdict
from rigapp.gui.reanalysis.view import NO_TRUTH, View, draw_sweep
from rigapp.gui.widgets.controls import column
from rigapp.gui.widgets.plot import Plot
from rigapp.gui.widgets.table import TableCard

if TYPE_CHECKING:
    from rigapp.studies.network_results import NetworkStudy

_K = ("Coupling K", "")


class SweepView(View):
    title, hint = "Against coupling", "Links, accuracy and measured strength at each step of a sweep"
    steps, uses_method = "all", True

    def __init__(self, choices: Choices) -> None:
        super().__init__(choices)
        self.verdict = Verdict()
        self.links = Plot("Links found", _K, ("Links", ""), legend=True)
        self.accuracy = Plot("Against the true wiring", _K, ("Rate", ""), legend=True)
        self.accuracy.set_ranges(y=(0, 1))
        self.strength = Plot("Measured strength of a link", _K, ("Strength", "1/s"))
        self.table = TableCard("Steps", tip="Double-click a step to see its network")
        self.table.table.row_activated.connect(self._show_step)
        rows = [self.links, self.accuracy], [self.strength, self.table]
        self.setLayout(column(self.verdict, (Panes(*rows), 1)))

    def study(self) -> "NetworkStudy":
        if len(self.choices.opened.whole.steps) == 1:
            raise NotReady("This recording has one step", "Open a sweep to see results against the coupling.")
        return self.choices.networks()

    def command(self) -> str:
        opened = self.choices.opened
        return opened.command("infer", **self.choices.method.keywords(), **opened.truth_keywords)

    def refresh(self) -> None:
        study = self.study()
        from rigapp.studies.network_wording import doubts, headline, step_table
        from rigapp.studies.steps import axis_of

        axis, rows = axis_of(study.steps), study.to_rows()
        for plot in (self.links, self.accuracy, self.strength):
            plot.clear()
            plot.set_axes((axis.label, ""), plot.axes[1])
        self.accuracy.show_message(NO_TRUTH)
        self.strength.show_message("This method measures no strengths. Choose circuit or auto.")
        for plot, name, key in (
            (self.links, "found", "link_count"),
            (self.accuracy, "TPR", "tpr"),
            (self.accuracy, "FPR", "fpr"),
            (self.accuracy, "AUC", "auc"),
            (self.strength, "mean", "measured_coupling_per_s"),
        ):
            if any(row[key] is not None for row in rows):
                draw_sweep(plot, name, axis.values, [row[key] for row in rows])
        if study.truth is not None:
            ends = min(axis.values), max(axis.values)
            self.links.set_curve("wired", ends, [len(study.truth)] * 2, colour=theme.GREY, style="dashed")
        if open_at := [x for x, step in zip(axis.values, study.steps, strict=True) if step.verdict != "ok"]:
            self.links.set_curve(
                "undetermined", open_at, [0] * len(open_at), colour=theme.ORANGE, style="points"
            )
        most = max(len(study.truth or ()), *(len(step.links) for step in study.steps))
        self.links.set_ranges(y=(0, most + 1))
        self.table.set_table(*step_table(study))
        self.verdict.say(f"From all steps: {headline(study)}", *doubts(study), doubtful=True)

    def _show_step(self, step: int) -> None:
        self.choices.go_to(step)
        self.choices.view_requested.emit("Network")
