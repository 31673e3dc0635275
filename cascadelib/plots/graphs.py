"""Directed graphs, placed by Graphviz and drawn by matplotlib.

Graphviz sees only numbered boxes of a given size. So no name can be taken for its markup, and the
layout does not depend on the fonts of the machine.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pygraphviz
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch, PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

FONT_SIZE = 8.5
POINTS_PER_INCH = 72
ROW_GAP = 0.32  # inches


@dataclass(frozen=True)
class Node:
    label: str
    fill: str = "white"
    text_color: str = "black"
    rounded: bool = True


@dataclass(frozen=True)
class Edge:
    source: Hashable
    target: Hashable
    label: str = ""
    color: str = "#333333"
    style: str = "solid"
    width: float = 1.0
    inhibits: bool = False
    ranks: bool = True  # whether it puts its target below its source


def draw(
    nodes: Mapping[Any, Node],
    edges: Sequence[Edge],
    ax: Axes,
    *,
    in_order: bool = False,
    sideways: bool = False,
) -> None:
    """Draw top-down or ``sideways``, shrinking to fit ``ax`` if need be.

    ``edges`` name ``nodes`` by their keys.
    ``in_order`` keeps each node's children left to right as listed, as a tree needs.
    """
    ax.set_axis_off()
    if not nodes:
        return
    number = {key: index for index, key in enumerate(nodes)}
    graph = _graph(nodes, edges, in_order, sideways)
    room = np.array(ax.bbox.size) * POINTS_PER_INCH / ax.figure.dpi
    size = _lay_out(graph, room)

    for key, node in nodes.items():
        _draw_node(node, graph.get_node(number[key]).attr, ax)
    for index, edge in enumerate(edges):
        _draw_edge(edge, graph.get_edge(number[edge.source], number[edge.target], index).attr, ax)
    margin = np.maximum((0.8 * room - size) / 2, 3)  # a small graph is centred, not blown up
    ax.set(xlim=(-margin[0], size[0] + margin[0]), ylim=(-margin[1], size[1] + margin[1]))
    ax.set_aspect("equal", anchor="N")


def natural_size(nodes: Mapping[Any, Node], edges: Sequence[Edge], sideways: bool) -> np.ndarray:
    """The width and height, in inches, at which nothing need shrink."""
    graph = _graph(nodes, edges, False, sideways)
    graph.layout(prog="dot")
    return (_point(graph.graph_attr["bb"])[2:] + 6) / POINTS_PER_INCH


def _graph(
    nodes: Mapping[Any, Node], edges: Sequence[Edge], in_order: bool, sideways: bool
) -> pygraphviz.AGraph:
    number = {key: index for index, key in enumerate(nodes)}
    graph = pygraphviz.AGraph(directed=True, strict=False, nodesep=0.16)
    crowding = 0 if sideways else np.clip((len(edges) - len(nodes)) / 30, 0, 0.4)  # room to cross
    graph.graph_attr.update(ordering="out" if in_order else "", ranksep=ROW_GAP + crowding)
    graph.graph_attr.update(rankdir="LR" if sideways else "TB")
    for key, node in nodes.items():
        width, height = (_text_size(node.label) + (12, 8)) / POINTS_PER_INCH
        graph.add_node(number[key], label="", shape="box", width=width, height=height)
    for index, edge in enumerate(edges):
        ends = number[edge.source], number[edge.target]
        label, ranks = _room_for(edge.label), str(edge.ranks).lower()
        graph.add_edge(*ends, key=index, arrowsize=0.6, label=label, constraint=ranks)
    return graph


def _lay_out(graph: pygraphviz.AGraph, room: np.ndarray) -> np.ndarray:
    """Place the graph and return its size. A wide one spreads its rows over the spare height."""
    graph.layout(prog="dot")
    width, height = _point(graph.graph_attr["bb"])[2:]
    gaps = len({node.attr["pos"].split(",")[1] for node in graph.nodes()}) - 1
    spare = width * room[1] / room[0] - height
    if width > room[0] and spare > 0 and gaps and graph.graph_attr["rankdir"] == "TB":
        more = min(round(spare / gaps / POINTS_PER_INCH, 1), 1.2)
        graph.graph_attr["ranksep"] = float(graph.graph_attr["ranksep"]) + more
        graph.layout(prog="dot")
    return _point(graph.graph_attr["bb"])[2:]


class _ScaledText(Text):
    """Text sized in data units, so that it stays inside its box at any scale."""

    def draw(self, renderer: Any) -> None:
        pixels_per_unit = self.get_transform().get_matrix()[0, 0]
        self.set_fontsize(FONT_SIZE * pixels_per_unit / renderer.points_to_pixels(1))
        super().draw(renderer)


def _write(label: str, centre: np.ndarray, color: str, ax: Axes) -> None:
    text = _ScaledText(centre[0], centre[1], label, color=color, ha="center", va="center")
    text.set(in_layout=False, clip_on=False, parse_math=False)
    ax.add_artist(text)


def _text_size(label: str) -> np.ndarray:
    font, lines = FontProperties(size=FONT_SIZE), label.split("\n")
    widths = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines]
    return np.ceil([max(widths), 1.25 * FONT_SIZE * len(lines)])


def _room_for(label: str) -> str:
    """An empty Graphviz label as large as the real one."""
    if not label:
        return ""
    width, height = (_text_size(label) + (8, 2)).astype(int)
    return f'<<TABLE FIXEDSIZE="TRUE" WIDTH="{width}" HEIGHT="{height}"><TR><TD></TD></TR></TABLE>>'


def _point(text: str) -> np.ndarray:
    return np.array(text.split(","), dtype=float)


def _draw_node(node: Node, placed: Mapping[str, str], ax: Axes) -> None:
    centre = _point(placed["pos"])
    size = np.array([placed["width"], placed["height"]], dtype=float) * POINTS_PER_INCH
    shape = "round,pad=0,rounding_size=7" if node.rounded else "square,pad=0"
    box = FancyBboxPatch(tuple(centre - size / 2), size[0], size[1], boxstyle=shape)
    box.set(facecolor=node.fill, edgecolor="#333333", linewidth=0.6)
    ax.add_artist(box)
    _write(node.label, centre, node.text_color, ax)


def _draw_edge(edge: Edge, placed: Mapping[str, str], ax: Axes) -> None:
    # Graphviz gives "e,TIP" and then the control points of a cubic spline that stops short of it.
    tip, *spline = (_point(part.removeprefix("e,")) for part in placed["pos"].split())
    along = tip - spline[-1]
    across = np.array([-along[1], along[0]])
    if edge.inhibits:
        bar = spline[-1] + 0.3 * along
        head = [spline[-1] - 0.7 * across, bar - 0.7 * across, bar + 0.7 * across]
        head.append(spline[-1] + 0.7 * across)
    else:
        head = [spline[-1] - 0.4 * across, tip, spline[-1] + 0.4 * across]
    curve = Path(spline, [Path.MOVETO] + [Path.CURVE4] * (len(spline) - 1))
    ax.add_artist(PathPatch(curve, fill=False, color=edge.color, ls=edge.style, lw=edge.width))
    ax.add_artist(Polygon(head, color=edge.color, linewidth=0))
    if edge.label:
        _write(edge.label, _point(placed["lp"]), "black", ax)
