"""The account of the 2025 study: its figures and tables, beside the numbers that it states."""

from collections.abc import Callable, Mapping, Sequence

from rigapp.papers.account import Account, Section
from rigapp.papers.higher_order import charts, claims, published
from rigapp.papers.higher_order.cases import CYCLES, DENSITIES, STRENGTHS, Findings, experiments
from rigapp.papers.higher_order.published import KINDS, METHODS
from rigapp.papers.higher_order.realisations import DEFAULT, NAMES, PROPOSED
from rigapp.papers.runner import Results
from rigapp.studies.presentation import Table
from rigapp.studies.wording import counted

__all__ = ["describe", "experiments"]

_QUICK_CUTS = (
    " This is a quick run. It has fewer networks, so its means are rough, and Fig. 5 has fewer than the "
    f"paper's {published.FIG5_OSCILLATORS} oscillators, with as many couplings into each. "
    "Nothing else is cut."
)


def describe(results: Results, quick: bool) -> Account:
    findings = Findings(results)
    scanned = findings.of("cycles", KINDS[0], DENSITIES[0], CYCLES[0])
    return Account(
        title="Pairwise or higher-order interactions?",
        text=[
            'After "Pairwise vs Higher-order interactions: Can we identify the interaction type in coupled '
            'oscillators from time series?" (2025). Its figures were not at hand, so the comparison is with '
            "the numbers that it states. All data are simulated, and nothing was tuned to match.",
            f"The tables are from {counted(len(findings.of('types', KINDS[0])), 'network')} of each type, "
            f"where the paper has {published.NETWORKS}, and each point of a scan is from {len(scanned)}. "
            f"Fig. 5 is one network of {findings.large.truth.oscillators} oscillators." + _QUICK_CUTS * quick,
            "What the text leaves out is as in its authors' scripts: frequencies of 1 ± 0.1, noise of 0.2, "
            "600 time units after 100 dropped, K2 = 0.1, K3 = 0.6, q = 0.1, and a mixture that keeps half of "
            "each kind. The ranges of the two scans are our choice.",
            claims.NEAR,
        ],
        comparisons=claims.comparisons(findings),
        sections=[
            Section(title="The dynamics look alike", charts=[charts.dynamics_chart(findings)]),
            Section(title="Sparse networks", charts=[charts.networks_chart(findings)]),
            Section(title="The type of interaction", tables=_type_tables(findings)),
            Section(
                title="Duration and strength",
                charts=[
                    charts.scan_chart(
                        findings, "cycles", CYCLES, "Cycles", "fig3-duration", "Fig. 3. MCC against duration."
                    ),
                    charts.scan_chart(
                        findings,
                        "strength",
                        STRENGTHS,
                        "K2 / 0.1 and K3 / 0.6",
                        "supplementary-strength",
                        "Supplementary figure. MCC against coupling strength.",
                    ),
                ],
            ),
            Section(
                title="Unequal weights",
                charts=[charts.weights_chart(findings)],
                tables=_weight_tables(findings),
            ),
            _large_section(findings),
        ],
    )


def _table(
    name: str, caption: str, stated: Mapping[str, Sequence[float]], ours: Callable[[str, str], float]
) -> Table:
    """One row for each key of `stated`, with our value and the paper's for each of its methods."""
    methods = METHODS[: len(next(iter(stated.values())))]
    return Table(
        name=name,
        caption=caption,
        header=[
            "Networks",
            *(f"{NAMES[m]}{whose}" for m in methods for whose in ("", ", paper")),
            NAMES[DEFAULT],
        ],
        rows=[
            [
                row,
                *(value for m, paper in zip(methods, values, strict=True) for value in (ours(row, m), paper)),
                ours(row, DEFAULT),
            ]
            for row, values in stated.items()
        ],
    )


def _type_tables(findings: Findings) -> list[Table]:
    densities = {f"{kind}, q{2 + k}": (kind, k) for kind in KINDS for k in (0, 1)}

    def density(row: str, method: str) -> float:
        kind, three_body = densities[row]
        return claims.density_percent([each.found[method] for each in findings.of("types", kind)], three_body)

    return [
        _table(
            "table1-type",
            "Table 1. Networks whose type is right, in %: by the Z-test, and by our default's own verdict.",
            published.TABLE1_PERCENT,
            lambda kind, method: claims.type_percent(findings.of("types", kind), kind, method),
        ),
        _table(
            "table2-probabilities",
            "Table 2. The coupling probabilities found, in %. Those drawn are 10, or 5 each in a mixture.",
            {row: published.TABLE2_PERCENT[kind][k] for row, (kind, k) in densities.items()},
            density,
        ),
    ]


def _weight_tables(findings: Findings) -> list[Table]:
    return [
        _table(
            "table3-mcc",
            "Table 3. MCC with lognormal weights.",
            published.TABLE3_MCC,
            lambda kind, method: findings.mcc(method, "lognormal", kind),
        ),
        _table(
            "table4-squared-error",
            "Table 4. Mean squared error of the paper's W, over all possible couplings of both kinds.",
            published.TABLE4_MSE,
            lambda kind, method: claims.squared_error(findings.of("lognormal", kind), method),
        ),
    ]


def _large_section(findings: Findings) -> Section:
    scores = {
        "The paper's method": findings.large.score(PROPOSED),
        "Our default": findings.large.score(DEFAULT),
    }
    return Section(
        title="A large network",
        text=[
            f"{name} finds {score.hits} of {score.hits + score.missed} couplings, "
            f"and {counted(score.false, 'false one')}."
            for name, score in scores.items()
        ],
        charts=charts.large_charts(findings),
    )
