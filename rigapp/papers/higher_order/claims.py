"""Each number that the paper states, beside ours. Values that stand in a row agree if all are near."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

from analysis.higher_order.statistics import score_couplings
from analysis.models.couplings import candidates
from rigapp.papers.account import Comparison, compare
from rigapp.papers.higher_order import published
from rigapp.papers.higher_order.cases import COMPARED, CYCLES, DENSITIES, STRENGTHS, Findings
from rigapp.papers.higher_order.published import KINDS, METHODS
from rigapp.papers.higher_order.realisations import DEFAULT, PROPOSED, Network, Trial

Near = Callable[[float, float], bool]

NEAR = (
    "Values agree within 0.05 for r and MCC, 10 points in Table 1, 15 % plus 0.6 points in Table 2, and a "
    "factor of 2 for false couplings and squared errors (plus one coupling in Fig. 2)."
)

_SYNCHRONISED = 0.7


def type_percent(trials: Sequence[Trial], kind: str, method: str) -> float:
    """The paper's methods are judged by their Z-test, and the default by its own verdict."""
    found = [each.found[method] for each in trials]
    return 100 * fmean((each.type if method == DEFAULT else each.dominant) == kind for each in found)


def density_percent(networks: Sequence[Network], three_body: int) -> float:
    counts = [len(each.three_body if three_body else each.pairwise) for each in networks]
    return 100 * fmean(counts) / candidates(networks[0].oscillators)[three_body]


def squared_error(trials: Sequence[Trial], method: str) -> float:
    return fmean(each.score(method).mean_squared_error for each in trials)


def comparisons(findings: Findings) -> list[Comparison]:
    orders = [fmean(fmean(each.order) for each in findings.dynamics[kind]) for kind in KINDS]
    networks = len(findings.dynamics[KINDS[0]])
    return [
        _row(
            "Fig. 1: mean order parameter (pairwise, three-body, mixture)",
            published.FIG1_MEAN_ORDER,
            orders,
            _within(0.05),
            why=f"The paper shows one network of each type, and ours is the mean of {networks}.",
        ),
        *_sparse(findings),
        *(row for table in (_table1, _table2) for kind in KINDS for row in table(findings, kind)),
        *_scans(findings),
        *(row for table in (_table3, _table4) for kind in KINDS for row in table(findings, kind)),
        *_large(findings),
    ]


def _within(distance: float) -> Near:
    return lambda stated, ours: abs(stated - ours) <= distance


def _alike(stated: float, ours: float, *, factor: float, slack: float = 0.0) -> bool:
    return stated / factor - slack <= ours <= stated * factor + slack


def _row(
    quantity: str,
    stated: Sequence[float],
    ours: Sequence[float],
    near: Near,
    default: Sequence[float] = (),
    why: str = "",
) -> Comparison:
    holds = map(near, stated, ours)
    return compare(quantity, _listed(stated), _listed(ours), *holds, default=_listed(default), why=why)


def _listed(values: Sequence[float]) -> str:
    return ", ".join(f"{value:.3g}" for value in values)


def _synchrony_note(trials: Sequence[Trial]) -> str:
    count = sum(each.synchrony > _SYNCHRONISED for each in trials)
    note = f"{count} of our {len(trials)} networks synchronise (r > {_SYNCHRONISED}), which hides couplings."
    return note if count else ""


def _sparse(findings: Findings) -> list[Comparison]:
    trials = findings.of("sparse pairwise")

    def false(method: str) -> list[float]:
        return [fmean(each.scores(method)[kind].false for each in trials) for kind in (0, 1)]

    return [
        _row(
            f"Fig. 2: false pairwise and three-body couplings in the pairwise network, by {method}",
            stated,
            false(method),
            partial(_alike, factor=2, slack=1),
            false(DEFAULT) if method == PROPOSED else (),
            f"The paper shows one network, and ours is the mean of {len(trials)}.",
        )
        for method, stated in published.FIG2_FALSE.items()
    ]


def _table1(findings: Findings, kind: str) -> list[Comparison]:
    trials = findings.of("types", kind)
    return [
        _row(
            f"Table 1: type right in % of {kind} networks (proposed, LASSO, OLS, naive OLS)",
            published.TABLE1_PERCENT[kind],
            [type_percent(trials, kind, method) for method in METHODS],
            _within(10),
            [type_percent(trials, kind, DEFAULT)],
            f"The paper has {published.NETWORKS} networks. {_synchrony_note(trials)}"
            + " By design, the Z-test rejects 5 % of true mixtures." * (kind == "mixture"),
        )
    ]


def _table2(findings: Findings, kind: str) -> list[Comparison]:
    trials = findings.of("types", kind)
    few = len(trials) < published.NETWORKS
    return [
        _row(
            f"Table 2: q{2 + three_body} in % in {kind} networks (proposed, LASSO, OLS, naive OLS)",
            stated,
            [density_percent([each.found[method] for each in trials], three_body) for method in METHODS],
            partial(_alike, factor=1.15, slack=0.6),
            [density_percent([each.found[DEFAULT] for each in trials], three_body)],
            f"The paper has {published.NETWORKS} networks, and we have only {len(trials)}. " * few
            + _synchrony_note(trials),
        )
        for three_body, stated in enumerate(published.TABLE2_PERCENT[kind])
    ]


def _scans(findings: Findings) -> list[Comparison]:
    rows = []
    for stated, q, cycles, enough in (("above 0.8", 0.05, 50, True), ("under 0.8", 0.15, 100, False)):
        ours, default = (
            [findings.mcc(m, "cycles", kind, q, cycles) for kind in KINDS] for m in (PROPOSED, DEFAULT)
        )
        quantity = f"Fig. 3: MCC at q = {q} after {cycles} cycles (pairwise, three-body, mixture)"
        holds = [(value > 0.8) == enough for value in ours]
        rows.append(compare(quantity, stated, _listed(ours), *holds, default=_listed(default)))
    for figure, scan, values in (
        ("Fig. 3", "cycles", CYCLES[-1:]),
        ("Supplementary figure", "strength", STRENGTHS),
    ):
        points = [(scan, kind, q, value) for kind in KINDS for q in DENSITIES for value in values]
        best, best_by_default = (
            [
                all(findings.mcc(m, *point) >= findings.mcc(other, *point) for other in COMPARED)
                for point in points
            ]
            for m in (PROPOSED, DEFAULT)
        )
        rows.append(
            compare(
                f"{figure}: points {'of the longest time ' * (scan == 'cycles')}where no other method of the "
                "paper has a higher MCC",
                "all" if scan == "cycles" else "a broad range",
                f"{sum(best)} of {len(points)}",
                *(best if scan == "cycles" else [2 * sum(best) > len(points)]),
                default=f"{sum(best_by_default)} of {len(points)}",
                why="The text does not give the range of the axis.",
            )
        )
    return rows


def _table3(findings: Findings, kind: str) -> list[Comparison]:
    return [
        _row(
            f"Table 3: MCC in {kind} networks (proposed, LASSO, OLS)",
            published.TABLE3_MCC[kind],
            [findings.mcc(method, "lognormal", kind) for method in COMPARED],
            _within(0.05),
            [findings.mcc(DEFAULT, "lognormal", kind)],
            "The text gives no q, K or duration. " + _synchrony_note(findings.of("lognormal", kind)),
        )
    ]


def _table4(findings: Findings, kind: str) -> list[Comparison]:
    trials = findings.of("lognormal", kind)
    of_nothing = fmean(
        (pairs + triples).mean_squared_error
        for each in trials
        for pairs, triples in [
            score_couplings(Network(each.truth.oscillators, [], []), each.truth, each.units)
        ]
    )
    return [
        _row(
            f"Table 4: mean squared error of W in {kind} networks (proposed, LASSO, OLS)",
            published.TABLE4_MSE[kind],
            [squared_error(trials, method) for method in COMPARED],
            partial(_alike, factor=2),
            [squared_error(trials, DEFAULT)],
            f"The text gives neither q nor K, which set the scale of W. With ours, finding no coupling "
            f"would score {of_nothing:.2g}.",
        )
    ]


def _large(findings: Findings) -> list[Comparison]:
    trial, count = findings.large, findings.large.truth.oscillators
    why = "The paper shows one random network and we another, and the text gives no K."
    if count != published.FIG5_OSCILLATORS:
        why = f"A quick run has {count} oscillators for the paper's {published.FIG5_OSCILLATORS}."
    rows = []
    for words, field, stated, near in (
        ("false couplings", "false", published.FIG5_FALSE, partial(_alike, factor=2)),
        ("missed couplings", "missed", published.FIG5_MISSED, _within(1)),
        ("MCC", "mcc", published.FIG5_MCC, _within(0.05)),
        ("mean squared error of W", "mean_squared_error", published.FIG5_MSE, partial(_alike, factor=2)),
    ):
        ours, default = ([getattr(each, field) for each in trial.scores(m)] for m in (PROPOSED, DEFAULT))
        rows.append(_row(f"Fig. 5: {words} (pairwise, three-body)", stated, ours, near, default, why))
    return rows
