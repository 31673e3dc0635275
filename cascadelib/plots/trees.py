"""Decision trees, and the evidence for and against them."""

import textwrap
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import offset_copy

from cascadelib.hautaniemi.rules import number
from cascadelib.plots import graphs
from cascadelib.plots.dose_response import dose_axis
from cascadelib.plots.theme import BLUE, GREY, ORANGE, PALETTE, SKY

MAX_BARS = 15
_LOW_TO_HIGH = LinearSegmentedColormap.from_list("classes", ["#AAD9F4", "#F2F2F2", "#F5B97A"])
_PREDICTORS = {"tree": "tree", "cues_only": "cues alone", "majority": "majority class"}


def tree(nodes: pd.DataFrame, ax: Axes) -> None:
    """A model's ``nodes_``: round splits, and square leaves numbered as their rules."""
    classes, is_leaf = nodes["predicted"].cat.categories, nodes["left"] < 0
    fills = dict(zip(classes, _LOW_TO_HIGH(np.linspace(0, 1, len(classes))), strict=True))
    boxes, edges = {}, []
    for rule, node in zip(is_leaf.cumsum(), nodes.itertuples(), strict=True):
        if node.left < 0:
            name = str(node.predicted).replace(", ", "\n")
            label = f"{rule}. {name}\n{node.share_of_class:.0%} of class"
            boxes[node.Index] = graphs.Node(label, to_hex(fills[node.predicted]), rounded=False)
        else:
            boxes[node.Index] = graphs.Node(node.feature)
            edges.append(graphs.Edge(node.Index, node.left, f"≤ {number(node.threshold)}"))
            edges.append(graphs.Edge(node.Index, node.right, f"> {number(node.threshold)}"))
    graphs.draw(boxes, edges, ax, in_order=True)


def distinct_trees(ranking: pd.DataFrame, ax: Axes) -> None:
    """A study's ``trees_``: how often each arose, against its cost."""
    ax.scatter(ranking["times"], ranking["simulated_cost"], color=GREY, s=14, label="distinct tree")
    best = ranking.iloc[0]
    ax.scatter(best["times"], best["simulated_cost"], color=ORANGE, s=40, label="chosen")
    ax.set(xscale="log", xlabel="times grown", ylabel="mean class error, simulated rows")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter("")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


def accuracy(scores: pd.DataFrame, ax: Axes) -> None:
    """What ``validate`` returns: held-out accuracy with its 95% interval."""
    place, values = np.arange(len(scores)), scores["accuracy"]
    ax.barh(place, values, color=[BLUE if name == "tree" else "#BBBBBB" for name in scores.index])
    ax.hlines(place, scores["lower"], scores["upper"], color="black", linewidth=1)
    names = [f"{_PREDICTORS.get(name, name)}\n{value:.0%}" for name, value in values.items()]
    ax.set_yticks(place, names)
    ax.set(xlim=(0, 1), ylim=(len(scores) - 0.4, -0.6), xlabel="held-out accuracy")
    ax.xaxis.set_major_formatter(PercentFormatter(1))


def confusion(counts: pd.DataFrame, ax: Axes) -> None:
    """A validation's ``confusion``, less the classes that are neither measured nor predicted."""
    occurs = (counts.sum(axis=0).to_numpy() + counts.sum(axis=1).to_numpy()) > 0
    cells, names = counts.loc[occurs, occurs].to_numpy(), list(map(str, counts.index[occurs]))
    ax.imshow(cells, cmap="Blues", vmin=0, aspect="auto")
    for (row, column), count in np.ndenumerate(cells):
        color = "white" if count > 0.6 * cells.max() else "black"
        ax.text(column, row, str(count), color=color, ha="center", va="center")
    slanted = max(map(len, names)) > 9
    slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    ax.set_xticks(range(len(names)), names)
    for label in ax.get_xticklabels():
        label.set(**slant)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="predicted class", ylabel="measured class")
    ax.spines[:].set_visible(False)


def importance(shares: pd.DataFrame, ax: Axes) -> None:
    """A study's ``importance_``."""
    top = shares.head(MAX_BARS)
    _paired_bars(top[["in_tree", "with_masked"]], ["own splits", "with masked splits"], ax)
    ax.set_xlabel("share of the fall in impurity")
    _legend_below(ax)


def stability(rules: pd.DataFrame, ax: Axes) -> None:
    """What a study's ``stability`` returns."""
    names = [
        textwrap.fill(f"{rule.Index}. {rule.conditions}: {rule.predicted}", 48)
        for rule in rules.itertuples()
    ]
    shares = rules[["recurs", "same_class"]].set_axis(names)
    _paired_bars(shares, ["same rule", "same class for its conditions"], ax)
    ax.set(xlim=(0, 1), xlabel="share of resampled experiments")
    _legend_below(ax)


def what_if(shift: pd.DataFrame, ax: Axes, dose_label: str) -> None:
    """One group of a study's ``what_if``: dashed before, solid after, hatched where unmeasured."""
    classes = shift["predicted"].cat.categories
    for name, color in zip(classes, cycle([BLUE, GREY, ORANGE] if len(classes) == 3 else PALETTE)):
        own = shift[shift["predicted"] == name]
        ax.plot(own["dose"], own["before"], color=color, linestyle="dashed", linewidth=1)
        ax.plot(own["dose"], own["after"], color=color, label=name)
    outside: dict = {"facecolor": "none", "edgecolor": "#BBBBBB", "hatch": "///", "linewidth": 0}
    ax.fill_between(
        own["dose"], 0, 1, where=own["outside_range"], label="outside measured range", **outside
    )
    ax.set(ylim=(-0.02, 1.02), ylabel="probability of class")
    dose_axis(shift["dose"], ax, dose_label)


def _paired_bars(shares: pd.DataFrame, labels: list[str], ax: Axes) -> None:
    place = np.arange(len(shares))
    for column, shift, color, label in zip(shares, (-0.2, 0.2), (BLUE, SKY), labels, strict=True):
        ax.barh(place + shift, shares[column], height=0.4, color=color, label=label)
    ax.set_yticks(place, shares.index)
    ax.set_ylim(len(shares) - 0.4, -0.6)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _legend_below(ax: Axes) -> None:
    under_label = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-26, units="points")
    ax.legend(loc="upper right", bbox_to_anchor=(1, 0), bbox_transform=under_label, ncols=2)
