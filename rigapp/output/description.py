"""Text for a terminal: what a recording holds, as `rigapp info` gives it, and the result of any study."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rigapp.model.recording import Recording
from rigapp.output.command_line import command_line
from rigapp.studies.wording import aligned, counted, title_line

if TYPE_CHECKING:
    from rigapp.model.log import Event, RunLog
    from rigapp.studies.results import Result


def result_lines(result: "Result") -> Iterator[str]:
    shown = result.in_words()
    yield title_line(result.path, result.simulated)
    yield from (*shown.warnings, shown.headline, *shown.sentences)
    for table in shown.tables:
        if not table.detail:
            yield from ("", *aligned(table.header, table.rows))
    yield from shown.notes


def document(recording: Recording) -> dict[str, Any]:
    steps = [
        {
            "tap": step.tap,
            "coupling": step.coupling,
            "settings": step.settings,
            "doubt": step.doubt,
            "samples": step.samples,
        }
        for step in recording.steps
    ]
    found: dict[str, Any] = {
        "file": str(recording.path),
        "channels": recording.channels,
        "rate_hz": recording.rate_hz,
        "rate_assumption": recording.rate_assumption,
        "complete": recording.complete,
        "simulated": recording.simulated,
        "units": recording.units,
        "steps": steps,
    }
    if log := recording.log:
        found |= {
            "started": log.started.isoformat(),
            "ending": _ending(recording, log),
            "planned_steps": len(log.taps),
            "gaps": [_event(event) for event in log.of_kind("gap")],
            "notes": [_event(event) for event in log.of_kind("note")],
            "events": [_event(event) for event in log.of_kind("seam", "pause", "supply", "warning")],
        }
        found["steps"] = [
            step
            | {"health": take.health and {"status": take.health.status, "summary": take.health.summary()}}
            for step, take in zip(steps, log.steps, strict=True)
        ]
    return found


def _event(event: "Event") -> dict[str, str]:
    return {"kind": event.kind, "time": event.time.isoformat(), "text": event.text}


def _ending(recording: Recording, log: "RunLog") -> dict[str, str]:
    from rigapp.storage.ownership import is_being_written

    if log.ending:
        return _event(log.ending)
    if is_being_written(recording.path):
        return {"kind": "running", "text": "It is being recorded now."}
    remedy = "" if log.plan.free else f" Go on with: {command_line('sweep', resume=recording.path)}"
    return {
        "kind": "interrupted",
        "text": f"It stopped without a word, as in a crash or a power cut.{remedy}",
    }


def lines(recording: Recording) -> Iterator[str]:
    found = document(recording)
    seconds = sum(step.samples for step in recording.steps) / recording.rate_hz
    planned = f" of {found['planned_steps']} planned" if recording.log and not recording.complete else ""
    yield title_line(recording.path, recording.simulated)
    yield f"{counted(len(recording.channels), 'channel')}: {', '.join(recording.channels)}"
    steps = counted(len(recording.steps), "step") + planned
    yield f"{steps} at {recording.rate_hz:.10g} Hz, {seconds:.6g} s in all"
    if recording.rate_assumption:
        yield f"The rate is assumed. {recording.rate_assumption}"
    if recording.log:
        yield f"Started {recording.log.started:%Y-%m-%d %H:%M:%S %z}"
        yield f"{found['ending']['kind'].capitalize()}. {found['ending']['text']}".strip()
        yield f"{counted(len(found['gaps']), 'gap')}, {counted(len(found['notes']), 'note')}"
        for event in recording.log.of_kind("gap", "note", "seam", "pause", "warning"):
            yield f"  {event.time:%H:%M:%S} {event.kind}: {event.text}"
    elif not recording.complete:
        yield "It is not complete."
    if recording.steps:
        yield ""
        others = sorted({name for step in recording.steps for name in step.settings} - {"coupling"})
        rows = [
            [
                number,
                step["tap"],
                step["coupling"],
                *map(step["settings"].get, others),
                step["samples"],
                *_health(step),
            ]
            for number, step in enumerate(found["steps"], 1)
        ]
        yield from aligned(["step", "tap", "coupling", *others, "samples", "health"][: len(rows[0])], rows)
    for number, step in enumerate(recording.steps, 1):
        if step.doubt:
            yield f"The label of step {number} is in doubt. {step.doubt}"


def _health(step: dict[str, Any]) -> list[str | None]:
    return [step["health"] and step["health"]["summary"]] if "health" in step else []
