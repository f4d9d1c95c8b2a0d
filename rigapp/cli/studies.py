"""One command for each study in the table, and those that report on several studies."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rigapp.cli.batching import Batch, FilesArgument, in_batches, run_batch
from rigapp.cli.console import JsonOption, SeedOption, print_json, progress_bar, say
from rigapp.cli.option_groups import Command, option, option_group
from rigapp.cli.reading import reads_data, reads_wiring
from rigapp.cli.study_options import takes_options
from rigapp.formats.options import ReadOptions, WiringOptions
from rigapp.model.scope import Scope
from rigapp.studies.table import STUDIES, AccuracyOptions, Study

if TYPE_CHECKING:
    from rigapp.model.recording import Recording
    from rigapp.output.gathering import Outlet

commands = typer.Typer()

AgainstOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME[,NAME]", help="The control to draw against, or two for maps. If unset, those swept."
    ),
]
_TRUTH = option(
    Path | None, "--truth", "FILE", "The intended wiring, for scoring only. If unset, the run's own."
)
_FIGURE_OPTIONS = {
    "figure": option(str | None, "--figure", "NAME", "Which figure --out saves. If unset, the first."),
    "width_mm": option(float | None, "--width", "MM", "Its width. If unset, 86 or 178."),
    "font_pt": option(float | None, "--font", "PT", "The size of its text. If unset, 8."),
    "log_x": option(bool | None, "--log-x/--linear-x", None, "The scale of its horizontal axis."),
    "log_y": option(bool | None, "--log-y/--linear-y", None, "The scale of its vertical axis."),
}


def _scored(
    study: Callable[..., Any], truth: Path | None, options: WiringOptions | None
) -> Callable[..., Any]:
    if not (truth and options):
        return study

    def of(recording: "Recording", **running: object) -> object:
        from rigapp.formats.wirings import load_wiring
        from rigapp.studies.channels import circuits_of

        return study(recording, truth=load_wiring(truth, circuits_of(recording), **vars(options)), **running)

    return of


def _takes_truth(command: Command) -> Command:
    return reads_wiring(option_group("truth", {"truth": _TRUTH}, lambda truth: truth)(command))


def _takes_no_truth(command: Command) -> Command:
    return option_group("wiring_options", {}, lambda: None)(option_group("truth", {}, lambda: None)(command))


def _check_outputs(paths: Sequence[Path], own_suffixes: Sequence[str], drawing: Mapping[str, Any]) -> None:
    """So that no analysis is waited for whose files cannot be written."""
    from rigapp.output.exporting import refuse_taken_name
    from rigapp.output.result_files import check_suffix

    for path in paths:
        check_suffix(path, own_suffixes)
        refuse_taken_name(path)
    if style := {name: value for name, value in drawing.items() if name != "figure"}:
        from rigapp.output.figures import Style

        Style(**style)


def add_command(study: Study) -> None:
    def command(
        files: FilesArgument,
        out: Annotated[
            list[Path] | None,
            typer.Option(
                metavar="FILE",
                help="Save a figure as .pdf, .svg or .png, or the result as the suffix says. "
                "Can be given several times.",
            ),
        ] = None,
        against: AgainstOption = None,
        overlay: Annotated[bool, typer.Option("--overlay", help="Draw several files in one figure.")] = False,
        average: Annotated[bool, typer.Option("--average", help="Draw the mean of several files.")] = False,
        *,
        options: dict[str, Any],
        drawing: dict[str, Any],
        reading: ReadOptions,
        scope: Scope,
        batch: Batch,
        truth: Path | None,
        wiring_options: WiringOptions | None,
    ) -> None:
        from rigapp.output.gathering import SavedResults

        paths, controls = out or [], against.split(",") if against else []
        if (overlay and average) or ((overlay or average or drawing) and not paths):
            raise typer.BadParameter(
                "Options of a figure need --out, and one at most of --overlay and --average."
            )
        if paths:
            _check_outputs(paths, () if overlay or average or "figure" in drawing else study.saves, drawing)

        def outlet(count: int) -> "Outlet":
            if count > 1 and not (overlay or average):
                raise typer.BadParameter(
                    "--out takes one file's result. For many, add --overlay or --average."
                )
            return SavedResults(paths, overlay or average, average=average, against=controls, **drawing)

        run = _scored(partial(study.run, scope=scope, **options), truth, wiring_options)
        run_batch(
            files,
            reading,
            batch,
            study.title,
            run,
            takes_twin=study.takes_twin,
            outputs=paths,
            outlet=outlet if out else None,
        )

    def given(**values: object) -> dict[str, object]:
        return {name: value for name, value in values.items() if value is not None}

    decorated = (_takes_truth if study.scored else _takes_no_truth)(takes_options(study)(command))
    decorated = reads_data(in_batches(option_group("drawing", _FIGURE_OPTIONS, given)(decorated)))
    usage = " FILE is a twin's .toml file or a recording." * study.takes_twin
    commands.command(study.name, help=study.summary + usage)(decorated)


for _study in STUDIES.values():
    add_command(_study)


@commands.command()
@reads_data
@in_batches
@_takes_truth
@takes_options(STUDIES["infer"])
def report(
    files: FilesArgument,
    out: Annotated[Path, typer.Option(metavar="HTML", help="The page to write.")] = Path("report.html"),
    brief: Annotated[bool, typer.Option(help="Skip the comparison of all methods.")] = False,
    most_steps: Annotated[
        int, typer.Option(min=1, help="How many steps to compare the methods on.")
    ] = AccuracyOptions.most_steps,
    against: AgainstOption = None,
    *,
    options: dict[str, Any],
    truth: Path | None,
    wiring_options: WiringOptions,
    reading: ReadOptions,
    scope: Scope,
    batch: Batch,
) -> None:
    """Write a report. It is one self-contained HTML page, with its figures also as PDF, SVG and CSV."""
    from rigapp.output.pages import figures_folder
    from rigapp.output.report import Report, reported

    controls = against.split(",") if against else ()
    study = partial(reported, brief=brief, most_steps=most_steps, against=controls, scope=scope, **options)
    run_batch(
        files,
        reading,
        batch,
        "Analysing",
        _scored(study, truth, wiring_options),
        briefly=True,
        outputs=[out, figures_folder(out)],
        outlet=partial(Report, out),
    )


@commands.command()
def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder to write. By default a new one, here.")
    ] = None,
    seed: SeedOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sweep the simulated rig, infer and report. This takes about a minute."""
    from rigapp.output import demonstration
    from rigapp.output.description import result_lines

    folder = out or demonstration.unused_folder()
    say(f"Sweeping the simulated rig over {len(demonstration.TAPS)} taps. No hardware is used.")
    with progress_bar("Demo") as progress:
        study = demonstration.demo(folder, seed=seed, progress=progress)
    if as_json:
        print_json(study.to_json())
    else:
        typer.echo("\n".join(result_lines(study)))
    say(f"Wrote {folder / demonstration.RUN}. Open {folder / demonstration.PAGE} in a browser.")
