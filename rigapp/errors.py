"""Failures that a user can act on."""

from analysis.errors import AnalysisError
from drivers.errors import DeviceError as DeviceError


class RigappError(Exception):
    """A file, a setting or the bench is not as needed. The message gives the cause and the remedy."""


EXPLAINED = (RigappError, AnalysisError, DeviceError, OSError)
"""The errors whose message can be shown to a user as it is."""


def explain(error: BaseException) -> str:
    """The cause and the remedy, for any error."""
    if isinstance(error, OSError) and error.filename and error.strerror and not error.filename2:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, EXPLAINED):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Use a shorter span or fewer channels."
    return f"This is a fault in rigapp ({type(error).__name__}: {error}). Please report it with its details."
