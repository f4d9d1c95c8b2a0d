"""The commands that set a bench up: init, tap, park and sim."""

import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from rigapp.cli.console import RigOption, SeedOption, open_rig, say
from rigapp.interrupts import on_interrupt
from rigapp.storage.examples import Example, write_example

commands = typer.Typer()


@commands.command()
def init(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The new rig file.")] = Path("rig.toml"),
    example: Annotated[
        Example | None, typer.Option(help="The rig of this experiment, and its campaign.toml beside it.")
    ] = None,
) -> None:
    """Write a commented rig file."""
    if example:
        campaign = write_example(example, file)
        return say(f"Wrote {file} and {campaign}. Try it: rigapp campaign {campaign} --out {example} --fast")
    from rigapp.model.rig import Rig
    from rigapp.storage.rig_file import write_rig

    write_rig(Rig(), file)
    return say(
        f'Wrote {file}, which describes the simulated rig. For a card in this PC, set address = "local".'
    )


@commands.command()
def tap(
    tap: Annotated[int, typer.Argument(min=0, max=99, help="From 0, the least coupling, to 99.")],
    rig: RigOption = None,
) -> None:
    """Set the potentiometers to a tap. They are homed first, and left there."""
    _set_tap(rig, tap)


@commands.command()
def park(rig: RigOption = None) -> None:
    """Put every control at its safe value, as after a crash. The potentiometers are homed first."""
    _set_tap(rig, None)


@commands.command()
def sim(
    rig: RigOption = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="By default that of the rig's address, or a free one."),
    ] = None,
    seed: SeedOption = None,
) -> None:
    """Serve the simulated bench until stopped. It listens on 127.0.0.1, and keeps its state."""
    from hardware_sim.server import serve
    from rigapp.bench.simulation import simulator_settings

    settings = open_rig(rig).with_seed(seed)
    on_interrupt(signal.default_int_handler)
    port = settings.card.port if port is None else port
    with suppress(KeyboardInterrupt), serve(simulator_settings(settings), port or 0) as address:
        typer.echo(address)
        say(f'The simulated bench is on. Reach it with address = "{address}" in a rig file. Ctrl-C ends it.')
        while True:
            time.sleep(1)


def _set_tap(rig_file: Path | None, tap: int | None) -> None:
    from rigapp.bench.connecting import open_bench
    from rigapp.model.controls.control import settings_text

    rig = open_rig(rig_file)
    tap = rig.coupling.park_tap if tap is None else tap
    with open_bench(rig) as bench:
        bench.set_tap(tap)
        others = {name: setting for name, setting in (bench.settings or {}).items() if name != "coupling"}
    say(f"The potentiometers are at tap {tap}, where K = {rig.coupling.at(tap):.4g}.")
    if others:
        say(f"The other controls are parked: {settings_text(others, rig.units)}.")
