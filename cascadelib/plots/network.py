"""Cause-effect networks as arrows or as a grid, and their links across cell lines."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cascadelib.conditions import without_dose
from cascadelib.plots import graphs
from cascadelib.plots.theme import BLUE, GREY, ORANGE, RED, panels

__all__ = ["figure", "legend", "link_statuses", "network"]

FILLS = {"stimulus": "#F5CF80", "inhibited protein": "#AAD9F4", "readout": "#EBC9DC"}
STATUS_COLORS = {"present": BLUE, "unclear": "#DDDDDD", "absent": ORANGE, "untested": "white"}
INK = "#333333"
MAX_EDGES = 80  # more arrows cannot be followed on a page
CLEAR_EDGES = 36  # beyond this, a grid is easier to read
MAX_NAMES = 100  # in one box, or as the rows of a grid
NARROW = 4.4  # inches at which labels keep 9 px on a phone
CELL = 0.17  # inches


def figure(edges: pd.DataFrame, *, synthetic: bool = False) -> Figure:
    """A figure of ``edges`` with its key, sized to them and narrow enough for a phone.

    It has arrows for as many of the strongest edges as can be followed at that width. If any
    remain, a grid of sources and targets below shows them all. ``synthetic`` stamps it as such.
    """
    types = _types(edges)
    gates = edges["gate"].fillna("") if "gate" in edges else pd.Series("", index=edges.index)
    for count, sideways in product([len(edges), 32, 24, 18, 12, 6, 1], [False, True]):
        is_strong = np.arange(len(edges)) < count
        strongest = edges[is_strong | gates.isin(set(gates[is_strong]) - {""})]
        nodes, arrows, is_cut = _drawing(strongest, types)
        if not is_cut and len(arrows) <= CLEAR_EDGES:
            width, height = graphs.natural_size(nodes, arrows, sideways)
            if width <= NARROW:
                break
    width, height = max(width + 0.1, 3.8), max(height, 0.5) + 0.9
    whole, [ax] = panels(width=width, height=height, synthetic=synthetic)
    top: Figure | SubFigure = whole
    if len(strongest) < len(edges):
        ax.remove()
        blocks, size = _blocks(edges, types)
        whole.set_size_inches(max(width, size[0]), height + size[1])
        halves = whole.add_gridspec(2, height_ratios=[height, size[1]])
        top, bottom = whole.add_subfigure(halves[0]), whole.add_subfigure(halves[1])
        ax = top.subplots()
        ax.set_title(f"The strongest {len(strongest)} of {len(edges):,} edges")
        _grid(blocks, types, bottom)
        if (targets := edges["target"].nunique()) > MAX_NAMES:
            bottom.suptitle(
                f"All edges to the strongest {MAX_NAMES} of {targets:,} targets", size=9
            )
    _draw(nodes, arrows, ax, sideways)
    legend(top, strongest)
    return whole


def network(
    edges: pd.DataFrame,
    ax: Axes,
    *,
    stimuli: Iterable[str] = (),
    inhibitors: Iterable[str] = (),
    also: Iterable[str] = (),
) -> None:
    """Draw ``edges`` as arrows on ``ax``. Their ``prior`` dashes new ones; ``confidence`` is width.

    ``stimuli`` and ``inhibitors`` give the nodes' colours where the table has no types. Nodes in
    ``also`` are drawn even without an edge. Many readouts with the same edges share a box.
    """
    nodes, arrows, is_cut = _drawing(edges, _types(edges, stimuli, inhibitors, also), also)
    room = np.array(ax.bbox.size) / ax.figure.dpi
    down, across = (min(room / graphs.natural_size(nodes, arrows, way)) for way in (False, True))
    _draw(nodes, arrows, ax, sideways=down < min(0.6, across))
    if is_cut:
        extent = f"only the strongest of {len(edges):,} edges"
        ax.text(1, 0, extent, ha="right", va="top", transform=ax.transAxes)


def legend(figure: Figure | SubFigure, edges: pd.DataFrame) -> None:
    """A key, under the ``figure``, to the nodes and to the kinds of ``edges`` that occur."""
    kinds: dict[str, dict[str, Any]] = {
        "lowers": dict(color=RED),
        "feedback": dict(color=BLUE),
        "inferred": dict(color="#999999"),
        "not in the prior network": dict(color=INK, ls="dashed"),
    }
    occur = {kind for row in edges.to_dict("records") for kind in _kinds(row)}
    handles: list[Patch | Line2D] = [
        Patch(facecolor=fill, edgecolor=INK, linewidth=0.6, label=role)
        for role, fill in FILLS.items()
    ]
    handles += [Line2D([], [], label=k, **kinds[k]) for k in kinds if k in occur]
    _key(figure, handles)


def _key(figure: Figure | SubFigure, handles: list[Any]) -> None:
    columns = len(handles) if figure.bbox.width / figure.dpi > 6 else 3
    style: dict[str, Any] = dict(columnspacing=0.9, handlelength=1.4, handletextpad=0.4)
    figure.legend(handles=handles, loc="outside lower center", ncols=columns, **style)


def _kinds(row: dict[Hashable, Any]) -> list[str]:
    holds = {
        "feedback": row.get("feedback"),
        "lowers": row["sign"] < 0,
        "inferred": row.get("inferred"),
        "not in the prior network": row.get("prior") == "new",
    }
    return [kind for kind, true in holds.items() if true]


def _types(
    edges: pd.DataFrame,
    stimuli: Iterable[str] = (),
    inhibitors: Iterable[str] = (),
    also: Iterable[str] = (),
) -> dict[str, str]:
    """Each node's type. A protein that is both inhibited and measured counts as inhibited."""
    inhibited = {without_dose(name).casefold() for name in inhibitors}
    names = {*edges["source"].tolist(), *edges["target"].tolist(), *also}
    types = {n: "inhibited protein" if n.casefold() in inhibited else "readout" for n in names}
    types |= dict.fromkeys(stimuli, "stimulus")
    for end in ("source", "target"):
        if f"{end}_type" in edges:
            types |= dict(zip(edges[end].tolist(), edges[f"{end}_type"].tolist(), strict=True))
    return types


def _drawing(
    edges: pd.DataFrame, types: dict[str, str], also: Iterable[str] = ()
) -> tuple[dict[Hashable, graphs.Node], list[graphs.Edge], bool]:
    """The boxes and arrows, and whether any edge is left out."""
    rows = edges.head(MAX_EDGES * MAX_NAMES).to_dict("records")
    sources = {row["source"] for row in rows}
    inputs, alike = defaultdict(set), defaultdict(list)
    for row in rows:
        inputs[row["target"]].add((row["source"], bool(row.get("gate")), *_kinds(row)))
    for name, pattern in inputs.items():
        is_leaf = name not in sources and types[name] == "readout" and len(inputs) > 10
        alike[frozenset(pattern) if is_leaf else name].append(name)
    members = {names[0]: names for names in alike.values()}
    rows = [row for row in rows if row["target"] in members]
    shown = rows[:MAX_EDGES]

    nodes: dict[Hashable, graphs.Node] = {}
    for name in sorted({row[end] for row in shown for end in ("source", "target")} | set(also)):
        nodes[name] = graphs.Node(_listed(members.get(name, [name])), FILLS[types[name]])
    arrows = []
    for row in shown:
        kinds, target = _kinds(row), row["target"]
        if row.get("gate") and (target := (row["gate"], target)) not in nodes:
            nodes[target] = graphs.Node("AND", rounded=False)
            arrows.append(graphs.Edge(target, row["target"]))
        colors = {"feedback": BLUE, "lowers": RED, "inferred": "#999999"}
        arrow = graphs.Edge(
            row["source"],
            target,
            label=_only(row, rows) if len(rows) <= 8 else "",
            color=next((colors[kind] for kind in kinds if kind in colors), INK),
            style="dashed" if row.get("prior") == "new" else "solid",
            width=0.3 + row.get("confidence", 0.7),
            inhibits=row["sign"] < 0,
            ranks="feedback" not in kinds,
        )
        arrows.append(arrow)
    is_cut = len(rows) > MAX_EDGES or len(edges) > MAX_EDGES * MAX_NAMES
    return nodes, arrows, is_cut


def _only(row: dict[Hashable, Any], rows: list[dict[Hashable, Any]]) -> str:
    """The edge's stimuli, if others reach its source too: the route is not theirs."""
    reaching = {r["source"] for r in rows if r["target"] == row["source"] and not r.get("under")}
    under = row.get("under")
    if not isinstance(under, str) or not under or "none" in under.split(", "):
        return ""
    return f"under {under}" if reaching - set(re.split(r", |\+", under)) else ""


def _naturally(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name.casefold())


def _listed(names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    names = sorted(names[:MAX_NAMES], key=_naturally) + names[MAX_NAMES:]
    more = [f"and {len(names) - MAX_NAMES:,} more"] * (len(names) > MAX_NAMES)
    text = ", ".join(name.replace(" ", "\xa0") for name in [*names[:MAX_NAMES], *more])
    width = int(np.clip(2 * np.sqrt(len(text)), 12, 48))
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)


def _draw(
    nodes: dict[Hashable, graphs.Node], arrows: list[graphs.Edge], ax: Axes, sideways: bool
) -> None:
    graphs.draw(nodes, arrows, ax, sideways=sideways)
    if not nodes:
        ax.text(0.5, 0.5, "no link", ha="center", va="center", transform=ax.transAxes)


def _blocks(edges: pd.DataFrame, types: dict[str, str]) -> tuple[list[pd.DataFrame], list[float]]:
    """The grid's edges in blocks of sources that fit side by side, and its size in inches."""
    shown = edges[edges["target"].isin(edges["target"].unique()[:MAX_NAMES])]
    sources = _in_order(shown["source"], types)
    groups = np.array_split(np.array(sources, dtype=object), -(-len(sources) // 18))
    blocks = [shown[shown["source"].isin(group)] for group in groups]
    left, above = (0.4 + 0.07 * shown[end].str.len().max() for end in ("target", "source"))
    height = sum(CELL * block["target"].nunique() + above for block in blocks) + 0.7
    return blocks, [left + CELL * len(groups[0]), height]


def _in_order(names: pd.Series, types: dict[str, str]) -> list[str]:
    return sorted(names.unique(), key=lambda n: (list(FILLS).index(types[n]), _naturally(n), n))


def _grid(blocks: list[pd.DataFrame], types: dict[str, str], figure: SubFigure) -> None:
    """A mark for each edge, by source and target."""
    heights = [block["target"].nunique() for block in blocks]
    axes = figure.subplots(len(blocks), height_ratios=heights, squeeze=False).flat
    key = {}
    for ax, part in zip(axes, blocks, strict=True):
        ax.tick_params(length=0, labeltop=True, labelbottom=False, labelsize=8)
        columns = _in_order(part["source"], types)
        rows = _in_order(part["target"], types)
        marks = defaultdict(list)
        cells = part.groupby(["source", "target"])
        shifts = 0.2 * (cells.cumcount() - cells.cumcount(ascending=False))
        for row, shift in zip(part.to_dict("records"), shifts, strict=True):
            x = columns.index(row["source"]) + shift
            marks[_mark(row)].append((x, rows.index(row["target"])))
        for (label, marker, color, is_new), places in sorted(marks.items()):
            look: dict[str, Any] = dict(marker=marker, color=color, ls="", ms=5.5, mew=0.8)
            ax.plot(*np.transpose(places), mfc="white" if is_new else color, **look)
            key[label] = Line2D([], [], label=label, **look)
            if is_new:
                key["~"] = Line2D(
                    [], [], marker="^", c=INK, mfc="w", ls="", label="not in the prior"
                )
        ax.set_xticks(range(len(columns)), columns, rotation=90)
        ax.set_yticks(range(len(rows)), rows)
        ax.set(
            xlim=(-0.5, len(columns) - 0.5),
            ylim=(len(rows) - 0.5, -0.5),
            xlabel="from",
            ylabel="to",
        )
        ax.xaxis.set_label_position("top")
        for text in [*ax.get_xticklabels(), *ax.get_yticklabels()]:
            if (kind := types[text.get_text()]) != "readout":
                text.set_bbox(dict(fc=FILLS[kind], ec="none", pad=0.8))
        ax.grid(color="#E4E4E4", lw=0.5)
        ax.spines[:].set_visible(False)
    _key(figure, [key[label] for label in sorted(key)])


def _mark(row: dict[Hashable, Any]) -> tuple[str, str, str, bool]:
    """An edge's label, marker and colour in the grid, and whether it is new."""
    kinds, is_new = _kinds(row), row.get("prior") == "new"
    label, marker, color = ("lowers", "v", RED) if row["sign"] < 0 else ("raises", "^", INK)
    if row.get("gate"):
        return "only together", "P", INK, is_new
    if "feedback" in kinds:
        return f"feedback, {label}", marker, BLUE, is_new
    return (
        ("inferred", marker, "#999999", is_new)
        if "inferred" in kinds
        else (label, marker, color, is_new)
    )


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
    ax.set_xticks(np.arange(len(lines)) + 0.5, lines, rotation=90 * (len(lines) > 3))
    ax.set_yticks(np.arange(len(links)) + 0.5, links, size=7.5)
    ax.invert_yaxis()
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    key = [Patch(fc=color, ec=GREY, lw=0.4, label=name) for name, color in STATUS_COLORS.items()]
    ax.legend(handles=key, title="score in SEs", loc="upper left", bbox_to_anchor=(1, 1))
