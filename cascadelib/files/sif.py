"""Signed networks in the simple interaction format, SIF: ``source relation target...``."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.edges import Edge
from cascadelib.files.text import decode, listed, read_bytes

_SIGNS = {
    1: re.compile(
        r"(?i)\+?1(\.0*)?|\+|-+>|(activat|stimulat|induc|promot|up-?regulat)(es?|i?ons?)"
    ),
    -1: re.compile(
        r"(?i)[-–]1(\.0*)?|-|-+\||(inhibit|repress|suppress|block|(inactiv|down-?regul)at)(e?s?|i?ons?)"
    ),
}
_GATE = re.compile(r"(?i)and_?\d+")
_HEADER = re.compile(r"(?i)(source|from|node ?[1a])\W.*\W(target|to|node ?[2b])")


def read_sif(path: str | Path) -> pd.DataFrame:
    """Read a signed network as source, sign (1 or -1), target and gate.

    A node named like ``and1`` is an AND gate: its inputs become rows into its target that share
    the gate's label. Plain edges have the gate "". ``attrs["notes"]`` says how it was read.
    """
    name = Path(path).name
    text = decode(read_bytes(Path(path)), name)
    links = list(dict.fromkeys(_links(text, name)))
    if not links:
        raise InputError(f"{name} has no edges. Write one a line, as in: EGF 1 MEK")
    edges = pd.DataFrame(_through_gates(links, name), columns=list(Edge._fields))
    gates = edges.gate[edges.gate != ""]
    edges.attrs["notes"] = [
        f"Edges read: {len(edges):,}, of which inhibit: {(edges.sign < 0).sum():,}.",
        f"AND gates: {listed(gates)}.",
    ]
    return edges


def _links(text: str, name: str) -> Iterator[Edge]:
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        fields = _fields(line)
        if len(fields) < 2 or line.startswith(("#", "```")) or _HEADER.fullmatch(line):
            continue  # a lone name is a node with no edge
        if len(fields) == 2:
            raise InputError(
                f"{name}, line {number}: {line!r} needs a source, a sign and a target."
            )
        source, relation, *targets = fields
        signs = [sign for sign, words in _SIGNS.items() if words.fullmatch(relation)]
        if not signs:
            raise InputError(
                f"{name}, line {number}: the relation {relation!r} is not known. Use 1, -1, "
                "activates or inhibits, and put tabs between names that hold spaces."
            )
        yield from (Edge(source, signs[0], target, "") for target in targets)


def _fields(line: str) -> list[str]:
    """Tabs part the fields if there are any, so that names may hold spaces."""
    for separator in ("\t", " ", ",", ";"):
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        fields = [field.strip() for field in fields if field.strip()]
        if len(fields) > 2:
            return fields
    return line.split()


def _through_gates(links: list[Edge], name: str) -> list[Edge]:
    """Replace each gate node by rows from its inputs to each of its targets."""
    outputs: dict[str, list[Edge]] = {}
    for link in links:
        if _GATE.fullmatch(link.source):
            outputs.setdefault(link.source.lower(), []).append(link)
    fed = {link.target.lower() for link in links if _GATE.fullmatch(link.target)}
    onward = {
        g for g, out in outputs.items() if any(e.sign < 0 or _GATE.fullmatch(e.target) for e in out)
    }
    if broken := (fed ^ outputs.keys()) | onward:
        raise InputError(
            f"{name}: the gate {min(broken)} needs inputs, and an edge of sign 1 to a protein. "
            "Write NOT (A AND B) as two inhibiting edges."
        )
    edges = []
    for link in links:
        gate = link.target.lower()
        if gate in outputs:
            for nth, out in enumerate(outputs[gate]):
                edges.append(
                    link._replace(target=out.target, gate=f"{gate}.{nth + 1}" if nth else gate)
                )
        elif link.source.lower() not in outputs:
            edges.append(link)
    return edges
