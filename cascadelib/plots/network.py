"""Cause-effect networks, and the Boolean tables behind them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cascadelib.conditions import without_dose
from cascadelib.plots import graphs
from cascadelib.plots.theme import BLUE, GREY, ORANGE, RED

FILLS = {"stimulus": "#F5CF80", "inhibited protein": "#AAD9F4", "readout": "#EBC9DC"}
STATUS_COLORS = {"present": BLUE, "unclear": "#DDDDDD", "absent": ORANGE, "untested": "white"}
MAX_EDGES = 80  # more cannot be read on a page


def network(
    edges: pd.DataFrame,
    ax: Axes,
    *,
    stimuli: Iterable[str],
    inhibitors: Iterable[str],
    also: Iterable[str] = (),
) -> None:
    """Draw source, sign and target. Optional: ``prior`` dashes new edges, ``confidence`` is width.

    A protein that is both inhibited and measured is drawn as inhibited. Nodes in ``also`` are drawn
    even without an edge.
    """
    sources, targets = set(stimuli), {without_dose(name).casefold() for name in inhibitors}

    def node(name: str) -> graphs.Node:
        role = "inhibited protein" if name.casefold() in targets else "readout"
        return graphs.Node(name, FILLS["stimulus" if name in sources else role])

    rows = edges.head(MAX_EDGES).to_dict("records")
    arrows = [
        graphs.Edge(
            row["source"],
            row["target"],
            color=RED if row["sign"] < 0 else "#333333",
            style="dashed" if row.get("prior") == "new" else "solid",
            width=0.3 + row.get("confidence", 0.7),
            inhibits=row["sign"] < 0,
        )
        for row in rows
    ]
    names = sorted({row[end] for row in rows for end in ("source", "target")} | set(also))
    graphs.draw({name: node(name) for name in names}, arrows, ax)
    if not names:
        ax.text(0.5, 0.5, "no link", ha="center", va="center", transform=ax.transAxes)
    if len(edges) > MAX_EDGES:
        extent = f"the strongest {MAX_EDGES} of {len(edges):,} edges"
        ax.text(1, 0, extent, ha="right", va="top", transform=ax.transAxes)


def legend(figure: Figure, edges: pd.DataFrame) -> None:
    """A key, under the figure, to the nodes and to the kinds of edge that occur."""
    handles: list[Patch | Line2D] = [
        Patch(facecolor=fill, edgecolor="#333333", linewidth=0.6, label=role)
        for role, fill in FILLS.items()
    ]
    if (edges["sign"] < 0).any():
        handles.append(Line2D([], [], color=RED, label="lowers"))
    if "prior" in edges:
        handles.append(
            Line2D([], [], color="#333333", ls="dashed", label="not in the prior network")
        )
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))


def link_statuses(comparison: pd.DataFrame, ax: Axes) -> None:
    """A row per ``link`` and a column per ``cell_line``, coloured by ``status``, with its score."""
    links, lines = comparison["link"].unique(), comparison["cell_line"].unique()
    cells = comparison.drop_duplicates(["link", "cell_line"]).set_index(["link", "cell_line"])
    cells = cells.reindex(pd.MultiIndex.from_product([links, lines]))
    codes = pd.Index(list(STATUS_COLORS)).get_indexer(cells["status"]).reshape(len(links), -1)
    colors = ListedColormap(list(STATUS_COLORS.values()))
    ax.pcolormesh(codes, cmap=colors, vmin=0, vmax=3, edgecolors="white", linewidth=0.5)
    for (row, column), score in np.ndenumerate(cells["score"].to_numpy().reshape(codes.shape)):
        text, color = "" if np.isnan(score) else f"{score:z.1f}", "k" if codes[row, column] else "w"
        ax.text(column + 0.5, row + 0.5, text, color=color, ha="center", va="center", size=7)
    ax.set_xticks(np.arange(len(lines)) + 0.5, lines)
    ax.set_yticks(np.arange(len(links)) + 0.5, links, size=7.5)
    ax.invert_yaxis()
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    key = [Patch(fc=color, ec=GREY, lw=0.4, label=name) for name, color in STATUS_COLORS.items()]
    ax.legend(handles=key, title="score in SDs", loc="upper left", bbox_to_anchor=(1, 1))
