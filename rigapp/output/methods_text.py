"""The methods paragraph of a report: each entry's own description, and the parameters really used."""

from collections.abc import Iterator, Mapping, Sequence

from analysis.links.methods import METHODS, Method
from rigapp.model.recording import Recording
from rigapp.model.scope import Scope, step_ranges
from rigapp.studies.accuracy import AccuracyStudy
from rigapp.studies.network_results import NetworkStudy, StepNetwork
from rigapp.studies.results import Result
from rigapp.studies.table import STUDIES, Study
from rigapp.studies.wording import counted, number

_UNITS = {"_per_s2": " s⁻²", "_per_s": " s⁻¹", "_hz": " Hz", "_s": " s", "_v": " V", "_samples": " samples"}
_BENJAMINI = (
    "Y. Benjamini and Y. Hochberg, Controlling the false discovery rate, J. R. Stat. Soc. B 57, 289 (1995)"
)


def methods_text(
    recording: Recording, scope: Scope, network: NetworkStudy, others: Mapping[str, Result]
) -> tuple[str, list[str]]:
    """Return the paragraph, and the works that it cites by author and year."""
    references: list[str] = []

    def described(entry: Method | Study, steps: Sequence[StepNetwork] = ()) -> str:
        references.extend(entry.citations)
        if any("fdr" in step.parameters for step in steps) and isinstance(entry, Method) and entry.functional:
            references.append(_BENJAMINI)
            test = " Pairs were tested against time-shifted surrogates, after Benjamini and Hochberg (1995)."
            return entry.description + test + _parameters(steps)
        return entry.description + _parameters(steps)

    sentences = [*_data(recording, scope, network)]
    if network.requested_method == "auto":
        sentences.append(described(METHODS["auto"]))
    used = dict.fromkeys(step.method for step in network.steps if not step.failed)
    for method in used:
        steps = [step for step in network.steps if step.method == method and not step.failed]
        where = f" at {counted(len(steps), 'step')}" * (len(network.steps) > 1)
        sentences.append(f'The method "{method}" was used{where}. {described(METHODS[method], steps)}')
    sentences += _pooling(network)
    for name, result in others.items():
        sentences.append(described(STUDIES[name]))
        if isinstance(result, AccuracyStudy) and len(result.studies) > 1:
            sentences.append(f"For comparison, other methods analysed {result.data}.")
            compared = result.direct | {m: each for (o, m), each in result.similarity.items() if o == "x"}
            sentences += [
                f'For "{method}": {described(METHODS[method], study.steps)}'
                for method, study in compared.items()
                if method not in ("auto", *used)
            ]
            if result.similarity:
                sentences.append(
                    "CC, MI and MIOP were also applied to the phases and instantaneous frequencies."
                )
    return " ".join(filter(None, sentences)), list(dict.fromkeys(references))


def _data(recording: Recording, scope: Scope, network: NetworkStudy) -> Iterator[str]:
    steps = network.steps
    samples = _spread([recording.steps[step.position].samples for step in steps])
    kind = {True: "simulated ", False: "measured ", None: ""}[recording.simulated]
    assumed = " (assumed)" * bool(recording.rate_assumption)
    yield (
        f"The data are {counted(len(network.channels), kind + 'signal')} sampled at "
        f"{recording.rate_hz:.6g} S/s{assumed}, in {counted(len(steps), 'step')} of {samples} samples."
    )
    for name in dict.fromkeys(name for step in steps for name in step.settings):
        values = _spread([step.settings[name] for step in steps if name in step.settings])
        control = "coupling K" if name == "coupling" else f"control {name}"
        yield f"The {control} was {values} {recording.units.get(name, '')}".strip() + "."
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
    if any(each.variable == "drive" for each in recording.inputs or ()) and not network.functional:
        yield "The recorded drives were given to the inference as known inputs."


def _pooling(study: NetworkStudy) -> Iterator[str]:
    if any(step.trials > 1 for step in study.steps):
        yield "Steps at one setting were fitted together, as trials."
    if study.cut is not None:
        yield f"Links are the pairs that scored above {study.cut:g}, a threshold {study.cut_origin}."
    elif len(study.steps) > 1 and study.verdict == "ok":
        how = (
            "by a vote"
            if study.pooled.errors is None
            else "by fitting each strength in proportion to the coupling"
        )
        yield f"The network was pooled from {counted(len(study.pooled.steps_used), 'step')} {how}."
    if study.truth is not None and not study.cut_is_tuned:
        yield "The intended wiring was used to score these results, and not to infer them."


def _parameters(steps: Sequence[StepNetwork]) -> str:
    steps = [step for step in steps if step.verdict == "ok"] or steps
    used = [
        _setting(name, [step.parameters[name] for step in steps if name in step.parameters])
        for name in dict.fromkeys(name for step in steps for name in step.parameters)
    ]
    return f" The parameters were: {', '.join(used)}." if used else ""


def _setting(name: str, values: Sequence[float | str]) -> str:
    """`max_lag_samples` becomes "max lag = 600 samples"."""
    suffix = next((each for each in _UNITS if name.endswith(each)), "")
    return f"{name.removesuffix(suffix).replace('_', ' ')} = {_spread(values)}{_UNITS.get(suffix, '')}"


def _spread(values: Sequence[float | str]) -> str:
    """One value, the range of several numbers, or the alternatives among words."""
    if any(isinstance(value, str) for value in values):
        return " or ".join(dict.fromkeys(map(number, values)))
    return " to ".join(dict.fromkeys(map(number, (min(values), max(values)))))
