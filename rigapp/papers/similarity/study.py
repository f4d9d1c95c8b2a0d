"""The 2015 study: what is run, and the account of it."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from analysis.links.similarity.options import MEASURES, OBSERVABLES
from rigapp.papers.account import Account, Section
from rigapp.papers.runner import Experiment, Results
from rigapp.papers.similarity import charts, claims
from rigapp.papers.similarity.realisations import DEFAULT, KURAMOTO_OBSERVABLES, uncoupled
from rigapp.papers.similarity.scans import PLANS, Rates, Scan, TunedRates, point_name
from rigapp.studies.presentation import Panels, Table
from rigapp.studies.wording import counted

_PAPER_REALISATIONS = 100
_QUICK_REALISATIONS = 2
_COSTLY_SHARE = 5
_WORDS = {
    "x": "x",
    "phase": "phases",
    "frequency": "frequencies",
    "drift": "frequencies (the drift term)",
    "difference": "frequencies (differences of samples)",
    "Y": "Y = sin(phase)",
}


def experiments(quick: bool, realisations: int | None) -> dict[str, Experiment]:
    count = realisations or (_QUICK_REALISATIONS if quick else _PAPER_REALISATIONS)
    return {"uncoupled": Experiment(uncoupled, math.ceil(1.2 * count))} | {
        point_name(name, coupling): Experiment(
            partial(plan.realise, coupling), math.ceil(count / _COSTLY_SHARE) if plan.costly else count
        )
        for name, plan in PLANS.items()
        for coupling in plan.couplings
    }


def describe(results: Results, quick: bool) -> Account:
    scans = {name: Scan(results, name) for name in PLANS}
    null = results["uncoupled"]
    highest = {name: np.array([each[name] for each in null]).T for name in null[0]}
    return Account(
        title="Inferring connectivity from statistical similarity",
        text=[
            "After Tirabassi, Sevilla-Escoboza, Buldú and Masoller, Sci. Rep. 5, 10829 (2015). Only its text "
            "was at hand, so the comparison is with what that states. Nothing was tuned to match it.",
            f"Each point is from {counted(scans['Kuramoto'].realisations, 'realisation')}, where the paper "
            f"has 100. Fig. 2 has {len(null)}, and the larger networks, Figs. 9 to 11 and the default method "
            f"on circuits have {scans['circuits'].realisations}. Bars are one-sided standard deviations."
            + quick
            * " This is a quick run: with so few, the tuned rates are flattering.",
            "As in the paper, links are the pairs above mean + n standard deviations, with n tuned against "
            "the truth: here one n for each observable and measure in a scan. Our default method is blind.",
        ],
        comparisons=[
            *claims.of_uncoupled(highest),
            *claims.of_kuramoto(scans),
            *claims.of_size_and_density(scans),
            *claims.of_circuits(scans),
        ],
        sections=[
            Section(title="Uncoupled Kuramoto oscillators", charts=[charts.null_chart(highest)]),
            _kuramoto(scans["Kuramoto"]),
            _size_and_density(scans),
            _other_reading(scans["Kuramoto, pi"]),
            _circuits(scans["circuits"], scans["circuits by default"].blind(DEFAULT)),
            Section(title="Topology, which the paper left open", charts=[charts.topology_chart(scans)]),
        ],
    )


def _numbered(number: str, scan: Scan, observable: str, default: Rates | None = None) -> Panels:
    caption = f"Fig. {number}. The links found from {_WORDS[observable]}."
    return charts.rates_chart(f"fig{_padded(number)}-{observable}", caption, scan, observable, default)


def _padded(number: str) -> str:
    return number.zfill(2 + number[-1].isalpha())


def _kuramoto(scan: Scan) -> Section:
    blind = scan.blind(DEFAULT)
    return Section(
        title="Coupled Kuramoto oscillators",
        text=[
            "N = 12, p = 0.27, D = 0.05 and Omega = 20p/N, with 10,000 samples over a time of 1000 N/p. The "
            "transient that we drop is 2000 time units, where the paper drops as long a time as it uses.",
            "The paper's frequency may be the drift term at each sample or the difference of samples, so "
            "both are shown. Our default here is CC of the drift with its own threshold.",
        ],
        charts=[
            _numbered("3", scan, "phase"),
            _numbered("4", scan, "drift", blind),
            _numbered("4b", scan, "difference"),
            charts.gap_chart(scan),
            _numbered("6", scan, "Y"),
        ],
        tables=[
            _best_rates(
                "tables1-2-kuramoto", "Tables 1 and 2.", scan, KURAMOTO_OBSERVABLES, {"drift cc": blind}
            ),
            _synchrony("kuramoto-synchrony", scan),
        ],
    )


def _size_and_density(scans: Mapping[str, Scan]) -> Section:
    varied = {
        ("7", "size"): {"N = 12": scans["Kuramoto"]} | {name: scans[name] for name in ("N = 25", "N = 50")},
        ("8", "density"): {"p = 0.27": scans["Kuramoto"]}
        | {name: scans[name] for name in ("p = 0.45", "p = 0.70")},
    }
    return Section(
        title="Size and density",
        text=[
            "The paper's captions point to the phases, and its conclusions may rest on the frequencies, so "
            "both are shown. Omega and the time follow N, and keep p = 0.27."
        ],
        charts=[
            charts.variation_chart(
                f"fig{_padded(number)}-{what}-{observable}",
                f"Fig. {number}. The effect of the network's {what}, with {_WORDS[observable]}.",
                columns,
                observable,
            )
            for (number, what), columns in varied.items()
            for observable in ("phase", "drift")
        ],
    )


def _other_reading(scan: Scan) -> Section:
    caption = f"Fig. 4 with pi for p. The links found from {_WORDS['drift']}."
    return Section(
        title="If the text's p stands for pi",
        text=["Omega = 20p/N and the time 2000 N/p may be garbled forms of 20 pi/N and 2000 N/pi."],
        charts=[charts.rates_chart("fig04-drift-pi", caption, scan, "drift", scan.blind(DEFAULT))],
        tables=[
            _best_rates("kuramoto-pi", "Tables 1 and 2 with pi for p.", scan, KURAMOTO_OBSERVABLES, {}),
            _synchrony("kuramoto-pi-synchrony", scan),
        ],
    )


def _circuits(scan: Scan, default: Rates) -> Section:
    blind = {"x cc": scan.blind("x cc"), "x auto": default}
    return Section(
        title="Rössler circuits",
        text=[
            "The paper measured one bench. Each realisation here is another simulated one: 12 circuits with "
            "1 % parts and 18 random links, read by a card with skew, ghosting and noise, for 30,000 samples "
            "at 20 kS/s. Our default is the method auto. Where it is undetermined, it counts as no links."
        ],
        charts=[_numbered(str(9 + k), scan, name, default) for k, name in enumerate(OBSERVABLES)],
        tables=[
            _best_rates("table3-circuits", "Table 3.", scan, OBSERVABLES, blind),
            _synchrony("circuits-synchrony", scan),
        ],
    )


def _best_rates(
    name: str, title: str, scan: Scan, observables: Sequence[str], blind: Mapping[str, Rates]
) -> Table:
    layers = [f"{observable} {measure}" for observable in observables for measure in MEASURES]
    tuned = [(layer, scan.tuned(layer)) for layer in layers]
    rows = [
        [
            *layer.split(),
            rates.n if isinstance(rates, TunedRates) else "blind",
            scan.couplings[rates.best],
            *rates.at(rates.best),
            float(rates.exact[rates.best]),
        ]
        for layer, rates in (*tuned, *blind.items())
    ]
    return Table(
        name=name,
        caption=f"{title} The mean rates nearest to TPR 1 and FPR 0, and the share of exact networks there.",
        header=["Observable", "Method", "n", "K", "TPR", "FPR", "Exact"],
        rows=rows,
    )


def _synchrony(name: str, scan: Scan) -> Table:
    return Table(
        name=name,
        caption="The mean order parameter at each coupling.",
        header=["K", *(f"{coupling:g}" for coupling in scan.couplings)],
        rows=[["Order parameter", *scan.order_parameters.tolist()]],
    )
