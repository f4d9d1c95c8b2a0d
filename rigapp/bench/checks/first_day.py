"""Try a real card and bench for the first time, and write their answers to one file for a bug report."""

import json
import platform
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from analysis.signals.sampling import Progress, no_progress, share
from drivers.card_facts import CardFacts, DetectedCard
from drivers.devices import driver_version, find_cards
from drivers.errors import DeviceError, DeviceLostError, OverrunError
from drivers.switches import SwitchSettings
from drivers.waveforms import WaveformSettings
from rigapp.bench.checks.bench_check import BenchCheck, check_bench
from rigapp.bench.checks.card_trials import CARD_TRIALS, Trial, Verdict
from rigapp.bench.checks.wording import check_lines
from rigapp.bench.connecting import open_bench, rig_of
from rigapp.bench.connection import Bench
from rigapp.errors import RigappError, explain
from rigapp.model.rig import Rig
from rigapp.storage.rig_file import RigSource
from rigapp.storage.safe_write import write_bytes
from rigapp.studies.documents import jsonable

_PACKAGES = ("rigapp", "nidaqmx", "grpcio", "pyvisa", "pyvisa-py", "numpy", "h5py")


@dataclass(frozen=True)
class Answer:
    trial: str
    passed: bool
    evidence: str


@dataclass(kw_only=True)
class FirstDay:
    """Filled in as the trials go, so that the file says how far they came."""

    versions: dict[str, str]
    card_settings: dict[str, object]
    moves: list[str]
    cards: list[DetectedCard] = field(default_factory=list)
    card: CardFacts | None = None
    answers: list[Answer] = field(default_factory=list)
    check: BenchCheck | None = None
    finished: bool = False

    @property
    def ok(self) -> bool:
        return self.finished and all(answer.passed for answer in self.answers)

    def to_json(self) -> dict[str, object]:
        return {"ok": self.ok, **jsonable(self)}

    def lines(self) -> list[str]:
        said = [
            f"{'ok' if each.passed else 'FAILED':<7}{each.trial:<9}{each.evidence}" for each in self.answers
        ]
        return [*said, "", *check_lines(self.check)] if self.check and not self.check.ok else said


def first_day_moves(rig: RigSource | Bench = None) -> list[str]:
    """Say what `first_day` will move. This touches no device."""
    moves = []
    for name, control in rig_of(rig).control_table.items():
        driver = control.driver
        if isinstance(driver, WaveformSettings):
            if driver.sets == "amplitude":
                output = driver.output
                moves.append(f"{name}: {output.channel} plays within ±{output.limit_v:g} V, and ends at 0 V.")
        elif isinstance(driver, SwitchSettings):
            moves.append(f"{name}: {driver.line} is switched, and left {'on' if control.park else 'off'}.")
        else:
            lines = f" on {', '.join(driver.lines)}" if driver.lines else ""
            moves.append(f"{name}{lines} runs over its whole range, and is parked at {control.park:g}.")
    return moves


def first_day(
    rig: RigSource | Bench = None,
    out: str | PathLike[str] = "first-day.json",
    *,
    progress: Progress = no_progress,
) -> FirstDay:
    """Try the card and then the bench, in about a minute, and leave it parked. `first_day_moves` says how.

    A new file `out` is written however this ends, even if there is no card.
    """
    path, settings = Path(out), rig_of(rig)
    check_name(path)
    if isinstance(rig, Bench) and rig.fast:
        raise RigappError("The first day's trials time the card, so they need a bench that is not hurried.")
    day = FirstDay(
        versions={"system": platform.platform(), "python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES},
        # The address of a server is the lab's own business.
        card_settings=settings.card.model_dump(mode="json")
        | ({"address": "a server"} if settings.card.server else {}),
        moves=first_day_moves(settings),
    )
    try:
        with ExitStack() as stack:
            if bench := _connect(day, rig, settings, stack):
                _try_bench(day, bench, progress)
        day.finished = True
    finally:
        document = json.dumps(day.to_json(), indent=1, ensure_ascii=False)
        write_bytes(path, document.encode(), replace=False)
    return day


def check_name(path: Path) -> None:
    """Refuse before anything moves if the answers could not be written."""
    if path.exists():
        raise RigappError(f"{path} exists. Give another name, or remove it.")
    if not path.parent.is_dir():
        raise RigappError(f"There is no folder {path.parent}. Make it, or give another name.")


def _connect(day: FirstDay, rig: RigSource | Bench, settings: Rig, stack: ExitStack) -> Bench | None:
    bench = None
    try:
        bench = rig if isinstance(rig, Bench) else stack.enter_context(open_bench(settings))
    except DeviceError as error:
        day.answers.append(Answer("connect", False, str(error)))
    else:
        day.card = facts = bench.facts
        said = f"{facts.product}{', which is simulated' * facts.simulated}."
        day.answers.append(Answer("connect", True, " ".join([said, *facts.warnings])))
    server = bench.simulator.address if bench and bench.simulator else settings.card.server
    # Whatever keeps these from answering has kept the card from connecting, and is said above.
    if bench or not settings.starts_simulator:
        with suppress(DeviceError):
            day.versions["NI-DAQmx"] = driver_version(server)
            day.cards = find_cards(server)
    return bench


def _try_bench(day: FirstDay, bench: Bench, progress: Progress) -> None:
    def check(bench: Bench, progress: Progress) -> Verdict:
        day.check = check_bench(bench, progress)
        return day.check.ok, f"The check of the bench finds {'no' if day.check.ok else 'a'} fault."

    trials = [*CARD_TRIALS, Trial("check", check)]
    try:
        for turn, trial in enumerate(trials):
            try:
                passed, evidence = trial.run(bench, share(progress, turn, len(trials)))
            except (DeviceError, RigappError) as error:
                passed, evidence = False, explain(error)
                if isinstance(error, OverrunError | DeviceLostError):
                    # The next trial says so if the card stays away.
                    with suppress(DeviceError):
                        bench.recover(error, stop=lambda: True)
            day.answers.append(Answer(trial.name, bool(passed), evidence))
    finally:
        try:
            bench.park()
            day.answers.append(Answer("park", True, "Every control is parked."))
        except DeviceError as error:
            day.answers.append(Answer("park", False, str(error)))
