"""Run a campaign to its end, make its studies, and write the one page that tells how each run went."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path

from analysis.signals.sampling import Progress, no_progress, share
from rigapp.bench.campaign import STOPPED, Operator, begin, carry_on, run_file
from rigapp.bench.campaign_plan import prepared, study_keywords
from rigapp.bench.connection import Bench
from rigapp.compute.batch import Workers, workers_or_default
from rigapp.errors import EXPLAINED, explain
from rigapp.model.campaign import Campaign, CampaignState, RunAction, StudyRequest, action_text
from rigapp.model.recording import Recording
from rigapp.output.command_line import command_line
from rigapp.output.own_files import refuse_others_file
from rigapp.output.pages import Page, Section, figures_folder
from rigapp.storage.campaign_file import load_campaign
from rigapp.storage.opening import is_run, open_run
from rigapp.studies.comparison import compare
from rigapp.studies.presentation import Presentation, Table
from rigapp.studies.results import Result, doubts
from rigapp.studies.table import STUDIES
from rigapp.studies.wording import counted

PAGE = "report.html"
_BENCH_SHARE = 0.8


@dataclass(kw_only=True)
class RunSummary:
    name: str
    path: Path
    complete: bool = False
    steps: int = 0
    verdict: str = "Not begun."
    """The headline of its first study."""
    gaps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class CampaignSummary:
    page: Path
    complete: bool
    stopped: str | None
    """Why it is not complete."""
    runs: list[RunSummary]


def campaign(
    source: Campaign | str | PathLike[str],
    out: str | PathLike[str],
    *,
    fast: bool = False,
    bench: Bench | None = None,
    operator: Operator | None = None,
    progress: Progress = no_progress,
) -> CampaignSummary:
    """Carry out a campaign file, with its runs and its page in the folder `out`.

    A mistake in the file raises before anything moves. A later failure ends the campaign, and is told by the
    summary and the page. An open `bench` takes the place of the file's rig. `operator` answers its prompts.
    """
    given = source if isinstance(source, Campaign) else load_campaign(source)
    state = prepared(given, bench.rig if bench else None, fast=bench.fast if bench else fast)
    refuse_others_file(Path(out, PAGE))
    begin(state, Path(out))
    return resume_campaign(out, bench=bench, operator=operator, progress=progress)


def resume_campaign(
    out: str | PathLike[str],
    *,
    fast: bool = False,
    bench: Bench | None = None,
    operator: Operator | None = None,
    progress: Progress = no_progress,
) -> CampaignSummary:
    """Do what remains of the campaign in the folder `out`, and write its page anew."""
    folder, operator = Path(out), operator or Operator()
    state = carry_on(folder, operator, bench, lambda done: progress(_BENCH_SHARE * done), fast=fast)

    def studying(done: float) -> None:
        if operator.controls.aborted:
            raise CancelledError
        progress(_BENCH_SHARE + (1 - _BENCH_SHARE) * done)

    operator.on_studies()
    if not operator.controls.aborted:
        with suppress(CancelledError):
            return write_page(folder, state, studying)
    return write_page(folder, state.model_copy(update={"stopped": STOPPED}))


def write_page(folder: Path, state: CampaignState, progress: Progress = no_progress) -> CampaignSummary:
    page = Page(folder / PAGE, figures_folder(folder / PAGE))
    actions = [action for action in state.actions if isinstance(action, RunAction)]
    runs = [RunSummary(name=action.run, path=run_file(folder, action)) for action in actions]
    sections: list[Section] = []
    compared: dict[str, tuple[StudyRequest, dict[str, Result]]] = {}
    simulated = set()
    with workers_or_default(None) as workers:
        for place, (action, run) in enumerate(zip(actions, runs, strict=True)):
            if not (recording := _opened(run)):
                continue
            simulated.add(recording.simulated)
            # Whoever stops a campaign does not want to wait for its studies.
            requests = () if state.stopped == STOPPED else action.studies
            part = share(progress, place, len(runs))
            for request, result in _studies(recording, requests, run, workers, part):
                if state.compare:
                    compared.setdefault(request.model_dump_json(), (request, {}))[1][run.name] = result
                else:
                    present = partial(result.present, against=request.against)
                    sections.append(_section(page, request, present, f"{run.name}: ", f"{run.name}_"))
    for place, (request, results) in enumerate(compared.values(), 1):
        present = partial(compare, results, average=state.compare == "average", against=request.against)
        sections.append(_section(page, request, present, "", f"{place}_"))
    complete = state.complete and not state.stopped
    page.write(
        "sections.html",
        title=state.title,
        badge="simulated" if True in simulated else "",
        text=[_headline(complete, state.stopped, runs, folder)],
        sections=[page.section("Runs", _overview(state, runs)), *sections],
    )
    return CampaignSummary(page=page.path, complete=complete, stopped=state.stopped, runs=runs)


def _section(
    page: Page, request: StudyRequest, present: Callable[[], Presentation], heading: str, prefix: str
) -> Section:
    """A study that cannot be shown as asked must not cost the page."""
    title = heading + STUDIES[request.name].title
    try:
        return page.section(title, _chosen(present(), request), prefix=prefix)
    except EXPLAINED as error:
        return Section(title=title, sentences=[f"It cannot be shown. {explain(error)}"])


def _opened(run: RunSummary) -> Recording | None:
    """Open a run, and enter what its log says."""
    try:
        recording = open_run(run.path) if is_run(run.path) else None
    except EXPLAINED as error:
        run.verdict = f"Cannot be read. {explain(error)}"
        return None
    if recording and recording.log:
        run.complete, run.steps = recording.complete, len(recording.steps)
        run.verdict = "Recorded." if run.complete else "Stopped early."
        run.gaps = [event.text for event in recording.log.of_kind("gap")]
        run.warnings = [event.text for event in recording.log.of_kind("warning", "failed")]
        run.warnings += doubts(recording, range(len(recording.steps)))
    return recording


def _studies(
    recording: Recording,
    requests: tuple[StudyRequest, ...],
    run: RunSummary,
    workers: Workers,
    progress: Progress,
) -> Iterator[tuple[StudyRequest, Result]]:
    """Make a run's studies, and enter their verdict and warnings. One that fails spoils no other."""
    for place, request in enumerate(requests if recording.steps else ()):
        study = STUDIES[request.name]
        try:
            part = share(progress, place, len(requests))
            result = study.run(recording, workers=workers, progress=part, **study_keywords(request))
        except EXPLAINED as error:
            run.warnings.append(f"{study.title} failed. {explain(error)}")
            continue
        shown = result.in_words()
        run.warnings += [each for each in (*shown.warnings, *result.failures) if each not in run.warnings]
        if place == 0:
            run.verdict = "Stopped early. " * (not run.complete) + shown.headline
        yield request, result


def _chosen(shown: Presentation, request: StudyRequest) -> Presentation:
    if not request.figures:
        return shown
    figures = {figure.name: figure for figure in shown.figures}
    absent = [name for name in request.figures if name not in figures]
    return replace(
        shown,
        items=[*(replace(figures[n], detail=False) for n in request.figures if n in figures), *shown.tables],
        notes=[*(f"There is no figure {name}, only {', '.join(figures)}." for name in absent), *shown.notes],
    )


def _headline(complete: bool, stopped: str | None, runs: list[RunSummary], folder: Path) -> str:
    done = f"{sum(run.complete for run in runs)} of {counted(len(runs), 'run')} complete"
    marked = sum(bool(run.gaps or run.warnings) for run in runs)
    counts = f"{done}, and {marked or 'none'} with gaps or warnings."
    if complete:
        return f"Finished. {counts}"
    resume = command_line("campaign", resume=folder.resolve().name)
    return f"Not finished. {stopped} {counts} Go on with: {resume}"


def _overview(state: CampaignState, runs: list[RunSummary]) -> Presentation:
    rows = [[run.name, run.steps, run.verdict, len(run.gaps), len(run.warnings)] for run in runs]
    outcomes = list(zip(state.actions, state.outcomes, strict=False))
    notes = [f"{run.name}: {text}" for run in runs for text in dict.fromkeys([*run.gaps, *run.warnings])]
    notes += [f"{action_text(action)}: {text}" for action, outcome in outcomes for text in outcome.warnings]
    done = [
        [place, action_text(action), outcome.summary] for place, (action, outcome) in enumerate(outcomes, 1)
    ]
    return Presentation(
        headline="",
        items=[
            Table(header=["run", "steps", "verdict", "gaps", "warnings"], rows=rows),
            Table(title="All that was done", header=["", "action", "outcome"], rows=done),
        ],
        notes=notes,
    )
