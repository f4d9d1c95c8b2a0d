"""The one error that analysis raises."""


class AnalysisError(ValueError):
    """The data or the options cannot be analysed. The message gives the cause and the remedy."""
