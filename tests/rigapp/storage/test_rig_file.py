import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigapp import RigappError, load_rig
from rigapp.model.rig import Rig
from rigapp.storage.rig_file import make_rig, parse_rig, rig_text

KEYS = [(name, key) for name, section in Rig() for key in vars(section)]
VALUES = st.recursive(
    st.integers(-3, 200) | st.floats() | st.booleans() | st.text(max_size=6),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["kind", "parts", "x"]), inner)
    ),
    max_leaves=6,
)


def test_the_commented_file_reads_back_as_the_same_rig():
    rig = make_rig(
        {
            "card": {"inputs": [3, 1, 2], "names": ['a "b"', "Ω\n[x]", "c\\"]},
            "wiring": {"links": [[1, 2]]},
            "coupling": {"table": [k / 1e4 for k in range(100)]},
            "simulator": {"faults": [{"kind": "dead", "circuit": 2}], "circuits": {"filter_hz": 1500}},
        }
    )
    assert [parse_rig(rig_text(each)) for each in (Rig(), rig)] == [Rig(), rig]


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    path = tmp_path / "rig.toml"
    path.write_text('[card]\nterminal = "nrse"\n', encoding="utf-8-sig", newline="\r\n")
    assert load_rig(path).card.terminal == "NRSE"
    assert load_rig(path).coupling.calibration == tmp_path / "rig.calibration.json"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[card]\nrate_hz = -5", "card.rate_hz = -5: it must be greater than or equal to 100"),
        ('[card]\nterminal = "X"', "card.terminal = \"X\": it must be 'RSE', 'NRSE' or 'DIFF'"),
        ("[card]\nrate = 5", "card.rate = 5: there is no such key. Did you mean rate_hz?"),
        ("rate_hz = 5", "It belongs under [card]"),
        ("[card]\ninputs = [1, 1]", "card.inputs = [1, 1]: each circuit needs one of its own"),
        ("[card]\ninputs = [-1]", "card.inputs = -1: it must be greater than or equal to 0"),
        (
            "[wiring]\nlinks = [[1, 13]]",
            "wiring.links has [1, 13]: these must be different circuits from 1 to 12",
        ),
        ("[wiring]\nlinks = [[0, 1]]", "wiring.links = 0: it must be greater than or equal to 1"),
        ("[simulator.circuits.parts]\nalpha = 1", "Allowed here: a1, a2"),
        ('[simulator]\nfaults = [{kind = "dead"}]', "the fault dead needs a circuit"),
        ("[card\n", "line 1"),
    ],
)
def test_a_mistake_names_the_key_the_value_and_what_is_allowed(text, message):
    with pytest.raises(RigappError) as caught:
        parse_rig(text)
    assert message in str(caught.value)


@given(st.sampled_from(KEYS), VALUES)
def test_any_value_is_explained_or_survives_being_written(place, value):
    section, key = place
    with contextlib.suppress(RigappError):
        rig = make_rig({section: {key: value}})
        assert make_rig(rig.model_dump()) == rig
        try:
            assert parse_rig(rig_text(rig)) == rig
        except RigappError as error:
            pytest.fail(str(error))
