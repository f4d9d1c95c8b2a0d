"""Where the threshold comes from, and how the links compare with the true wiring."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QGridLayout

from analysis.links.scoring import Score
from rigapp.gui.theme import set_role
from rigapp.gui.widgets.controls import button, column, label, row
from rigapp.studies.wording import number

_FIGURES = {
    "tpr": ("TPR", "The share of the wired pairs that were found"),
    "fpr": ("FPR", "The share of the other pairs that were taken for links"),
    "auc": ("AUC", "The chance that a wired pair outscores another. It needs no threshold."),
    "false_negatives": ("Missing", "Wired, and not found"),
    "false_positives": ("Extra", "Found, and not wired"),
    "mcc": ("MCC", "Matthews' correlation: 1 for the exact wiring, 0 for a guess"),
}


class ScoreCard(QFrame):
    def __init__(self, tune: Callable[[], None], reset: Callable[[], None]) -> None:
        super().__init__()
        set_role(self, "card")
        self.values = {name: label(role="title", tip=tip) for name, (_, tip) in _FIGURES.items()}
        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        for k, (name, (caption, tip)) in enumerate(_FIGURES.items()):
            grid.addWidget(label(caption, "muted", tip=tip), 3 * (k // 3), k % 3)
            grid.addWidget(self.values[name], 3 * (k // 3) + 1, k % 3)
        grid.setRowMinimumHeight(2, 8)
        self.origin = label(wrap=True)
        self.tune = button("Tune against the truth", "The best that any one threshold could do (T)", tune)
        self.reset = button("Method's rule", "Go back to the method's own threshold (R)", reset)
        parts = (
            label("Against the true wiring", "heading"),
            grid,
            None,
            self.origin,
            row(self.reset, self.tune),
        )
        self.setLayout(column(*parts, margin=10))

    def show_score(self, score: Score | None, origin: str, *, blind: bool) -> None:
        for name, value in self.values.items():
            value.setText(number(getattr(score, name, None)))
        self.origin.setText(origin)
        set_role(self.origin, "muted" if blind else "warning")
