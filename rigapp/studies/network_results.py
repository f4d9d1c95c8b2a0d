"""The networks found in a recording, as objects, as JSON and as rows of a table."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from analysis.links.methods import METHODS
from analysis.links.pooling import Pooled
from analysis.links.results import Inference, Verdict
from analysis.links.scoring import Score
from analysis.links.wiring_check import WiringCheck
from analysis.models.wiring import Link
from analysis.signals.sampling import Array
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.steps import AtStep
from rigapp.studies.wording import named_links


@dataclass(frozen=True, kw_only=True)
class StepNetwork(Inference, AtStep):
    """The network of one step."""

    blocks: int
    """How many separate stretches were analysed and pooled."""
    failed: bool = False
    """True if the step could not be read or analysed. It is then undetermined, and `reason` says why."""
    score: Score | None = None
    """Against the intended wiring, where that is known."""


@dataclass(frozen=True, kw_only=True)
class NetworkStudy:
    """The network of each step of a recording, and the one that all steps give together."""

    path: Path
    channels: list[str]
    simulated: bool | None
    requested_method: str
    options: dict[str, object] = field(default_factory=dict)
    """Those that the caller gave. Each step's `parameters` are the values really used."""
    cut: float | None = None
    """The threshold, where the caller set one by hand."""
    cut_is_tuned: bool = False
    """True if `cut` is the threshold that best matches `truth`, so that the result is not blind."""
    steps: list[StepNetwork]
    pooled: Pooled
    scores: Array
    """One matrix for the whole recording, on the scale of a step's scores."""
    truth: list[Link] | None = None
    score: Score | None = None
    """Of `links`, against `truth`."""
    wiring_check: WiringCheck | None = None
    """None without a `truth`, and for a functional network, which is not expected to equal the wiring."""

    @property
    def links(self) -> list[Link]:
        return self.pooled.links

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

    @property
    def failures(self) -> list[str]:
        return [f"step {step.position + 1}: {step.reason}" for step in self.steps if step.failed]

    def to_json(self) -> dict[str, Any]:
        """The document that `rigapp infer --json` prints."""
        return {
            "file": str(self.path),
            "channels": self.channels,
            "simulated": self.simulated,
            "method": self.method,
            "requested_method": self.requested_method,
            "network": "functional" if self.functional else "direct",
            "verdict": self.verdict,
            "reason": self.reason,
            **{
                name: jsonable(getattr(self, name))
                for name in (
                    "options",
                    "cut",
                    "cut_is_tuned",
                    "links",
                    "scores",
                    "truth",
                    "score",
                    "wiring_check",
                    "pooled",
                    "steps",
                )
            },
        }

    def to_rows(self) -> list[Row]:
        """One row for each step. The columns `pooled_*` are those of the whole recording."""
        rows = []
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
                }
            )
        return rows

    def _measured_coupling(self, k: int) -> float | None:
        """The median over the circuits, at a step that is decided."""
        if self.pooled.measured_coupling is None or self.steps[k].verdict != "ok":
            return None
        values = self.pooled.measured_coupling[k]
        return float(np.nanmedian(values)) if np.isfinite(values).any() else None
