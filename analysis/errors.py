"""The one error that analysis raises, and the limit past which it does so at once."""

MAX_CHANNELS = 1024


class AnalysisError(ValueError):
    """The data or the options cannot be analysed. The message gives the cause and the remedy."""
