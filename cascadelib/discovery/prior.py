"""Setting inferred links beside a network from the literature."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import product

import networkx as nx
import pandas as pd

from cascadelib.conditions import split
from cascadelib.discovery.graph import Link, as_links
from cascadelib.experiment.names import key
from cascadelib.files.edges import as_edges

__all__ = ["edge_status", "missing_from_prior", "prior_share", "prior_status"]


def prior_status(
    links: pd.DataFrame, prior: pd.DataFrame, nodes: Mapping[str, str] | None = None
) -> pd.Series:
    """Call each of the ``links`` "known" if the ``prior`` predicts every step's sign, else "new".

    The prior predicts the sign that its shortest paths share, and none if they disagree. ``nodes``
    gives the protein behind a drug or a site. Names match regardless of case and punctuation.
    """
    known = map(_Prior(prior, nodes).passes, as_links(links))
    return pd.Series(["known" if k else "new" for k in known], index=links.index, dtype=str)


def edge_status(edges: pd.DataFrame, prior: pd.DataFrame) -> pd.Series:
    """Call each of a graph's ``edges`` "known" if the ``prior`` predicts its sign, else "new"."""
    paths = _Prior(prior)
    known = (paths.sign(edge.source, edge.target) == edge.sign for edge in as_edges(edges))
    return pd.Series(["known" if k else "new" for k in known], index=edges.index, dtype=str)


def prior_share(
    effects: pd.DataFrame, prior: pd.DataFrame, nodes: Mapping[str, str] | None = None
) -> float:
    """The share of all possible signed links that the ``prior`` would call known.

    ``effects`` has the stimulus, inhibitor and readout of all that was tested, as ``effects_``
    does. Each allows a link of either sign. ``nodes`` is as for ``prior_status``.
    """
    paths = _Prior(prior, nodes)
    tested = effects[["stimulus", "inhibitor", "readout"]].drop_duplicates()
    present = [name for name in tested["readout"].unique() if paths.has(name)]
    rows = tested[tested["readout"].isin(present)].itertuples(index=False)
    links = (Link(s, i, r, sign * bool(s), -sign) for (s, i, r), sign in product(rows, [1, -1]))
    return sum(map(paths.passes, links)) / (2 * len(tested)) if len(tested) else float("nan")


def missing_from_prior(
    links: pd.DataFrame, prior: pd.DataFrame, nodes: Mapping[str, str] | None = None
) -> list[str]:
    """Names in the ``links`` that the ``prior`` lacks, even as the proteins given in ``nodes``."""
    paths = _Prior(prior, nodes)
    names = {name for stimulus in links["stimulus"].unique() for name in split(stimulus)}
    names |= {*links["inhibitor"].unique(), *links["readout"].unique()} - {""}
    return sorted(name for name in names if not paths.has(name))


class _Prior:
    def __init__(self, prior: pd.DataFrame, nodes: Mapping[str, str] | None = None) -> None:
        # Each node stands twice, once for each sign with which a path can arrive.
        self.graph = nx.DiGraph(
            ((key(edge.source), sign), (key(edge.target), sign * edge.sign))
            for edge in as_edges(prior)
            for sign in (1, -1)
        )
        self.declared = nodes or {}
        self.node, self.distances = cache(self._node), cache(self._distances)

    def has(self, name: str) -> bool:
        return (self.node(name), 1) in self.graph

    def sign(self, source: str, target: str) -> int:
        distances, end = self.distances(self.node(source)), self.node(target)
        up, down = (distances.get((end, sign), float("inf")) for sign in (1, -1))
        if self.node(source) == end:  # only feedback leads from a node to itself
            up = float("inf")
        return (up < down) - (down < up)

    def passes(self, link: Link) -> bool:
        if link.inhibitor and self.node(link.inhibitor) == self.node(link.readout):
            link = link._replace(inhibitor=link.readout)
        signs = [
            self.sign(name, target) == sign
            for source, sign, target in link.steps()
            for name in _sources(source, link)
        ]
        return self.has(link.readout) and all(signs)

    def _node(self, name: str) -> str:
        protein = key(self.declared.get(name, name))
        return protein if (protein, 1) in self.graph else key(name)

    def _distances(self, node: str) -> dict[tuple[str, int], int]:
        start = node, 1
        return (
            nx.single_source_shortest_path_length(self.graph, start) if start in self.graph else {}
        )


def _sources(source: str, link: Link) -> Iterable[str]:
    return split(source) if source == link.stimulus else [source]
