"""The table of kinds of control. docs/extending.md shows how to add one."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from rigapp.model.controls.bank import BankSection
from rigapp.model.controls.control import ControlSection
from rigapp.model.controls.output import OutputSection
from rigapp.model.controls.switch import SwitchSection

KINDS: dict[str, type[ControlSection]] = {
    "potentiometers": BankSection,
    "output": OutputSection,
    "switch": SwitchSection,
}


def _by_kind(keys: object) -> ControlSection:
    if isinstance(keys, ControlSection):
        return keys
    if not isinstance(keys, dict) or (kind := str(keys.get("kind"))) not in KINDS:
        raise ValueError(f"it needs a kind, which is one of {', '.join(KINDS)}")
    return KINDS[kind].model_validate(keys)


AnyControlSection = Annotated[SerializeAsAny[ControlSection], BeforeValidator(_by_kind)]
