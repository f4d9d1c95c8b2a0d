"""What a report shows of one recording."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from rigapp.compute.blocks import longest_of, stretches
from rigapp.model.scope import step_ranges
from rigapp.output import network_charts, sweep_charts
from rigapp.output.figures import Chart, SavedChart, house_style
from rigapp.output.methods_text import MethodsText
from rigapp.studies import network_wording
from rigapp.studies.accuracy import tuned
from rigapp.studies.steps import AtStep
from rigapp.studies.survey import Survey
from rigapp.studies.synchronisation import QUANTITIES, hysteresis_sentence
from rigapp.studies.wording import Table, counted, named_links, number, origin

_OBSERVABLES = {
    "x": "the signals",
    "phase": "the Hilbert phases",
    "frequency": "the instantaneous frequencies",
}
_CYCLES_SHOWN = 14
_BARS = (
    "An undetermined step has no point. Bars are standard errors over repeated steps or, for a single step, "
    "68 % Wilson intervals over the pairs."
)
_TUNED = (
    "As in Tirabassi et al. (2015), each step is cut at the threshold that best matches the intended wiring, "
    "which no blind rule can know. Beside them, auto decides blind."
)


@dataclass(frozen=True, kw_only=True)
class Section:
    """The values of the template recording.html. It holds no samples and no figure objects."""

    name: str
    simulated: bool | None
    origin: str
    facts: str
    doubtful: bool
    headline: str
    evidence: list[str]
    links: list[str]
    network_charts: list[SavedChart]
    link_table: Table | None
    step_table: Table | None
    doubts: list[str]
    health_summary: str
    findings: list[str]
    health_table: Table
    signals_chart: SavedChart
    synchrony: list[str]
    synchrony_charts: list[SavedChart]
    method_table: Table | None
    method_charts: list[SavedChart]
    omitted: list[str]
    methods: str
    references: list[str]
    events: Table | None


@house_style()
def section_of(survey: Survey, save: Callable[[Chart], SavedChart]) -> Section:
    study, recording, text = survey.network, survey.recording, MethodsText(survey)
    swept = len(study.steps) > 1
    faulty = [channel.name for channel in survey.health if channel.status == "fault"]
    warnings = [f"Faults in the signals of {', '.join(faulty)}: see Health."] * bool(faulty)
    warnings += [f"Not analysed: {failure}" for failure in study.failures[:5]]
    warnings += ["The run is not complete. Only its finished steps are shown."] * (not recording.complete)
    as_intended = study.wiring_check.ok if study.wiring_check else not (study.score and study.score.errors)
    compared = survey.direct | {f"{m} of {o}": each for (o, m), each in survey.layers.items()}
    network = [network_charts.graph_chart(study), network_charts.evidence_chart(study)]
    network += (
        filter(None, [sweep_charts.coupling_chart(study), sweep_charts.margin_chart(study)]) if swept else []
    )
    return Section(
        name=recording.path.absolute().name,
        simulated=recording.simulated,
        origin=origin(recording.simulated),
        facts=_facts(survey),
        doubtful=study.verdict != "ok" or bool(warnings) or not as_intended,
        headline=network_wording.headline(study),
        evidence=[*warnings, *network_wording.evidence(study)],
        links=[named_links([link], study.channels) for link in study.links],
        network_charts=list(map(save, network)),
        link_table=network_wording.link_table(study),
        step_table=network_wording.step_table(study) if swept else None,
        doubts=list(network_wording.doubts(study)) if swept else [],
        health_summary=_health_summary(survey),
        findings=[
            f"{channel.name}, {finding.status}{_at(steps) * swept}. {finding}"
            for status in ("fault", "advice")
            for channel in survey.health
            for finding, steps in channel.findings
            if finding.status == status
        ],
        health_table=(
            ["channel", "status", "frequency (Hz)", "greatest amplitude"],
            [[each.name, each.status, each.frequency_hz, each.amplitude_v] for each in survey.health],
        ),
        signals_chart=save(network_charts.signals_chart(recording, _pieces(survey))),
        synchrony=_synchrony_sentences(survey),
        synchrony_charts=list(map(save, _synchrony_charts(survey))),
        method_table=network_wording.method_table(compared) if compared else None,
        method_charts=list(map(save, _method_charts(survey))) if swept else [],
        omitted=survey.omitted,
        methods=text.paragraph,
        references=text.references,
        events=_events(survey),
    )


def _facts(survey: Survey) -> str:
    recording = survey.recording
    seconds = sum(step.samples for step in recording.steps) / recording.rate_hz
    facts = [
        f"{counted(len(recording.channels), 'channel')} at {recording.rate_hz:.6g} S/s",
        counted(len(recording.steps), "step"),
        f"{number(seconds)} s of signal",
    ]
    if log := recording.log:
        facts += [log.card.product, f"recorded {log.started:%Y-%m-%d %H:%M}"]
        facts += [f"seed {log.seed}"] * (log.seed is not None)
    return " · ".join(facts)


def _events(survey: Survey) -> Table | None:
    """What happened during the run, less the routine readings of the supply."""
    log = survey.recording.log
    rows: list[list[object]] = [
        [f"{event.time:%Y-%m-%d %H:%M:%S}", event.kind, event.text]
        for event in (log.events if log else ())
        if event.kind != "supply"
    ]
    return (["time", "event", "note"], rows) if rows else None


def _health_summary(survey: Survey) -> str:
    statuses = [channel.status for channel in survey.health]
    return (
        f"{statuses.count('ok')} of {counted(len(statuses), 'channel')} healthy throughout, "
        f"{statuses.count('advice')} with advice, {statuses.count('fault')} with a fault."
    )


def _pieces(survey: Survey) -> list[tuple[AtStep, int, int]]:
    """Some cycles of the least and of the most coupled step."""
    recording = survey.recording
    frequencies_hz = [channel.frequency_hz for channel in survey.health if channel.frequency_hz]
    wanted = _CYCLES_SHOWN * recording.rate_hz / median(frequencies_hz) if frequencies_hz else 250
    steps = [step for step in survey.network.steps if not step.failed]
    steps.sort(key=lambda step: (step.coupling or 0, step.tap or 0))
    pieces: list[tuple[AtStep, int, int]] = []
    for step in steps[:1] + steps[1:][-1:]:
        start, stop = longest_of(stretches(recording, step.position, survey.scope.leave_out))
        pieces.append((step, start, min(stop, start + round(min(max(wanted, 100), 2000)))))
    return pieces


def _synchrony_sentences(survey: Survey) -> list[str]:
    if not (study := survey.synchrony):
        return []
    if len(study.steps) == 1:
        return [f"{label}: {number(getattr(study.steps[0], name))}." for name, label in QUANTITIES.items()]
    orders = [step.order_parameter for step in study.steps]
    sentence = f"The order parameter runs from {min(orders):.2f} to {max(orders):.2f}, where 1 is synchrony."
    return [sentence, *filter(None, [hysteresis_sentence(study)])]


def _synchrony_charts(survey: Survey) -> list[Chart]:
    if not (study := survey.synchrony):
        return []
    if len(study.steps) > 1:
        return [sweep_charts.synchrony_chart(study)]
    locking = {"Phase-locking value": study.steps[0].phase_locking}
    caption = "The phase-locking value of each pair."
    return [network_charts.matrix_chart("phase_locking", caption, study.channels, locking, directed=False)]


def _method_charts(survey: Survey) -> list[Chart]:
    chart = sweep_charts.accuracy_chart
    blind = survey.direct | {m: each for (o, m), each in survey.layers.items() if o == "x"}
    if not blind:
        own = {survey.network.requested_method: survey.network}
        return [chart("methods", "The result at each step", _BARS, own)]
    caption = f"Each method decides by its default rule. CC, MI and MIOP compare the signals. {_BARS}"
    charts = [chart("methods", "Every method, blind", caption, blind)]
    reference = {name: each for name, each in survey.direct.items() if name == "auto"}
    for observable, words in _OBSERVABLES.items():
        name, title = f"similarity_{observable}", f"Similarity of {words}"
        own = {m: each for (o, m), each in survey.layers.items() if o == observable}
        if best := {measure: study for measure, each in own.items() if (study := tuned(each))}:
            charts.append(chart(name, f"{title}, at the best threshold", _TUNED, reference | best))
        elif own and observable != "x":
            charts.append(chart(name, title, f"{title}, by the default rule.", own))
    return charts


def _at(positions: list[int]) -> str:
    return f" at step{'s' * (len(positions) > 1)} {step_ranges(positions).replace(',', ', ')}"
