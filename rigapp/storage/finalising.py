"""Turn a journal into the HDF5 file. A normal end and a recovery both come here."""

import glob
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

from rigapp.errors import EXPLAINED, RigappError
from rigapp.storage import hdf5
from rigapp.storage.journal import journal_of, rename_durably
from rigapp.storage.opening import StoredRun, require_run
from rigapp.storage.ownership import owning

# A crash tears one record at most. Anything longer is damage, with good samples behind it.
_LONGEST_TORN_BYTES = 1_000_000
_READER_PATIENCE_S = 10.0


def finalise(path: Path) -> None:
    """Write and verify the HDF5 file, and only then remove the journal. The caller holds the run's lock."""
    journal = journal_of(path)
    if not journal.exists():
        return
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}.draft")
    try:
        # HDF5 can crash its process when the disk fills. A child that outlives us touches only its draft.
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, path.absolute(), draft.absolute()],
            capture_output=True,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        if child.returncode:
            cause = child.stderr.strip().splitlines()[-1:] or ["the writer crashed, as on a full disk"]
            raise OSError(cause[0])
        _take_place_of_journal(draft, path, damaged=int(child.stdout) > _LONGEST_TORN_BYTES)
    except OSError as error:
        raise RigappError(
            f"{path} could not be written: {error}. The data are safe in {journal}, and the run opens under "
            f"its own name. Mend the cause, and run `rigapp finalise {path}`."
        ) from None
    finally:
        for stale in path.parent.glob(f"{glob.escape(path.name)}.{'[0-9a-f]' * 8}.draft"):
            with suppress(OSError):
                stale.unlink()


def finalise_interrupted(run: Path) -> Path:
    """Finalise a run that nobody is writing, and return its name."""
    path = require_run(run)
    with owning(path):
        finalise(path)
    return path


def _take_place_of_journal(draft: Path, path: Path, *, damaged: bool) -> None:
    journal = journal_of(path)
    deadline_s = time.monotonic() + _READER_PATIENCE_S
    while True:
        try:
            if draft.exists():
                rename_durably(draft, path)
            if damaged:
                journal.rename(journal.with_name(f"{journal.name}.{draft.suffixes[-2][1:]}.damaged"))
            journal.unlink(missing_ok=True)
            return
        except PermissionError:
            # Windows will not replace or remove a file that a reader has open.
            if time.monotonic() > deadline_s:
                raise
            time.sleep(0.05)


def _write_draft(path: Path, draft: Path) -> None:
    run = StoredRun(path)
    hdf5.write(draft, run.log, run.counts)
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    if not hdf5.holds_same(draft, run.log, run.counts):
        raise OSError("it read back differently from what was written")
    print(run.unread_bytes)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        _write_draft(Path(sys.argv[1]), Path(sys.argv[2]))
    except EXPLAINED as error:
        sys.exit(" ".join(str(error).split()))
