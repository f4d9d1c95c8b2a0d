"""A campaign: runs, with the waits, checks and rewirings between them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from rigapp.model.plan import Plan, parse_taps, parse_values
from rigapp.model.rig import Rig
from rigapp.model.section import Section
from rigapp.model.wiring import Links

MAX_ACTIONS = 10_000

LinksOrFile = Annotated[
    Links, BeforeValidator(lambda given: {"file": given} if isinstance(given, str) else given)
]


class StudyRequest(Section):
    """A study to make of a run. Further keys are its options."""

    model_config = ConfigDict(extra="allow")

    name: str
    against: tuple[str, ...] = Field(default=(), max_length=2)
    """The control of its curves, or the two of its maps. By default, those that were swept."""
    figures: tuple[str, ...] = ()
    """The names of the figures to show. By default, all."""

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: object) -> object:
        return {"name": given} if isinstance(given, str) else given


class RunAction(Section):
    run: Annotated[str, Field(pattern=r"^\w[\w.-]{0,59}$")]
    """Its name. The file is NAME.h5, and in a loop NAME-1.h5, NAME-2.h5 and so on."""
    plan: Plan = Plan()
    wiring: LinksOrFile | None = None
    """If the bench has another, it is rewired first."""
    note: str = ""
    studies: tuple[StudyRequest, ...] = (StudyRequest(name="infer"),)

    @field_validator("plan", mode="before")
    @classmethod
    def _read_ranges(cls, plan: object) -> object:
        """Lists of values may be written as on the command line."""
        if not isinstance(plan, Mapping):
            return plan
        read = dict(plan)
        for key, parse in (("taps", parse_taps), ("couplings", parse_values)):
            if isinstance(read.get(key), str):
                read[key] = parse(read[key])
        if isinstance(read.get("settings"), Mapping):
            read["settings"] = dict(_settings(read["settings"]))
        return read

    @model_validator(mode="after")
    def _check_it_ends(self) -> Self:
        if self.plan.step_samples(1.0) is None:
            raise ValueError("a free recording in a campaign needs plan.seconds, or nothing would follow it")
        return self


class WaitAction(Section):
    wait_s: float = Field(ge=0, le=30 * 86_400)


class CheckAction(Section):
    check: Literal["stop", "warn"]
    """What to do if the bench is not fit to measure."""

    @field_validator("check", mode="before")
    @classmethod
    def _from_true(cls, check: object) -> object:
        return "stop" if check is True else check


class RewireAction(Section):
    rewire: LinksOrFile
    prompt: str = ""
    """Said beside the links to remove and to add."""
    verify: bool = True


class LoopAction(Section):
    repeat: int = Field(default=1, ge=1, le=MAX_ACTIONS)
    wirings: tuple[LinksOrFile, ...] = ()
    """The actions are gone through on each, after a rewiring."""
    action: "tuple[Action, ...]" = Field(min_length=1)


PlainAction = RunAction | WaitAction | CheckAction | RewireAction
Action = PlainAction | LoopAction
LoopAction.model_rebuild()
ACTION_KEYS: dict[str, type[Action]] = {
    "run": RunAction,
    "wait_s": WaitAction,
    "check": CheckAction,
    "rewire": RewireAction,
    "repeat": LoopAction,
    "wirings": LoopAction,
    "action": LoopAction,
}
"""The key by which an action's kind is known."""


class Campaign(Section):
    title: str = "Campaign"
    rig: Path | None = None
    """The rig file. Without one, the simulated rig."""
    compare: Literal["overlay", "average"] | None = None
    """Show each study once for all its runs, and not run by run."""
    action: tuple[Action, ...] = ()

    def unrolled(self) -> Iterator[PlainAction]:
        """The actions in order, with each pass of a loop written out and its runs numbered."""
        return _unrolled(self.action, "")


class Outcome(Section):
    summary: str
    warnings: tuple[str, ...] = ()


class CampaignState(Section):
    """All that a resume needs, so that it does not depend on files that may have been edited since."""

    format_version: int = 1
    title: str
    compare: Literal["overlay", "average"] | None
    rig: Rig
    fast: bool
    actions: tuple[PlainAction, ...]
    """With the wirings' files read, and a rewiring before each run that needs one."""
    outcomes: tuple[Outcome, ...] = ()
    """Of the actions that are done."""
    stopped: str | None = None
    """Why the next action was not done, if it was tried."""

    @property
    def complete(self) -> bool:
        return len(self.outcomes) == len(self.actions)

    def after(self, outcomes: Sequence[Outcome]) -> Self:
        """The state once further actions are done."""
        done = {"outcomes": (*self.outcomes, *outcomes), "stopped": None}
        return self.model_copy(update=done) if outcomes else self


def action_text(action: PlainAction) -> str:
    if isinstance(action, RunAction):
        return f"Run {action.run}"
    if isinstance(action, WaitAction):
        return f"Wait {action.wait_s:g} s"
    return (
        "Check the bench"
        if isinstance(action, CheckAction)
        else f"Rewire to {len(action.rewire.written)} links"
    )


def _settings(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """TOML makes a table of the dot in a name such as drive.amplitude."""
    for key, values in table.items():
        if isinstance(values, Mapping):
            yield from _settings(values, f"{prefix}{key}.")
        else:
            yield prefix + key, parse_values(values) if isinstance(values, str) else values


def _unrolled(actions: tuple[Action, ...], suffix: str) -> Iterator[PlainAction]:
    for action in actions:
        if isinstance(action, LoopAction):
            passes = [wiring for _ in range(action.repeat) for wiring in action.wirings or [None]]
            for number, wiring in enumerate(passes, 1):
                if wiring is not None:
                    yield RewireAction(rewire=wiring)
                yield from _unrolled(action.action, f"{suffix}-{number}")
        elif isinstance(action, RunAction):
            yield action.model_copy(update={"run": action.run + suffix})
        else:
            yield action
