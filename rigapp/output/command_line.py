"""The command line that repeats an analysis made in the window or in Python."""

import dataclasses
from pathlib import Path

from rigapp.formats.options import ReadOptions
from rigapp.model.scope import WHOLE, Scope, step_ranges


def flag(name: str) -> str:
    """The flag of a keyword, which leaves out its unit: `window_s` is --window."""
    return "--" + name.removesuffix("_s").removesuffix("_hz").replace("_", "-")


def command_line(
    command: str,
    *files: Path,
    reading: ReadOptions | None = None,
    scope: Scope = WHOLE,
    **options: object,
) -> str:
    """Return `rigapp COMMAND FILE...`, quoted for this system's shell.

    `options` are the keywords of the Python call, such as `method`. `truth` is the path of a wiring file.
    """
    import oslex

    words = ["rigapp", command, *(str(f.absolute() if str(f).startswith("-") else f) for f in files)]
    read = {name: value for name, value in dataclasses.asdict(reading or ReadOptions()).items() if value}
    steps = None if scope.steps is None else step_ranges(scope.steps)
    for name, value in (options | read | {"steps": steps, "block_s": scope.block_s}).items():
        words += _words(name, value)
    for span in scope.leave_out:
        words += _words("leave_out", span)
    return oslex.join(words)


def _words(name: str, value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    return [flag(name), ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)]
