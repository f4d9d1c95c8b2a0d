"""The commands that find the network in recordings, and report on it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rigapp.cli.batching import Batch, FilesArgument, in_batches, run_batch
from rigapp.cli.method_options import Choice, chooses_method
from rigapp.cli.reading import FirstNodeOption, reads_data
from rigapp.formats.options import ReadOptions
from rigapp.studies.scope import Scope

if TYPE_CHECKING:
    from rigapp.recording import Recording

commands = typer.Typer()

TruthOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The intended wiring, for scoring only. By default, the run's own."),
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
    cut: Annotated[
        float | None,
        typer.Option(metavar="SCORE", help="Link the pairs above this score, whatever the rule."),
    ] = None,
    *,
    choice: Choice,
    reading: ReadOptions,
    scope: Scope,
    batch: Batch,
) -> None:
    """Infer the network of each step, and pool the steps into one wiring."""
    from rigapp.studies import network_wording, networks

    study = partial(networks.infer, method=choice.method, cut=cut, scope=scope, **choice.options)
    run_batch(
        files, reading, batch, "Inferring", _with_truth(study, truth, first_node), network_wording.describe
    )
