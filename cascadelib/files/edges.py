"""The table of signed edges that the network formats share."""

import hashlib
import json
from collections import defaultdict
from typing import NamedTuple

import pandas as pd

from cascadelib.errors import InputError

Literal = tuple[str, bool]  # a species, and whether it must be on
Rules = dict[str, list[list[Literal]]]  # each species is on if all of any one term holds


class Edge(NamedTuple):
    """Edges into a target that share a gate label are the inputs of one AND."""

    source: str
    sign: int
    target: str
    gate: str


def as_edges(table: pd.DataFrame) -> list[Edge]:
    """The rows of a table of source, sign, target and, optionally, gate."""
    if absent := [name for name in ("source", "sign", "target") if name not in table]:
        raise InputError(f"The edges have no column {absent[0]}. Give source, sign and target.")
    if not table["sign"].isin([1, -1]).all():
        raise InputError("An edge's sign is neither 1 nor -1. Use 1 to activate, -1 to inhibit.")
    gates = table["gate"].fillna("").tolist() if "gate" in table else [""] * len(table)
    rows = zip(*(table[name].tolist() for name in Edge._fields[:3]), gates, strict=True)
    return [Edge(str(a), int(sign), str(b), str(gate)) for a, sign, b, gate in rows]


def attach_rules(table: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """Keep a graph's own logic with it, as text, which pandas copies at no cost."""
    table.attrs["logic"] = json.dumps({"edges": _digest(as_edges(table)), "rules": rules})
    return table


def rules_of(table: pd.DataFrame) -> Rules:
    """The attached rules if the edges are still those they were made for, else the plain ones.

    Plainly, a target is on if any activator or AND gate is on, and no inhibitor is.
    """
    edges = as_edges(table)
    logic = json.loads(table.attrs.get("logic", "{}"))
    if logic.get("edges") == _digest(edges):
        return dict(logic["rules"])
    ways: dict[str, dict[object, list[Literal]]] = defaultdict(lambda: defaultdict(list))
    brakes: dict[str, list[Literal]] = {edge.target: [] for edge in edges}
    for edge in dict.fromkeys(edges):
        is_way = edge.gate or edge.sign > 0
        term = ways[edge.target][edge.gate or edge] if is_way else brakes[edge.target]
        term.append((edge.source, edge.sign > 0))
    return {
        target: [way + off for way in ways[target].values() or [[]]]
        for target, off in brakes.items()
    }


def _digest(edges: list[Edge]) -> str:
    return hashlib.sha256(json.dumps(sorted(set(edges))).encode()).hexdigest()
