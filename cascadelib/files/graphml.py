"""Networks as GraphML, for Cytoscape, Gephi and networkx."""

import math
from pathlib import Path

import networkx as nx
import pandas as pd

from cascadelib.files.edges import as_edges


def write_graphml(edges: pd.DataFrame, path: str | Path) -> None:
    """Write ``edges``, a table of source, sign and target, to ``path``.

    Each node has a ``type``, from the columns source_type and target_type or, without them, from
    its place: input, relay or output. Every other column becomes an edge attribute.
    """
    graph, types = nx.MultiDiGraph(), {}
    for key, (edge, row) in enumerate(zip(as_edges(edges), edges.to_dict("records"), strict=True)):
        extra = {
            str(name): value
            for name, value in row.items()
            if pd.notna(value) and value not in ("", math.inf, -math.inf)
        }
        for end, name in [("source", edge.source), ("target", edge.target)]:
            extra.pop(end, None)
            if kind := extra.pop(f"{end}_type", None):
                types[name] = kind
        graph.add_edges_from([(edge.source, edge.target, f"e{key}", extra | {"sign": edge.sign})])
    for name, node in graph.nodes.items():
        place = "input" if not graph.pred[name] else "relay" if graph.succ[name] else "output"
        node["type"] = types.get(name, place)
    nx.write_graphml_xml(graph, path, named_key_ids=True)
