"""From links to one graph: the cascade in order, with its feedback."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import networkx as nx
import pandas as pd

from cascadelib.conditions import split, without_dose
from cascadelib.discovery.logic import Condition, Context, fit_rules
from cascadelib.experiment.names import key, match_names
from cascadelib.files.edges import Edge, attach_rules

__all__ = ["cascade", "link_names"]

COLUMNS = dict(source=str, sign=int, target=str, gate=str, confidence=float, k=float)
COLUMNS |= dict(feedback=bool, inferred=bool, under=str, source_type=str, target_type=str)
SCORE_SHARE = 1 / 4  # of an edge's score, that each earlier step of a route in its place must have
EFFECT_SHARE = 1 / 2  # of an edge's effect, that the route's last step must have

Step = tuple[str, int, str]  # source, sign, target


class Link(NamedTuple):
    """A stimulus moves a readout by ``sign``; the inhibitor then moves it by ``inhibitor_sign``."""

    stimulus: str
    inhibitor: str
    readout: str
    sign: int
    inhibitor_sign: int

    @property
    def is_mediated(self) -> bool:
        """Whether the inhibitor opposes the stimulus. One that adds to it reveals a brake."""
        return self.sign * self.inhibitor_sign < 0

    def steps(self) -> Iterator[Step]:
        """The source, sign and target of each step that the link claims."""
        if not self.inhibitor or (self.is_mediated and self.inhibitor == self.readout):
            yield self.stimulus, self.sign, self.readout
        elif self.is_mediated:
            yield self.stimulus, 1, self.inhibitor
        # A drug that lowers its own target has only worked. One that raises it shows feedback.
        if self.inhibitor and (self.inhibitor != self.readout or self.inhibitor_sign > 0):
            yield self.inhibitor, -self.inhibitor_sign, self.readout


def as_links(links: pd.DataFrame, node: Mapping[str, str] | None = None) -> list[Link]:
    """The rows, with each protein's ``node``. Without signs, they are the paper's kind of link."""
    signs = {"sign": 1, "inhibitor_sign": -1}
    signed = links.assign(**{name: sign for name, sign in signs.items() if name not in links})
    rows = zip(*(signed[name].tolist() for name in Link._fields), strict=True)
    node = node or {}
    return [Link(s, node.get(i, i), node.get(r, r), a, b) for s, i, r, a, b in rows]


def node_names(table: pd.DataFrame, declared: Mapping[str, str] | None) -> dict[str, str]:
    """The node of each inhibitor and readout. A drug, its target and its site are one."""
    declared = declared or {}
    readouts = {name: declared.get(name, name) for name in table["readout"].unique()}
    drugs = [name for name in table["inhibitor"].unique() if name]
    targets = {name: declared.get(without_dose(name), without_dose(name)) for name in drugs}
    return (
        targets | match_names(drugs, [*readouts.values(), *targets.values()], declared) | readouts
    )


def link_names(links: pd.DataFrame, nodes: Mapping[str, str] | None = None) -> pd.Series:
    """Each of the ``links`` as the paper writes it, with ⊣ for a step that lowers its target.

    ``nodes`` gives the protein behind a drug or a site, where their names differ.
    """
    nodes = nodes or {}

    def name(link: Link) -> str:
        stimulus = " AND ".join(split(link.stimulus))
        direct = f"{stimulus} {'→' if link.sign > 0 else '⊣'} {link.readout}"
        if not link.inhibitor:
            return direct
        context = (
            f"{'against' if link.sign else 'under'} {stimulus}" if stimulus else "(unstimulated)"
        )
        last = f"{link.inhibitor} {'→' if link.inhibitor_sign < 0 else '⊣'} {link.readout}"
        if len({key(nodes.get(name, name)) for name in link[1:3]}) > 1:
            return f"{stimulus} → {last}" if link.is_mediated else f"{last} {context}"
        drug = f"inhibiting {link.inhibitor}"
        if link.is_mediated:
            return f"{direct}, blocked by {drug}"
        if link.inhibitor_sign > 0:
            return f"{last} {context}, feedback"
        return f"{drug} lowers {link.readout} {context}"

    rows = as_links(links)
    names = {link: name(link) for link in set(rows)}
    return pd.Series([names[link] for link in rows], index=links.index, dtype=str)


def cascade(
    links: pd.DataFrame, effects: pd.DataFrame, nodes: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """The graph of ``links``, a row per edge and the strongest first, with its logic attached.

    ``effects`` lists all that was tested, and ``nodes`` the protein behind each drug or site.
    An edge is left out where a longer route of its sign explains it, unless it is a stimulus's
    effect that no inhibitor blocked. ``feedback`` marks the edges that close a loop, ``inferred``
    a stimulus's edge to a protein whose own response was not seen, and ``under`` names the
    stimuli with which an inhibited protein's edge was seen.
    """
    tested = effects[["stimulus", "inhibitor", "readout"]]
    node = node_names(tested, nodes)
    types = {node[name]: "readout" for name in tested["readout"].unique()}
    types |= {node[name]: "inhibited protein" for name in tested["inhibitor"].unique() if name}
    # A cytokine may be both added and measured.
    contexts = {
        context: tuple(f"{name} (added)" if name in types else name for name in split(context))
        for context in tested["stimulus"].unique()
    }
    types |= {name: "stimulus" for names in contexts.values() for name in names}

    links = links.sort_values("k", ascending=False, kind="stable", key=lambda k: k.round(9))
    rows = as_links(links, node)
    support: dict[Step, list[int]] = defaultdict(list)
    for index, link in enumerate(rows):
        for step in link._replace(stimulus="+".join(contexts[link.stimulus])).steps():
            support[step].append(index)
    sizes = _called_sizes(effects, contexts, node)

    inhibited = [name for name, kind in types.items() if kind == "inhibited protein"]
    backbone, feedback = _backbone(list(support), inhibited)
    k, confidence = links["k"].tolist(), links["confidence"].tolist()
    strongest = {
        step: (k[seen[0]], [contexts[rows[i].stimulus] for i in seen])
        for step, seen in support.items()
        if step not in feedback
    }
    longer = _longer_routes(strongest, sizes, backbone)
    for (source, sign, target), seen in support.items():
        if any(not rows[i].inhibitor for i in seen):
            longer.pop((source, sign, target), None)
        elif source not in backbone and "+" in source:  # one of a mixture may get there alone
            alone = [(name, sign, target) for name in split(source)]
            if found := [step for step in alone if step in support]:
                longer[source, sign, target] = found

    table: list[tuple[Any, ...]] = []
    gates: dict[Step, str] = {}
    for step in dict.fromkeys(_replaced(support, longer)):
        (source, sign, target), seen = step, support[step]
        by_drug = source in backbone
        about = (
            max(confidence[i] for i in seen),
            k[seen[0]],
            step in feedback,
            not by_drug and sign * sizes[target].get((split(source), ""), 0) <= 0,
            ", ".join(sorted({rows[i].stimulus or "none" for i in seen})) if by_drug else "",
        )
        for edge in [Edge(*step, "")] if by_drug else _gated(step, gates):
            kinds = (types.get(name, "stimulus") for name in (edge.source, edge.target))
            table.append((*edge, *about, *kinds))
    edges = pd.DataFrame(table, columns=list(COLUMNS)).astype(COLUMNS)
    edges = edges.drop_duplicates(list(Edge._fields), ignore_index=True)

    routes = {(contexts[link.stimulus], link.inhibitor) for link in rows if link.is_mediated}
    calls = {
        name: {row: 1 if x > 0 else -1 for row, x in of.items()} for name, of in sizes.items() if of
    }
    rules = fit_rules(calls, list(contexts.values()), routes, backbone)
    rules |= {joint: [[(n, True) for n in split(s)]] for s, _, joint in gates if joint not in types}
    return attach_rules(edges, rules)


def _called_sizes(
    effects: pd.DataFrame, contexts: Mapping[str, Context], node: Mapping[str, str]
) -> dict[str, dict[Condition, float]]:
    """Each node's called effects."""
    sizes: dict[str, dict[Condition, float]] = defaultdict(dict)
    called = effects[effects["called"]].sort_values("score", key=abs, kind="stable")
    columns = (called[name].tolist() for name in ["stimulus", "inhibitor", "readout", "effect"])
    for stimulus, drug, readout, effect in zip(*columns, strict=True):
        sizes[node[readout]][contexts[stimulus], node.get(drug, "")] = effect  # the clearest stays
    return sizes


def _replaced(steps: Iterable[Step], longer: dict[Step, list[Step]]) -> Iterator[Step]:
    """The steps, with each shortcut's route in its place, so that the route takes its rank."""
    for step in steps:
        yield from _replaced(longer[step], longer) if step in longer else [step]


def _gated(step: Step, gates: dict[Step, str]) -> list[Edge]:
    """A stimulus's edge, or an AND's. A gate can only activate, so one that lowers is a node."""
    source, sign, target = step
    if len(parts := split(source)) == 1:
        return [Edge(*step, "")]
    joint = target if sign > 0 else "&".join(parts)
    gate = gates.setdefault((source, 1, joint), f"and{len(gates) + 1}")
    inputs = [Edge(part, 1, joint, gate) for part in parts]
    return inputs if sign > 0 else [*inputs, Edge(joint, sign, target, "")]


def _backbone(steps: list[Step], inhibited: list[str]) -> tuple[nx.MultiDiGraph, set[Step]]:
    """The inhibited proteins' edges less those that close a loop, and those.

    The data cannot say where a loop begins. Activation comes first, and then strength.
    """
    backbone, feedback = nx.MultiDiGraph(), set()
    backbone.add_nodes_from(inhibited)
    for source, sign, target in sorted(steps, key=lambda step: -step[1]):
        if source in backbone and target in backbone:
            if nx.has_path(backbone, target, source):
                feedback.add((source, sign, target))
            else:
                backbone.add_edge(source, target, key=sign)
    return backbone, feedback


def _longer_routes(
    steps: dict[Step, tuple[float, list[Context]]],
    sizes: dict[str, dict[Condition, float]],
    backbone: nx.MultiDiGraph,
) -> dict[Step, list[Step]]:
    """A longer route for each step that has one: a transitive reduction.

    ``steps`` has each one's score and stimuli. A faint route cannot stand in for a clear effect.
    Nor can one through a protein that the source lowers: no inhibitor shows what raising it does.
    """
    first, last = defaultdict(list), defaultdict(list)
    for (source, sign, target), (k, _) in steps.items():
        if target in backbone and sign > 0:
            first[source].append((target, k))
        if source in backbone:
            last[target, sign].append(source)
    # The clearest activating route from each source to each inhibited protein: score and steps.
    best: dict[str, dict[str, tuple[float, list[Step]]]] = defaultdict(dict)
    stimuli = [source for source in first if source not in backbone]
    for source in [*reversed(list(nx.topological_sort(backbone))), *stimuli]:
        for relay, k in first[source]:
            for end, (weakest, rest) in [(relay, (k, [])), *best[relay].items()]:
                route = min(k, weakest), [(source, 1, relay), *rest]
                best[source][end] = max(best[source].get(end, route), route)
    routes: dict[Step, list[Step]] = {}
    for (source, sign, target), (k, seen) in steps.items():
        size = sizes[target]
        own = sum(abs(size.get((c, source if source in backbone else ""), 0)) for c in seen)
        for relay in last[target, sign]:
            weakest, start = best[source].get(relay, (0, []))
            effect = -sign * sum(size.get((c, relay), size.get(((), relay), 0)) for c in seen)
            if start and weakest > SCORE_SHARE * k and effect > EFFECT_SHARE * own:
                routes.setdefault((source, sign, target), [*start, (relay, sign, target)])
    return routes
