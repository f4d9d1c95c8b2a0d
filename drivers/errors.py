"""What can go wrong with a device, sorted by what the caller can do about it."""


class DeviceError(Exception):
    """A device refused or failed. The message gives the cause and the remedy."""


class OverrunError(DeviceError):
    """Samples were lost. The card is still there, and its analog task can be started again."""


class DeviceLostError(DeviceError):
    """The card went away or stopped delivering. It may come back, with its lines in an unknown state."""
