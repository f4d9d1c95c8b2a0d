"""The two views of the study of links: the network with a threshold to drag, and the steps of a sweep."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

import numpy as np

from analysis.links.scoring import pair_values
from analysis.models.wiring import Link
from rigapp.gui.figures.graph import GraphView
from rigapp.gui.figures.matrix import MatrixView
from rigapp.gui.figures.plot import PlotView
from rigapp.gui.figures.table import TableView
from rigapp.gui.reanalysis.choices import Choices
from rigapp.gui.reanalysis.computation import NotReady
from rigapp.gui.reanalysis.lag_curve import LagCurve
from rigapp.gui.reanalysis.view import StudyView
from rigapp.gui.shortcuts import Shortcut
from rigapp.gui.widgets.controls import ElidedLabel, button, row
from rigapp.studies.table import Study

if TYPE_CHECKING:
    from rigapp.studies.network_results import NetworkStudy

_OF_THE_NETWORK = {"scores", "strengths", "network", "sorted_scores", "roc", "links", "score"}


class NetworkView(StudyView):
    set_by_dragging = ("cut",)
    shortcuts = (
        Shortcut("Up", "Raise the threshold by one pair", lambda self: self.nudge(-1)),
        Shortcut("Down", "Lower the threshold by one pair", lambda self: self.nudge(1)),
        Shortcut("T", "Tune the threshold against the truth", lambda self: self.tune.click()),
        Shortcut("R", "Go back to the method's threshold", lambda self: self.reset.click()),
    )

    def __init__(self, choices: Choices, study: Study) -> None:
        super().__init__(choices, study)
        self.pair: Link | None = None
        self._context: tuple[object, ...] = ()
        self._by_hand: float | None = None
        self._tuned = False
        self.matrix, self.network, self.sorted, self.lag_curve = (
            MatrixView(),
            GraphView(),
            PlotView(),
            LagCurve(choices),
        )
        self.strengths = button("Strengths", "Show the measured coupling", self.draw, "quiet")
        self.strengths.setCheckable(True)
        self.matrix.tools.addWidget(self.strengths)
        self.warning = ElidedLabel(role="warning")
        self.network.footer.addWidget(self.warning)
        tip = "The best that any one threshold could do (T)"
        self.tune = button("Tune against the truth", tip, partial(self._set_cut, None, tuned=True), "quiet")
        self.reset = button(
            "Method's rule", "Go back to the method's threshold (R)", partial(self._set_cut, None), "quiet"
        )
        self.sorted.footer.addLayout(row(None, self.reset, self.tune))
        self.sorted.drag_along("y")
        self.sorted.dragged.connect(self._set_cut)
        self.sorted.clicked.connect(self._choose_ranked)
        for name, card in (
            ("scores", self.matrix),
            ("network", self.network),
            ("sorted_scores", self.sorted),
            ("lag", self.lag_curve),
        ):
            self.panes.add_card(name, card)
        for figure in (self.matrix, self.network):
            figure.pair_clicked.connect(self.choose_pair)

    def blind_result(self) -> "NetworkStudy":
        """By the method's own rule. One step of a sweep that has been analysed is there at once."""
        known = cast("NetworkStudy | None", self.choices.known_of_all(self.study, self.keywords()))
        if known and self.step is not None and not known.steps[self.step].failed:
            from rigapp.studies.networks import of_steps

            return of_steps(known, [self.step])
        return cast("NetworkStudy", super().result())

    def result(self) -> "NetworkStudy":
        from rigapp.studies.networks import cut_at

        study = self.blind_result()
        return study if (cut := self._cut(study)) is None else cut_at(study, cut)

    def caveat(self) -> str:
        return _caveat(self._with_cut(self.blind_result()))

    def command(self, **more: object) -> str:
        return super().command(cut=self._cut(self.blind_result()) if self.isVisible() else None)

    def refresh(self) -> None:
        study = self._blind = self.blind_result()
        context = (study.path, study.channels, study.method, study.options, self.step is None)
        if context != self._context:
            # Another method's scores are on another scale.
            self._by_hand, self._tuned = None, False
            self.pair = self.pair if context[:2] == self._context[:2] else None
            self._context = context
        self._show_pair()
        self.draw()

    def draw(self) -> None:
        study = self._with_cut(self._blind)
        shown = study.present_pooled()
        items = {item.name: item for item in shown.items}
        self.strengths.setVisible("strengths" in items)
        if self.strengths.isChecked() and "strengths" in items:
            items["scores"] = replace(items["strengths"], name="scores")
        if caveat := _caveat(study):
            items["network"] = replace(items["network"], title=caveat)
        self.warning.setText(caveat)
        self.warning.setVisible(bool(caveat))
        hint = "Drag up or down to set a threshold, or use Up and Down. Click a pair for its lag curve."
        items["sorted_scores"] = replace(items["sorted_scores"], caption=hint)
        self.tune.setEnabled(study.verdict == "ok" and "roc" in items)
        self.reset.setEnabled(study.cut is not None)
        names = "scores", "network", "sorted_scores", "lag", "roc", "links"
        self.panes.present(replace(shown, items=list(items.values())), names)

    def choose_pair(self, i: int, j: int) -> None:
        self.pair = (i, j)
        with self.choices.shell.banner.catching():
            self._show_pair()

    def nudge(self, pairs: int) -> None:
        """Set the threshold so that so many more pairs lie above it."""
        falling = np.sort(pair_values(self._blind.scores))[::-1]
        room = 0.06 * (np.ptp(falling) or 1)
        above = np.clip(len(self._with_cut(self._blind).links) + pairs, 0, len(falling))
        self._set_cut(float(np.r_[falling[0] + room, falling, falling[-1] - room][above : above + 2].mean()))

    def _cut(self, study: "NetworkStudy") -> float | None:
        """What is undetermined takes no threshold."""
        from rigapp.studies.networks import tuned_cut

        if study.verdict != "ok":
            return None
        return tuned_cut(study) if self._tuned else self._by_hand

    def _with_cut(self, study: "NetworkStudy") -> "NetworkStudy":
        from rigapp.studies.networks import pooled_cut_at

        return study if (cut := self._cut(study)) is None else pooled_cut_at(study, cut)

    def _set_cut(self, value: float | None, *, tuned: bool = False) -> None:
        self._by_hand, self._tuned = value, tuned
        self.draw()

    def _choose_ranked(self, rank: float) -> None:
        scores = self._blind.scores
        pairs = np.transpose(np.triu_indices(len(scores), 1))[np.argsort(pair_values(scores), kind="stable")]
        self.choose_pair(*pairs[np.clip(round(rank) - 1, 0, len(pairs) - 1)].tolist())

    def _show_pair(self) -> None:
        self.matrix.select(self.pair)
        self.network.select(self.pair)
        # Of several steps, one in the middle of those that were pooled stands for them all.
        steps = self._blind.steps
        used = sorted(
            [steps[k] for k in self._blind.pooled.steps_used] or steps, key=lambda s: s.coupling or 0
        )
        self.lag_curve.show_pair(self.pair, used[len(used) // 2].position)


class LinksByStepView(StudyView):
    set_by_dragging = ("cut",)

    def __init__(self, choices: Choices, study: Study) -> None:
        super().__init__(choices, study)
        self.steps, self.table = "all", TableView()
        self.table.table.row_activated.connect(self._show_step)
        self.panes.add_card("steps", self.table)

    def draw(self) -> None:
        if len(self.choices.opened.whole.steps) == 1:
            raise NotReady("This recording has one step", "Open a sweep to see results against its controls.")
        shown = self.presentation()
        self.panes.present(
            replace(shown, items=[item for item in shown.items if item.name not in _OF_THE_NETWORK])
        )

    def _show_step(self, step: int) -> None:
        self.choices.go_to(step)
        self.choices.view_requested.emit(self.study.title)


def _caveat(study: "NetworkStudy") -> str:
    seen = " with the truth in view" * (study.truth is not None and not study.cut_is_tuned)
    return f"Threshold {study.cut_origin}{seen}" if study.cut_origin else ""
