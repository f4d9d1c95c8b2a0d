from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import analysis
from analysis.models.wiring import adjacency, links_of
from hardware_sim.wiring import make_wiring

LINKS = make_wiring(seed=3)
WIRING = adjacency(LINKS, 12) * 1.0
NAMES = [f"ai{k}" for k in range(12)]
HUB = int(WIRING.sum(axis=0).argmax())


def found(matrix):
    return analysis.Inference(
        method="circuit",
        verdict="ok",
        scores=50 * matrix,
        links=links_of(matrix > 0),
        strengths=100 * matrix,
        errors=2 * (1 - np.eye(12)),
    )


def changed(link, value):
    matrix = WIRING.copy()
    matrix[link] = matrix[link[::-1]] = value
    return matrix


@pytest.mark.parametrize("intended", [LINKS, WIRING, {(j, i) for i, j in LINKS}])
def test_the_intended_wiring_passes(intended):
    check = analysis.check_wiring(found(WIRING), intended)
    assert check.ok
    assert str(check) == "The wiring is as intended."


@pytest.mark.parametrize(
    ("kind", "link", "value"),
    [("missing", LINKS[4], 0), ("extra", links_of(WIRING == 0)[7], 1), ("weak", LINKS[9], 0.4)],
)
def test_names_one_faulty_link(kind, link, value):
    check = analysis.check_wiring(found(changed(link, value)), LINKS, NAMES)
    assert getattr(check, kind) == [link]
    (message,) = check.findings
    assert f"{kind.title()} link between ai{link[0]} and ai{link[1]}" in message


def test_a_link_meant_to_be_weak_is_not_a_fault():
    matrix = changed(LINKS[9], 0.4)
    assert analysis.check_wiring(found(matrix), matrix).ok


@pytest.mark.parametrize("other", range(12))
def test_swapped_leads_are_one_finding(other):
    order = np.arange(12)
    order[[HUB, other]] = other, HUB
    check = analysis.check_wiring(found(WIRING[np.ix_(order, order)]), LINKS)
    assert check.swapped == ([] if other == HUB else [tuple(sorted((HUB, other)))])
    assert len(check.findings) == len(check.swapped)


def test_a_low_potentiometer_and_a_circuit_cut_off_are_named_as_such():
    scale = np.where(np.arange(12) == HUB, 0.5, 1)
    (message,) = analysis.check_wiring(found(WIRING * scale[:, None]), LINKS, NAMES).findings
    assert f"All links into ai{HUB} are weak, at 50%" in message
    (message,) = analysis.check_wiring(
        found(WIRING * np.outer(scale == 1, scale == 1)), LINKS, NAMES
    ).findings
    assert f"ai{HUB} has none of its links" in message


def test_links_of_a_dead_channel_are_unchecked_and_not_missing():
    live = np.arange(12) != HUB
    check = analysis.check_wiring(
        replace(found(WIRING * np.outer(live, live)), left_out={HUB: "Dead."}), LINKS
    )
    assert (check.ok, check.missing) == (False, [])
    assert check.unchecked == [link for link in LINKS if HUB in link]


def test_an_undetermined_result_accuses_no_link():
    check = analysis.check_wiring(replace(found(0 * WIRING), verdict="undetermined", reason="Why."), LINKS)
    assert (check.ok, check.missing) == (False, [])
    assert "Why." in str(check)


def test_a_whole_study_brings_its_channel_names():
    study = SimpleNamespace(channels=NAMES, pooled=analysis.pool([found(changed(LINKS[0], 0))]))
    assert f"ai{LINKS[0][1]}" in str(analysis.check_wiring(study, LINKS))


@pytest.mark.parametrize("intended", [[(0, 12)], [(1, 1)], [(0, 1, 2)], "ring", -WIRING, 3])
def test_a_bad_wiring_gets_an_error(intended):
    with pytest.raises(analysis.AnalysisError):
        analysis.check_wiring(found(WIRING), intended)


def test_a_one_way_link_is_right_if_meant_and_never_blamed_on_its_contacts():
    i, j = LINKS[2]
    matrix = WIRING.copy()
    matrix[i, j] = 0
    result = replace(found(matrix), directed_links=[(b, a) for a, b in np.argwhere(matrix).tolist()])
    meant = analysis.Wiring([link for link in LINKS if link != (i, j)], edges=[analysis.Edge(i, j)])
    assert analysis.check_wiring(result, meant).ok
    (message,) = analysis.check_wiring(result, LINKS, NAMES).findings
    assert f"from ai{i} into ai{j} runs one way only" in message
    assert analysis.check_wiring(result, matrix.T).wrong_way == [(i, j)]


def test_layers_have_strengths_of_their_own():
    i, j = LINKS[9]
    edges = [analysis.Edge(i, j, layer="inter"), analysis.Edge(j, i, layer="inter")]
    meant = analysis.Wiring([link for link in LINKS if link != (i, j)], edges=edges)
    assert analysis.check_wiring(found(changed((i, j), 0.2)), meant).ok


def test_only_a_bench_gets_advice_about_wires():
    (message,) = analysis.check_wiring(found(changed(LINKS[4], 0)), LINKS, NAMES, bench=False).findings
    assert message == f"Missing link between ai{LINKS[4][0]} and ai{LINKS[4][1]}."
