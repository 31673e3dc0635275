import itertools

import libsbml
import networkx as nx
import pandas as pd
import pytest

from cascadelib import InputError, read_sif, write_sif
from cascadelib.files.graphml import write_graphml
from cascadelib.files.sbml import write_sbml
from cascadelib.files.text import plain

MIXED = [
    ("EGF", 1, "MEK", ""),
    ("EGF", 1, "AKT", ""),
    ("MEK", 1, "ERK", ""),
    ("AKT", -1, "GSK3", ""),
    ("ERK", 1, "CREB", "and1"),
    ("GSK3", -1, "CREB", "and1"),
]
NAMES = ["p38 MAPK", "<b>", 'a"b', "$x_$", "=1+1", "TNFα", "TNFβ", "n#1", "14-3-3", "a,b", "time"]
AWKWARD = pd.DataFrame({"source": NAMES[:-1], "sign": [1, -1] * 5, "target": NAMES[1:]})


def rows(table):
    return list(table.itertuples(index=False, name=None))


def test_gates_and_several_targets(cases, tmp_path):
    edges = read_sif(cases / "prior_mixed.sif")
    assert rows(edges) == MIXED
    write_sif(edges, tmp_path / "out.sif")
    assert rows(read_sif(tmp_path / "out.sif")) == MIXED


def test_words_for_signs(cases):
    edges = read_sif(cases / "prior_words.sif")
    assert rows(edges) == [("EGF", 1, "MEK", ""), ("MEK", -1, "GSK3", "")]


@pytest.mark.parametrize(
    "content",
    [
        "a\t1\tp38 MAPK\nb\t-1\ta\n".encode("utf-16"),
        '# prior\r\na +1 "p38 MAPK"\r\n\r\nlonely\r\nb\xa0−1  A # unsure\r\nb -1 a',
        "source,interaction,target\na,Activation,p38 MAPK\nb, INHIBITS, a\nb,-1,a",
    ],
)
def test_sif_variants(file, content):
    assert rows(read_sif(file(content))) == [("a", 1, "p38 MAPK", ""), ("b", -1, "a", "")]


def test_a_gate_into_two_targets_is_two_gates(file):
    edges = read_sif(file("a 1 AND1\nb -1 and1\nand1 1 x y\n"))
    assert edges.groupby("gate")["target"].agg(list).tolist() == [["x", "x"], ["y", "y"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 b\n\nb binds c\n", "prior.sif, line 3: 'binds' is no known relation"),
        ("a 1\n", "line 1: 'a 1' is no edge"),
        ("a 1 b 0.9\n", "line 1: 'a 1 b 0.9' is no edge"),
        ("a 1 and1\n", "gate and1"),
        ("a 1 and1\nb 1 and1\nand1 -1 c\n", "gate and1"),
        ("\n", "no edges"),
    ],
)
def test_sif_refusals(file, content, message):
    with pytest.raises(InputError, match=message):
        read_sif(file(content, "prior.sif"))


def test_awkward_names_survive_sif(tmp_path):
    write_sif(AWKWARD, tmp_path / "out.sif")
    assert rows(read_sif(tmp_path / "out.sif").drop(columns="gate")) == rows(AWKWARD)


def test_caspo_reads_the_sif(tmp_path):
    core = pytest.importorskip("caspo.core")
    write_sif(AWKWARD, tmp_path / "out.sif")
    graph = core.Graph.read_sif(tmp_path / "out.sif")
    read = [(plain(a), sign, plain(b)) for a, b, sign in graph.edges(data="sign")]
    assert read == rows(AWKWARD)


def test_graphml_keeps_names_signs_and_other_columns(tmp_path):
    edges = AWKWARD.assign(k=[2.5] * 9 + [None], known=True, note="<i>")
    write_graphml(edges, tmp_path / "out.graphml")
    graph = nx.read_graphml(tmp_path / "out.graphml")
    assert [(a, sign, b) for a, b, sign in graph.edges(data="sign")] == rows(AWKWARD)
    first = graph.edges["p38 MAPK", "<b>"]
    assert (first["k"], first["known"], first["note"]) == (2.5, True, "<i>")


def valid_sbml(edges, path):
    write_sbml(edges, path)
    document = libsbml.readSBMLFromFile(str(path))
    document.checkConsistency()
    assert document.getNumErrors() == 0, document.getErrorLog().toString()
    return document


def test_sbml_is_valid_and_keeps_names_and_signs(tmp_path):
    document = valid_sbml(AWKWARD, tmp_path / "out.xml")
    qual = document.getModel().getPlugin("qual")
    names = {s.getId(): s.getName() for s in qual.getListOfQualitativeSpecies()}
    signs = {libsbml.INPUT_SIGN_POSITIVE: 1, libsbml.INPUT_SIGN_NEGATIVE: -1}
    assert [
        (names[i.getQualitativeSpecies()], signs[i.getSign()], names[o.getQualitativeSpecies()])
        for transition in qual.getListOfTransitions()
        for i in transition.getListOfInputs()
        for o in transition.getListOfOutputs()
    ] == rows(AWKWARD)


def test_sbml_rule_has_the_stated_truth_table(file, tmp_path):
    edges = read_sif(file("a 1 x\nb -1 x\nc 1 and1\nd -1 and1\nand1 1 x\n"))
    document = valid_sbml(edges, tmp_path / "out.xml")
    qual = document.getModel().getPlugin("qual")
    ids = {s.getName(): s.getId() for s in qual.getListOfQualitativeSpecies()}
    rule = libsbml.formulaToL3String(qual.getTransition(0).getFunctionTerm(0).getMath())
    for a, b, c, d in itertools.product([0, 1], repeat=4):
        state = dict(zip(map(ids.get, "abcd"), (a, b, c, d), strict=True))
        is_on = eval(rule.replace("&&", "and").replace("||", "or"), state)
        assert is_on == bool((a or c and not d) and not b)


def test_aeon_loads_awkward_names_and_an_edge_of_both_signs(tmp_path):
    both = pd.concat([AWKWARD, AWKWARD[:1].assign(sign=-1)])
    valid_sbml(both, tmp_path / "out.sbml")
    aeon = pytest.importorskip("biodivine_aeon")  # it has no wheel for Linux on ARM
    model = aeon.BooleanNetwork.from_file(str(tmp_path / "out.sbml"))
    assert (model.variable_count(), model.regulation_count()) == (len(NAMES), len(AWKWARD))


def test_a_network_with_no_edges_is_valid_sbml(tmp_path):
    assert valid_sbml(AWKWARD[:0], tmp_path / "out.xml").getModel().getId() == "network"


@pytest.mark.parametrize("write", [write_sif, write_graphml, write_sbml])
def test_writers_are_stable_and_check_signs(write, tmp_path):
    write(AWKWARD, tmp_path / "one")
    write(AWKWARD.copy(), tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    with pytest.raises(InputError, match="sign"):
        write(AWKWARD.assign(sign=0), tmp_path / "three")
