"""Networks as Boolean models in SBML-qual (Chaouiya et al. 2013, BMC Syst Biol 7:135)."""

import re
from collections import defaultdict
from pathlib import Path

import libsbml
import pandas as pd

from cascadelib.files.edges import Edge, as_edges

_SIGNS = {1: libsbml.INPUT_SIGN_POSITIVE, -1: libsbml.INPUT_SIGN_NEGATIVE}


def write_sbml(edges: pd.DataFrame, path: str | Path) -> None:
    """Write a table of source, sign, target and, optionally, gate.

    A target is on if any activator or AND gate is on, and no inhibitor is. With inhibitors
    alone, it is on unless one of them is. Each species keeps its name beside a safe id.
    """
    rows = list(dict.fromkeys(as_edges(edges)))
    document = libsbml.SBMLDocument(libsbml.QualPkgNamespaces(3, 1, 1))
    document.setPackageRequired("qual", True)
    model = document.createModel("network")
    _set(model.createCompartment(), Id="cell", Constant=True, Size=1, Units="dimensionless")
    qual = model.getPlugin("qual")
    ids = _add_species(qual, rows)
    incoming = defaultdict(list)
    for edge in rows:
        incoming[ids[edge.target]].append(edge._replace(source=ids[edge.source]))
    for target, inputs in incoming.items():
        _add_transition(qual, target, inputs)
    Path(path).write_text(libsbml.writeSBMLToString(document), encoding="utf-8", newline="")


def _set(element: libsbml.SBase, **attributes: object) -> None:
    for name, value in attributes.items():
        getattr(element, f"set{name}")(value)


def _add_species(qual: libsbml.QualModelPlugin, edges: list[Edge]) -> dict[str, str]:
    """Add every node, and return its id. The number keeps ids apart and clear of math words."""
    names = dict.fromkeys(name for edge in edges for name in (edge.source, edge.target))
    ids = {name: f"s{i}_{re.sub(r'[^A-Za-z0-9]', '_', name)}" for i, name in enumerate(names, 1)}
    for name, safe in ids.items():
        species = qual.createQualitativeSpecies()
        _set(species, Id=safe, Name=name, Compartment="cell", Constant=False, MaxLevel=1)
    return ids


def _add_transition(qual: libsbml.QualModelPlugin, target: str, inputs: list[Edge]) -> None:
    transition = qual.createTransition()
    transition.setId(f"to_{target}")
    for source, sign in dict.fromkeys((edge.source, edge.sign) for edge in inputs):
        _set(
            transition.createInput(),
            QualitativeSpecies=source,
            Sign=_SIGNS[sign],
            TransitionEffect=libsbml.INPUT_TRANSITION_EFFECT_NONE,
        )
    _set(
        transition.createOutput(),
        QualitativeSpecies=target,
        TransitionEffect=libsbml.OUTPUT_TRANSITION_EFFECT_ASSIGNMENT_LEVEL,
    )
    transition.createDefaultTerm().setResultLevel(0)
    rule = libsbml.parseL3Formula(_rule(inputs))
    _set(transition.createFunctionTerm(), ResultLevel=1, Math=rule)


def _rule(inputs: list[Edge]) -> str:
    ways, required = defaultdict(list), []
    for edge in inputs:
        state = f"({edge.source} == {int(edge.sign > 0)})"
        if edge.gate or edge.sign > 0:
            ways[edge.gate or edge].append(state)
        else:
            required.append(state)
    if ways:
        required.insert(
            0, "(" + " || ".join(f"({' && '.join(way)})" for way in ways.values()) + ")"
        )
    return " && ".join(required)
