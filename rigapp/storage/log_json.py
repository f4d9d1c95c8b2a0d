"""The log and its entries as JSON. These are slow to build, so they stand apart from the log itself."""

import json

from pydantic import TypeAdapter

from rigapp.model.log import Event, RunLog, Take

LOG, TAKE, EVENT = TypeAdapter(RunLog), TypeAdapter(Take), TypeAdapter(Event)


def parse_log(text: bytes) -> RunLog:
    """Each take is built as it is read. A tree of the whole text would take five times their memory."""
    return LOG.validate_python(
        json.loads(
            text, object_hook=lambda keys: TAKE.validate_python(keys) if "first_sample" in keys else keys
        )
    )
