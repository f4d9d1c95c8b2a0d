"""The open recording, less what the user leaves out of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from rigapp.errors import RigappError
from rigapp.formats.options import ReadOptions, WiringOptions
from rigapp.formats.selection import Selection, select
from rigapp.model.recording import Recording
from rigapp.model.scope import Scope, Span
from rigapp.output.command_line import command_line


@dataclass(frozen=True, kw_only=True, eq=False)
class OpenRecording:
    path: Path
    reading: ReadOptions
    whole: Recording
    """As it was read, with the wiring of `truth_path` if there is one."""
    truth_path: Path | None = None
    truth_options: WiringOptions = field(default_factory=WiringOptions)
    left_out: frozenset[int] = frozenset()
    """Positions in `whole.channels`."""
    spans: tuple[Span, ...] = ()

    @cached_property
    def recording(self) -> Recording:
        """What the studies are given."""
        if len(self._kept) < 2:
            raise RigappError(f"This needs at least two channels, but there is {len(self._kept) or 'none'}.")
        return select(self.whole, ReadOptions(channels=self._kept)) if self.left_out else self.whole

    def with_choices_of(self, earlier: "OpenRecording") -> "OpenRecording":
        """Carry over what was left out and the wiring, if this is the same file read in the same way."""
        if (self.path, self.reading, self.whole.channels) != (
            earlier.path,
            earlier.reading,
            earlier.whole.channels,
        ):
            return self
        whole = replace(self.whole, wiring=earlier.whole.wiring) if earlier.truth_path else self.whole
        return replace(earlier, whole=whole)

    def scope(self, step: int | None = None) -> Scope:
        return Scope(steps=None if step is None else (step,), leave_out=self.spans)

    def command(self, name: str, step: int | None = None, **options: object) -> str:
        """The command that studies one step, or all, of the same channels and spans."""
        return command_line(name, self.path, reading=self.reading_of_kept, scope=self.scope(step), **options)

    @property
    def truth_keywords(self) -> dict[str, Any]:
        """As the command line names them."""
        options = self.truth_options
        return {
            "truth": self.truth_path,
            "first_node": options.first_node,
            "truth_sheet": options.sheet,
            "truth_layout": options.layout,
            "directed": options.directed or None,
            "undirected": options.directed is False or None,
        }

    @property
    def reading_of_kept(self) -> ReadOptions:
        if not self.left_out:
            return self.reading
        in_file = self.whole.all_channels if isinstance(self.whole, Selection) else self.whole.channels
        # --channels parts names at commas, so such a name goes by its position.
        words = [str(in_file.index(name) + 1) if "," in name else name for name in self._kept]
        return replace(self.reading, channels=words)

    @property
    def _kept(self) -> list[str]:
        return [name for k, name in enumerate(self.whole.channels) if k not in self.left_out]


def open_recording(path: Path, reading: ReadOptions) -> OpenRecording:
    from rigapp.formats.loading import load

    recording = load(path, **vars(reading))
    if not recording.steps:
        raise RigappError(f"{path} has no finished step yet. Open it again when it has one.")
    return OpenRecording(path=path, reading=reading, whole=recording)
