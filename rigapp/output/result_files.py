"""Save the result of any study: one of its figures, or a file that is particular to it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, wraps
from os import PathLike
from pathlib import Path
from typing import Any

from rigapp.errors import RigappError
from rigapp.output.network_files import NETWORK_WRITERS, hypergraph_writers
from rigapp.output.own_files import replacing_own
from rigapp.studies import interaction_types
from rigapp.studies.interaction_types import InteractionStudy
from rigapp.studies.network_results import NetworkStudy
from rigapp.studies.presentation import Presentation
from rigapp.studies.results import Result


def save(
    result: Result | Presentation,
    path: str | PathLike[str],
    *,
    figure: str | None = None,
    step: int | None = None,
    against: Sequence[str] = (),
    **style: Any,
) -> None:
    """Write the file that the suffix names. Only a file that rigapp wrote, unchanged since, is replaced.

    .pdf, .svg and .png take the `figure` of that name, by default the first, and .csv its numbers. Without a
    `figure`, a network or hypergraph goes to .csv, .graphml, .hif or .json. `step` and `against` are those of
    `Result.present`. `style` is `width_mm`, `font_pt`, `log_x` and `log_y`.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    writers = _own_writers(result, step) if isinstance(result, Result) and not figure else {}
    check_suffix(path, writers)
    if suffix in writers:
        write = writers[suffix]
    else:
        from rigapp.output.figures import Style, render

        shown = result.present(step=step, against=against) if isinstance(result, Result) else result
        figures = {each.name: each for each in sorted(shown.figures, key=lambda each: each.detail)}
        if (name := figure or next(iter(figures), "")) not in figures:
            raise RigappError(
                f"There is no figure {name!r} of this result. It has: {', '.join(figures) or 'none'}."
            )
        content = render(figures[name], [suffix], Style(**style))[suffix]
        write = partial(_write, content)
    with replacing_own(path) as draft:
        write(draft)


def check_suffix(path: Path, own: Iterable[str] = ()) -> None:
    """Refuse a name that ends neither as the file of a figure nor in one of the result's `own` suffixes."""
    if path.suffix.lower() not in (suffixes := dict.fromkeys([*own, ".pdf", ".svg", ".png", ".csv"])):
        raise RigappError(f"{path.name} names no format for this result. End it in {', '.join(suffixes)}.")


def _write(content: bytes, path: Path) -> None:
    path.write_bytes(content)


def _own_writers(result: Result, step: int | None) -> dict[str, Callable[[Path], None]]:
    if isinstance(result, NetworkStudy):
        return {suffix: partial(write, result) for suffix, write in NETWORK_WRITERS.items()}
    if isinstance(result, InteractionStudy):
        return hypergraph_writers(result, result.step_at(step))
    return result.files()


@dataclass(frozen=True, kw_only=True)
class Hypergraphs(InteractionStudy):
    """What `rigapp.interactions` returns: the study, with the means to write it."""

    def save(self, path: str | PathLike[str], step: int | None = None) -> None:
        """Write the couplings of `steps[step]`, by default `richest_step`, as `rigapp.save` does."""
        save(self, path, step=None if step is None else self.steps[step].position)


@wraps(interaction_types.interactions)
def interactions(*arguments: Any, **keywords: Any) -> Hypergraphs:
    return Hypergraphs(**vars(interaction_types.interactions(*arguments, **keywords)))
