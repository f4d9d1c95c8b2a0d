import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigapp import RigappError, load_rig
from rigapp.model.rig import Rig
from rigapp.storage.rig_file import changed, make_rig, parse_rig, rig_text, save_rig

KEYS = [(name, key) for name, section in Rig() for key in getattr(section, "__dict__", ["a"])]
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
        ("[card]\ninputs = [1, 1]", "card.inputs = [1, 1]: each input needs one of its own"),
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


BANK = 'kind = "potentiometers"\nup_down = "port0/line2"\nincrement = "port0/line3"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[controls.a]\nline = 1", "it needs a kind, which is one of potentiometers, output, switch"),
        ('[controls.a]\nkind = "switch"', "controls.a.line: a value is missing"),
        ('[controls.a]\nkind = "switch"\nline = "port0/line1"', "coupling and a both use port0/line1"),
        (
            f"[controls.a]\n{BANK}maximun = 1",
            "controls.a.maximun = 1: there is no such key. Did you mean maximum?",
        ),
        (f"[controls.a]\n{BANK}", "of no link. Add [wiring.layers.a], or circuits"),
        (f'[controls.a]\n{BANK}sets = "Rc"\nmaximum = 100', "Rc is in ohms"),
        (f"[controls.a]\n{BANK}circuits = [13]", "controls.a.circuits has [13]"),
        ('[controls.u]\nkind = "output"\nlimit_v = 1', "controls.u is not recorded"),
        (
            '[controls.u]\nkind = "output"\nlimit_v = 1\namplitude = 2\nrecorded = false',
            "past its limit of 1 V",
        ),
        ('[controls."a b"]\nkind = "switch"\nline = "port0/line4"', "a name begins with a letter"),
        ('[wiring.layers.a]\nlinks = [[1, 2]]\ncontrol = "b"', '"b", which is no bank'),
        ('[wiring.layers.a]\nlinks = [[1, 2]]\nswich = "b"', "Did you mean switch?"),
        ("[wiring]\nlinks = [[1, 2], [2, 1, 0.5]]", "has two weights"),
        ("[wiring]\none_way = [[1]]", "a link is two circuits and perhaps a weight"),
        ('[card]\ninputs = [0, 1]\nrecords = ["x1", "x3"]', "no signal of circuit 2"),
        ('[card]\ninputs = [0, 1]\nrecords = ["x1", "u"]', '"u", which is neither a signal'),
        ("[circuits]\nspeeds = [1.5, 1]", "2 values, but there are 12 circuits"),
        ('[[card]]\ndevice = "Dev1"\n[[card]]\ndevice = "Dev2"', "reads one card"),
        ('[card]\ninputs = [0, "Dev2/ai0"]', "reads one card"),
    ],
)
def test_a_mistake_in_controls_or_wiring_is_named(text, message):
    with pytest.raises(RigappError) as caught:
        parse_rig(text)
    assert message in str(caught.value)


def test_controls_and_layers_read_back_and_are_saved_key_by_key(tmp_path):
    path = tmp_path / "rig.toml"
    path.write_text(f"[controls.a] # mine\n{BANK}[wiring.layers.a]\none_way = [[1, 2, 0.5]]\n")
    rig = load_rig(path)
    assert parse_rig(rig_text(rig)) == rig
    added = changed(
        rig, controls={"b": {"kind": "switch", "line": "port0/line4"}}, wiring={"links": [[3, 4, 2]]}
    )
    save_rig(added, path)
    assert (load_rig(path), "# mine" in path.read_text()) == (added, True)
