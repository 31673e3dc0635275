"""Networks as GraphML, for Cytoscape, Gephi and networkx."""

from pathlib import Path

import networkx as nx
import pandas as pd

from cascadelib.files.edges import as_edges


def write_graphml(edges: pd.DataFrame, path: str | Path) -> None:
    """Write a table of source, sign and target. Every other column becomes an edge attribute."""
    graph = nx.MultiDiGraph()
    for key, (edge, row) in enumerate(zip(as_edges(edges), edges.to_dict("records"), strict=True)):
        extra = {
            str(name): value
            for name, value in row.items()
            if name not in ("source", "target") and pd.notna(value) and value != ""
        }
        graph.add_edges_from([(edge.source, edge.target, f"e{key}", extra | {"sign": edge.sign})])
    nx.write_graphml_xml(graph, path, named_key_ids=True)
