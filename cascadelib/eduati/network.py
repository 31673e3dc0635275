"""Step 3: from Boolean tables to links, and from links to one merged and pruned graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from cascadelib.eduati.tables import Scores, acting


class Link(NamedTuple):
    """A stimulus raises a readout, through an inhibited protein or ("") not, up to threshold k."""

    stimulus: str
    inhibitor: str
    readout: str
    k: float


def find_links(scores: Scores, k: float) -> list[Link]:
    """Figure 3: a mediated link for each inhibitor that acts, or else a direct one.

    A link's limit is its stimulus's score, or the smaller of its two. The strongest comes first.
    """
    stimuli, inhibitors, readouts, rise, fall = scores
    stimulus_acts, inhibitor_acts = acting(scores, k)
    direct = [
        Link(stimuli[i], "", readouts[r], rise[i, r])
        for i, r in np.argwhere(stimulus_acts & ~inhibitor_acts.any(axis=1))
    ]
    mediated = [
        Link(stimuli[i], inhibitors[j], readouts[r], min(rise[i, r], fall[i, j, r]))
        for i, j, r in np.argwhere(inhibitor_acts)
    ]
    return sorted(direct + mediated, key=lambda link: (-round(link.k, 9), link[:3]))


def redundant(links: list[Link], nodes: Mapping[str, str]) -> set[Link]:
    """The direct links to prune: their stimulus also reaches their readout by an inhibited node.

    ``nodes`` gives the graph's node for each inhibitor and readout.
    """
    first_steps: dict[str, Counter[str]] = defaultdict(Counter)
    onward = nx.DiGraph()
    for link in links:
        _, *route = _route(link, nodes)
        first_steps[link.stimulus].update(route[:1])
        onward.add_edges_from(pairwise(route))
    relays = [node for node, degree in onward.out_degree if degree]
    beyond = {node: nx.descendants(onward, node) for node in relays}
    pruned = set()
    # Weakest first and one at a time, so that two links cannot each explain the other away.
    for link in (link for link in reversed(links) if not link.inhibitor):
        steps, readout = first_steps[link.stimulus], nodes[link.readout]
        if any(steps[relay] and readout in beyond[relay] for relay in relays):
            pruned.add(link)
            steps[readout] -= 1
    return pruned


def link_table(links: Iterable[Link]) -> pd.DataFrame:
    types = dict(zip(Link._fields, [str, str, str, float], strict=True))
    return pd.DataFrame(list(links), columns=list(types)).astype(types)


def merge(links: Iterable[Link], nodes: Mapping[str, str]) -> pd.DataFrame:
    """The graph of all the links: source, sign, target, and the k of the edge's first link."""
    edges: dict[tuple[str, str], float] = {}
    for link in links:
        for edge in pairwise(_route(link, nodes)):
            edges.setdefault(edge, link.k)
    types = {"source": str, "sign": int, "target": str, "k": float}
    rows = [(source, 1, target, k) for (source, target), k in edges.items()]
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _route(link: Link, nodes: Mapping[str, str]) -> list[str]:
    """A link's nodes in order. A protein that is both inhibited and measured stands once."""
    proteins = (nodes[name] for name in (link.inhibitor, link.readout) if name)
    return list(dict.fromkeys([link.stimulus, *proteins]))
