"""Options that several commands share, and that reach each of them as one value."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer

from rigapp.errors import RigappError

Command = Callable[..., None]


def option(
    kind: object, flag: str, metavar: str | None, text: str, default: object = None
) -> tuple[Any, Any]:
    """Return an entry for `option_group`: the annotation that typer reads, and the default."""
    return Annotated[kind, typer.Option(flag, metavar=metavar, help=text, show_default=False)], default


def option_group(
    name: str, options: Mapping[str, tuple[Any, Any]], build: Callable[..., object]
) -> Callable[[Command], Command]:
    """Give a command `options` in place of its keyword-only parameter `name`, which gets `build(**them)`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_options(**arguments: Any) -> None:
            try:
                group = build(**{each: arguments.pop(each) for each in options})
            except RigappError as error:
                raise typer.BadParameter(str(error)) from None
            command(**arguments, **{name: group})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != name]
        added = [
            inspect.Parameter(each, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
            for each, (kind, default) in options.items()
        ]
        with_options.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        with_options.__annotations__ = {p.name: p.annotation for p in (*own, *added)}
        return with_options

    return decorate
