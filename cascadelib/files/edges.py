"""The table of signed edges that the network formats share."""

from typing import NamedTuple

import pandas as pd

from cascadelib.errors import InputError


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
    gates = table["gate"].fillna("") if "gate" in table else [""] * len(table)
    rows = zip(table["source"], table["sign"], table["target"], gates, strict=True)
    return [Edge(str(a), int(sign), str(b), str(gate)) for a, sign, b, gate in rows]
