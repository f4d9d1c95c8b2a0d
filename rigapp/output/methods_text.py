"""The methods paragraph of a report, from the parameters that were really used, with its references."""

from collections.abc import Iterator, Sequence

from analysis.links.methods import METHODS
from analysis.links.results import Inference
from rigapp.model.scope import step_ranges
from rigapp.studies.network_results import NetworkStudy
from rigapp.studies.survey import Survey
from rigapp.studies.wording import counted, number

_SOURCES = {
    "tirabassi": "G. Tirabassi, R. Sevilla-Escoboza, J. M. Buldú and C. Masoller, Sci. Rep. 5, 10829 (2015).",
    "carroll": "T. L. Carroll, Am. J. Phys. 63, 377 (1995).",
    "granger": "C. W. J. Granger, Econometrica 37, 424 (1969).",
    "bandt": "C. Bandt and B. Pompe, Phys. Rev. Lett. 88, 174102 (2002).",
    "benjamini": "Y. Benjamini and Y. Hochberg, J. R. Stat. Soc. B 57, 289 (1995).",
}
_UNITS = {"_per_s2": " s⁻²", "_per_s": " s⁻¹", "_hz": " Hz", "_s": " s", "_v": " V", "_samples": " samples"}
_DESCRIPTIONS = {
    "circuit": (
        "a weak-form regression of each signal on the equation of the piecewise-linear Rössler circuit",
        ["carroll"],
    ),
    "granger": ("nonlinear conditional Granger causality", ["granger"]),
    "cc": ("lagged cross-correlation (CC)", ["tirabassi"]),
    "mi": ("lagged mutual information (MI)", ["tirabassi"]),
    "miop": ("lagged mutual information of ordinal patterns (MIOP)", ["tirabassi", "bandt"]),
}


class MethodsText:
    """`paragraph` cites `references` by their number from 1."""

    def __init__(self, survey: Survey) -> None:
        self.references: list[str] = []
        self._survey = survey
        self.paragraph = " ".join([*self._data(), *self._inference(), *self._comparison()])

    def _cite(self, *keys: str) -> str:
        self.references += [_SOURCES[key] for key in keys if _SOURCES[key] not in self.references]
        return f"[{', '.join(str(self.references.index(_SOURCES[key]) + 1) for key in keys)}]"

    def _data(self) -> Iterator[str]:
        recording, scope, steps = self._survey.recording, self._survey.scope, self._survey.network.steps
        samples = _spread([recording.steps[step.position].samples for step in steps])
        kind = {True: "simulated ", False: "measured ", None: ""}[recording.simulated]
        yield (
            f"The data are {counted(len(recording.channels), kind + 'signal')} sampled at "
            f"{recording.rate_hz:.6g} S/s, in {counted(len(steps), 'step')} of {samples} samples."
        )
        if couplings := [step.coupling for step in steps if step.coupling is not None]:
            yield f"The coupling K was {_spread(couplings)}."
        if scope.steps is not None:
            yield f"Of {counted(len(recording.steps), 'step')}, {step_ranges(scope.steps)} were used."
        for span in scope.leave_out:
            where = "every step" if span.step is None else f"step {span.step + 1}"
            stop = "its end" if span.stop_s == float("inf") else f"{span.stop_s:g} s"
            yield f"The time from {span.start_s:g} s to {stop} was left out of {where}."
        if (blocks := max(step.blocks for step in steps)) > 1:
            yield f"Steps were analysed in up to {blocks} blocks, whose results were pooled."
        if recording.delays_s and (skew_s := max(recording.delays_s)):
            yield f"The stated delays between channels, up to {skew_s * 1e6:.3g} µs, were corrected."

    def _inference(self) -> Iterator[str]:
        study = self._survey.network
        for method in dict.fromkeys(step.method for step in study.steps if not step.failed):
            steps = [step for step in study.steps if step.method == method and not step.failed]
            where = f"At {counted(len(steps), 'step')}, links" if len(study.steps) > 1 else "Links"
            yield f"{where} were inferred by {self._described(method, steps)}."
        if study.requested_method == "auto":
            yield "The method was chosen from the data."
        if study.cut is not None:
            yield f"Links are the pairs that scored above {study.cut:g}, a threshold {study.cut_origin}."
        elif len(study.steps) > 1 and study.verdict == "ok":
            voted = study.pooled.errors is None
            how = "by a weighted vote" if voted else "by fitting each strength in proportion to the coupling"
            yield f"The network was pooled from {counted(len(study.pooled.steps_used), 'step')} {how}."
        if study.truth is not None and not study.cut_is_tuned:
            yield "The intended wiring was used to score these results, and not to infer them."

    def _comparison(self) -> Iterator[str]:
        survey = self._survey
        if survey.synchrony:
            yield "Phases were taken from the Hilbert transform of each signal less its mean."
        others: dict[str, NetworkStudy] = {
            name: study
            for name, study in survey.direct.items()
            if name not in ("auto", survey.network.method)
        } | {measure: study for (observable, measure), study in survey.layers.items() if observable == "x"}
        if others:
            most = survey.compared_samples
            part = f"at most {most} samples of each step" if most else "the same data"
            described = [
                self._described(name, [step for step in study.steps if not step.failed])
                for name, study in others.items()
            ]
            yield f"For comparison, {part} were analysed by {'; by '.join(described)}."
        if survey.layers:
            yield "The similarity measures were also applied to the phases and the instantaneous frequencies."
        if survey.layers or survey.network.functional:
            steps = [*survey.network.steps, *(s for study in survey.layers.values() for s in study.steps)]
            if any("fdr" in step.parameters for step in steps):
                yield f"Surrogate tests controlled the false discovery rate {self._cite('benjamini')}."

    def _described(self, method: str, results: Sequence[Inference]) -> str:
        if method in _DESCRIPTIONS:
            words, keys = _DESCRIPTIONS[method]
            words = f"{words} {self._cite(*keys)}"
        else:
            words = f'the method "{method}" ({METHODS[method].summary})'
        results = [each for each in results if each.verdict == "ok"] or results
        names = dict.fromkeys(name for each in results for name in each.parameters)
        used = [
            _setting(name, [each.parameters[name] for each in results if name in each.parameters])
            for name in names
        ]
        return f"{words} ({', '.join(used)})" if used else words


def _setting(name: str, values: Sequence[float | str]) -> str:
    """`max_lag_samples` becomes "max lag = 600 samples"."""
    suffix = next((each for each in _UNITS if name.endswith(each)), "")
    return f"{name.removesuffix(suffix).replace('_', ' ')} = {_spread(values)}{_UNITS.get(suffix, '')}"


def _spread(values: Sequence[float | str]) -> str:
    """One value, the range of several numbers, or the alternatives among words."""
    if any(isinstance(value, str) for value in values):
        return " or ".join(dict.fromkeys(map(number, values)))
    return " to ".join(dict.fromkeys(map(number, (min(values), max(values)))))
