"""Write a recording's signals, or its network, to a file that other programs read."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.signals.sampling import Progress, no_progress
from rigapp.errors import RigappError
from rigapp.formats import signal_writers
from rigapp.formats.errors import FileError
from rigapp.model.recording import Recording
from rigapp.output.network_files import NETWORK_WRITERS
from rigapp.storage.safe_write import drafting

if TYPE_CHECKING:
    from rigapp.studies.network_results import NetworkStudy


def export(
    source: "Recording | NetworkStudy",
    path: str | os.PathLike[str],
    *,
    network: bool = False,
    steps: Sequence[int] | None = None,
    progress: Progress = no_progress,
) -> Path:
    """Write a new file in the format that its suffix names. An existing file is never replaced.

    A recording gives its signals to .csv, .npz, .mat, .h5 and .tdms, and the network that `rigapp.infer`
    finds to .graphml, .hif and .json, or with `network` to .csv. The result of `rigapp.infer` gives its own
    network. `steps` keeps only those steps of a recording, counted from 0.
    """
    path = Path(path)
    as_network = is_network_format(path, network=network or not isinstance(source, Recording))
    refuse_taken_name(path)
    if isinstance(source, Recording):
        source = only_steps(source, steps)
    try:
        with drafting(path, replace=False) as draft:
            if not isinstance(source, Recording):
                NETWORK_WRITERS[path.suffix.lower()](source, draft)
            elif as_network:
                from rigapp.studies.networks import infer

                NETWORK_WRITERS[path.suffix.lower()](infer(source, progress=progress), draft)
            else:
                signal_writers.WRITERS[path.suffix.lower()](source, draft, progress)
    except OSError as error:
        raise FileError(f"{path} cannot be written: {error.strerror or error}.") from error
    return path


def is_network_format(path: Path, *, network: bool = False) -> bool:
    """Return whether an export to this path is of a network, or say why there can be none."""
    suffix = path.suffix.lower()
    signals, networks = signal_writers.WRITERS, NETWORK_WRITERS
    if suffix not in (networks if network else signals | networks):
        raise RigappError(
            f"{path.name} names no format for {'a network' if network else 'an export'}. Signals go to "
            f"{', '.join(signals)}, and networks to {', '.join(networks)}."
        )
    return network or suffix not in signals


def refuse_taken_name(path: Path) -> None:
    """A run that is being recorded has so far only a journal, but its name is taken all the same."""
    if os.path.lexists(path) or path.with_name(f"{path.name}.journal").exists():
        raise RigappError(f"{path} exists, and is never overwritten. Give another name, or delete it first.")
    if not path.parent.is_dir():
        raise RigappError(f"There is no folder {path.parent}. Make it, or give another name.")


def only_steps(recording: Recording, steps: Sequence[int] | None) -> Recording:
    count = len(recording.steps)
    if not count:
        raise RigappError(f"{recording.path} has no finished step yet, so there is nothing to export.")
    if steps is None:
        return recording
    if not steps or not all(0 <= step < count for step in steps):
        raise RigappError(f"{recording.path} has {count} steps. Choose among them.")
    return replace(recording, steps=[recording.steps[step] for step in steps])
