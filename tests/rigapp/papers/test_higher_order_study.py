import math
from functools import cache, partial

import pytest

from rigapp.papers.higher_order import realisations, study
from rigapp.studies.documents import jsonable


@cache
def realise_small(function, kind, *arguments):
    settings = {"kind": kind, "oscillators": 5, "q2": 0.3, "q3": 0.2, "dt": 0.2, "duration": 400.0}
    return jsonable(function(settings, *arguments, seed=2))


@pytest.fixture(scope="module")
def account():
    """The whole study, with one small network of each type in place of each of its own."""
    results = {}
    for name, experiment in study.experiments(False, 3).items():
        settings, *arguments = experiment.realise.args
        realise = partial(realise_small, experiment.realise.func, settings.get("kind", "mixture"), *arguments)
        if not name.startswith("large target") or arguments[0] < 5:
            results[name] = [realise()] * experiment.realisations
    return study.describe(results, False)


def test_the_account_has_every_figure_and_table(account):
    charts = [chart for section in account.sections for chart in section.charts]
    assert [chart.name.split("-")[0] for chart in charts] == [
        *("fig1", "fig2", "fig3", "supplementary", "fig4", "fig5a", "fig5b")
    ]
    assert [table.name[:6] for table in account.tables()[1:]] == ["table1", "table2", "table3", "table4"]
    for each in (*charts, *account.tables()):
        header, rows = each.numbers()
        assert {len(row) for row in rows} == {len(header)}
    assert "3 networks of each type" in account.text[1]


def test_agreement_is_worked_out_and_each_difference_has_a_note(account):
    assert {each.agrees for each in account.comparisons} >= {"yes", "no"}
    assert all(bool(each.note) == (each.agrees != "yes") for each in account.comparisons)


@pytest.mark.parametrize(("quick", "oscillators"), [(False, 100), (True, 30)])
def test_the_papers_method_fits_all_of_the_large_network_at_any_number_of_realisations(quick, oscillators):
    planned = study.experiments(quick, 1)
    fits = [each.realise.args for name, each in planned.items() if name.startswith("large target")]
    assert [(settings["oscillators"], k) for settings, k in fits] == [
        (oscillators, k) for k in range(oscillators)
    ]


def test_oscillators_fitted_one_at_a_time_add_up_to_the_papers_method():
    settings = {"oscillators": 5, "q2": 0.3, "q3": 0.2, "dt": 0.2, "duration": 100 * math.tau}
    whole = realisations.trial(settings, ["adaptive-lasso"], seed=2).found["adaptive-lasso"]
    parts = [realisations.proposed_for_one(settings, target, seed=2) for target in range(5)]
    assert [row for part in parts for row in part.three_body] == whole.three_body != []
