"""Turn a journal into the HDF5 file. A normal end and a recovery both come here."""

import json
import re
import shutil
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import oslex

from rigapp.errors import EXPLAINED, RigappError, explain
from rigapp.storage import hdf5
from rigapp.storage.journal import journal_of
from rigapp.storage.opening import StoredRun, require_earlier_takes, require_run
from rigapp.storage.ownership import owning
from rigapp.storage.safe_write import despite_readers, drafting, remove_drafts

# A second Ctrl-C must not reach the child, so it gets a session of its own, or on Windows a hidden console.
# A process group there would not do: Ctrl-Break reaches every group on a console.
_OWN_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def finalise(path: Path) -> Path | None:
    """Write and verify the HDF5 file, and only then remove the journal. The caller holds the run's lock.

    Return the file that keeps whatever could not be recovered, if there was any.
    """
    journal = journal_of(path)
    if not journal.exists():
        return None
    require_earlier_takes(path)
    try:
        remove_drafts(path)
        remove_drafts(journal)
        with drafting(path, replace=True) as draft:
            unrecovered_from = _write_in_child(path, draft)
        return _retire(journal, unrecovered_from)
    except OSError as error:
        raise RigappError(
            f"{path} could not be written: {explain(error).rstrip('.')}. {journal} is unchanged, and the "
            f"run opens under its own name. Mend the cause, and run "
            f"`rigapp finalise {oslex.quote(str(path))}`."
        ) from None


def finalise_interrupted(run: Path) -> str:
    """Finalise a run that nobody is writing, and say what came of it."""
    path = require_run(run)
    with owning(path):
        kept = finalise(path)
    return "\n".join([f"{path} is a plain HDF5 file.", *losses(path, kept)])


def losses(path: Path, kept: Path | None) -> list[str]:
    """What to say of a run that `finalise` could not recover whole."""
    if kept is None:
        return []
    gaps = [event.text for event in hdf5.read_log(path).of_kind("gap")]
    return [*gaps, f"What could not be recovered is kept in {kept}."]


def _write_in_child(path: Path, draft: Path) -> int | None:
    # HDF5 can crash its process when the disk fills. A child that outlives us touches only its draft.
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__, path.absolute(), draft.absolute()],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        start_new_session=True,
        creationflags=_OWN_CONSOLE,
    )
    if child.returncode:
        # HDF5 puts the system's own words among lines of addresses and offsets.
        causes = re.findall(r"error message = '(.*?)'", child.stderr) or child.stderr.strip().splitlines()
        raise OSError(causes[-1].rstrip(".") if causes else "the writer crashed, as on a full disk")
    unrecovered_from: int | None = json.loads(child.stdout)
    return unrecovered_from


def _retire(journal: Path, unrecovered_from: int | None) -> Path | None:
    """Remove the journal, but keep all of a damaged one, and the end of one whose last record is torn."""
    kept = journal.with_name(f"{journal.name}.{uuid.uuid4().hex[:8]}.damaged")
    if unrecovered_from == 0:
        despite_readers(journal, lambda: journal.rename(kept))
        return kept
    if unrecovered_from:
        with drafting(kept, replace=False) as draft, draft.open("wb") as end, journal.open("rb") as whole:
            whole.seek(unrecovered_from)
            shutil.copyfileobj(whole, end)
    despite_readers(journal, journal.unlink)
    return kept if unrecovered_from else None


def _write_draft(path: Path, draft: Path) -> int | None:
    """Return where the bytes of the journal begin that could not be recovered."""
    run = StoredRun(path)
    hdf5.write(draft, run.log, run.counts)
    if not hdf5.holds_same(draft, run.log, run.counts):
        raise OSError("it read back differently from what was written")
    return run.unrecovered_from


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        print(json.dumps(_write_draft(Path(sys.argv[1]), Path(sys.argv[2]))))
    except EXPLAINED as error:
        sys.exit(" ".join(str(error).split()))
