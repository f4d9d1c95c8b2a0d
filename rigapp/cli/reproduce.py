"""The commands that make the papers' studies again, and that write their models' data."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from rigapp.cli.console import JsonOption, print_json, progress_bar, say

commands = typer.Typer()
models = typer.Typer(help="Write a phase model's data to a file, with its true links.", no_args_is_help=True)
commands.add_typer(models, name="model")

_Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seed of the networks and the noise.")]
_ModelFile = Annotated[Path, typer.Option(help="A new .npz, .csv, .mat, .h5 or .tdms file.")]
_Oscillators = Annotated[int, typer.Option(min=2, help="The number of oscillators, N.")]


@commands.command()
def reproduce(
    paper: Annotated[
        Literal["similarity", "higher-order"],
        typer.Argument(help="Tirabassi et al. (2015), or the 2025 paper on three-body coupling."),
    ],
    out: Annotated[
        Path, typer.Option(file_okay=False, help="The folder for the report, figures and numbers.")
    ],
    quick: Annotated[bool, typer.Option("--quick", help="Every figure, from less data, in minutes.")] = False,
    realisations: Annotated[int | None, typer.Option(min=1, help="Random networks for each point.")] = None,
    seed: _Seed = 0,
    jobs: Annotated[int | None, typer.Option(min=1, help="How many cores to use. By default, all.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Make a paper's figures and tables again.

    Run it again with the same folder to resume, or to add realisations.
    """
    from rigapp.papers.account import PAGE
    from rigapp.papers.papers import reproduce_paper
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


@models.command()
def kuramoto(
    out: _ModelFile,
    coupling: Annotated[float, typer.Option(help="The coupling K. A link has the weight K / N.")] = 28.0,
    oscillators: _Oscillators = 12,
    density: Annotated[float, typer.Option(min=0, max=1, help="The probability p of each link.")] = 0.27,
    noise: Annotated[float, typer.Option(min=0, help="The noise amplitude D.")] = 0.05,
    frequency_range: Annotated[
        float | None,
        typer.Option(min=0, help="Natural frequencies lie within plus and minus this. By default 5.4 / N."),
    ] = None,
    samples: Annotated[int, typer.Option(min=1, help="The length of the series.")] = 10_000,
    dt: Annotated[float | None, typer.Option(help="Time between samples. By default N / 2.7.")] = None,
    observable: Annotated[
        Literal["phase", "sine", "drift"],
        typer.Option(help="The phase, its sine, or its rate of change without the noise."),
    ] = "phase",
    seed: _Seed = 0,
) -> None:
    """The 2015 paper's Kuramoto oscillators on a random network."""
    from analysis.models.kuramoto import simulate_kuramoto
    from rigapp.papers.model_files import check_model_path, write_phase_model

    check_model_path(out)
    with progress_bar("Simulating") as progress:
        data = simulate_kuramoto(
            coupling,
            oscillators=oscillators,
            density=density,
            noise=noise,
            frequency_range=frequency_range,
            samples=samples,
            dt=dt,
            seed=seed,
            progress=progress,
        )
    say(f"Wrote {out} and {write_phase_model(data, out, observable)}")


@models.command()
def higher_order(
    out: _ModelFile,
    kind: Annotated[
        Literal["pairwise", "three-body", "mixture", "none"], typer.Option(help="Which couplings there are.")
    ] = "mixture",
    oscillators: _Oscillators = 12,
    q2: Annotated[float, typer.Option(help="The probability of each pairwise coupling.")] = 0.1,
    q3: Annotated[float, typer.Option(help="The probability of each three-body coupling.")] = 0.1,
    k2: Annotated[float, typer.Option(help="Pairwise strength.")] = 0.1,
    k3: Annotated[float, typer.Option(help="Three-body strength.")] = 0.6,
    lognormal: Annotated[bool, typer.Option("--lognormal", help="Draw lognormal weights.")] = False,
    noise: Annotated[float, typer.Option(min=0, help="The noise amplitude sigma.")] = 0.2,
    duration: Annotated[float, typer.Option(help="In time units, of which a cycle takes about 6.")] = 600.0,
    observable: Annotated[
        Literal["phase", "sine"], typer.Option(help="Write the phase, or its sine.")
    ] = "phase",
    seed: _Seed = 0,
) -> None:
    """The 2025 paper's oscillators, with pairwise and three-body couplings."""
    from analysis.models.three_body import simulate_phases
    from rigapp.papers.model_files import check_model_path, write_phase_model

    check_model_path(out)
    data = simulate_phases(
        kind,
        oscillators=oscillators,
        q2=q2,
        q3=q3,
        k2=k2,
        k3=k3,
        lognormal=lognormal,
        noise=noise,
        duration=duration,
        seed=seed,
    )
    say(f"Wrote {out} and {write_phase_model(data, out, observable)}")
