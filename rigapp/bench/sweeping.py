"""Sweep, record and resume: a run from the claim on its name to its finished file."""

import re
import statistics
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from os import PathLike
from pathlib import Path

import oslex
from wakepy import keep

from analysis.signals.sampling import Progress, no_progress
from rigapp.bench.circuit_signals import circuit_health
from rigapp.bench.connecting import open_bench, rig_of
from rigapp.bench.connection import Bench
from rigapp.bench.power import watching_supply
from rigapp.bench.recorder import Recorder, new_log
from rigapp.bench.run import Run
from rigapp.bench.run_controls import Controls
from rigapp.errors import RigappError
from rigapp.model.log import Event, RunLog, now
from rigapp.model.plan import NOMINAL_FREQUENCY_HZ, Plan
from rigapp.model.recording import Recording
from rigapp.model.rig import Rig
from rigapp.model.schedule import Schedule
from rigapp.storage.finalising import finalise, losses
from rigapp.storage.journal import journal_of
from rigapp.storage.opening import StoredRun, open_run, require_run
from rigapp.storage.ownership import check_room, new_run, owning
from rigapp.storage.rig_file import RigSource, differences, parse_rig

FilePath = str | PathLike[str]
NOTHING_RECORDED = "Stopped before anything was recorded."
# These have no bearing on what is measured, and may need mending between an interruption and its resume.
_FREE_TO_CHANGE = re.compile(
    r"card\.(address|device|reconnect_s|silent_below_v)|coupling\.calibration|.*\.(park_tap|park|port)"
    r"|instruments\..*|simulator\.faults"
)


def sweep(
    out: FilePath,
    plan: Plan | None = None,
    *,
    rig: RigSource | Bench = None,
    fast: bool = False,
    seed: int | None = None,
    controls: Controls | None = None,
    progress: Progress = no_progress,
) -> Recording:
    """Carry out a plan, by default taps 0:99:3 of 30,000 samples, and return its recording.

    `rig` is a rig file, a `Rig` or an open bench, and by default the simulated rig. `fast` and `seed` are for
    a simulator that this call starts.
    """
    plan, controls = plan or Plan(), controls or Controls()
    settings = rig_of(rig)
    schedule, size = plan.schedule(settings), plan.cost(settings).file_bytes
    with new_run(Path(out), size) as path, _connected(rig, settings, fast=fast, seed=seed) as bench:
        frequency_hz = _frequency_hz(bench) if plan.cycles else NOMINAL_FREQUENCY_HZ
        log = new_log(bench, plan, schedule, plan.step_samples(bench.rate_hz, frequency_hz))
        with _recording(bench, path, log, controls) as recorder:
            bench.forget()
            Run(bench, path, log, recorder, controls, progress).execute()
    return open_run(path)


def resume(
    run: FilePath,
    *,
    rig: RigSource | Bench = None,
    fast: bool = False,
    controls: Controls | None = None,
    progress: Progress = no_progress,
) -> Recording:
    """Take the steps that a run lacks. Without `rig`, it uses the rig file that the run has stored."""
    # Looking first leaves no lock file beside something that is no run.
    path, controls = require_run(Path(run)), controls or Controls()
    with owning(path):
        log = StoredRun(path).log
        settings = _same_rig(log, rig, path)
        if log.complete:
            _recover(path, controls)
            if not settings.starts_simulator and log.left_unparked:
                with _connected(rig, settings, fast=fast) as bench:
                    bench.park()
            return open_run(path)
        lacking = len(log.taps) * (log.step_samples or 0) - sum(take.samples for take in log.steps)
        check_room(path, 2 * len(log.channels) * max(lacking, 0))
        fast = fast or (log.fast and settings.starts_simulator)
        restarts = 1 + len(log.of_kind("seam"))
        with _connected(rig, settings, fast=fast, restarts=restarts) as bench:
            if change := bench.facts.change_since(log.card):
                raise RigappError(f"{path} cannot go on with this card: {change}. Begin a new run.")
            _recover(path, controls)
            with _recording(bench, path, log, controls) as recorder:
                recorder.tell("seam", "Resumed. The controls are homed again.")
                if drift_v := bench.facts.scaling_drift_v(log.card):
                    drift = f"The card was calibrated anew, by up to {1000 * drift_v:.2g} mV."
                    recorder.tell("warning", f"{drift} The run keeps its first scaling.")
                bench.forget()
                Run(bench, path, log, recorder, controls, progress).execute()
    return open_run(path)


def record_in_place(out: FilePath, bench: Bench, controls: Controls) -> Recording:
    """Record until stopped, at the settings that the bench has, and leave it there."""
    if (positions := bench.positions) is None:
        raise RigappError("The coupling is unknown. Set it first, so that the recording can be labelled.")
    with new_run(Path(out), 0) as path:
        plan = Plan(settings=bench.settings_at(positions), free=True)
        log = new_log(bench, plan, Schedule({name: [at] for name, at in positions.items()}), None)
        with _recording(bench, path, log, controls) as recorder:
            Run(bench, path, log, recorder, controls, no_progress).execute(park=False)
    return open_run(path)


@contextmanager
def _recording(bench: Bench, path: Path, log: RunLog, controls: Controls) -> Iterator[Recorder]:
    """Keep the journal, the PC's wakefulness and the supply's watch while a run lasts, and finalise it."""
    recorder = None
    try:
        with ExitStack() as stack:
            recorder = stack.enter_context(closing(Recorder(bench, path, log, controls.on_event)))
            for warning in bench.facts.warnings:
                recorder.tell("warning", f"NI's driver warns: {warning}")
            stack.enter_context(keep.running(on_fail="pass"))
            if supply := bench.supply():
                stack.enter_context(
                    watching_supply(
                        supply,
                        bench.rig.instruments.supply_v,
                        recorder.tell,
                        lambda: bench.next_sample,
                        bench.note_supply_cut,
                    )
                )
            yield recorder
    except OSError as error:
        raise RigappError(
            f"Writing {path} failed: {error.strerror or error}. Any finished steps are safe. Mend the cause, "
            f"and go on with `rigapp sweep --resume {oslex.quote(str(path))}`."
        ) from None
    except BaseException as error:
        if isinstance(error, Exception) or not _drop_if_empty(path, recorder):
            # The first failure is the one to tell, and a journal that stays is as good as the file.
            with suppress(RigappError):
                finalise(path)
        raise
    else:
        if _drop_if_empty(path, recorder):
            raise RigappError(NOTHING_RECORDED)
        controls.show(state="finalising")
        finalise(path)
    finally:
        controls.show(state="ended")


def _recover(path: Path, controls: Controls) -> None:
    """Finalise what an interruption left, and tell of any loss. The run's log holds that already."""
    for text in losses(path, finalise(path)):
        controls.on_event(Event(kind="warning", time=now(), text=text, take=0))


def _drop_if_empty(path: Path, recorder: Recorder | None) -> bool:
    """A new run that is stopped before its first sample gives its name back."""
    if empty := not (path.exists() or (recorder and recorder.holds_samples)):
        journal_of(path).unlink(missing_ok=True)
    return empty


def _connected(
    rig: RigSource | Bench, settings: Rig, *, fast: bool, seed: int | None = None, restarts: int = 0
) -> AbstractContextManager[Bench]:
    """The caller's own bench, which stays open, or else a new connection with `settings`."""
    if isinstance(rig, Bench):
        return nullcontext(rig)
    return open_bench(settings, fast=fast, seed=seed, restarts=restarts)


def rig_changes(before: Rig, now: Rig, *, simulated: bool = True) -> list[str]:
    """In words, each difference that bears on what is measured."""
    return [
        f"{key} was {old!s:.80} and is {new!s:.80}"
        for key, (old, new) in differences(before, now).items()
        if not _FREE_TO_CHANGE.fullmatch(key) and (simulated or not key.startswith("simulator."))
    ]


def _same_rig(log: RunLog, given: RigSource | Bench, path: Path) -> Rig:
    stored = parse_rig(log.rig, f"The rig stored in {path}")
    if given is None:
        return stored
    rig = rig_of(given)
    if not isinstance(given, Rig | Bench):
        # --seed may have replaced the file's.
        rig = rig.with_seed(log.seed)
    differing = rig_changes(stored, rig, simulated=log.card.simulated)
    if differing:
        raise RigappError(
            f"This rig differs from the one that {path} was begun on: {'; '.join(differing)}. Resume on the "
            "same rig, or begin a new run."
        )
    return rig


def _frequency_hz(bench: Bench) -> float:
    """The circuits' median frequency with the coupling at its least."""
    with bench.parking_on_failure():
        bench.home()
        circuits = circuit_health(bench, bench.capture(12_000), {}).circuits
        if not (found := [circuit.frequency_hz for circuit in circuits if circuit.frequency_hz]):
            raise RigappError("No circuit oscillates, so cycles have no length. Run `rigapp check`.")
    return statistics.median(found)
