import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rigapp
from analysis.models.wiring import Edge
from rigapp import RigappError, load_wiring

NAMES = ["x1", "x2", "x3", "x4"]
LINKS = [(0, 1), (0, 3), (1, 2)]
MATRIX = nx.to_numpy_array(nx.Graph(LINKS), range(4))


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3\n4 1\n",
        "0\t1\r\n1\t2\r\n\r\n0\t3",
        "\ufeffSource;Target;\n1;2;\n2;3;\n1;4;\n;;\n",
        "Wiring of bench A\n\n# one link a line\n1, 2\n2, 1\n2, 3  # loose\n1, 4\n3, 3\n",
        "1.0e+00 2.0e+00 0.5\n2.0e+00 3.0e+00 1.0\n1.0e+00 4.0e+00 2.0\n",
        "weight,to,from\n1,2,1\n1,3,2\n0,4,3\n1,4,1\n",
        ",source,target\n0,1,2\n1,2,3\n2,1,4\n",
        "0 1 {}\n1 2 {'weight': 2}\n0 3 {}\n",
        ",0,1\n0,0,1\n1,1,2\n2,0,3\n",
        ",0,1,2\n0,0,1,0.5\n1,1,2,0.5\n2,0,3,2\n",
        '"V1" "V2"\n"1" 2 1\n"2" 3 2\n"3" 4 1\n',
        '"","V1","V2"\n"1","x2","x1"\n"2","x3","x2"\n"7","x4","x1"\n',
        '"","V1","V2","V3","V4"\n"1",0,1,0,1\n"2",1,0,1,0\n"3",0,1,0,0\n"4",1,0,0,0\n',
        "Verbindung;Anfang;Schluss\n1;1;2\n2;2;3\n3;4;1\n",
        "Nr.;von;nach;Gewicht\n1;2;1;0,5\n2;3;2;1\n3;4;1;1\n4;4;3;0\n",
        "i,u,v\n1,1,2\n2,2,3\n3,4,1\n",
        "channel,from,to\n1,2,1\n2,3,2\n3,4,1\n",
        "     [,1] [,2]\n[1,] 2 1\n[2,] 3 2\n[3,] 4 1\n",
        "[(1, 2),\n (2, 3),\n (1, 4)]\n",
        "1 1 2\n2 2 3\n3 1 4\n",
        "4\n1 2\n2 3\n1 4\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n4 4 3\n2 1\n3 2\n4 1\n",
        "*Vertices 4\n*Arcs\n*Edgeslist\n1 2 4\n2 3\n",
        "1-2\n2 - 3\n1 -> 4\n",
        '"","X","V1","V2"\n"1",1,1,2\n"2",2,2,3\n"3",3,4,1\n',
        "0,1,2\n1,2,0.5\n2,3,0.5\n1,4,0.5\n",
        "0,1\n1,2\n2,3\n1,4\n",
        "sep=;\n0;1;\nx1;x2;\nx2;x3;\nx1;x4;\n",
        "0,1,2\n1,2,1\n1,4,3\n2,3,1\n",
        "0,1,2\n0,1,1\n0,3,3\n1,2,1\n",
        ",0,1\n2,0,3\n0,0,1\n1,1,2\n",
        "1. 1-2\n2. 2-3\n3. 1-4\n",
        "a,b\nX1,x2\nx2,x3\nx4,x1\n",
        "0 1 0 1\n1 0 1 0\n0 1 0 0\n1 0 0 0\n",
        "Adjacency\n0;0,5;0;0,5;\n0;0;0,5;0;\n0;0;0;0;\n0;0;0;0;\n",
        "2,-1,0,-1\n-1,2,-1,0\n0,-1,1,0\n-1,0,0,1\n",
        ",0,1,2,3\n0,0,1,0,1\n1,1,0,1,0\n2,0,1,0,0\n3,1,0,0,0\n",
        ",0,3,1,2\n0,0,1,1,0\n3,1,0,0,0\n1,1,0,0,1\n2,0,0,1,0\n",
        ",1,2,3,4\n4,1,0,0,0\n1,0,1,0,1\n2,1,0,1,0\n3,0,1,0,0\n",
        "1,2,3,4\n0,1,0,1\n1,0,1,0\n0,1,0,0\n1,0,0,0\n",
        ",x4,x3,x2,x1\nx4,-,0,0,1\nx3,0,-,1,0\nx2,0,1,-,1\nx1,1,0,1,-\n",
        ",x1,x2,x3,x4\nx1,,1,,1\nx2,1,,1,\nx3,,1,,\nx4,1,,,\n",
        "x4,x3,x2,x1,node\n1,0,1,0,x1\n0,1,0,1,x2\n0,0,1,0,x3\n0,0,0,1,x4\n",
        ",x1,x2,x3,x4,remarks\nx1,0,1,0,1,checked\nx2,1,,1\nx3,0,1,0,0,loose\nx4,1,0,0,0,\n",
        "FALSE,TRUE,FALSE,TRUE\nTRUE,FALSE,TRUE,FALSE\nFALSE,TRUE,FALSE,FALSE\nTRUE,FALSE,FALSE,FALSE\n",
    ],
)
def test_a_wiring_reads_the_same_however_it_is_written(text, saved):
    assert load_wiring(saved(text), NAMES) == LINKS


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_gexf, nx.write_pajek])
@pytest.mark.parametrize("nodes", [range(4), range(1, 5), NAMES, ["n0", "n1", "n2", "n3"]])
def test_graph_files_keep_directions_and_weights(write, nodes, tmp_path):
    graph = nx.DiGraph()
    graph.add_nodes_from(reversed(nodes))
    graph.add_edges_from(((nodes[j], nodes[i]) for i, j in LINKS), weight=0.5)
    write(graph, tmp_path / "a")
    wiring = load_wiring(tmp_path / "a", NAMES)
    assert wiring == LINKS
    np.testing.assert_array_equal(wiring.matrix(4), 0.5 * np.triu(MATRIX))


@pytest.mark.parametrize(
    ("text", "options", "edges"),
    [
        ("1 3\n", {}, [Edge(0, 2), Edge(2, 0)]),
        ("3 1 0.5\n", {"directed": True}, [Edge(2, 0, 0.5)]),
        ("3 -> 1\n", {}, [Edge(2, 0)]),
        ("0 0 2\n0 0 0\n0 0 0\n", {}, [Edge(2, 0, 2)]),
        ("0 0 2\n0 0 0\n0 0 0\n", {"directed": False}, [Edge(0, 2, 2), Edge(2, 0, 2)]),
        ("Target,Source,Type,Weight,Layer\n1,3,Directed,2,inter\n", {}, [Edge(2, 0, 2, "inter")]),
        ("*Vertices 3\n*Arcs\n3 1\n*Edges\n1 2\n", {}, [Edge(0, 1), Edge(1, 0), Edge(2, 0)]),
    ],
)
def test_directions_weights_and_layers(text, options, edges, saved):
    assert list(load_wiring(saved(text), 3, **options).edges) == edges


def test_two_readings_that_give_the_same_links_need_no_question(saved):
    ring = "Enlace,Origen,Destino\n" + "".join(f"{k},{k},{k % 5 + 1}\n" for k in range(1, 6))
    assert load_wiring(saved(ring), 5) == [(0, 1), (0, 4), (1, 2), (2, 3), (3, 4)]


@pytest.mark.parametrize(
    ("text", "options", "links", "warned"),
    [
        ("0,1\n0,2\n1,2\n", {}, [(0, 1), (0, 2), (1, 2)], True),
        ("0,1\n0,2\n1,2\n", {"layout": "links"}, [(0, 1), (0, 2), (1, 2)], False),
        ("0,1\n0,2\n1,2\n", {"layout": "counted"}, [(0, 2), (1, 2)], False),
        ("0 1\n0 2\n1 2\n", {}, [(0, 1), (0, 2), (1, 2)], False),
        ("0,1\n1,0\n1,2\n2,1\n", {}, [(0, 1), (1, 2)], False),
        ("0,1\n0,1\n1,2\n", {}, [(0, 1), (1, 2)], False),
        ("0,1\n0.0,2.0\n1.0,2.0\n", {}, [(0, 2), (1, 2)], False),
        ("0,1\n1,2\n", {"first_node": 1}, [(0, 1)], False),
        ("0,1,2\n0,0,1\n0,0,1\n1,1,0\n", {}, [(0, 2), (1, 2)], False),
    ],
)
def test_a_first_line_that_pandas_could_have_written(text, options, links, warned, saved, caplog):
    assert load_wiring(saved(text), 3, **options) == links
    assert ("--truth-layout counted" in caplog.text) == warned


def test_a_matrix_names_channels_that_are_called_by_numbers(saved):
    assert load_wiring(saved(",7,3,5,4\n7,0,1,0,1\n3,1,0,1,0\n5,0,1,0,0\n4,1,0,0,0\n"), [*"7354"]) == LINKS


def test_a_laplacian_gives_positive_weights(saved):
    wiring = load_wiring(saved("2,-1,0,-1\n-1,2,-1,0\n0,-1,1,0\n-1,0,0,1\n"))
    np.testing.assert_array_equal(wiring.matrix(4), MATRIX)


@pytest.mark.parametrize(("text", "words"), [("1 2\n3 3\n", "to themselves"), ("0 0 0\n" * 3, "no links")])
def test_what_is_left_out_is_told(text, words, saved, caplog):
    load_wiring(saved(text), 3)
    assert words in caplog.text


def test_a_list_of_names_that_ends_in_a_triangle_is_no_matrix(saved):
    assert load_wiring(saved("x1,x2\nx2,x3\nx2,x4\nx3,x4\n"), NAMES) == [(0, 1), (1, 2), (1, 3), (2, 3)]


def test_matrices_in_binary_files(tmp_path):
    np.save(tmp_path / "a.npy", MATRIX.astype(bool))
    scipy.io.savemat(tmp_path / "a.mat", {"A": scipy.sparse.csc_array(MATRIX), "x": np.ones((50, 4))})
    assert load_wiring(tmp_path / "a.npy", 4) == load_wiring(tmp_path / "a.mat") == LINKS


def test_numbers_that_could_count_from_0_or_1_are_asked_about(saved):
    path = saved("1 2\n2 3\n")
    with pytest.raises(RigappError, match="--first-node"):
        load_wiring(path, 4)
    assert load_wiring(path, 4, first_node=0) == [(1, 2), (2, 3)]
    assert load_wiring(path, 4, first_node=1) == load_wiring(path, 3) == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no links"),
        ("0 1\n1 4\n", "from 0 to 4"),
        ("0,1,2\n0,2,1\n0,3,1\n1,2,3\n", "counted if .* pandas"),
        ("1 2\n2 9\n", "from 1 to 9"),
        ("1 2\n2\n1 4\n", "Line 2"),
        ("1 2\n2 3 4\n1 4\n", "Line 2"),
        ("1 2\n2.5 3\n1 4\n", "Line 2"),
        ("n/a 2\n2 3\n1 4\n", "Line 1"),
        (",2\n2,3\n1,4\n", "Line 1"),
        ("x1 x2\nx2 y3\n", "y3"),
        ("y1 x2\nx2 x3\n", "y1"),
        ("0 1 0 1\n1 0 1 0\n0 1 0 0\n", "neither a square matrix"),
        ("0 1 0 1\n1 0 ? 0\n0 1 0 0\n1 0 0 0\n", "Line 2"),
        (",x1,x2,x3\nx1,0,1,0\nx2,1,0,1\nx3,0,1,0\nx4,1,0,0\n", "same channels"),
        (",x1,x2,x3,x4\nx1,0,1,0,1\nx2,1,0,1,0\nx3,0,1,0,0\n", "neither a square matrix"),
        ("0 1 0\n1 0 1\n0 1 0\n", "3 nodes"),
        ("0 1 0 0 0\n" * 5, "5 nodes"),
        ("<graphml><graph><node id=", "GraphML"),
        ('{"links": [[0, 1], [1, 2]]}', "JSON"),
    ],
)
def test_a_faulty_wiring_is_refused(text, cause, saved):
    with pytest.raises(RigappError, match=cause):
        load_wiring(saved(text), NAMES)


def test_the_wiring_follows_the_chosen_channels(saved, tmp_path):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).normal(size=(50, 4)))
    recording = rigapp.load(tmp_path / "x.npy", 1, channels="4,1,3")
    assert load_wiring(saved("1 2\n2 3\n4 1\n"), recording) == [(0, 1)]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(
    size=st.integers(2, 7),
    seed=st.integers(0, 99),
    form=st.sampled_from(["matrix", "from 0", "from 1", "weighted"]),
    separator=st.sampled_from([" ", ",", ";", "\t"]),
)
def test_any_connected_graph_comes_back(size, seed, form, separator, saved):
    graph = nx.compose(nx.path_graph(size), nx.gnp_random_graph(size, 0.4, seed))
    links = sorted((min(link), max(link)) for link in graph.edges)
    rows = {
        "matrix": nx.to_numpy_array(graph, range(size), dtype=int).tolist(),
        "from 0": links,
        "from 1": [(i + 1, j + 1) for i, j in links],
        "weighted": [(i, j, 0.5) for i, j in links],
    }[form]
    assert load_wiring(saved("\n".join(separator.join(map(str, row)) for row in rows)), size) == links


def test_the_wirings_of_the_public_set(outside_data):
    links = load_wiring(outside_data / "wirings28" / "Net_2.dat", 28)
    assert (links[0], len(links)) == ((0, 1), 42)
