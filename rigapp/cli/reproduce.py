"""The commands that make the papers' studies again."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rigapp.cli.console import JsonOption, print_json, progress_bar, say

commands = typer.Typer()

_Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seed of the networks and the noise.")]


class Paper(StrEnum):
    SIMILARITY = "similarity"
    HIGHER_ORDER = "higher-order"


@commands.command()
def reproduce(
    paper: Annotated[Paper, typer.Argument(help="similarity (2015) or higher-order (2025).")],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the page, figures and numbers.")],
    quick: Annotated[bool, typer.Option("--quick", help="Every figure, from less data, in minutes.")] = False,
    realisations: Annotated[int | None, typer.Option(min=1, help="How many for each point.")] = None,
    seed: _Seed = 0,
    jobs: Annotated[int | None, typer.Option(min=1, help="How many cores to use. By default, all.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Make a paper's figures and tables again.

    Run it again with the same folder to resume, or to add realisations.
    """
    from rigapp.reproduce.account import PAGE
    from rigapp.reproduce.papers import reproduce_paper
    from rigapp.studies.wording import number

    with progress_bar("Reproducing") as progress:
        account = reproduce_paper(
            paper, out, quick=quick, realisations=realisations, seed=seed, jobs=jobs, progress=progress
        )
    if as_json:
        print_json(account.document())
    else:
        for each in account.comparisons:
            values = f"published {number(each.published)}; ours {number(each.ours)}"
            typer.echo(f"{each.quantity}\n    {values}; agrees: {each.agrees}")
    say(f"Wrote {out / PAGE}")
