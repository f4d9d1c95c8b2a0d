"""The ways in which reading a file fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rigapp.errors import RigappError


class FileError(RigappError):
    """An error whose message already names the file."""


class MissingRateError(FileError):
    """The file can be read as soon as its sample rate is given."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Start the message of any error with the file that it is about."""
    try:
        yield
    except FileError:
        raise
    except RigappError as error:
        raise FileError(f"{path}: {error}") from None
    except FileNotFoundError:
        raise FileError(f"{path}: There is no such file. Check the name and the folder.") from None
    except OSError as error:
        raise FileError(f"{path}: It cannot be read: {error.strerror or error}.") from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Explain the failure of a format's library, which on a damaged file can be an error of any class."""
    try:
        yield
    except (RigappError, FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:
        raise RigappError(
            f"It cannot be read as {kind} ({str(error) or type(error).__name__}). It may be cut off or "
            "damaged: copy or save it again, or export it as CSV from the program that made it."
        ) from error
