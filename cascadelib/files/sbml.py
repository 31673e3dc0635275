"""Networks as Boolean models in SBML-qual (Chaouiya et al. 2013, BMC Syst Biol 7:135)."""

import re
from collections import defaultdict
from pathlib import Path

import libsbml
import pandas as pd

from cascadelib.files.edges import Literal, as_edges, rules_of

_SIGNS = {True: libsbml.INPUT_SIGN_POSITIVE, False: libsbml.INPUT_SIGN_NEGATIVE}


def write_sbml(edges: pd.DataFrame, path: str | Path) -> None:
    """Write ``edges``, a table of source, sign, target and, optionally, gate, to ``path``.

    A ``SignedNetwork``'s ``edges_`` bring rules that reproduce its links. In any other table, a
    target is on if any activator or AND gate is on, and no inhibitor is. With inhibitors alone,
    it is on unless one of them is. Each species keeps its name beside a safe id.
    """
    rows, rules = as_edges(edges), rules_of(edges)
    document = libsbml.SBMLDocument(libsbml.QualPkgNamespaces(3, 1, 1))
    document.setPackageRequired("qual", True)
    model = document.createModel("network")
    _set(model.createCompartment(), Id="cell", Constant=True, Size=1, Units="dimensionless")
    qual = model.getPlugin("qual")
    names = [name for edge in rows for name in (edge.source, edge.target)] + list(rules)
    names += [name for rule in rules.values() for term in rule for name, _ in term]
    # The number keeps ids apart and clear of math words.
    ids = {
        name: f"s{i}_{re.sub(r'[^A-Za-z0-9]', '_', name)}"
        for i, name in enumerate(dict.fromkeys(names), 1)
    }
    for name, safe in ids.items():
        species = qual.createQualitativeSpecies()
        _set(species, Id=safe, Name=name, Compartment="cell", Constant=False, MaxLevel=1)
    drawn = defaultdict(list)
    for edge in rows:
        drawn[edge.target].append((ids[edge.source], edge.sign > 0))
    for target, rule in rules.items():
        terms = [[(ids[name], on) for name, on in term] for term in rule]
        _add_transition(qual, ids[target], terms, drawn[target])
    Path(path).write_text(libsbml.writeSBMLToString(document), encoding="utf-8", newline="")


def _set(element: libsbml.SBase, **attributes: object) -> None:
    for name, value in attributes.items():
        getattr(element, f"set{name}")(value)


def _add_transition(
    qual: libsbml.QualModelPlugin, target: str, rule: list[list[Literal]], drawn: list[Literal]
) -> None:
    """Each edge is an input, even where the rule can do without it."""
    transition = qual.createTransition()
    transition.setId(f"to_{target}")
    inputs = dict.fromkeys([*drawn, *(literal for term in rule for literal in term)])
    for source, on in dict(list(inputs)).items():
        _set(
            transition.createInput(),
            QualitativeSpecies=source,
            Sign=libsbml.INPUT_SIGN_DUAL if (source, not on) in inputs else _SIGNS[on],
            TransitionEffect=libsbml.INPUT_TRANSITION_EFFECT_NONE,
        )
    _set(
        transition.createOutput(),
        QualitativeSpecies=target,
        TransitionEffect=libsbml.OUTPUT_TRANSITION_EFFECT_ASSIGNMENT_LEVEL,
    )
    transition.createDefaultTerm().setResultLevel(0)
    terms = [" && ".join(f"({name} == {on:d})" for name, on in term) or "true" for term in rule]
    formula = " || ".join(f"({term})" for term in terms) or "false"
    _set(transition.createFunctionTerm(), ResultLevel=1, Math=libsbml.parseL3Formula(formula))
