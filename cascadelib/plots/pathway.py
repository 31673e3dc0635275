"""A fitted pathway, in which width is strength."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cascadelib.plots import graphs
from cascadelib.plots.network import FILLS, INK
from cascadelib.plots.theme import BLUE, RED, panels

__all__ = ["figure"]

THINNEST, THICKEST = 0.5, 3.6  # points
LARGEST = np.array([11, 13])  # inches
NODES = {"stimulus": FILLS["stimulus"], "measured": FILLS["readout"], "not measured": "white"}
COLORS = {"raises": INK, "lowers": RED, "feedback": BLUE}
STYLES = {"cannot be told": "dashed", "not supported": "dotted"}


def figure(edges: pd.DataFrame, nodes: pd.DataFrame, *, synthetic: bool = False) -> Figure:
    """A figure, with its key, of the ``edges`` and ``nodes`` of a fitted `PathwayModel`.

    An edge has its strength beside it if the data tells it alone. ``synthetic`` stamps the figure.
    """
    roles = np.select([nodes["stimulus"], nodes["measured"]], [*NODES][:2], "not measured")
    boxes = {
        name: graphs.Node(str(name), NODES[role], rounded=not inhibited)
        for name, role, inhibited in zip(nodes.index, roles, nodes["inhibited"], strict=True)
    }
    # A strength that cannot be told is only a guess, and earns no width.
    edges = edges.assign(strength=edges["strength"].where(edges["verdict"] != "cannot be told", 0))
    top, arrows = edges["strength"].abs().max() or 1, []
    for edge in edges.to_dict("records"):
        lowers, back = edge["sign"] < 0, edge["feedback"]
        number = f"{edge['strength']:.2g}".replace("-", "−") * (edge["verdict"] == "supported")
        color = COLORS["feedback" if back else "lowers" if lowers else "raises"]
        width = THINNEST + (THICKEST - THINNEST) * abs(edge["strength"]) / top
        look = number, color, STYLES.get(edge["verdict"], "solid"), width, lowers
        arrows.append(graphs.Edge(edge["source"], edge["target"], *look, ranks=not back))
    size = graphs.natural_size(boxes, arrows, False)
    width, height = size * min(1.15, *(LARGEST / size))
    whole, [ax] = panels(width=max(width, 4.2), height=height + 0.95, synthetic=synthetic)
    graphs.draw(boxes, arrows, ax)
    key = [
        *(Patch(fc=fill, ec=INK, lw=0.6, label=role) for role, fill in NODES.items()),
        Line2D([], [], ls="", marker="s", ms=7, mfc="none", mec=INK, label="square: inhibited"),
        *(Line2D([], [], color=color, label=kind) for kind, color in COLORS.items()),
        Line2D([], [], color=INK, lw=THICKEST, label=f"strength {top:.2g}"),
        *(Line2D([], [], color=INK, ls=style, label=kind) for kind, style in STYLES.items()),
    ]
    whole.legend(handles=key, loc="outside lower center", ncols=3, columnspacing=1)
    return whole
