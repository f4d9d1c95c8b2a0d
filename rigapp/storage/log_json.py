"""The log and its entries as JSON. These are slow to build, so they stand apart from the log itself."""

from pydantic import TypeAdapter

from rigapp.model.log import Event, RunLog, Take

LOG, TAKE, EVENT = TypeAdapter(RunLog), TypeAdapter(Take), TypeAdapter(Event)
