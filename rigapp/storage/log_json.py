"""The log and its entries as JSON. These are slow to build, so they stand apart from the log itself."""

import functools
from dataclasses import replace

import msgspec
from pydantic import TypeAdapter, ValidationError

from analysis.signals.health import CircuitHealth, Health, Status
from rigapp.errors import RigappError
from rigapp.model.log import Event, RunLog, Take

LOG, TAKE, EVENT = TypeAdapter(RunLog), TypeAdapter(Take), TypeAdapter(Event)
_HEALTH = TypeAdapter(Health)
_NULL = msgspec.Raw(b"null")
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
"""Splits a JSON object into the texts of its members, which are neither parsed nor copied."""


def parse_log(text: bytes) -> RunLog:
    members = _members(text)
    takes = msgspec.json.decode(members.pop("takes", b"[]"), type=list[msgspec.Raw])
    return replace(LOG.validate_json(msgspec.json.encode(members)), takes=tuple(map(parse_take, takes)))


def parse_take(text: bytes | msgspec.Raw) -> Take:
    members = _members(text)
    health = members.pop("health", _NULL)
    take = TAKE.validate_json(msgspec.json.encode(members))
    return take if health == _NULL else replace(take, health=_StoredHealth(health))


class _StoredHealth(Health):
    """Parsed only when it is asked for. It is nine tenths of a long run's log, and seldom read."""

    _text: msgspec.Raw

    def __init__(self, text: msgspec.Raw) -> None:
        self._text = text

    @property
    def status(self) -> Status:
        return self._parsed.status

    @property
    def circuits(self) -> tuple[CircuitHealth, ...]:
        return self._parsed.circuits

    @property
    def _parsed(self) -> Health:
        return _parse_health(bytes(self._text))

    def __eq__(self, other: object) -> bool:
        return self._parsed == other

    def __hash__(self) -> int:
        return hash(self._parsed)


@functools.lru_cache(maxsize=1)
def _parse_health(text: bytes) -> Health:
    try:
        return _HEALTH.validate_json(text)
    except ValidationError:
        raise RigappError("The health of a step is damaged in the run's log. Copy the run again.") from None
