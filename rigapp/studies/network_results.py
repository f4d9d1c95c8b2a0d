"""The networks found in a recording, as objects, as JSON and as rows of a table."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from analysis.links.methods import METHODS
from analysis.links.pooling import Pooled
from analysis.links.results import Inference, RuledOut, Verdict
from analysis.links.scoring import Score
from analysis.links.wiring_check import WiringCheck
from analysis.models.wiring import Link, Wiring
from analysis.signals.sampling import Array
from rigapp.studies import network_figures, network_presentation
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.presentation import Presentation
from rigapp.studies.results import Result
from rigapp.studies.steps import AtStep
from rigapp.studies.sweeps import Sweep
from rigapp.studies.wording import named_links

_IN_JSON = (
    *("channels", "simulated", "units", "warnings", "method", "requested_method", "verdict", "reason"),
    *("options", "cut", "cut_is_tuned", "links", "sure_links", "open_pairs", "directed_links", "ruled_out"),
    *("scores", "lags_s", "p_values", "truth", "score", "wiring_check", "pooled", "steps"),
)


@dataclass(frozen=True, kw_only=True)
class StepNetwork(Inference, AtStep):
    """The network of one step."""

    blocks: int
    """How many separate stretches were analysed and pooled."""
    trials: int = 1
    """How many steps at this setting were fitted together, for the network of the whole recording."""
    doubt: str | None = None
    """Why the bench may not have been at this step's settings."""
    failed: bool = False
    """True if the step could not be read or analysed. It is then undetermined, and `reason` says why."""
    score: Score | None = None
    """Against the intended wiring, where that is known."""


@dataclass(frozen=True, kw_only=True)
class NetworkStudy(Result):
    """The network of each step of a recording, and the one that all steps give together."""

    requested_method: str
    options: dict[str, object] = field(default_factory=dict)
    """Those that the caller gave. Each step's `parameters` are the values really used."""
    cut: float | None = None
    """The threshold, where the caller set one by hand."""
    cut_is_tuned: bool = False
    """True if `cut` is the threshold that best matches `truth`, so that the result is not blind."""
    bench: bool = False
    """True for a run of a bench, on which advice about taps and wires can be followed."""
    steps: list[StepNetwork]
    pooled: Pooled
    repool: Callable[[Sequence[StepNetwork], Sequence[Inference]], Pooled] = field(repr=False)
    """Pools other steps of this recording, by their results, as these were."""
    scores: Array
    """One matrix for the whole recording, on the scale of a step's scores."""
    truth: Wiring | None = None
    score: Score | None = None
    """Of `sure_links`, against `truth`."""
    wiring_check: WiringCheck | None = None
    """None without a `truth`, and for a functional network, which is not expected to equal the wiring."""

    @property
    def links(self) -> list[Link]:
        return self.pooled.links

    @property
    def sure_links(self) -> list[Link]:
        return self.pooled.sure_links

    @property
    def open_pairs(self) -> list[Link]:
        return self.pooled.open_pairs

    @property
    def directed_links(self) -> list[Link]:
        return self.pooled.directed_links

    @property
    def ruled_out(self) -> RuledOut | None:
        return self.pooled.ruled_out

    @property
    def lags_s(self) -> Array | None:
        return self.pooled.lags_s

    @property
    def p_values(self) -> Array | None:
        return self.pooled.p_values

    @property
    def cut_origin(self) -> str | None:
        """How the threshold came about, unless it is the method's own."""
        if self.cut is None:
            return None
        return "tuned against the truth" if self.cut_is_tuned else "set by hand"

    @property
    def verdict(self) -> Verdict:
        return self.pooled.verdict

    @property
    def reason(self) -> str | None:
        return self.pooled.reason

    @property
    def decided(self) -> list[StepNetwork]:
        return [step for step in self.steps if step.verdict == "ok"]

    @property
    def method(self) -> str:
        """The method that gave the result: for `auto`, the one that it chose at most steps."""
        return self.pooled.method

    @property
    def functional(self) -> bool:
        """True if the links join similar signals, which need not be wired together."""
        return self.method not in METHODS or METHODS[self.method].functional

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        shown, sweep = network_presentation.with_steps(self), Sweep(self.steps, self.units, against)
        along = network_figures.along_sweep(self, sweep) if len(self.steps) > 1 else ()
        return replace(shown, items=[*network_figures.of_network(self), *along, *shown.items])

    def present_pooled(self) -> Presentation:
        """What `present` says of the whole recording, without the table and the figures of its steps."""
        shown = self._with_warnings(network_presentation.of_network(self))
        return replace(shown, items=[*network_figures.of_network(self), *shown.items])

    def in_words(self) -> Presentation:
        return self._with_warnings(network_presentation.with_steps(self))

    def to_json(self) -> dict[str, Any]:
        return {
            "file": str(self.path),
            "network": "functional" if self.functional else "direct",
            **{name: jsonable(getattr(self, name)) for name in _IN_JSON},
            "truth_edges": None if self.truth is None else jsonable(self.truth.edges),
        }

    def to_rows(self) -> list[Row]:
        """One row for each step. The columns `pooled_*` are those of the whole recording."""
        rows, wrong = [], {label.step: label.reason for label in self.pooled.wrong_labels}
        for k, step in enumerate(self.steps):
            score = asdict(step.score) if step.score else {}
            if step.verdict != "ok":
                score = {"auc": score.get("auc")}
            rows.append(
                {
                    **step.first_columns(self.path),
                    "method": step.method,
                    "verdict": "failed" if step.failed else step.verdict,
                    "link_count": len(step.links) if step.verdict == "ok" else None,
                    "measured_coupling_per_s": self._measured_coupling(k),
                    **{name: score.get(name) for name in ("tpr", "fpr", "density_error", "mcc", "auc")},
                    "links": named_links(step.links, self.channels),
                    "reason": step.reason,
                    "pooled_verdict": self.verdict,
                    "pooled_links": named_links(self.links, self.channels),
                    "sure_links": named_links(step.sure_links, self.channels),
                    "open_pair_count": len(step.open_pairs),
                    "directed_links": named_links(step.directed_links, self.channels, ">"),
                    "doubt": step.doubt or wrong.get(k),
                }
            )
        return rows

    def _measured_coupling(self, k: int) -> float | None:
        """The median over the circuits, at a step that is decided."""
        if self.pooled.measured_coupling is None or self.steps[k].verdict != "ok":
            return None
        values = self.pooled.measured_coupling[k]
        return float(np.nanmedian(values)) if np.isfinite(values).any() else None
