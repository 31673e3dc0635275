"""A fit as tables: strengths with their 90% intervals, and what the data cannot tell."""

from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from cascadelib.pathway.fitting import Fit
from cascadelib.pathway.layout import EDGE_COLUMNS, Layout
from cascadelib.pathway.revisions import Revision, differences
from cascadelib.pathway.system import EDGE, System

Z90 = 1.645
SUPPORTED, UNSUPPORTED = "supported", "not supported"
IN_PATH, UNTOLD = "supported in a path", "cannot be told"
MAX_BLIND = 0.5  # of an estimate's variance, in directions that the prior holds more than the data
MIN_CARRIED = 0.75  # of a path's strength, for an edge to share in its support
MIN_CORRELATION = 0.3
MAX_ALIKE = 6
REVISION = [*EDGE_COLUMNS, "gain", "alike"]


def estimate(fit: Fit, values: np.ndarray, slopes: np.ndarray) -> pd.DataFrame:
    """Intervals and verdicts for ``values``, which change with the terms by rows of ``slopes``."""
    evidence, directions = np.linalg.eigh(fit.information * np.outer(fit.sd, fit.sd))
    variances = (slopes * fit.sd @ directions) ** 2 / (1 + evidence)
    told = variances[:, evidence < 1].sum(axis=1) < MAX_BLIND * variances.sum(axis=1)
    margin = np.where(told, Z90 * np.sqrt(np.vecdot(slopes @ fit.covariance, slopes)), np.inf)
    verdict = np.select([~told, np.abs(values) > margin], [UNTOLD, SUPPORTED], UNSUPPORTED)
    return pd.DataFrame(
        {"strength": values, "lower": values - margin, "upper": values + margin, "verdict": verdict}
    )


def tables(fit: Fit, layout: Layout) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The shared edges, their paths through hidden nodes, and the treatments' potencies."""
    table = estimate(fit, fit.values, np.eye(len(fit.terms)))
    table[["lower", "upper"]] = table[["lower", "upper"]].clip(fit.low, fit.high, axis=0)
    sd = np.sqrt(fit.covariance.diagonal())
    ties = np.abs(fit.covariance) / np.outer(sd, sd) - np.eye(len(sd))
    table["tied_to"] = [
        ", ".join(
            layout.label(fit.terms[n]) for n in np.argsort(-row)[:3] if row[n] > MIN_CORRELATION
        )
        for row in ties * (table[["verdict"]] == UNTOLD).to_numpy()
    ]
    count = len(layout.edges)  # the shared edges come first
    edges = pd.concat([layout.edges, table[:count]], axis=1)
    graph = nx.DiGraph(edges[["source", "target"]].to_numpy().tolist())
    depth = nx.multi_source_dijkstra_path_length(
        graph, set(graph) & layout.stimulated or set(graph)
    )
    paths, carries = _paths(fit, layout, depth)
    edges.loc[carries & (edges["verdict"] == UNTOLD), "verdict"] = IN_PATH
    edges["feedback"] = _feedback(edges, graph, depth)
    potencies = {
        number: (
            term.cell_line or "",
            layout.treatments[term.source][1],
            layout.nodes[term.target],
            term.kind,
        )
        for number, term in enumerate(fit.terms)
        if term.kind != EDGE and term.low < term.high
    }
    names = pd.DataFrame(
        potencies.values(), list(potencies), ["cell_line", "treatment", "node", "effect"]
    )
    return edges, paths, names.join(table).reset_index(drop=True)


def missing(found: list[tuple[Revision, Fit]], layout: Layout) -> pd.DataFrame:
    """Proposed edges, each with its strength in the fit that has it."""
    rows = []
    for change, fit in found:
        margin = Z90 * np.sqrt(fit.covariance[-1, -1]) * np.array([0, -1, 1])
        rows.append((*_named(change, layout), *np.clip(fit.values[-1] + margin, *change.term[3:5])))
    columns = [*EDGE_COLUMNS, "strength", "lower", "upper", "gain", "alike"]
    return pd.DataFrame(rows, columns=[*REVISION, *columns[3:6]])[columns]


def rewired(fit: Fit, layout: Layout, changes: list[Revision]) -> pd.DataFrame:
    """Lines' own strengths beside the shared ones, with an interval for the difference."""
    terms = [change.term for change in changes]
    table = pd.DataFrame([_named(change, layout) for change in changes], columns=REVISION)
    table.insert(0, "cell_line", [term.cell_line for term in terms])
    slopes, own = differences(fit, terms), fit.values[[fit.terms.index(term) for term in terms]]
    change, margin = slopes @ fit.values, Z90 * np.sqrt(np.vecdot(slopes @ fit.covariance, slopes))
    numbers = {"shared": own - change, "strength": own, "difference": change}
    numbers |= {"lower": change - margin, "upper": change + margin}
    table = table.assign(**numbers)[["cell_line", *EDGE_COLUMNS, *numbers, "gain", "alike"]]
    return table.sort_values("gain", ascending=False, kind="stable", ignore_index=True)


def _named(change: Revision, layout: Layout) -> tuple[str, int, str, float, str]:
    term, alike = change.term, ", ".join(map(layout.label, change.alike[:MAX_ALIKE]))
    sign = -1 if term.low < 0 else 1
    return layout.nodes[term.source], sign, layout.nodes[term.target], change.gain, alike


def _paths(fit: Fit, layout: Layout, depth: dict[str, int]) -> tuple[pd.DataFrame, np.ndarray]:
    """All routes through hidden nodes between two others, summed; and the edges that carry one."""
    count, hidden, names = len(layout.edges), ~layout.observed, np.array(layout.nodes)
    system = System(fit.terms[:count], len(names))
    reaches = system.matrix(np.ones(count)) > 0
    for node in np.flatnonzero(hidden):
        reaches |= np.outer(reaches[:, node], reaches[node])
    ends = np.argwhere((reaches[:, hidden] @ reaches[hidden]).T & np.outer(~hidden, ~hidden))

    def products(ends: np.ndarray, unit: float, values: np.ndarray) -> tuple[Any, np.ndarray]:
        (source, target), matrix = ends.T, system.matrix(values[:count])
        onward = np.linalg.inv(system.identity - matrix * hidden)
        total = onward @ matrix
        upstream = system.identity + hidden[:, None] * total
        slopes = np.zeros((*source.shape, len(values)))
        slopes[..., :count] = onward[target][..., system.target] * upstream[system.source].T[source]
        return total[target, source] / unit, slopes / unit

    strengths, slopes = products(ends, 1, fit.values)
    table = estimate(fit, strengths, slopes)
    # A product's doubt is lopsided, so a close call is settled by refitting with the path at 0.
    sd = (table["upper"] - strengths) / Z90
    for row in np.flatnonzero((np.abs(strengths) / sd).between(1, Z90)):
        z = np.sqrt(max(fit.price(partial(products, ends[row], sd[row] / 10)), 0))
        if z > Z90:
            near = "lower" if strengths[row] > 0 else "upper"
            table.loc[row, [near, "verdict"]] = strengths[row] * (1 - Z90 / z), SUPPORTED
    through = [
        ", ".join(sorted(names[hidden & row], key=lambda name: depth.get(name, fit.size)))
        for row in reaches[ends[:, 1]] & reaches[:, ends[:, 0]].T
    ]
    paths = pd.DataFrame(
        {"source": names[ends[:, 0]], "through": through, "target": names[ends[:, 1]]}
    )
    supported = (table["verdict"] == SUPPORTED).to_numpy()
    shares = (slopes * fit.values)[supported, :count] / strengths[supported, None]
    return paths.join(table), (shares > MIN_CARRIED).any(axis=0)


def _feedback(edges: pd.DataFrame, graph: nx.DiGraph, depth: dict[str, int]) -> pd.Series:
    """Edges that close a loop by leading back towards the stimuli. Inhibiting ones go first."""
    climb = edges["target"].map(depth).fillna(0) - edges["source"].map(depth).fillna(0)
    order = edges.assign(climb=climb)[climb <= 0].sort_values(["sign", "climb"])
    closes = pd.Series(False, edges.index)
    for row, source, target in order[["source", "target"]].itertuples():
        if nx.has_path(graph, target, source):
            closes[row] = True
            graph.remove_edges_from([(source, target)])
    return closes
