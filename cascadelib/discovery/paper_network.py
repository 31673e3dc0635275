"""Step 3: from Boolean tables to links, and from links to one merged and pruned graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from cascadelib.conditions import without_dose
from cascadelib.discovery.paper_tables import Scores

Edge = tuple[str, int, str]  # source, sign, target
Graph = Mapping[str, Iterable[tuple[int, str]]]


class Link(NamedTuple):
    """A stimulus moves a readout by ``sign``; the inhibitor then moves it by ``inhibitor_sign``."""

    stimulus: str
    inhibitor: str
    readout: str
    k: float
    sign: int
    inhibitor_sign: int

    def edges(self, proteins: Mapping[str, str]) -> list[Edge]:
        if not self.inhibitor:
            path = [(self.stimulus, self.sign, self.readout)]
        else:
            name = without_dose(self.inhibitor)
            target = proteins.get(name.casefold(), name)
            path = [(target, -self.inhibitor_sign, self.readout)]
            # An inhibitor that amplifies a response reveals a brake, not the stimulus's route.
            if self.sign == -self.inhibitor_sign:
                path.insert(0, (self.stimulus, self.sign if target == self.readout else 1, target))
        return [edge for edge in path if edge[0] != edge[2]]


class Network:
    """The links whose scores exceed ``k``, strongest first, and the direct ones ``pruned``."""

    def __init__(self, scores: Scores, k: float, *, prune: bool = True) -> None:
        # A protein that is both inhibited and measured is one node, however it is capitalised.
        self._proteins = {name.casefold(): name for name in scores.readouts}
        found = sorted(_links(scores, k), key=lambda link: (-round(link.k, 9), link[:3]))
        self.pruned = self._redundant(found) if prune else set()
        self.links = [link for link in found if link not in self.pruned]

    def link_table(self) -> pd.DataFrame:
        types = dict(zip(Link._fields, [str, str, str, float, int, int], strict=True))
        return pd.DataFrame(self.links, columns=list(types)).astype(types)

    def edge_table(self, links: list[Link] | None = None) -> pd.DataFrame:
        """The merged graph of all links, or of some. An edge cites its strongest link's row."""
        strongest: dict[Edge, tuple[int, float]] = {}
        for row, link in enumerate(self.links if links is None else links):
            for edge in link.edges(self._proteins):
                strongest.setdefault(edge, (row, link.k))
        rows = [(*edge, *link) for edge, link in strongest.items()]
        types = {"source": str, "sign": int, "target": str, "link": int, "k": float}
        return pd.DataFrame(rows, columns=list(types)).astype(types)

    def _redundant(self, links: list[Link]) -> set[Link]:
        """Direct links that a route of the same sign through an inhibited node explains."""
        first_steps: dict[str, list[tuple[int, str]]] = defaultdict(list)
        onward: dict[str, set[tuple[int, str]]] = defaultdict(set)
        for link in links:
            for source, sign, target in link.edges(self._proteins):
                if source == link.stimulus:
                    first_steps[source].append((sign, target))
                else:
                    onward[source].add((sign, target))
        relays = {
            stimulus: [step for step in steps if step[1] in onward]
            for stimulus, steps in first_steps.items()
        }
        beyond = {node: reachable(onward, node) for node in list(onward)}
        pruned = set()
        # Weakest first and one at a time, so that two links cannot each explain the other away.
        for link in (link for link in reversed(links) if not link.inhibitor):
            steps = relays.get(link.stimulus, [])
            others = (step for step in steps if step[1] != link.readout)
            if any((sign * link.sign, link.readout) in beyond[node] for sign, node in others):
                pruned.add(link)
                if (link.sign, link.readout) in steps:
                    steps.remove((link.sign, link.readout))
        return pruned


def link_names(links: pd.DataFrame) -> pd.Series:
    """Each link as the paper writes it, with ⊣ for a step that lowers its target."""
    names = []
    for link in links.to_dict("records"):
        sign, inhibitor_sign = link.get("sign", 1), link.get("inhibitor_sign", -1)
        stimulus, inhibitor, readout = link["stimulus"], link["inhibitor"], link["readout"]
        last = f"{inhibitor} {'→' if inhibitor_sign < 0 else '⊣'} {readout}"
        if not inhibitor:
            names.append(f"{stimulus} {'→' if sign > 0 else '⊣'} {readout}")
        elif sign == -inhibitor_sign:
            names.append(f"{stimulus} → {last}")
        else:
            names.append(f"{last} under {stimulus}" if stimulus else last)
    return pd.Series(names, index=links.index, dtype=str)


def reachable(graph: Graph, start: str) -> set[tuple[int, str]]:
    """Every node downstream of ``start``, with the sign of each way of getting there."""
    seen: set[tuple[int, str]] = set()
    frontier = [(1, start)]
    while frontier:
        sign, node = frontier.pop()
        new = {(sign * step, target) for step, target in graph.get(node, ())} - seen
        seen |= new
        frontier.extend(new)
    return seen


def _links(scores: Scores, k: float) -> Iterator[Link]:
    stimulus_acts, inhibitor_acts = scores.acting(k)
    opposed = inhibitor_acts & (np.sign(scores.inhibitor) == -np.sign(scores.stimulus)[:, None])
    for i, r in np.argwhere(stimulus_acts & ~opposed.any(axis=1)).tolist():
        score = float(scores.stimulus[i, r])
        if scores.stimuli[i]:
            yield Link(scores.stimuli[i], "", scores.readouts[r], abs(score), _sign(score), 0)
    for i, j, r in np.argwhere(inhibitor_acts).tolist():
        score, inhibited = float(scores.stimulus[i, r]), float(scores.inhibitor[i, j, r])
        names = scores.stimuli[i], scores.inhibitors[j], scores.readouts[r]
        sign = _sign(score) if scores.stimuli[i] else 0
        yield Link(*names, min(abs(score), abs(inhibited)), sign, _sign(inhibited))


def _sign(score: float) -> int:
    return 1 if score > 0 else -1
