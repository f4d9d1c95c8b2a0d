"""The table of link inference methods, which the command line, the window and the report read.

It imports no numerical library. A method is one entry here and one module with the function
`infer(signals: Signals, options, progress: Progress) -> Inference`. Its options are a frozen dataclass whose
fields all have a default and a `metadata["help"]`. A method with a limit on the channels also has the
function `check_size(shape, excerpts, rate_hz, options)`, which raises before any work is done.
"""

from dataclasses import dataclass

from analysis.links.baselines.options import BaselineOptions
from analysis.links.granger.options import GrangerOptions
from analysis.links.similarity.options import CcOptions, MiopOptions, MiOptions


@dataclass(frozen=True)
class NoOptions:
    """For a method that takes every setting from the data."""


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
_RAO = (
    "C. R. Rao, Large sample tests of statistical hypotheses concerning several parameters with applications "
    "to problems of estimation, Proc. Camb. Phil. Soc. 44, 50 (1948)"
)
_GRANGER = (
    "C. W. J. Granger, Investigating causal relations by econometric models and cross-spectral methods, "
    "Econometrica 37, 424 (1969)"
)
_BRUNTON = (
    "S. L. Brunton, J. L. Proctor and J. N. Kutz, Discovering governing equations from data by sparse "
    "identification of nonlinear dynamical systems, Proc. Natl. Acad. Sci. USA 113, 3932 (2016)"
)
_EFRON = "B. Efron, Microarrays, empirical Bayes and the two-groups model, Statist. Sci. 23, 1 (2008)"
_BENJAMINI = (
    "Y. Benjamini and Y. Hochberg, Controlling the false discovery rate, J. R. Stat. Soc. B 57, 289 (1995)"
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
            options=NoOptions,
            module="analysis.links.auto",
        ),
        Method(
            name="circuit",
            summary="Fit of the circuit's own equation",
            description="Eliminating two variables from the equations of the piecewise-linear Rössler "
            "circuit (Carroll 1995) leaves a linear recurrence among successive samples of x or y while the "
            "diode is shut. It was fitted to those stretches of each circuit by generalised least squares, "
            "with the other circuits' signals and any recorded drives as inputs, allowing for measurement "
            "and dynamical noise, an anti-alias filter, channel skew and ghosting. The recorded and the "
            "coupled variable were chosen from the data. Each input's coefficient is a link's strength. With "
            "more than 16 circuits, pairs that showed nothing in a score test (Rao 1948) were not fitted "
            "further. Pairs whose strength exceeded five standard errors were taken as linked.",
            citations=(_CARROLL, _RAO),
            options=NoOptions,
            module="analysis.links.circuit.method",
        ),
        Method(
            name="granger",
            summary="Model-free: nonlinear Granger causality by sparse regression",
            description="Each channel was predicted from a polynomial in its own past and from the past of "
            "all other channels, a nonlinear form of the test of Granger (1969), with long lags, squares and "
            "products added where they correlated with the residuals. Where it predicted better, a sparse "
            "first-order differential equation in all channels was used instead (Brunton et al. 2016). "
            "Outliers were winsorised, and trends, steady tones, crosstalk and a common input allowed for. "
            "Effects within one sample were measured as partial correlations of the residuals. Links were "
            "selected by their posterior probability in an empirical Bayes two-groups model (Efron 2008) "
            "that allows for indirect paths.",
            citations=(_GRANGER, _BRUNTON, _EFRON),
            options=GrangerOptions,
            module="analysis.links.granger.method",
        ),
        Method(
            name="var",
            summary="Baseline: linear Granger causality",
            description="A vector autoregression was fitted by least squares, its order chosen by the "
            "Bayesian information criterion. Each channel's lags were tested by an F test (Granger 1969), "
            "with Bonferroni's correction.",
            citations=(_GRANGER,),
            options=BaselineOptions,
            module="analysis.links.baselines.var",
        ),
        Method(
            name="partial",
            summary="Baseline: partial correlation",
            description="The partial correlations of the channels' first-order autoregressive residuals were "
            "tested by Fisher's z, with Bartlett's allowance for their autocorrelation, at a set false "
            "discovery rate (Benjamini and Hochberg 1995).",
            citations=(_BENJAMINI,),
            options=BaselineOptions,
            module="analysis.links.baselines.partial",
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
