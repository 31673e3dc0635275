"""Decision trees, and the evidence for and against them."""

import textwrap
from os.path import commonprefix

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.ticker import LogLocator, PercentFormatter
from matplotlib.transforms import offset_copy

from cascadelib.plots import graphs
from cascadelib.plots.dose_response import dose_axis
from cascadelib.plots.theme import BLUE, GREY, ORANGE, SKY, colours
from cascadelib.wording import number

__all__ = [
    "accuracy",
    "confusion",
    "distinct_trees",
    "importance",
    "leaves",
    "numbers",
    "split",
    "stability",
    "tree",
    "what_if",
]

MAX_BARS = 15
MAX_DOTS = 2000
_LOW_TO_HIGH = LinearSegmentedColormap.from_list("classes", ["#AAD9F4", "#F2F2F2", "#F5B97A"])
_PREDICTORS = {"tree": "tree", "cues_only": "cues alone", "majority": "majority class"}


def tree(nodes: pd.DataFrame, ax: Axes) -> None:
    """Draw a model's ``nodes`` on ``ax``: round splits, and leaves numbered as their rules."""
    classes, is_leaf = nodes["predicted"].cat.categories, nodes["left"] < 0
    fills = dict(zip(classes, _LOW_TO_HIGH(np.linspace(0, 1, len(classes))), strict=True))
    boxes, edges = {}, []
    for rule, node in zip(is_leaf.cumsum(), nodes.itertuples(), strict=True):
        if node.left < 0:
            lines = [
                f"{rule}. {node.predicted}".replace(", ", "\n"),
                getattr(node, "boundaries", ""),
            ]
            if "measured" in nodes:
                lines.append(f"{node.correct:,} of {node.measured:,} right")
            else:
                lines.append(f"{node.share_of_class:.0%} of class")
            label = "\n".join(filter(None, lines))
            boxes[node.Index] = graphs.Node(label, to_hex(fills[node.predicted]), rounded=False)
        else:
            cut = _cut(nodes, node.Index)
            boxes[node.Index] = graphs.Node(textwrap.fill(node.feature, 26, break_long_words=False))
            edges.append(graphs.Edge(node.Index, node.left, f"≤ {cut}"))
            edges.append(graphs.Edge(node.Index, node.right, f"> {cut}"))
    graphs.draw(boxes, edges, ax, in_order=True)


def split(
    conditions: pd.DataFrame, nodes: pd.DataFrame, node: int, response: str, ax: Axes
) -> None:
    """Draw on ``ax`` the ``response`` against the signal that one ``node`` of ``nodes`` splits on.

    Each dot is one of a study's ``conditions``. Those that do not reach the split are faint.
    """
    signal, last = nodes["feature"][node], node
    while nodes["left"][last] >= 0:
        last = nodes["right"][last]
    rule = (nodes["left"] < 0).cumsum()
    shown = _some(conditions)
    reached = shown["rule"].between(rule[node] + 1, rule[last])
    y = _response(shown, response, ax)
    ax.scatter(shown[signal][~reached], y[~reached], 8, "#DDDDDD", linewidths=0)
    _dots(shown[reached], shown[signal][reached], y[reached], ax)
    ax.axvline(nodes["threshold"][node], color="black", linewidth=0.8, linestyle="dashed")
    ax.set_xlabel(f"{textwrap.fill(signal, 30)}\nsplit at {_cut(nodes, node)}")
    _log_if_wide(shown[signal], ax.xaxis)


def leaves(conditions: pd.DataFrame, response: str, ax: Axes) -> None:
    """Draw on ``ax`` the ``response`` of a study's ``conditions``, in a column for each rule."""
    shown = _some(conditions)
    place = shown.groupby("rule")["rule"]
    x = shown["rule"] + 0.6 * ((place.cumcount() + 0.5) / place.transform("size") - 0.5)
    _dots(shown, x, _response(shown, response, ax), ax)
    short, of = _short(list(conditions["measured"].cat.categories))
    names = conditions.groupby("rule")["predicted"].first().astype(str).map(short)
    fits = len(names) * names.str.len().max() <= 40
    ax.set_xticks(names.index, [f"{n}\n{name}" if fits else str(n) for n, name in names.items()])
    ax.set_xlabel("rule")
    beside: dict = {"loc": "upper left", "bbox_to_anchor": (1, 1), "alignment": "left"}
    ax.legend(title=f"measured {of or 'class'}", handletextpad=0.1, borderaxespad=0, **beside)


def numbers(held_out: pd.DataFrame, ax: Axes) -> None:
    """Draw on ``ax`` one response's ``held_out`` rows of a validation's ``numbers``."""
    shown = _some(held_out)
    ends = [shown["measured"].min(), shown["measured"].max()]
    ax.plot(ends, ends, color="#BBBBBB", linewidth=0.8)
    ax.scatter(shown["measured"], shown["pls"], 14, ORANGE, marker="x", linewidths=0.8, label="PLS")
    ax.scatter(shown["measured"], shown["tree"], 14, BLUE, linewidths=0, label="tree")
    ax.set(xlabel=f"measured {shown['response'].iloc[0]}", ylabel="predicted, held out")
    for axis in (ax.xaxis, ax.yaxis):
        _log_if_wide(shown[["measured", "tree", "pls"]].stack(), axis)
    ax.legend(handletextpad=0.1, borderaxespad=0)


def distinct_trees(ranking: pd.DataFrame, ax: Axes) -> None:
    """Draw on ``ax`` how often each tree of a ``ranking`` arose, against its cost."""
    ax.scatter(ranking["times"], ranking["simulated_cost"], color=GREY, s=14, label="distinct tree")
    best = ranking.iloc[0]
    ax.scatter(best["times"], best["simulated_cost"], color=ORANGE, s=40, label="chosen")
    ax.set(xscale="log", xlabel="times grown", ylabel="mean class error, simulated rows")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.xaxis.set_minor_formatter("")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


def accuracy(scores: pd.DataFrame, ax: Axes) -> None:
    """Draw on ``ax`` the ``scores`` that ``validate`` returns, with their 95% intervals."""
    place, values = np.arange(len(scores)), scores["accuracy"]
    ax.barh(place, values, color=[BLUE if name == "tree" else "#BBBBBB" for name in scores.index])
    ax.hlines(place, scores["lower"], scores["upper"], color="black", linewidth=1)
    names = [f"{_PREDICTORS.get(name, name)}\n{value:.0%}" for name, value in values.items()]
    ax.set_yticks(place, names)
    ax.set(xlim=(0, 1), ylim=(len(scores) - 0.4, -0.6), xlabel="held-out accuracy")
    ax.xaxis.set_major_formatter(PercentFormatter(1))


def confusion(counts: pd.DataFrame, ax: Axes) -> None:
    """Draw on ``ax`` the ``counts`` of a validation's ``confusion``, less unused classes."""
    occurs = (counts.sum(axis=0).to_numpy() + counts.sum(axis=1).to_numpy()) > 0
    cells, names = counts.loc[occurs, occurs].to_numpy(), list(map(str, counts.index[occurs]))
    ax.imshow(cells, cmap="Blues", vmin=0, aspect="auto")
    size = 8.5 if len(names) * len(str(cells.max())) < 18 else 6
    for (row, column), count in np.ndenumerate(cells):
        color = "white" if count > 0.6 * cells.max() else "black"
        ax.text(column, row, str(count), color=color, ha="center", va="center", size=size)
    short, of = _short(list(map(str, counts.index)))
    ranges = {} if of else counts.attrs.get("boundaries", {})
    ax.set_yticks(range(len(names)), [f"{short[n]}\n{ranges.get(n, '')}".strip() for n in names])
    ax.set_xticks(range(len(names)), [short[name] for name in names])
    if len(names) * max(len(short[name]) for name in names) > 24:
        ax.tick_params(labelsize=7)
        ax.tick_params("x", labelrotation=90)
    of = f"\n{of}" if of else " class"
    ax.set(xlabel=f"predicted{of}", ylabel=f"measured{of}")
    ax.spines[:].set_visible(False)


def importance(shares: pd.DataFrame, ax: Axes) -> None:
    """Draw on ``ax`` the ``shares`` of a study's ``importance_``."""
    top = shares.head(MAX_BARS)
    _paired_bars(top[["in_tree", "with_masked"]], ["own splits", "with masked splits"], ax)
    ax.set_xlabel("share of the fall in impurity")
    _legend_below(ax)


def stability(rules: pd.DataFrame, ax: Axes) -> None:
    """Draw on ``ax`` the ``rules`` that a study's ``stability`` returns."""
    names = [
        textwrap.fill(f"{rule.Index}. {rule.conditions}: {rule.predicted}", 48)
        for rule in rules.itertuples()
    ]
    shares = rules[["recurs", "same_class"]].set_axis(names)
    _paired_bars(shares, ["same rule", "same class for its conditions"], ax)
    ax.set(xlim=(0, 1), xlabel="share of resampled experiments")
    _legend_below(ax)


def what_if(shift: pd.DataFrame, ax: Axes, dose_label: str) -> None:
    """Draw on ``ax`` one group's ``shift`` from ``what_if``, along an axis called ``dose_label``.

    Lines are dashed before and solid after, and hatching marks what was never measured.
    """
    for name, color in _class_colours(shift["predicted"]).items():
        own = shift[shift["predicted"] == name]
        ax.plot(own["dose"], own["before"], color=color, linestyle="dashed", linewidth=1)
        ax.plot(own["dose"], own["after"], color=color, label=name + _bracket(shift, name))
    outside: dict = {"facecolor": "none", "edgecolor": "#BBBBBB", "hatch": "///", "linewidth": 0}
    ax.fill_between(
        own["dose"], 0, 1, where=own["outside_range"], label="outside measured range", **outside
    )
    ax.set(ylim=(-0.02, 1.02), ylabel="probability of class")
    dose_axis(shift["dose"], ax, dose_label)


def _cut(nodes: pd.DataFrame, node: int) -> str:
    alike = nodes["feature"] == nodes["feature"][node]
    return number(nodes["threshold"][node], nodes["threshold"][alike])


def _class_colours(classes: pd.Series) -> dict[str, str]:
    names = classes.cat.categories
    shades = {2: [BLUE, ORANGE], 3: [BLUE, GREY, ORANGE]}.get(len(names)) or colours(len(names))
    return dict(zip(names, shades, strict=True))


def _short(names: list[str]) -> tuple[dict[str, str], str]:
    """Joint classes without their responses' names, and those names: "low, high" and "a, b"."""
    parts = [name.split(", ") for name in names]
    if len({len(own) for own in parts}) > 1 or len(parts[0]) < 2:
        return dict(zip(names, names, strict=True)), ""
    leads = [commonprefix(column).rpartition(" ")[0] for column in zip(*parts, strict=True)]
    short = [", ".join(map(str.strip, map(str.removeprefix, own, leads))) for own in parts]
    return dict(zip(names, short, strict=True)), ", ".join(leads)


def _bracket(table: pd.DataFrame, name: str) -> str:
    limits = table.attrs.get("boundaries", {}).get(name)
    return f" ({limits})" if limits else ""


def _some(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(MAX_DOTS, random_state=0) if len(rows) > MAX_DOTS else rows


def _response(conditions: pd.DataFrame, response: str, ax: Axes) -> pd.Series:
    """Each condition's height: its number, with the class boundaries ruled, or else its class."""
    ax.set_ylabel(response)
    if response in conditions:
        for cut in conditions.attrs.get("cuts", {}).get(response, []):
            ax.axhline(cut, color="#BBBBBB", linewidth=0.6, linestyle="dotted")
        _log_if_wide(conditions[response], ax.yaxis)
        return conditions[response]
    classes = conditions["measured"].cat
    ax.set_yticks(range(len(classes.categories)), classes.categories)
    return classes.codes + np.random.default_rng(0).uniform(-0.15, 0.15, len(conditions))


def _dots(conditions: pd.DataFrame, x: pd.Series, y: pd.Series, ax: Axes) -> None:
    size, short = 16 if len(x) < 300 else 4, _short(list(conditions["measured"].cat.categories))[0]
    for name, colour in _class_colours(conditions["measured"]).items():
        if (own := conditions["measured"] == name).any():
            label = short[name] + _bracket(conditions, name)
            ax.scatter(x[own], y[own], size, colour, linewidths=0, label=label)


def _log_if_wide(values: pd.Series, axis: Axis) -> None:
    if values.max() > 10 * values.min() > 0:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        if values.max() < 100 * values.min():
            axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")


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
