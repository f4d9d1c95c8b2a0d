"""Failures that a user can act on."""

from analysis.errors import AnalysisError
from drivers.errors import DeviceError as DeviceError


class RigappError(Exception):
    """A file, a setting or the bench is not as needed. The message gives the cause and the remedy."""


EXPLAINED = (RigappError, AnalysisError, DeviceError, OSError)
"""The errors whose message can be shown to a user as it is."""
