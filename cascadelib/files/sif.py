"""Signed networks in the simple interaction format, SIF: ``source relation target...``."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from cascadelib.errors import InputError
from cascadelib.files.edges import Edge, as_edges
from cascadelib.files.text import decode, listed, read_bytes, unbroken, usual_spellings

_SIGNS = {
    1: re.compile(
        r"(?i)\+?1(\.0*)?|\+|-+>|(activat|stimulat|induc|promot|up-?regulat)(es?|i?ons?)"
    ),
    -1: re.compile(
        r"(?i)[-–]1(\.0*)?|-|-+\||(inhibit|repress|suppress|block|(inactiv|down-?regul)at)(e?s?|i?ons?)"
    ),
}
_GATE = re.compile(r"(?i)and_?\d+(_\d+)?")
_WEIGHT = re.compile(r"-?\d*\.\d+")
_HEADER = re.compile(r"(?i)(source|from|node ?[1a])\W.*\W(target|to|node ?[2b])")


def read_sif(path: str | Path) -> pd.DataFrame:
    """Read a signed network as source, sign (1 or -1), target and gate.

    A node named like ``and1`` is an AND gate: its inputs become rows into its target that share
    the gate's label. Plain edges have the gate "". ``attrs["notes"]`` says how it was read.
    """
    name = Path(path).name
    text = decode(read_bytes(Path(path)), name)
    links = list(_links(text, name))
    usual = usual_spellings(node for link in links for node in (link.source, link.target))
    links = list(dict.fromkeys(Edge(usual[a], sign, usual[b], "") for a, sign, b, _ in links))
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
        if len(fields) < 2 or line.startswith(("#", "```")):
            continue  # a lone name is a node with no edge
        source, relation, *targets = fields
        if _sign(relation) and targets and not any(map(_WEIGHT.fullmatch, targets)):
            yield from (Edge(source, _sign(relation), target, "") for target in targets)
        elif not _HEADER.fullmatch(line):
            known = _sign(relation) or not targets
            problem = f"{line[:80]!r} is no edge" if known else f"{relation!r} is no known relation"
            raise InputError(
                f"{name}, line {number}: {problem}. Write a source, then 1, -1, activates or "
                "inhibits, then targets, with tabs between names that hold spaces."
            )


def _sign(relation: str) -> int:
    return next((sign for sign, words in _SIGNS.items() if words.fullmatch(relation)), 0)


def _fields(line: str) -> list[str]:
    """Tabs part the fields if they can, so that names may hold spaces."""
    line = line if '"' in line else line.partition(" # ")[0]
    readings = []
    for separator in "\t ,;":
        cells = csv.reader(
            [line.replace("\t", separator)], delimiter=separator, skipinitialspace=True
        )
        fields = [field.strip() for field in next(cells) if field.strip()]
        if len(fields) > 2 and _sign(fields[1]):
            return fields
        readings.append(fields)
    return next((fields for fields in readings if len(fields) > 2), readings[1])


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
                    link._replace(target=out.target, gate=f"{gate}_{nth + 1}" if nth else gate)
                )
        elif link.source.lower() not in outputs:
            edges.append(link)
    return edges


def write_sif(edges: pd.DataFrame, path: str | Path) -> None:
    """Write a table of source, sign, target and, optionally, gate, as CellNOptR and caspo do.

    Fields are parted by tabs and never quoted, which is Cytoscape's rule. caspo parts them at
    spaces too, so the spaces in names are no-break ones.
    """
    rows = as_edges(edges)
    for name in (n for edge in rows for n in (edge.source, edge.target) if _GATE.fullmatch(n)):
        raise InputError(
            f"SIF would read {name} as an AND gate. Rename it, or use the gate column."
        )
    gates = _gate_nodes(rows)
    links = [(e.source, e.sign, gates.get((e.gate, e.target), e.target)) for e in rows]
    links += [(node, 1, target) for (_, target), node in gates.items()]
    text = "".join(f"{unbroken(a)}\t{sign}\t{unbroken(b)}\n" for a, sign, b in links)
    # At the start of a word, these would open a comment or a quotation.
    text = re.sub(r'(?<!\S)[#"]', lambda sign: "♯" if sign[0] == "#" else "″", text)
    Path(path).write_text(text, encoding="utf-8", newline="")


def _gate_nodes(edges: list[Edge]) -> dict[tuple[str, str], str]:
    """A node for each gate and target: its own label if all will do, and otherwise a number."""
    gates = dict.fromkeys((edge.gate, edge.target) for edge in edges if edge.gate)
    usable = {label.lower() for label, _ in gates if _GATE.fullmatch(label)}
    return {g: g[0] if len(usable) == len(gates) else f"and{i}" for i, g in enumerate(gates, 1)}
