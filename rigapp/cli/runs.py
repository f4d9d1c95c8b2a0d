"""The commands that record: sweep, record and finalise."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rigapp.cli.console import (
    FastOption,
    JsonOption,
    RigOption,
    SeedOption,
    open_rig,
    print_json,
    progress_bar,
    say,
    say_if_amiss,
)
from rigapp.errors import RigappError
from rigapp.interrupts import on_interrupt
from rigapp.model.plan import Grid, Order, Plan, parse_settings, parse_taps, parse_values
from rigapp.output.command_line import command_line
from rigapp.studies.wording import aligned, counted, origin

if TYPE_CHECKING:
    from rigapp.model.recording import Recording

commands = typer.Typer()

_OUT_HELP = "The new run, such as run.h5. It is never overwritten."
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUES", help="Sweep or fix a control. Several give a grid."),
]
NoteOption = Annotated[str | None, typer.Option(help="A note to store with the run.")]


@commands.command()
def sweep(
    out: Annotated[Path | None, typer.Option(help=_OUT_HELP)] = None,
    resume: Annotated[Path | None, typer.Option(help="Take the steps that this run lacks.")] = None,
    rig: RigOption = None,
    taps: Annotated[str | None, typer.Option(help="Such as 0,5,10, or 0:99:3, which is the default.")] = None,
    couplings: Annotated[str | None, typer.Option(help="Values of K in place of taps: 0:0.02:0.001.")] = None,
    settings: SetOption = None,
    grid: Annotated[
        Grid | None, typer.Option(help="How several controls combine. By default raster.")
    ] = None,
    order: Annotated[Order | None, typer.Option(help="The order of the steps. By default, as given.")] = None,
    repeats: Annotated[int | None, typer.Option(min=1, help="Steps in a row at each point.")] = None,
    loops: Annotated[int | None, typer.Option(min=1, help="How often to go through the whole plan.")] = None,
    samples: Annotated[
        int | None, typer.Option(min=1, help="The length of a step. By default 30000.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(help="The length of a step as a time.")] = None,
    cycles: Annotated[float | None, typer.Option(help="The length of a step in cycles of a circuit.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the steps, time and size.")] = False,
    note: NoteOption = None,
    fast: FastOption = False,
    seed: SeedOption = None,
    as_json: JsonOption = False,
) -> None:
    """Step the coupling or other controls, and record each step. Ctrl-C keeps the data and parks."""
    if resume:
        planned = (
            out,
            taps,
            couplings,
            settings or None,
            grid,
            order,
            repeats,
            loops,
            samples,
            seconds,
            cycles,
            seed,
        )
        if dry_run or any(option is not None for option in planned):
            raise typer.BadParameter("--resume follows the run's own plan, and takes no other.")
        from rigapp.bench import sweeping

        return _watch(lambda **hooks: sweeping.resume(resume, rig=rig, fast=fast, **hooks), note, as_json)
    plan = _planned(
        lambda: Plan(
            taps=None if taps is None else parse_taps(taps),
            couplings=None if couplings is None else parse_values(couplings),
            settings=parse_settings(settings or ()),
            grid=grid or "raster",
            loops=loops or 1,
            order=order or "given",
            repeats=repeats or 1,
            samples=samples,
            seconds=seconds,
            cycles=cycles,
            shuffle_seed=seed or 0,
        )
    )
    if dry_run:
        return _print_plan(plan, rig, as_json)
    if out is None:
        raise typer.BadParameter("Give --out for a new run, or --resume to go on with one.")
    return _begin(out, plan, rig, fast, seed, note, as_json)


@commands.command()
def record(
    out: Annotated[Path, typer.Option(help=_OUT_HELP)],
    seconds: Annotated[float | None, typer.Option(help="How long. Without it, until Ctrl-C.")] = None,
    tap: Annotated[
        int | None, typer.Option(min=0, max=99, help="The tap to record at. By default 0.")
    ] = None,
    settings: SetOption = None,
    rig: RigOption = None,
    note: NoteOption = None,
    fast: FastOption = False,
    seed: SeedOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record at one setting, for hours if need be."""
    if fast and seconds is None:
        raise typer.BadParameter("--fast needs --seconds, or it would soon fill the disk.")
    taps = None if tap is None else [tap]
    plan = _planned(
        lambda: Plan(taps=taps, settings=parse_settings(settings or ()), seconds=seconds, free=True)
    )
    _begin(out, plan, rig, fast, seed, note, as_json)


@commands.command()
def finalise(run: Annotated[Path, typer.Argument(help="An interrupted run, such as run.h5.")]) -> None:
    """Make an interrupted run a plain HDF5 file. Other programs can then read it, and it still resumes."""
    from rigapp.storage.finalising import finalise_interrupted

    say(finalise_interrupted(run))


def _planned(make: Callable[[], Plan]) -> Plan:
    try:
        return make()
    except RigappError as error:
        raise typer.BadParameter(str(error)) from None


def _print_plan(plan: Plan, rig_file: Path | None, as_json: bool) -> None:
    from rigapp.bench.linked_files import with_files_read

    rig = with_files_read(open_rig(rig_file))
    controls, total, samples = rig.control_table, plan.cost(rig), plan.step_samples(rig.card.rate_hz) or 0
    steps = [
        (int(point["coupling"]), {name: controls[name].setting(at) for name, at in point.items()})
        for point in plan.schedule(rig)
    ]
    if as_json:
        listed = [
            {"tap": tap, "coupling": at["coupling"], "settings": at, "samples": samples} for tap, at in steps
        ]
        return print_json({"steps": listed, "seconds": total.seconds, "bytes": total.file_bytes})
    rows = [[step, tap, *at.values()] for step, (tap, at) in enumerate(steps, 1)]
    typer.echo("\n".join(aligned(["step", "tap", "K", *list(controls)[1:]], rows)))
    return typer.echo(f"{len(steps)} steps of {samples} samples take {total} on disk, twice that at the end.")


def _begin(
    out: Path,
    plan: Plan,
    rig_file: Path | None,
    fast: bool,
    seed: int | None,
    note: str | None,
    as_json: bool,
) -> None:
    from rigapp.bench import sweeping

    rig = open_rig(rig_file)
    _watch(lambda **hooks: sweeping.sweep(out, plan, rig=rig, fast=fast, seed=seed, **hooks), note, as_json)


def _watch(run: Callable[..., "Recording"], note: str | None, as_json: bool) -> None:
    from rigapp.bench.run_controls import Controls
    from rigapp.bench.sweeping import NOTHING_RECORDED

    controls = Controls(on_event=say_if_amiss)
    if note:
        controls.note(note)

    def stop(*_: object) -> None:
        first, controls.aborted = not controls.aborted, True
        # Connecting does not heed the controls, and takes seconds where the simulator has to start.
        if first and controls.status.state == "starting":
            raise KeyboardInterrupt

    try:
        on_interrupt(stop)
        with progress_bar("Recording") as progress:
            recording = run(controls=controls, progress=progress)
    except KeyboardInterrupt:
        raise RigappError(NOTHING_RECORDED) from None
    path, steps = recording.path, len(recording.steps)
    held_s = sum(step.samples for step in recording.steps) / recording.rate_hz
    if as_json:
        print_json({"path": str(path), "complete": recording.complete, "steps": steps})
    say(f"{path} holds {held_s:.1f} s of {origin(recording.simulated)} signals in {counted(steps, 'step')}.")
    if doubted := [str(number) for number, step in enumerate(recording.steps, 1) if step.doubt]:
        say(f"The labels of these steps are in doubt: {', '.join(doubted)}. `rigapp info {path}` says why.")
    if not recording.complete:
        raise RigappError(
            f"The run was stopped early. `{command_line('sweep', resume=path)}` takes the rest."
        )
