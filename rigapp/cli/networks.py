"""The commands that find the network in recordings, and report on it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rigapp.cli.batching import Batch, FilesArgument, in_batches, run_batch
from rigapp.cli.console import JsonOption, SeedOption, print_json, progress_bar, say
from rigapp.cli.method_options import Choice, chooses_layers, chooses_method
from rigapp.cli.reading import FirstNodeOption, reads_data
from rigapp.formats.options import ReadOptions
from rigapp.model.scope import Scope

if TYPE_CHECKING:
    from rigapp.model.recording import Recording

commands = typer.Typer()

TruthOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The intended wiring, for scoring only. By default, the run's own."),
]
CutOption = Annotated[
    float | None, typer.Option(metavar="SCORE", help="Link the pairs above this score, whatever the rule.")
]


def _with_truth(study: Callable[..., Any], truth: Path | None, first_node: int | None) -> Callable[..., Any]:
    def of(recording: "Recording", **running: object) -> object:
        from rigapp.formats.wirings import load_wiring

        wiring = load_wiring(truth, recording, first_node=first_node) if truth else None
        return study(recording, truth=wiring, **running)

    return of if truth else study


@commands.command()
@reads_data
@in_batches
@chooses_method
def infer(
    files: FilesArgument,
    truth: TruthOption = None,
    first_node: FirstNodeOption = None,
    cut: CutOption = None,
    *,
    choice: Choice,
    reading: ReadOptions,
    scope: Scope,
    batch: Batch,
) -> None:
    """Infer the wiring. Each step is analysed by itself, and the steps are pooled."""
    from rigapp.studies import network_wording, networks

    study = partial(networks.infer, method=choice.method, cut=cut, scope=scope, **choice.options)
    run_batch(
        files, reading, batch, "Inferring", _with_truth(study, truth, first_node), network_wording.describe
    )


@commands.command()
@reads_data
@in_batches
@chooses_layers
def layers(
    files: FilesArgument,
    truth: TruthOption = None,
    first_node: FirstNodeOption = None,
    *,
    choice: dict[str, Any],
    reading: ReadOptions,
    scope: Scope,
    batch: Batch,
) -> None:
    """Vote or intersect several functional networks. Each is of one observable and one measure."""
    from rigapp.studies import layering

    study = _with_truth(partial(layering.layers, scope=scope, **choice), truth, first_node)
    run_batch(files, reading, batch, "Comparing", study, layering.describe)


@commands.command()
@reads_data
@in_batches
@chooses_method
def track(
    files: FilesArgument,
    window_s: Annotated[
        float | None, typer.Option("--window", metavar="SECONDS", help="By default, about 400 cycles.")
    ] = None,
    *,
    choice: Choice,
    reading: ReadOptions,
    scope: Scope,
    batch: Batch,
) -> None:
    """Locate the links that are cut or made during a recording."""
    from rigapp.studies import tracking

    study = partial(
        tracking.track_links, method=choice.method, window_s=window_s, scope=scope, **choice.options
    )
    run_batch(files, reading, batch, "Tracking", study, tracking.describe)


@commands.command()
@reads_data
@in_batches
def synchrony(files: FilesArgument, *, reading: ReadOptions, scope: Scope, batch: Batch) -> None:
    """Measure synchrony against coupling, and hysteresis."""
    from rigapp.studies import synchronisation

    study = partial(synchronisation.synchrony, scope=scope)
    run_batch(files, reading, batch, "Measuring", study, synchronisation.describe)


@commands.command()
@reads_data
@in_batches
@chooses_method
def report(
    files: FilesArgument,
    out: Annotated[Path, typer.Option(metavar="HTML", help="The page to write.")] = Path("report.html"),
    truth: TruthOption = None,
    first_node: FirstNodeOption = None,
    cut: CutOption = None,
    brief: Annotated[bool, typer.Option(help="Skip the comparison of all methods.")] = False,
    *,
    choice: Choice,
    reading: ReadOptions,
    scope: Scope,
    batch: Batch,
) -> None:
    """Write a report. It is one self-contained HTML page, with its figures also as PDF, SVG and CSV."""
    from rigapp.output.report import Report
    from rigapp.output.report_files import figures_folder
    from rigapp.studies.network_wording import headline
    from rigapp.studies.survey import survey

    study = partial(survey, method=choice.method, cut=cut, brief=brief, scope=scope, **choice.options)
    run_batch(
        files,
        reading,
        batch,
        "Analysing",
        _with_truth(study, truth, first_node),
        lambda found: [headline(found.network)],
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
    from rigapp.studies.network_wording import describe

    folder = out or demonstration.unused_folder()
    say(f"Sweeping the simulated rig over {len(demonstration.TAPS)} taps. No hardware is used.")
    with progress_bar("Demo") as progress:
        study = demonstration.demo(folder, seed=seed, progress=progress)
    if as_json:
        print_json(study.to_json())
    else:
        typer.echo("\n".join(describe(study)))
    say(f"Wrote {folder / demonstration.RUN}. Open {folder / demonstration.PAGE} in a browser.")
