"""Carry a campaign out. Each action is marked as done on disk, so that it goes on after any interruption."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

import oslex
from wakepy import keep

from analysis.models.wiring import MAIN_LAYER, Wiring
from analysis.signals.sampling import Progress, no_progress, share
from drivers.errors import DeviceLostError, OverrunError
from drivers.lock_file import holding
from rigapp.bench.campaign_plan import action_cost, rigs_in_force
from rigapp.bench.checks.bench_check import check_bench
from rigapp.bench.checks.potentiometers import check_bank
from rigapp.bench.checks.wording import check_remarks, check_verdict
from rigapp.bench.connecting import open_bench
from rigapp.bench.connection import Bench
from rigapp.bench.run_controls import Controls
from rigapp.bench.simulation import require_own_simulator, simulated_wiring
from rigapp.bench.sweeping import resume, rig_changes, sweep
from rigapp.errors import EXPLAINED, RigappError, explain
from rigapp.model.campaign import (
    CampaignState,
    CheckAction,
    Outcome,
    PlainAction,
    RewireAction,
    RunAction,
    WaitAction,
)
from rigapp.model.controls.control import COUPLING
from rigapp.model.plan import duration_text
from rigapp.model.rig import Rig
from rigapp.storage.campaign_file import STATE_FILE, add_outcome, load_state, save_state
from rigapp.storage.opening import first_log, is_run
from rigapp.storage.ownership import check_room, refuse_taken_name
from rigapp.studies.wording import counted

STOPPED = "Stopped by the user."
_POLL_S = 0.1


@dataclass
class Operator:
    """The person at the bench. With the defaults nobody is there, and a campaign stops where it needs one."""

    ask: Callable[[str], bool] = lambda request: False
    """Shows a request, and returns True once it is done or False to stop."""
    on_action: Callable[[int, PlainAction], None] = lambda place, action: None
    controls: Controls = field(default_factory=Controls)
    """For each run in turn. `aborted` stops the whole campaign, and its studies."""
    on_studies: Callable[[], None] = lambda: None
    """The bench is no longer needed, and the page is begun."""


def run_file(folder: Path, action: RunAction) -> Path:
    return folder / f"{action.run}.h5"


def begin(state: CampaignState, folder: Path) -> None:
    """Claim the folder for a new campaign, if no run's name is taken and the disk has room."""
    folder.mkdir(parents=True, exist_ok=True)
    with _owning(folder):
        if (folder / STATE_FILE).exists():
            raise RigappError(
                f"{folder} holds a campaign already. Choose another folder, or go on with "
                f"`rigapp campaign --resume {oslex.quote(str(folder))}`."
            )
        sizes = [action_cost(each, state.rig).file_bytes for each in state.actions]
        for action in state.actions:
            if isinstance(action, RunAction):
                refuse_taken_name(run_file(folder, action))
        # Only the run in hand is on the disk twice.
        check_room(folder / STATE_FILE, (sum(sizes) + max(sizes)) // 2)
        save_state(state, folder)


def carry_on(
    folder: Path,
    operator: Operator,
    bench: Bench | None = None,
    progress: Progress = no_progress,
    *,
    fast: bool = False,
) -> CampaignState:
    """Do the actions that remain. A failure or a stop ends that, and is told by the state's `stopped`.

    Without the caller's own `bench`, the card is held only while an action needs it.
    """
    # Looking first leaves no lock file in a folder that holds no campaign.
    load_state(folder)
    # A run keeps the PC awake for itself, but a wait would let it sleep.
    with _owning(folder), keep.running(on_fail="pass"):
        state = load_state(folder)
        if fast:
            require_own_simulator(state.rig)
            state = state.model_copy(update={"fast": True})
        if bench:
            _refuse_other_rig(state.rig, bench.rig)
        runner = _Runner(folder, state, operator, bench)
        seconds = [max(action_cost(each, state.rig).seconds, 1) for each in state.actions]
        *begun_s, total_s = accumulate(seconds, initial=0.0)
        # This takes in what a crash has left, so that nothing is added behind a torn line.
        save_state(state, folder)
        outcomes, stopped = [], None
        for place in range(len(state.outcomes), len(state.actions)):
            try:
                outcomes.append(runner.do(place, share(progress, begun_s[place], total_s, seconds[place])))
            except EXPLAINED as error:
                stopped = STOPPED if operator.controls.aborted else explain(error)
                break
            add_outcome(place, outcomes[-1], folder)
        save_state(state := state.after(outcomes).model_copy(update={"stopped": stopped}), folder)
    return state


class _Runner:
    def __init__(self, folder: Path, state: CampaignState, operator: Operator, bench: Bench | None) -> None:
        self._folder, self._state, self._operator, self._bench = folder, state, operator, bench
        self._rigs = [state.rig, *rigs_in_force(state)]
        last: RewireAction | None = None
        self._last_rewiring = [last := a if isinstance(a, RewireAction) else last for a in state.actions]
        self._resumed_at = len(state.outcomes) if state.outcomes or state.stopped else None

    def do(self, place: int, progress: Progress) -> Outcome:
        action, rig = self._state.actions[place], self._rigs[place + 1]
        self._heed_stop()
        self._operator.on_action(place, action)

        def heeding(fraction: float) -> None:
            self._heed_stop()
            progress(fraction)

        if isinstance(action, RewireAction):
            request = f"Rewire now. {_instructions(self._rigs[place], rig)} {action.prompt}"
            return self._rewire(request, action.verify, place, heeding)
        # Anything may have been done to the bench while the campaign stood still.
        if place == self._resumed_at and not rig.starts_simulator and (earlier := self._last_rewiring[place]):
            request = f"See that the wiring is as the campaign left it. {_instructions(None, rig)}"
            self._rewire(request, earlier.verify, place, lambda _: heeding(0))
        if isinstance(action, WaitAction):
            return self._wait(action, heeding)
        if isinstance(action, CheckAction):
            return self._check(action, place, heeding)
        return self._run(action, place, progress)

    def _run(self, action: RunAction, place: int, progress: Progress) -> Outcome:
        path, controls = run_file(self._folder, action), self._operator.controls
        begun = first_log(path) if is_run(path) else None
        if begun and begun.plan != action.plan:
            raise RigappError(f"{path} is a run of another plan than the campaign's. Move it away.")
        with self._connected(place, seams=1 + len(begun.of_kind("seam")) if begun else 0) as bench:
            if begun:
                recording = resume(path, rig=bench, controls=controls, progress=progress)
            else:
                if action.note:
                    controls.note(action.note)
                recording = sweep(path, action.plan, rig=bench, controls=controls, progress=progress)
        if not recording.complete:
            raise RigappError(STOPPED)
        return Outcome(summary=f"{counted(len(recording.steps), 'step')}.")

    def _wait(self, action: WaitAction, progress: Progress) -> Outcome:
        if self._state.fast:
            return Outcome(summary="Skipped, since the simulator ran unpaced.")
        started_s = time.monotonic()
        while (waited_s := time.monotonic() - started_s) < action.wait_s:
            progress(waited_s / action.wait_s)
            self._idle()
        return Outcome(summary=f"Waited {duration_text(action.wait_s)}.")

    def _check(self, action: CheckAction, place: int, progress: Progress) -> Outcome:
        with self._connected(place) as bench:
            check = check_bench(bench, progress)
        faults = tuple(remark for remark in check_remarks(check) if remark.startswith("Fault"))
        if not check.ok and action.check == "stop":
            raise RigappError(" ".join([check_verdict(check), *faults]))
        return Outcome(summary=check_verdict(check), warnings=(*faults, *check.unverified))

    def _rewire(self, request: str, verify: bool, place: int, progress: Progress) -> Outcome:
        """Ask, and verify from the signals, until the wiring is right. The simulator rewires itself."""
        with self._connected(place) as bench:
            simulated = bench.simulator is not None
            bench.park()
        # At a resume, the person may have done it already.
        if not (simulated or (verify and place == self._resumed_at)):
            self._ask(" ".join(request.split()))
        while verify and (differences := self._wiring_differences(place, progress)):
            wrong = f"The wiring is not as intended. {' '.join(differences)}"
            if simulated:
                raise RigappError(wrong)
            self._ask(wrong)
        if verify:
            return Outcome(summary="The signals show the intended wiring.")
        return Outcome(summary="Rewired.", warnings=("The wiring was not verified.",))

    def _wiring_differences(self, place: int, progress: Progress) -> list[str]:
        with self._connected(place) as bench:
            found = check_bank(bench, COUPLING, progress)
        return found.wiring.findings if found.wiring else found.unverified

    def _ask(self, request: str) -> None:
        if self._bench is None:
            done = self._operator.ask(request)
        else:
            with ThreadPoolExecutor(1) as thread:
                answer = thread.submit(self._operator.ask, request)
                while not answer.done():
                    self._idle()
            done = answer.result()
        if not done:
            raise RigappError(f"It waits for the bench to be rewired. {request}")

    def _idle(self) -> None:
        """Let a moment pass. A bench that stays open must go on being read."""
        if self._bench is None:
            return time.sleep(_POLL_S)
        try:
            self._bench.read()
        except (OverrunError, DeviceLostError) as error:
            self._bench.recover(error)
        return None

    def _heed_stop(self) -> None:
        if self._operator.controls.aborted:
            raise RigappError(STOPPED)

    @contextmanager
    def _connected(self, place: int, seams: int = 0) -> Iterator[Bench]:
        rig = self._rigs[place + 1]
        # A simulator that is started anew must not repeat its noise.
        restarts = place + seams * len(self._state.actions)
        with ExitStack() as stack:
            bench = self._bench or stack.enter_context(
                open_bench(rig, fast=self._state.fast, restarts=restarts)
            )
            if self._last_rewiring[place] or rig.wiring != bench.rig.wiring:
                _take_wiring(bench, rig)
            yield bench


def _refuse_other_rig(planned: Rig, connected: Rig) -> None:
    if differing := rig_changes(planned, connected.model_copy(update={"wiring": planned.wiring})):
        raise RigappError(
            f"This bench differs from the one that the campaign was begun on: {'; '.join(differing)}. "
            "Connect to that one, or begin a new campaign."
        )


def _take_wiring(bench: Bench, rig: Rig) -> None:
    bench.rig = bench.rig.model_copy(update={"wiring": rig.wiring})
    bench.wiring = rig.intended_wiring
    if bench.simulator:
        bench.simulator.rewire(simulated_wiring(bench.rig))


def _instructions(before: Rig | None, after: Rig) -> str:
    """The links to remove and to add, or all of them where the wiring `before` is unknown."""
    names, known = after.circuit_names, before.wiring.edges(MAIN_LAYER) if before else None
    old, new = set(known or ()), set(after.wiring.edges(MAIN_LAYER) or ())

    def listed(wiring: Wiring) -> str:
        one_way = {tuple(sorted(link)): link for link in wiring.one_way}
        weights = {(edge.source, edge.target): edge.weight for edge in wiring.edges}
        return ", ".join(
            f"{names[i]}{' into ' if link in one_way else '-'}{names[j]}"
            + f" (weight {weights[i, j]:g})" * (weights[i, j] != 1)
            for link in wiring
            for i, j in [one_way.get(link, link)]
        )

    changes = {"Remove": old - new, "Add" if known is not None else "Wire only": new - old}
    return " ".join(f"{verb} {listed(Wiring(edges=edges))}." for verb, edges in changes.items() if edges)


def _owning(folder: Path) -> AbstractContextManager[None]:
    refusal = RigappError(f"Another program is running the campaign in {folder}.")
    return holding(folder / "campaign.lock", wait_s=0.5, refusal=refusal)
