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


@dataclass(frozen=True, kw_only=True)
class Method:
    name: str
    summary: str
    description: str
    """What the code does, in sentences fit for the methods paragraph of a paper."""
    citations: tuple[str, ...] = ()
    """The works that `description` names."""
    options: type
    module: str
    functional: bool = False
    """True where the result is a network of similar signals, and not one of direct links."""


_TIRABASSI = (
    "G. Tirabassi, R. Sevilla-Escoboza, J. M. Buldú and C. Masoller, Inferring the connectivity of coupled "
    "oscillators from time-series statistical similarity analysis, Sci. Rep. 5, 10829 (2015)"
)
_BANDT = "C. Bandt and B. Pompe, Permutation entropy, Phys. Rev. Lett. 88, 174102 (2002)"
_CARROLL = (
    "T. L. Carroll, A simple circuit for demonstrating regular and synchronized chaos, "
    "Am. J. Phys. 63, 377 (1995)"
)
_GRANGER = (
    "C. W. J. Granger, Investigating causal relations by econometric models and cross-spectral methods, "
    "Econometrica 37, 424 (1969)"
)


def _similarity(name: str, summary: str, measure: str, options: type, *citations: str) -> Method:
    return Method(
        name=name,
        summary=summary,
        description=f"Each pair of signals was compared by {measure}, averaged over windows and maximised "
        "over lags, as in Tirabassi et al. (2015). Pairs above a threshold were taken as linked. This is a "
        "functional network: it does not tell a direct link from a path.",
        citations=(_TIRABASSI, *citations),
        options=options,
        module="analysis.links.similarity.method",
        functional=True,
    )


METHODS = {
    method.name: method
    for method in (
        Method(
            name="auto",
            summary="The circuit fit where its model holds, otherwise Granger",
            description="The circuit's equation was fitted where it described the signals. "
            "Otherwise the model-free method was used.",
            options=AutoOptions,
            module="analysis.links.auto",
        ),
        Method(
            name="circuit",
            summary="Fit of the circuit's own equation",
            description="Eliminating y and z from the equations of the piecewise-linear Rössler circuit "
            "(Carroll 1995) leaves a linear recurrence among four successive samples of x while the diode is "
            "shut. It was fitted to those stretches of each circuit by generalised least squares, with the "
            "other circuits' signals as inputs, allowing for measurement and dynamical noise, channel skew "
            "and ghosting. Each input's coefficient is a link's strength. Pairs whose strength exceeded five "
            "standard errors were taken as linked.",
            citations=(_CARROLL,),
            options=CircuitOptions,
            module="analysis.links.circuit.method",
        ),
        Method(
            name="granger",
            summary="Conditional Granger causality",
            description="Each channel was predicted from a polynomial in its own delayed values and from "
            "delayed values of all other channels, a nonlinear extension of the test of Granger (1969). "
            "Standard errors came from blocks of time, and were widened to allow for indirect paths.",
            citations=(_GRANGER,),
            options=GrangerOptions,
            module="analysis.links.granger.method",
        ),
        _similarity("cc", "Lagged cross-correlation", "the absolute cross-correlation", CcOptions),
        _similarity("mi", "Lagged mutual information", "the mutual information of binned values", MiOptions),
        _similarity(
            "miop",
            "Mutual information of ordinal patterns",
            "the mutual information of ordinal patterns (Bandt and Pompe 2002)",
            MiopOptions,
            _BANDT,
        ),
    )
}
