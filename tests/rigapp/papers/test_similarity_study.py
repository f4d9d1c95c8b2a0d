import json
from dataclasses import replace

import numpy as np
import pytest

import rigapp
from rigapp.papers.account import write_account
from rigapp.papers.similarity import realisations, study
from rigapp.papers.similarity.scans import PLANS, Scan, point_name
from rigapp.studies.documents import jsonable


def test_one_n_is_tuned_for_all_networks_of_a_scan():
    def network(*values):
        return {"wired": [1, 1, 0, 0, 0, 0], "order_parameter": 0.5, "values": {"x cc": values}}

    mixed = [network(9, 1, 9, 1, 1, 1)] * 2
    clear = [network(9, 8, 1, 1, 1, 1), network(5, 4, 2, 1, 1, 1)]
    points = zip(PLANS["N = 25"].couplings, [mixed, mixed, clear, mixed], strict=True)
    scan = Scan({point_name("N = 25", coupling): point for coupling, point in points}, "N = 25")
    rates = scan.tuned("x cc")
    assert (rates.best, rates.at(2), rates.at(0)) == (2, (1, 0), (0.5, 0.25))
    assert -0.21 < rates.n < 1.05
    assert scan.separable("x cc").tolist() == rates.exact.tolist() == [0, 0, 1, 0]
    assert scan.aucs("x cc")[:, 0] == pytest.approx([0.625, 0.625, 1, 0.625])


def test_the_account_has_every_figure_and_follows_the_results(tmp_path):
    kuramoto = jsonable(realisations.kuramoto(8.0, 1, oscillators=6, density=0.6, reading="pi"))
    circuits = jsonable(realisations.circuits(0.01, 1, observables=["x"], measures=["cc"]))
    by_default = jsonable(realisations.circuits_by_default(0.01, 1))
    assert by_default["found"]["default"] == by_default["wired"] == circuits["wired"]
    layers = [f"{o} {m}" for o in ("x", "phase", "frequency") for m in ("cc", "mi", "miop")]
    circuits["values"] = dict.fromkeys(layers, circuits["values"]["x cc"])
    results = {
        name: [by_default if "default" in name else circuits if "circuits" in name else kuramoto]
        for name in study.experiments(True, None)
    }
    results["uncoupled"] = [realisations.uncoupled(1)]

    account = study.describe(results, True)
    numbers = {chart.name[:5] for section in account.sections for chart in section.charts}
    assert numbers == {f"fig{number:02}" for number in range(2, 12)} | {"topol"}
    agreement = {each.quantity: each.agrees for each in account.comparisons}
    assert agreement["The same of frequencies, and of Y"] == "yes"
    assert agreement["Frequencies: distance from TPR 1, FPR 0 at densities 0.27, 0.45 and 0.70"] == "no"

    write_account(replace(account, sections=account.sections[:1]), tmp_path)
    assert "TPR 0.9, FPR 0.15" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(json.loads((tmp_path / "results.json").read_text())["comparisons"]) == len(agreement)
    drawn = np.loadtxt(tmp_path / "figures" / "fig02-uncoupled.csv", delimiter=",", skiprows=1, usecols=2)
    assert drawn[:6] == pytest.approx(results["uncoupled"][0]["phase"])


def test_realisations_are_counted_as_asked(tmp_path):
    counts = {name: each.realisations for name, each in study.experiments(False, 7).items()}
    assert (counts["Kuramoto, K = 16"], counts["N = 50, K = 16"]) == (7, 2)
    with pytest.raises(rigapp.RigappError, match="realisations must be"):
        rigapp.reproduce_paper("similarity", tmp_path, realisations=0)
