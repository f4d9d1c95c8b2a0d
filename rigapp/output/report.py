"""The report on one recording or many: its network, and then each study that the table puts in it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from analysis.errors import AnalysisError
from analysis.signals.sampling import Progress, no_progress, share
from rigapp.compute.batch import Failure, Shares, Task, Workers, workers_or_default
from rigapp.errors import RigappError
from rigapp.formats.options import ReadOptions
from rigapp.model.recording import Recording
from rigapp.model.scope import WHOLE, Scope
from rigapp.output.methods_text import methods_text
from rigapp.output.pages import Drawing, Page, Section, draw, figures_folder, free_stem, page_figures
from rigapp.studies.accuracy import AccuracyStudy
from rigapp.studies.archive import each_recording, recordings_in
from rigapp.studies.network_results import NetworkStudy
from rigapp.studies.networks import infer
from rigapp.studies.presentation import Presentation, Table
from rigapp.studies.results import Result, about
from rigapp.studies.table import STUDIES, AccuracyOptions
from rigapp.studies.wording import counted, number, origin

RECORDINGS_ON_THE_PAGE = 20
"""Further recordings get a page each, so that neither the page nor the memory grows without end."""

PathName = str | PathLike[str]
_Drawn = tuple[Presentation, dict[str, Drawing]]
"""What a study shows, and its figures by name."""


@dataclass(frozen=True, kw_only=True)
class Reported(NetworkStudy):
    """The network of a recording, with all else that its report says."""

    recording: Recording
    scope: Scope
    others: dict[str, Result]
    """By their names in the table of studies."""
    omitted: list[str]
    """Each study that these data do not allow, and why."""
    shown: dict[str, _Drawn]
    """The network and the others, by the same names."""


@dataclass(frozen=True, kw_only=True)
class _Article:
    """What the page shows of one recording."""

    name: str
    simulated: bool | None
    origin: str
    facts: str
    verdict: Presentation
    sections: list[Section]
    methods: str
    references: list[str]
    events: Table | None


@dataclass(frozen=True, kw_only=True)
class _Entry:
    """A row of the table that opens a report on several recordings."""

    name: str
    headline: str
    origin: str = ""
    link: str | None = None
    """None for a file that failed."""
    doubtful: bool = True


def reported(
    recording: Recording,
    method: str = "auto",
    *,
    brief: bool = False,
    most_steps: int = AccuracyOptions.most_steps,
    against: Sequence[str] = (),
    scope: Scope = WHOLE,
    workers: Workers | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Reported:
    """Infer as `rigapp.infer` does, and make the report's other studies. `brief` compares no methods."""
    studies = [
        study for study in STUDIES.values() if study.in_report and not (brief and study.name == "accuracy")
    ]
    others: dict[str, Result] = {}
    omitted = []
    with workers_or_default(workers) as pool:
        network = infer(
            recording, method, scope=scope, workers=pool, progress=share(progress, 0, 4), **options
        )
        for k, study in enumerate(studies):
            part = share(share(progress, 1, 4, size=2), k, len(studies))
            keywords: dict[str, Any] = {"truth": network.truth} if study.scored else {}
            if study.name == "accuracy":
                keywords |= {"inferred": network, "most_steps": most_steps}
            try:
                others[study.name] = study.run(
                    recording, scope=scope, workers=pool, progress=part, **keywords
                )
            except AnalysisError as error:
                omitted.append(f"{study.title}: {error}")
        if brief and len(network.steps) > 1:
            others["accuracy"] = AccuracyStudy(**about(recording, ()), direct={method: network})
        presenters = {name: partial(each.show, None, against) for name, each in others.items()}
        shown = _draw_all(
            {"infer": partial(network.present, against=against)} | presenters, pool, share(progress, 3, 4)
        )
    progress(1.0)
    return Reported(
        **vars(network), recording=recording, scope=scope, others=others, omitted=omitted, shown=shown
    )


def _draw_all(
    presenters: Mapping[str, Callable[[], Presentation]], workers: Workers, progress: Progress
) -> dict[str, _Drawn]:
    """The workers draw one study's figures while those of another are still being worked out."""

    def drawn(present: Callable[[], Presentation], progress: Progress) -> _Drawn:
        figures = page_figures(shown := present())
        drawings = workers.map([Task(partial(draw, figure)) for figure in figures], progress)
        by_name = {}
        for figure, drawing in zip(figures, drawings, strict=True):
            if isinstance(drawing, Failure):
                raise drawing.error
            by_name[figure.name] = drawing
        return shown, by_name

    with ThreadPoolExecutor(len(presenters)) as threads, Shares(len(presenters), progress) as shares:
        futures = [threads.submit(drawn, each, shares.of(k)) for k, each in enumerate(presenters.values())]
        return {name: shares.outcome(k, futures[k]) for k, name in enumerate(presenters)}


class Report:
    """Takes each of `count` recordings in turn, and writes the page when it is closed."""

    def __init__(self, page: Path, count: int) -> None:
        if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
            raise RigappError(f"A report is an HTML file, such as report.html, and {page} is none.")
        self._page, self._several = Page(page, figures_folder(page)), count > 1
        self._entries: list[_Entry] = []
        self._articles: dict[int, _Article] = {}

    def add(self, path: Path, result: Reported | Failure) -> None:
        place = len(self._entries) + 1
        if isinstance(result, Failure):
            self._entries.append(_Entry(name=str(path), headline=f"Failed. {result.message}"))
            return
        if len(self._articles) < RECORDINGS_ON_THE_PAGE:
            article = self._articles[place] = self._article(result, self._page, f"{place}_" * self._several)
            link = f"#recording-{place}"
        else:
            folder = self._page.figures
            own = folder / f"{free_stem(folder, str(place), ['.html'])}.html"
            page = Page(own, figures_folder(own))
            article, link = self._article(result, page, ""), f"{folder.name}/{own.name}"
            page.write("report.html", entries=[], articles={place: article})
        verdict = article.verdict
        self._entries.append(
            _Entry(
                name=str(path),
                headline=verdict.headline,
                origin=article.origin,
                link=link,
                doubtful=verdict.doubtful,
            )
        )

    def close(self) -> None:
        entries = self._entries if self._several or not self._articles else []
        self._page.write("report.html", entries=entries, articles=self._articles)

    def _article(self, result: Reported, page: Page, prefix: str) -> _Article:
        recording, network = result.recording, result.shown["infer"][0]
        shown = {STUDIES[name].title: result.shown[name][0] for name in result.others}
        drawings = {STUDIES[name].title: each for name, (_, each) in result.shown.items()}
        cautions = [f"{warning} See {title}." for title, each in shown.items() for warning in each.warnings]
        cautions += [f"Not analysed: {failure}" for failure in result.failures[:5]]
        cautions += ["The run is not complete. Only its finished steps are shown."] * (not recording.complete)
        shown = {
            STUDIES["infer"].title: Presentation(headline="", items=network.items, notes=network.notes)
        } | shown
        if result.omitted:
            shown["Not possible on these data"] = Presentation(headline="", notes=result.omitted)
        methods, references = methods_text(recording, result.scope, result, result.others)
        return _Article(
            name=recording.path.absolute().name,
            simulated=recording.simulated,
            origin=origin(recording.simulated),
            facts=_facts(recording),
            verdict=replace(
                network,
                sentences=[*cautions, *network.sentences],
                items=(),
                doubtful=network.doubtful or bool(cautions),
            ),
            sections=[
                page.section(title, each, prefix=prefix, drawings=drawings.get(title))
                for title, each in shown.items()
            ],
            methods=methods,
            references=references,
            events=_events(recording),
        )


def write_report(
    recordings: Recording | PathName | Iterable[Recording | PathName],
    out: PathName,
    *,
    against: Sequence[str] = (),
    reading: ReadOptions | None = None,
    workers: Workers | None = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> Path:
    """Write the page `out` on recordings, files or folders, and return its path.

    Its figures go, as PDF, SVG and CSV, into the folder NAME_figures beside it. `settings` are the keywords
    of `rigapp.infer`, `most_steps` of `rigapp.accuracy`, and `brief=True` to skip that comparison of methods.
    Among several files, one that fails is named on the page.
    """
    page = Path(out)
    given = [recordings] if isinstance(recordings, Recording | str | PathLike) else list(recordings)
    opened = [each for each in given if isinstance(each, Recording)]
    files = [each for each in given if not isinstance(each, Recording)]
    paths = recordings_in(files, [figures_folder(page)]) if files or not opened else []
    sources: list[Recording | Path] = [*opened, *paths]
    report, study = Report(page, len(sources)), partial(reported, against=against, **settings)
    for path, result in each_recording(sources, study, reading=reading, workers=workers, progress=progress):
        if isinstance(result, Failure) and len(sources) == 1:
            raise result.error
        report.add(path, result)
    report.close()
    return page


def _facts(recording: Recording) -> str:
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


def _events(recording: Recording) -> Table | None:
    """What happened during the run, less the routine readings of the supply."""
    rows = [
        [f"{event.time:%Y-%m-%d %H:%M:%S}", event.kind, event.text]
        for event in (recording.log.events if recording.log else ())
        if event.kind != "supply"
    ]
    return Table(header=["time", "event", "note"], rows=rows) if rows else None
