"""The scores and the network of one step or of all, and the threshold between the two."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from analysis.links.scoring import best_threshold, roc, score
from analysis.models.wiring import Link, links_of
from analysis.signals.sampling import Array
from rigapp.gui import theme
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.lag_curve import MEASURES, LagCurve
from rigapp.gui.reanalysis.panes import Panes
from rigapp.gui.reanalysis.score_card import ScoreCard
from rigapp.gui.reanalysis.sorted_scores import SortedScores
from rigapp.gui.reanalysis.verdict import Verdict
from rigapp.gui.reanalysis.view import NO_TRUTH, Export, View, network_export
from rigapp.gui.shortcuts import Shortcut
from rigapp.gui.widgets.controls import button, column
from rigapp.gui.widgets.matrix import MatrixView
from rigapp.gui.widgets.network import NetworkView
from rigapp.gui.widgets.plot import Plot
from rigapp.studies.wording import counted, number

if TYPE_CHECKING:
    from rigapp.studies.network_results import NetworkStudy

_TUNED = "tuned against the truth"


class NetworkInferenceView(View):
    title, hint = "Network", "The scores of all pairs, the threshold and the inferred network"
    steps, uses_method = "one or all", True
    shortcuts = (
        Shortcut("Up", "Raise the threshold by one pair", lambda self: self.nudge(-1)),
        Shortcut("Down", "Lower the threshold by one pair", lambda self: self.nudge(1)),
        Shortcut("T", "Tune the threshold against the truth", lambda self: self.card.tune.click()),
        Shortcut("R", "Go back to the method's threshold", lambda self: self.card.reset.click()),
    )

    def __init__(self, choices: Choices) -> None:
        super().__init__(choices)
        self._study: NetworkStudy
        self._scores: Array
        self._context: tuple[object, ...] = ()
        self.pair: Link | None = None
        self._by_hand: float | None = None
        self._tuned = False
        self.verdict = Verdict()
        self.matrix = MatrixView(
            "Scores", tip="Row i, column j: the influence of j on i. A dot marks a link."
        )
        self.strengths = button("Strengths", "Show the measured coupling", choices.changed.emit, "quiet")
        self.strengths.setCheckable(True)
        self.matrix.tools.addWidget(self.strengths)
        self.network = NetworkView("Network", tip="Drawn over the true wiring, where that is known")
        self.card = ScoreCard(self.tune, self.reset)
        self.sorted, self.lag_curve = SortedScores(), LagCurve(choices)
        self.roc = Plot("ROC", ("False positive rate", ""), ("True positive rate", ""), legend=True)
        self.roc.set_ranges((0, 1), (0, 1))
        self.sorted.dragged.connect(self.cut_by_hand)
        for figure in (self.matrix, self.network, self.sorted):
            figure.pair_clicked.connect(self.choose_pair)
        rows = [self.matrix, self.network, self.sorted], [self.lag_curve, self.roc, self.card]
        self.setLayout(column(self.verdict, (Panes(*rows, heights=(4, 3)), 1)))

    @property
    def cut(self) -> float | None:
        """The threshold in force, unless the method's own rule is. What is undetermined takes none."""
        study = self._study
        if study.verdict != "ok":
            return None
        if self._tuned and study.truth and study.score and study.score.auc is not None:
            return best_threshold(self._scores, study.truth).threshold
        return self._by_hand

    def refresh(self) -> None:
        choices = self.choices
        study = self._study = choices.networks(choices.chosen_step)
        self._scores = study.scores
        context = (study.path, study.channels, study.method, study.options, choices.chosen_step is None)
        if context != self._context:
            # Another method's scores are on another scale.
            self._by_hand, self._tuned = None, False
            self.pair = self.pair if context[:2] == self._context[:2] else None
            self._context = context
        quantity = MEASURES.get(study.method, "Score (σ)")
        strengths = study.pooled.strengths
        self.strengths.setVisible(strengths is not None)
        if strengths is not None and self.strengths.isChecked():
            self.matrix.set_title("Strengths")
            self.matrix.set_matrix(strengths, study.channels, "Strength (1/s)")
        else:
            self.matrix.set_title("Similarity" if study.functional else "Scores")
            self.matrix.set_matrix(self._scores, study.channels, quantity)
        self.sorted.set_scores(self._scores, study.channels, quantity, study.truth)
        self._show_roc()
        self._show_links()
        self._show_pair()

    def command(self) -> str:
        choices, opened = self.choices, self.choices.opened
        cut = self.cut if self.isVisible() else None
        return opened.command(
            "infer", choices.chosen_step, **choices.method.keywords(), **opened.truth_keywords, cut=cut
        )

    def study(self) -> "NetworkStudy":
        from rigapp.studies.networks import cut_at

        study = self.choices.networks(self.choices.chosen_step)
        return study if self.cut is None else cut_at(study, self.cut)

    def caveat(self) -> str:
        if self.cut is None:
            return ""
        seen = " with the truth in view" * (self._study.truth is not None)
        return f"Threshold {_TUNED}" if self._tuned else f"Threshold set by hand{seen}"

    def exports(self) -> list[Export]:
        return [network_export(self.study())]

    def choose_pair(self, i: int, j: int) -> None:
        self.pair = (i, j)
        with self.choices.shell.banner.catching():
            self._show_pair()

    def cut_by_hand(self, value: float) -> None:
        self._by_hand, self._tuned = value, False
        self._show_links()

    def nudge(self, pairs: int) -> None:
        values = self.sorted.values
        above = int((values > self.sorted.line.value()).sum())
        self.cut_by_hand(self.sorted.level_under(above + pairs))

    def tune(self) -> None:
        self._by_hand, self._tuned = None, True
        self._show_links()

    def reset(self) -> None:
        self._by_hand, self._tuned = None, False
        self._show_links()

    def _show_pair(self) -> None:
        self.matrix.select(self.pair)
        self.network.select(self.pair)
        # Of several steps, one in the middle of those that were pooled stands for them all.
        steps = self._study.steps
        used = sorted(
            [steps[k] for k in self._study.pooled.steps_used] or steps, key=lambda s: s.coupling or 0
        )
        self.lag_curve.show_pair(self.pair, used[len(used) // 2].position)

    def _show_roc(self) -> None:
        study = self._study
        if study.truth is None or study.score is None:
            self.roc.show_message(NO_TRUTH)
        elif study.score.auc is None:
            self.roc.show_message("A ROC curve needs a wiring with at least one link and one pair without.")
        else:
            curve, best = roc(self._scores, study.truth), best_threshold(self._scores, study.truth)
            self.roc.set_curve("ROC", curve.fpr, curve.tpr, colour=theme.BLUE)
            self.roc.set_curve(_TUNED, [best.fpr], [best.tpr], colour=theme.GREY, style="points", size=11)

    def _show_links(self) -> None:
        study, cut = self._study, self.cut
        decided = study.verdict == "ok"
        links = study.links if cut is None else links_of(self._scores > cut)
        how = "" if cut is None else _TUNED if self._tuned else "set by hand"
        self.matrix.set_marked(links)
        self.network.set_title("Functional network" if study.functional else "Network")
        self.network.set_network(
            study.channels, links if decided else None, study.truth, left_out=study.pooled.left_out
        )
        self.network.set_caption(self.caveat())
        self._show_threshold(cut, how, links)
        self._show_score(how, links)
        if how:
            found = f"{counted(len(links), 'link')} above {number(cut)}, a threshold {how}."
            self.verdict.say(found, f"The method's own rule gives {len(study.links)}.", doubtful=True)
        else:
            self.verdict.say_of_network(study)

    def _show_threshold(self, cut: float | None, how: str, links: list[Link]) -> None:
        study = self._study
        own = study.steps[0].threshold if len(study.steps) == 1 else None
        level = own if cut is None else cut
        self.sorted.line.setVisible(study.verdict == "ok")
        if level is None:
            self.sorted.set_threshold(self.sorted.level_under(len(links)), "drag to set a threshold")
        else:
            self.sorted.set_threshold(level, f"{number(level)}, " + (how or "the method's"))

    def _show_score(self, how: str, links: list[Link]) -> None:
        study, truth = self._study, self._study.truth
        found = None
        if truth is None:
            origin = NO_TRUTH
        elif study.verdict != "ok" or study.score is None:
            origin = "An undetermined result has no links to score."
        else:
            # The AUC is the same at every threshold.
            found = replace(score(links, truth, len(study.channels)), auc=study.score.auc)
            origin = f"{self.caveat()}: not a blind result." if how else "Inferred without the true wiring."
        has_roc = found is not None and found.auc is not None
        self.card.show_score(found, origin, blind=not (how and found))
        self.card.tune.setEnabled(has_roc)
        self.card.reset.setEnabled(bool(how))
        if not self.roc.message:
            point = ([found.fpr], [found.tpr]) if found else ([], [])
            self.roc.set_curve("now", *np.array(point, float), colour=theme.VERMILION, style="points", size=9)
