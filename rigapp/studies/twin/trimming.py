"""Which circuit is off and in which stage, what would make it chaotic, and what has drifted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from analysis.dynamics.twin.trimming import STAGES, Differences, Drift, Trim, deviations, drift, trims
from analysis.signals.sampling import Progress, no_progress, share
from rigapp.compute.batch import Workers
from rigapp.model.scope import WHOLE, Scope
from rigapp.studies.documents import Row
from rigapp.studies.presentation import Axis, Curve, Mark, Panels, Plot, Presentation, Table
from rigapp.studies.results import Result
from rigapp.studies.twin.figures import with_error
from rigapp.studies.twin.sources import TwinSource, open_twin
from rigapp.studies.wording import counted

_CAUSES = {
    "x stage": ("its capacitor is too small", "its capacitor is too large"),
    "y stage": ("its capacitor is too small", "its capacitor is too large"),
    "z stage": ("its capacitor is too small", "its capacitor is too large"),
    "Rc gain": ("Rc is too small", "Rc is too large"),
    "diode gain": ("its feedback resistor is too large", "its feedback resistor is too small"),
    "diode knee": ("check its bias, and the input's gain",) * 2,
}
"""The likeliest cause of a figure that is too high, and of one that is too low."""


@dataclass(frozen=True, kw_only=True)
class TrimStudy(Result):
    deviations: Differences
    """From the bench's median circuit, or from the design where there are fewer than three."""
    tolerance: float
    trims: list[Trim]
    drift: Drift | None

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        off = {i for i, _ in self.deviations.beyond(self.tolerance)}
        chaotic = sum(each.regime == "chaotic" for each in self.trims)
        usual = "the bench's median" if len(self.channels) > 2 else "the design"
        headline = (
            f"{counted(len(off), 'circuit')} over {100 * self.tolerance:g} % from {usual} in some stage, "
            f"and {chaotic} of {len(self.trims)} chaotic when alone."
        )
        items: list[Table | Panels] = [
            *self._of("deviations", f"Each stage against {usual}", self.deviations),
            self._regimes(),
        ]
        sentences = [*self._off(), *self._into_chaos()]
        if not self.drift:
            return Presentation(headline=headline, sentences=sentences, items=items, doubtful=bool(off))
        drifted = list(self._drifted(self.drift))
        return Presentation(
            headline=f"{counted(len(drifted), 'change')} since the earlier twin, beyond the fits' errors.",
            sentences=[*drifted, headline, *sentences],
            items=[*self._of("drift", "Drift since the earlier twin", self.drift.stages), *items],
            doubtful=bool(drifted),
        )

    def to_rows(self) -> list[Row]:
        rows: list[Row] = []
        for i, (name, trim) in enumerate(zip(self.channels, self.trims, strict=True)):
            row: Row = {"file": str(self.path), "circuit": name}
            for prefix, found in (
                ("", self.deviations),
                ("drift ", self.drift.stages if self.drift else None),
            ):
                for k, stage in enumerate(STAGES if found else ()):
                    row[prefix + stage] = found and float(found.shares[i, k])
                    row[f"error {prefix}{stage}"] = found and float(found.errors[i, k])
            rows.append(row | vars(trim))
        return rows

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"stages": list(STAGES)}

    def _off(self) -> Iterator[str]:
        for i, stage in self.deviations.beyond(self.tolerance):
            cause = _CAUSES[stage][bool(self.deviations.shares[i, list(STAGES).index(stage)] < 0)]
            yield f"{self.channels[i]}, {stage}: {_percent(self.deviations, i, stage)} %: {cause}."

    def _into_chaos(self) -> Iterator[str]:
        for name, trim in zip(self.channels, self.trims, strict=True):
            state = f"{name} {'runs away' if trim.regime == 'runs away' else f'is {trim.regime}'} when alone."
            if trim.rc_change is not None:
                guess = (
                    " That is a guess, since its diode hardly conducts: fit again afterwards." * trim.rough
                )
                yield f"{state} For chaos, change Rc by {100 * trim.rc_change:+.1f} %.{guess}"
            elif trim.regime != "chaotic":
                yield f"{state} No Rc within 30 % makes it chaotic: check its other stages."

    def _drifted(self, found: Drift) -> Iterator[str]:
        for i, stage in found.stages.beyond(0):
            yield f"{self.channels[i]}, {stage}: drifted by {_percent(found.stages, i, stage)} %."
        for source, target, before, after in found.links:
            link = f"The link from {self.channels[source]} to {self.channels[target]}"
            yield f"{link} has gone from a weight of {before:.2f} to {after:.2f}."

    def _of(self, name: str, title: str, found: Differences) -> tuple[Panels, Table]:
        places, percent, errors = range(1, len(self.channels) + 1), 100 * found.shares.T, 100 * found.errors.T
        panels = [
            Plot(
                name=stage,
                title=stage,
                x=Axis("Circuit"),
                y=Axis("Difference", "%"),
                curves=[
                    Curve(
                        places, percent[k], low=percent[k] - errors[k], high=percent[k] + errors[k], line=None
                    )
                ],
                marks=[Mark("y", 0.0)],
            )
            for k, stage in enumerate(STAGES)
        ]
        rows = [
            [circuit, *(_percent(found, i, stage) for stage in STAGES)]
            for i, circuit in enumerate(self.channels)
        ]
        table = Table(
            name=f"{name}_table", title=f"{title}, in %", header=[f"{name} (%)", *STAGES], rows=rows
        )
        return Panels(name=name, title=title, panels=panels), table

    def _regimes(self) -> Table:
        return Table(
            name="regimes",
            title="Each circuit alone",
            header=["circuit", "regime", "exponent (1/s)", "change of Rc for chaos (%)"],
            rows=[
                [
                    name,
                    each.regime,
                    None if each.regime == "runs away" else with_error(each.lyapunov_per_s, each.error_per_s),
                    None if each.rc_change is None else f"{100 * each.rc_change:+.1f}",
                ]
                for name, each in zip(self.channels, self.trims, strict=True)
            ],
        )


def trim(
    source: TwinSource,
    *,
    since: TwinSource | None = None,
    coupling: float | None = None,
    tolerance_percent: float = 5.0,
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> TrimStudy:
    """Compare a twin's or a recording's circuits with each other, and `since` an earlier twin."""
    opened = open_twin(source, coupling, scope, workers, share(progress, 0, 3))
    earlier = open_twin(since, coupling, WHOLE, workers, share(progress, 1, 3)) if since else None
    return TrimStudy(
        **opened.about,
        deviations=deviations(opened.twin),
        tolerance=tolerance_percent / 100,
        drift=drift(earlier.twin, opened.twin) if earlier else None,
        trims=trims(opened.twin, share(progress, 2, 3)),
    )


def _percent(found: Differences, circuit: int, stage: str) -> str:
    at = circuit, list(STAGES).index(stage)
    return with_error(100 * found.shares[at], 100 * found.errors[at], "+")
