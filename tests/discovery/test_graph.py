"""The graph, its logic, the prior and the comparison, on tables of links written out here."""

import itertools
import re
from functools import cache
from types import SimpleNamespace

import libsbml
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from cascadelib import (
    SignedNetwork,
    compare_networks,
    datasets,
    prior_status,
    read_perturbations,
    read_sif,
    write_graphml,
    write_sbml,
    write_sif,
)
from cascadelib.conditions import split
from cascadelib.discovery.graph import cascade, link_names
from cascadelib.discovery.prior import edge_status, missing_from_prior, prior_share

EFFECT = ["stimulus", "inhibitor", "readout"]
BRAKE = [("EGF", "MEK", "ERK", 1, -1), ("EGF", "", "AKT", 1, 0), ("EGF", "MEK", "AKT", 1, 1)]
ORDERED = [("EGF", a, b, 1, -1) for a, b in [("RAF", "ERK"), ("RAF", "MEK"), ("MEK", "ERK")]]


def fitted(rows, nodes=None, scores=None):
    """What a fit that called these links holds. The first link is the strongest."""
    links = pd.DataFrame(rows, columns=[*EFFECT, "sign", "inhibitor_sign"])
    links = links.assign(k=20.0 - np.arange(len(links)) / 100, confidence=1.0)
    z = {(s, i, r): 10.0 * (b if i else a) for s, i, r, a, b in rows}
    z |= {(s, "", r): 10.0 * a for s, _, r, a, _ in rows if a}
    effects = pd.Series(z | (scores or {})).rename_axis(EFFECT).reset_index(name="score")
    effects = effects.assign(
        effect=effects.score / 5, se=0.2, time=30, called=effects.score.abs() > 4
    )
    edges = cascade(links, effects, nodes)
    return SimpleNamespace(links_=links, effects_=effects, edges_=edges, nodes_=nodes or {})


def drawn(edges):
    return {f"{e.source} {'→' if e.sign > 0 else '⊣'} {e.target}" for e in edges.itertuples()}


def simulator(edges, path):
    """biodivine_aeon's reading of the SBML, run from all species off to its steady state."""
    aeon = pytest.importorskip("biodivine_aeon")  # it has no wheel for Linux on ARM
    write_sbml(edges, path)
    document = libsbml.readSBMLFromFile(str(path))
    document.checkConsistency()
    assert document.getNumErrors() == 0, document.getErrorLog().toString()
    species = document.getModel().getPlugin("qual").getListOfQualitativeSpecies()
    model = aeon.BooleanNetwork.from_file(str(path))
    aeon.AsynchronousGraph(model)  # refuses a rule that contradicts its inputs' signs
    names = {re.sub(r"\W", "_", s.getName(), flags=re.ASCII): s.getName() for s in species}
    functions = {v: model.get_update_function(v) for v in names}
    rules = {v: f.as_expression() for v, f in functions.items() if f is not None}

    @cache
    def run(stimuli="", inhibited=""):
        held = dict.fromkeys([*split(stimuli), f"{inhibited} inhibitor"], True) | {inhibited: False}
        state = dict.fromkeys(names, False)
        for _ in range(len(names) + 2):
            before = state
            state = {v: held.get(n, v in rules and rules[v](before)) for v, n in names.items()}
        assert state == before
        return {names[v] for v, on in state.items() if on}

    return run


def assert_reproduced(links, run):
    """A readout's level is that of its highest species that is on."""

    def level(readout, *condition):
        on = run(*condition)
        cuts = [int(n.split()[-1][:-1]) for n in on if n.startswith(f"{readout} (level ")]
        return max([*cuts, main[readout] if readout in on else -9])

    main = {name: 0 if name in run() else 1 for name in links.readout}
    for s, i, r, sign, inhibitor_sign in links.iloc[:, :5].itertuples(index=False):
        if sign and "+" not in s:
            assert np.sign(level(r, s) - level(r)) == sign
        if i:
            assert np.sign(level(r, s, i) - level(r, s)) == inhibitor_sign


def test_the_cascade_is_ordered():
    assert drawn(fitted(ORDERED).edges_) == {"EGF → RAF", "RAF → MEK", "MEK → ERK"}


def test_a_route_of_the_other_sign_explains_nothing():
    edges = fitted([("", "RAF", "ERK", 0, 1), *ORDERED[1:]]).edges_
    assert "RAF ⊣ ERK" in drawn(edges)


def test_a_route_ranks_with_the_shortcut_that_it_replaces():
    rows = [ORDERED[0], ("TNF", "", "p38", 1, 0), *ORDERED[1:]]
    assert drawn(fitted(rows).edges_[:3]) == {"EGF → RAF", "RAF → MEK", "MEK → ERK"}


def test_a_faint_route_does_not_replace_a_clear_effect():
    edges = fitted(ORDERED, scores={("EGF", "MEK", "ERK"): -4.5}).edges_
    assert {"RAF → ERK", "MEK → ERK"} <= drawn(edges)


def test_an_effect_that_no_inhibitor_blocked_stays_direct():
    rows = [("A", "K", "X", 1, -1), ("B", "K", "Y", 1, -1), ("A", "", "Y", 1, 0)]
    assert "A → Y" in drawn(fitted(rows).edges_)


def test_feedback_is_kept_and_a_drug_that_works_is_no_self_link():
    rows = [("EGF", "MEK", "RAF", 0, 1), ("EGF", "MEK", "MEK", 1, 1), *ORDERED]
    network = fitted([*rows, ("IL1", "p38", "p38", 1, -1), ("", "p38", "p38", 0, -1)])
    edges = network.edges_
    assert drawn(edges[edges.feedback]) == {"MEK ⊣ RAF", "MEK ⊣ MEK"}
    assert drawn(edges[~edges.feedback]) == {"EGF → RAF", "RAF → MEK", "MEK → ERK", "IL1 → p38"}
    assert not link_names(network.links_).str.contains("p38 → p38").any()


def test_different_links_have_different_names():
    rows = itertools.product(["EGF"], ["MEK"], ["MEK", "ERK"], [-1, 0, 1], [-1, 1])
    assert link_names(pd.DataFrame(rows, columns=[*EFFECT, "sign", "inhibitor_sign"])).is_unique


def test_a_drug_its_target_and_its_site_are_one_node(tmp_path):
    rows = [
        ("EGF", "raf", "pS217", 1, -1),
        ("EGF", "U0126", "ERK", 1, -1),
        ("IL6", "", "IL6", 1, 0),
    ]
    edges = fitted(rows, {"U0126": "MEK", "pS217": "MEK"}).edges_
    assert drawn(edges) == {"EGF → raf", "raf → MEK", "MEK → ERK", "IL6 (added) → IL6"}
    write_graphml(edges, tmp_path / "a.graphml")
    types = dict(nx.read_graphml(tmp_path / "a.graphml").nodes(data="type"))
    assert [types[n] for n in ["EGF", "MEK", "ERK"]] == ["stimulus", "inhibited protein", "readout"]


def test_gates_survive_sif_and_sbml(tmp_path):
    network = fitted([("A+B", "", "ERK", 1, 0), ("A+B", "", "GSK3", -1, 0), ("A", "", "AKT", 1, 0)])
    assert link_names(network.links_)[0] == "A AND B → ERK"
    write_sif(network.edges_, tmp_path / "a.sif")
    for edges in [network.edges_, read_sif(tmp_path / "a.sif")]:
        run = simulator(edges, tmp_path / "a.sbml")
        states = [run(s) & {"ERK", "GSK3", "AKT"} for s in ["A", "B", "A+B"]]
        assert states == [{"GSK3", "AKT"}, {"GSK3"}, {"ERK", "AKT"}]


def test_a_brake_does_not_switch_off(tmp_path):
    run = simulator(fitted(BRAKE).edges_.assign(prior="new"), tmp_path / "a.sbml")
    assert run("EGF") == {"EGF", "MEK", "ERK", "AKT"}
    assert run("EGF", "MEK") == {"EGF", "AKT", "AKT (level 2)"}


def test_an_edited_graph_does_not_export_stale_rules(tmp_path):
    run = simulator(fitted(BRAKE).edges_.query("target != 'AKT'"), tmp_path / "a.sbml")
    assert run("EGF") == {"EGF", "MEK", "ERK"}


@pytest.mark.parametrize("seed", range(25))
def test_any_links_are_reproduced_and_have_their_routes(seed, tmp_path):
    rng, rows = np.random.default_rng(seed), []
    for s, r in itertools.product(["", "A", "B"], "JKXY"):
        sign = rng.choice([0, 1, 1, -1]) if s else 0
        found = [(s, i, r, sign, rng.choice([-1, -1, 1])) for i in "IJK" if rng.random() < 0.3]
        blocked = any(sign == -row[-1] for row in found)
        rows += found + [(s, "", r, sign, 0)] * bool(sign and not blocked)
    network = fitted(rows)
    assert_reproduced(network.links_, simulator(network.edges_, tmp_path / "a.sbml"))
    signed = nx.DiGraph(
        ((e.source, s), (e.target, s * e.sign))
        for e in network.edges_.itertuples()
        for s in (1, -1)
    )
    for s, i, r, sign, inhibitor_sign in rows:
        assert not sign or nx.has_path(signed, (s, 1), (r, sign))
        assert i in ("", r) or nx.has_path(signed, (i, 1), (r, -inhibitor_sign))


def test_the_prior_predicts_one_sign():
    steps = [("EGF", 1, "RAF"), ("RAF", 1, "MEK"), ("MEK", 1, "ERK"), ("ERK", -1, "RAF")]
    prior = pd.DataFrame(steps, columns=["source", "sign", "target"])
    rows = [("egf", "", "ERK", 1, 0), ("EGF", "", "ERK", -1, 0), ("EGF", "U0126", "MEK", 1, 1)]
    links = fitted([*rows, ("EGF", "", "AKT", 1, 0)]).links_
    nodes = {"U0126": "MEK"}
    assert prior_status(links, prior, nodes).tolist() == ["known", "new", "known", "new"]
    assert missing_from_prior(links, prior, nodes) == ["AKT"]
    assert prior_share(links[1::2], prior) == 1 / 4
    both = pd.concat([prior, prior.assign(sign=-prior.sign)])
    assert set(edge_status(prior, both)) == {"new"}


def test_a_near_miss_is_no_difference():
    link, other = [("EGF", "MEK", "ERK", 1, -1)], [("TNF", "", "p38", 1, 0)]
    stimulus, inhibitor = ("EGF", "", "ERK"), ("EGF", "MEK", "ERK")
    networks = {
        "has": fitted(link),
        "near": fitted(other, scores={stimulus: 10, inhibitor: -3}),
        "lacks": fitted(other, scores={stimulus: 10, inhibitor: 0.5}),
        "unmeasured": fitted(other, scores={stimulus: 10}),
    }
    table = compare_networks(networks).query("readout == 'ERK'")
    assert table.status.tolist() == ["present", "unclear", "absent", "untested"]
    assert table.score.tolist()[:3] == [10, 3, -0.5]


def test_a_drawn_edge_is_never_absent():
    quiet = fitted(ORDERED[2:], scores={("EGF", "", "MEK"): 0.1})
    assert drawn(quiet.edges_.query("inferred")) == {"EGF → MEK"}
    table = compare_networks({"quiet": quiet, "loud": fitted([("EGF", "", "MEK", 1, 0)])})
    assert table.query("readout == 'MEK'").status.tolist() == ["unclear", "present"]


CASES = {
    "brake": {"": "", "EGF": "ERK AKT"},
    "shared_node": {"": "", "EGF": "ERK", "IGF1": "AKT"},
    "both_signs": {"": "", "A": "ERK", "B": "ERK"},
    "and_gate": {"A": "AKT", "B": "", "A+B": "ERK AKT"},
    "basal_inhibitor": {"": "AKT", "EGF": "ERK AKT"},
}


@pytest.mark.parametrize("name", CASES)
def test_the_logic_of_small_plates(name, cases, tmp_path):
    network = SignedNetwork().fit(read_perturbations(cases / "networks" / f"{name}.csv"))
    run = simulator(network.edges_, tmp_path / "a.sbml")
    assert_reproduced(network.links_, run)
    for stimuli, on in CASES[name].items():
        assert run(stimuli) & {"ERK", "AKT"} == set(on.split())


def test_a_real_screen_agrees_with_its_graph_and_its_logic(tmp_path):
    screens = {"HepG2": datasets.hepg2(), "primary": datasets.primary_hepatocytes()}
    networks = {line: SignedNetwork().fit(data) for line, data in screens.items()}
    absent = compare_networks(networks).query("status == 'absent' and inhibitor == ''")
    assert len(absent)
    for line, network in networks.items():
        assert "PI3K → AKT" in drawn(network.edges_)
        assert not set(link_names(absent[absent.cell_line == line])) & drawn(network.edges_)
        called = network.effects_.query("called")
        sign, is_drug = np.sign(called.score), called.inhibitor != ""
        effects = called[EFFECT].assign(sign=sign * ~is_drug, inhibitor_sign=sign * is_drug)
        assert_reproduced(effects, simulator(network.edges_, tmp_path / "a.sbml"))
