"""Make a campaign ready to run: every mistake is named here, before anything moves."""

import dataclasses
import functools
from collections.abc import Iterator
from itertools import islice

from pydantic import TypeAdapter, ValidationError

from analysis.errors import AnalysisError
from analysis.links.methods import METHODS
from analysis.models.wiring import MAIN_LAYER
from rigapp.bench.checks.potentiometers import CHECK_PLAN
from rigapp.bench.linked_files import with_files_read
from rigapp.bench.simulation import require_own_simulator, simulator_settings
from rigapp.errors import RigappError
from rigapp.model.campaign import (
    MAX_ACTIONS,
    Campaign,
    CampaignState,
    CheckAction,
    PlainAction,
    RewireAction,
    RunAction,
    StudyRequest,
    WaitAction,
)
from rigapp.model.controls.control import require_controls
from rigapp.model.plan import Cost
from rigapp.model.rig import Rig
from rigapp.model.wiring import Links, as_written
from rigapp.storage.rig_file import changed, load_rig
from rigapp.studies.table import STUDIES

_adapter = functools.cache(TypeAdapter[object])


def prepared(campaign: Campaign, rig: Rig | None = None, *, fast: bool = False) -> CampaignState:
    """Return the state before the first action. `rig` takes the place of the campaign's own."""
    rig = first = with_files_read(rig or load_rig(campaign.rig))
    if fast:
        require_own_simulator(rig)
    unrolled = list(islice(campaign.unrolled(), MAX_ACTIONS + 1))
    if not 0 < len(unrolled) <= MAX_ACTIONS:
        raise RigappError(f"A campaign has from 1 to {MAX_ACTIONS} actions, each under [[action]].")
    actions: list[PlainAction] = []
    names: set[str] = set()
    for action in unrolled:
        try:
            for each in _with_rewiring(action, rig):
                actions.append(each)
                rig = rewired(rig, each.rewire) if isinstance(each, RewireAction) else rig
            if isinstance(action, RunAction):
                _check_run(action, rig, names)
        except (RigappError, AnalysisError) as error:
            what = f"The run {action.run}" if isinstance(action, RunAction) else "A rewiring of the campaign"
            raise RigappError(f"{what}: {error}") from None
    if rig.starts_simulator:
        simulator_settings(rig)
    return CampaignState(
        title=campaign.title, compare=campaign.compare, rig=first, fast=fast, actions=tuple(actions)
    )


def rewired(rig: Rig, wiring: Links) -> Rig:
    """Return the rig with other links in its main layer."""
    return with_files_read(changed(rig, wiring=wiring.model_dump(include=set(Links.model_fields))))


def rigs_in_force(state: CampaignState) -> Iterator[Rig]:
    """The rig as each action leaves it."""
    rig = state.rig
    for action in state.actions:
        yield (rig := rewired(rig, action.rewire) if isinstance(action, RewireAction) else rig)


def action_cost(action: PlainAction, rig: Rig) -> Cost:
    """The time of a rewiring is that of its verification, without the person's."""
    if isinstance(action, RunAction):
        return action.plan.cost(rig)
    if isinstance(action, WaitAction):
        return Cost(0, action.wait_s, 0)
    banks = len(rig.banks) if isinstance(action, CheckAction) else action.verify
    return Cost(0, banks * CHECK_PLAN.cost(rig).seconds, 0)


def study_keywords(request: StudyRequest) -> dict[str, object]:
    """Return a study's options as its function takes them, or say which one is wrong."""
    if request.name not in STUDIES:
        raise RigappError(f"There is no study {request.name}. Choose from {', '.join(STUDIES)}.")
    study, left, keywords = STUDIES[request.name], request.options, dict[str, object]()
    declarations = [study.options]
    if study.link_method == "any":
        if (method := left.pop("method", "auto")) not in tuple(METHODS):
            raise RigappError(f"There is no method {method}. Choose from {', '.join(METHODS)}.")
        keywords["method"] = method
    if study.link_method:
        declarations.append(METHODS[str(keywords.get("method", "mi"))].options)
    for declared in declarations:
        own = {each.name: left.pop(each.name) for each in dataclasses.fields(declared) if each.name in left}
        try:
            options = _adapter(declared).validate_python(own)
        except ValidationError as error:
            mistake = error.errors()[0]
            raise RigappError(
                f"{'.'.join(map(str, (study.name, *mistake['loc'])))}: {mistake['msg']}."
            ) from None
        keywords |= {name: getattr(options, name) for name in own}
    if left:
        known = [
            "against",
            "figures",
            *(each.name for own in declarations for each in dataclasses.fields(own)),
        ]
        raise RigappError(f"The study {study.name} has no option {min(left)}. It has {', '.join(known)}.")
    return keywords


def _with_rewiring(action: PlainAction, rig: Rig) -> Iterator[PlainAction]:
    if isinstance(action, RewireAction):
        yield action.model_copy(update={"rewire": _read(action.rewire, rig)})
    elif isinstance(action, RunAction) and action.wiring:
        wiring = _read(action.wiring, rig)
        if rig.wiring.edges(MAIN_LAYER) is None or wiring != _read(rig.wiring, rig):
            yield RewireAction(rewire=wiring)
        yield action.model_copy(update={"wiring": None})
    else:
        yield action


def _read(wiring: Links, rig: Rig) -> Links:
    if (edges := rewired(rig, wiring).wiring.edges(MAIN_LAYER)) is None:
        raise RigappError("A wiring needs links, one_way or file.")
    return Links.model_validate(as_written(edges))


def _check_run(action: RunAction, rig: Rig, names: set[str]) -> None:
    # Windows takes names that differ only in case for the same file.
    if action.run.casefold() in names:
        raise RigappError("Two runs have this name. Give each its own.")
    names.add(action.run.casefold())
    action.plan.schedule(rig)
    for request in action.studies:
        study_keywords(request)
        require_controls(request.against, rig.control_table)
