"""The range of K in which a twin's synchronous state is stable."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.dynamics.twin import stability as master
from analysis.signals.sampling import Progress, no_progress, share
from rigapp.compute.batch import Workers
from rigapp.model.scope import WHOLE, Scope
from rigapp.studies.documents import Row, jsonable
from rigapp.studies.presentation import Axis, Colour, Curve, Mark, Plot, Presentation
from rigapp.studies.results import Result
from rigapp.studies.twin.sources import TwinSource, open_twin, what_if
from rigapp.studies.wording import number


@dataclass(frozen=True, kw_only=True)
class StabilityStudy(Result):
    stability: master.Stability
    strength_per_coupling: float
    changes: list[str]

    def show(self, step: int | None, against: Sequence[str]) -> Presentation:
        found = self.stability
        moduli = abs(found.eigenvalues)
        sentences = [
            "This is complete synchrony, of circuits that all equal the bench's mean. Real ones differ, so "
            "they lock their phases at a weaker K, and never agree exactly.",
            f"Alone, that circuit has an exponent of {number(float(found.exponents_per_s[0]))} /s.",
        ]
        if found.connected:
            sentences.append(
                f"The Laplacian's eigenvalues run from {moduli.min():.3g} to {moduli.max():.3g}."
            )
        changed = f"With {', '.join(self.changes)}: " * bool(self.changes)
        return Presentation(headline=changed + self._verdict(), sentences=sentences, items=[self._plot()])

    def to_rows(self) -> list[Row]:
        found = self.stability
        return [
            {
                "file": str(self.path),
                "lowest_coupling": found.lowest_coupling,
                "highest_coupling": found.highest_coupling,
            }
        ]

    def to_json(self) -> dict[str, Any]:
        eigenvalues = self.stability.eigenvalues
        document = Result.to_json(
            replace(self, stability=replace(self.stability, eigenvalues=eigenvalues[:0]))
        )
        parts = {"eigenvalues": eigenvalues.real, "eigenvalues_imaginary": eigenvalues.imag}
        return {**document.pop("stability"), **document, **jsonable(parts)}

    def _verdict(self) -> str:
        lowest, highest = self.stability.lowest_coupling, self.stability.highest_coupling
        if not self.stability.connected:
            return "No K synchronises all circuits, since no circuit reaches all others by links."
        if math.isnan(self.stability.exponents_per_s[0]):
            return "The mean circuit runs to its rails, so there is no synchronous state."
        if lowest is None:
            return "No K synchronises this wiring: its eigenvalues are spread wider than the stable range."
        upper = "upward" if highest is None else f"to {number(highest)}"
        return f"Synchrony is stable from K = {number(lowest)} {upper}."

    def _plot(self) -> Plot:
        found = self.stability
        dampings, exponents, errors = (
            found.dampings_per_s[1:],
            found.exponents_per_s[1:],
            found.errors_per_s[1:],
        )
        curves = [
            Curve(
                dampings,
                exponents,
                "master stability function",
                exponents - errors,
                exponents + errors,
                band=True,
                marker=None,
            )
        ]
        colours: tuple[Colour, Colour] = ("green", "red")
        ends = {"lowest": found.lowest_coupling, "highest": found.highest_coupling}
        for (end, coupling), colour in zip(ends.items(), colours, strict=True):
            if coupling:
                modes = coupling * self.strength_per_coupling * abs(found.eigenvalues).astype(float)
                label = f"eigenvalues at the {end} K, {number(coupling)}"
                curves.append(
                    Curve(
                        modes,
                        np.interp(modes, dampings, exponents, np.nan, np.nan),
                        label,
                        line=None,
                        colour=colour,
                    )
                )
        return Plot(
            name="stability",
            title="Master stability function",
            caption="Synchrony is stable if the function is negative at every one of the eigenvalues.",
            x=Axis("Link strength × eigenvalue", "1/s", log=True),
            y=Axis("Transverse Lyapunov exponent", "1/s"),
            curves=curves,
            marks=[Mark("y", 0.0)],
        )


def stability(
    source: TwinSource,
    *,
    coupling: float | None = None,
    add: Sequence[str] = (),
    cut: Sequence[str] = (),
    weight: Sequence[str] = (),
    detune: Sequence[str] = (),
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
) -> StabilityStudy:
    """Give the master stability function of a twin or a recording's bench. For changes, see `predict`."""
    opened = open_twin(source, coupling, scope, workers, share(progress, 0, 2))
    twin, changes = what_if(opened.twin, add, cut, weight, detune)
    return StabilityStudy(
        **opened.about,
        stability=master.stability(twin, share(progress, 1, 2)),
        strength_per_coupling=twin.strength_per_coupling,
        changes=changes,
    )
