"""The table of link inference methods, which the command line, the window and the report read.

It imports no numerical library. A method is one entry here and one module with the function
`infer(signals: Signals, options, progress: Progress) -> Inference`. Its options are a frozen dataclass whose
fields all have a default and a `metadata["help"]`.
"""

from dataclasses import dataclass

from analysis.links.circuit.options import CircuitOptions
from analysis.links.granger.options import GrangerOptions
from analysis.links.similarity.options import CcOptions, MiopOptions, MiOptions


@dataclass(frozen=True)
class AutoOptions:
    """`auto` takes every setting from the data."""


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    options: type
    module: str
    functional: bool = False
    """True where the result is a network of similar signals, and not one of direct links."""


METHODS = {
    method.name: method
    for method in (
        Method(
            "auto",
            "The circuit fit where its model holds, otherwise Granger",
            AutoOptions,
            "analysis.links.auto",
        ),
        Method(
            "circuit", "Fit of the circuit's own equation", CircuitOptions, "analysis.links.circuit.method"
        ),
        Method("granger", "Conditional Granger causality", GrangerOptions, "analysis.links.granger.method"),
        Method("cc", "Lagged cross-correlation", CcOptions, "analysis.links.similarity.method", True),
        Method("mi", "Lagged mutual information", MiOptions, "analysis.links.similarity.method", True),
        Method(
            "miop",
            "Mutual information of ordinal patterns",
            MiopOptions,
            "analysis.links.similarity.method",
            True,
        ),
    )
}
