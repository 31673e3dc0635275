"""The measurements themselves: heatmaps of responses, courses, and what is behind a result."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cascadelib.conditions import dose_of, split, without_dose
from cascadelib.plots.perturbations import treatment_label
from cascadelib.plots.theme import BLUE, GREY, ORANGE, PALETTE, RED, key

ROW_HEIGHT = 0.125  # inches, for a label of 7 points
MAX_ROWS, MAX_COLUMNS = 100, 50  # of a heatmap that can be read on a page
MAX_POINTS = 2_000
ARMS = {"neither": GREY, "stimulus": RED, "inhibitor": BLUE, "both": ORANGE}


def heatmap(responses: pd.DataFrame, ax: Axes) -> pd.DataFrame:
    """Draw a table of `peak_responses` on ``ax``, cross what is flagged, and return what is drawn.

    Of too many conditions or readouts, those that respond most are drawn, and the axis says so.
    """
    shown, size, extent = responses, responses["response"] ** 2, {}
    for keys, most in [(["stimuli", "inhibitors"], MAX_ROWS), (["readout"], MAX_COLUMNS)]:
        group = responses.groupby(keys, sort=False).ngroup()
        shown = shown[group.loc[shown.index].isin(size.groupby(group).sum().nlargest(most).index)]
        if group.max() >= most:
            extent[keys[0]] = f"the {most} of {group.max() + 1:,} that respond most"
    pairs = sorted(
        set(zip(shown["stimuli"], shown["inhibitors"], strict=True)),
        key=lambda pair: [*map(_order, pair)],
    )
    grid = shown.pivot(index=["stimuli", "inhibitors"], columns="readout", values="response")
    grid = grid.loc[pairs, shown["readout"].unique()]
    flagged = shown[shown["flagged"]]
    x = grid.columns.get_indexer(flagged["readout"])
    y = grid.index.get_indexer(pd.MultiIndex.from_frame(flagged[["stimuli", "inhibitors"]]))
    grid.index = [treatment_label(*pair) for pair in pairs]
    _cells(grid, ax, responses.attrs.get("unit", "response"))
    ax.plot(x + 0.5, y + 0.5, "x", color="black", markersize=3.5, markeredgewidth=0.7)
    ax.set(xlabel=extent.get("readout", ""), ylabel=extent.get("stimuli", ""))
    return shown


def clustered_lines(profiles: pd.DataFrame, tree: Axes, ax: Axes) -> pd.DataFrame:
    """Draw `line_profiles` on ``ax`` and their dendrogram on ``tree``, and return what is drawn.

    Lines are joined by Ward's method, on all of ``profiles``. Those that differ most are drawn.
    """
    from scipy.cluster import hierarchy

    linkage = hierarchy.linkage(profiles.fillna(profiles.mean()), "ward", optimal_ordering=True)
    style = dict(orientation="left", no_labels=True, link_color_func=lambda _: GREY)
    order = hierarchy.dendrogram(linkage, ax=tree, **style)["leaves"]
    tree.invert_yaxis()
    tree.set_axis_off()
    grid = profiles.iloc[order, np.sort(np.argsort(-profiles.std().to_numpy(), kind="stable")[:40])]
    grid.columns = [f"{readout}: {treatment_label(*treated)}" for readout, *treated in grid.columns]
    _cells(grid, ax, "response")
    ax.set_xlabel(f"the {grid.shape[1]} of {profiles.shape[1]:,} responses that differ most")
    return grid


def time_courses(table: pd.DataFrame, axes: list[Axes]) -> None:
    """Draw a ``table`` of `time_courses`, a readout on each of the ``axes``.

    Conditions with further treatments are faint. Of many series, those that vary most get a colour.
    """
    relative = table["level"] / table["level"].abs().groupby(table["readout"]).transform("max")
    spread = relative.groupby([table["series"], table["readout"]]).std().groupby("series").sum()
    names = sorted(spread.drop("none", errors="ignore").nlargest(len(PALETTE)).index, key=_order)
    colour = dict(zip(names, PALETTE, strict=False))
    for ax, (readout, rows) in zip(axes, table.groupby("readout", sort=False), strict=True):
        for (series, *_), line in rows.groupby(["series", "stimuli", "inhibitors"]):
            is_faint = line["faint"].iloc[0] or series not in (*colour, "none")
            style: Any = dict(lw=0.6, alpha=0.3, zorder=1) if is_faint else dict(marker=".")
            ax.plot(line["time"], line["level"], color=colour.get(str(series), GREY), **style)
        ax.set(title=readout, xlabel="time")
        ax.locator_params(nbins=3)
    axes[0].set_ylabel("measured level")
    rest = "none" if set(spread.index) <= {*colour, "none"} else "none, or others"
    _key(axes[0], colour | ({rest: GREY} if len(spread) > len(colour) else {}), "-")


def link_wells(wells: pd.DataFrame, ax: Axes) -> None:
    """Draw a table of `link_wells` on ``ax``: a row for each link, and a dot for each well."""
    row, links = pd.factorize(wells["link"])
    y = row + 0.17 * (pd.Index(list(ARMS)).get_indexer(wells["arm"]) - 1.5)
    faint, x, colour = wells["faint"].to_numpy(), wells["response"], wells["arm"].map(ARMS).tolist()
    ax.hlines(
        np.arange(len(links)) + 0.5, 0, 1, "#DDDDDD", lw=0.5, transform=ax.get_yaxis_transform()
    )
    ax.axvline(0, color="black", linewidth=0.5)
    ax.scatter(x, y, np.where(faint, 5, 18), colour, linewidths=0).set_alpha(1 - 0.6 * faint)
    ax.set_yticks(range(len(links)), links, size=7.5)
    ax.set(xlabel=f"{wells.attrs['unit']} from untreated cells", ylim=(len(links) - 0.5, -0.5))
    ax.figure.set_figheight(1.1 + 0.27 * len(links))  # type: ignore[union-attr]
    names = {"stimulus": "its stimulus", "inhibitor": "its inhibitor"}
    _key(ax, {names.get(arm, arm): ARMS[arm] for arm in ARMS if arm in set(wells["arm"])}, "")


def held_out(held: pd.DataFrame, axes: list[Axes]) -> pd.DataFrame:
    """Draw `held_out` rows, ``held``, with a method on each of the ``axes``; return those drawn."""
    methods = held.groupby("method", sort=False)
    stride = len(held) // methods.ngroups // MAX_POINTS + 1
    shown = held[methods.cumcount() % stride == 0]
    ends = shown["value"].min(), shown["value"].max()
    for ax, (method, rows) in zip(axes, shown.groupby("method", sort=False), strict=True):
        ax.plot(ends, ends, color=GREY, linewidth=0.8)
        ax.plot(rows["value"], rows["predicted"], ".", alpha=0.5, mew=0, markersize=5)
        some = f" (one value in {stride:,})" * (stride > 1)
        ax.set(title=method, xlabel=f"measured{some}", ylabel="predicted, while hidden")
        if 0 < 20 * ends[0] < ends[1] and shown["predicted"].min() > 0:
            ax.set(xscale="log", yscale="log")
            ax.minorticks_off()
            for axis in (ax.xaxis, ax.yaxis):
                axis.set_major_formatter("{x:,g}")
    return shown


def accuracy_by_line(scores: pd.DataFrame, ax: Axes) -> None:
    """Draw on ``ax`` each cell line's held-out ``scores``: the tree beside its two baselines."""
    row, lines = pd.factorize(scores["cell_line"])
    looks = {"tree": BLUE, "cues_only": ORANGE, "majority": GREY}
    y = row + 0.22 * (pd.Index(list(looks)).get_indexer(scores["method"]) - 1)
    colour = scores["method"].map(looks).tolist()
    ax.hlines(y, scores["lower"], scores["upper"], colors=colour, linewidth=0.8)
    ax.scatter(scores["accuracy"], y, 16, colour)
    ax.set_yticks(range(len(lines)), lines)
    ax.set(xlim=(0, 1.01), ylim=(len(lines) - 0.5, -0.5), xlabel="held-out accuracy, 95% interval")
    ax.figure.set_figheight(1 + 0.3 * len(lines))  # type: ignore[union-attr]
    _key(ax, dict(zip(["tree", "cues alone", "majority class"], looks.values(), strict=True)), "")


def _key(ax: Axes, colour: dict[str, str], line: str) -> None:
    for label, shade in colour.items():
        ax.plot([], [], color=shade, ls=line, marker="o", label=f" {label}")  # or "_x" is hidden
    key(ax)


def _cells(grid: pd.DataFrame, ax: Axes, unit: str) -> None:
    """Zero is white, and the largest hundredth of the cells do not set the scale."""
    import seaborn as sns

    foot = 0.06 * max(map(len, grid.columns))
    ax.figure.set_figheight(0.8 + foot + max(ROW_HEIGHT * len(grid), 1))  # type: ignore[union-attr]
    limit = float(np.quantile(np.abs(grid.fillna(0)), 0.99)) or 1.0
    bar = dict(label=unit, shrink=min(16 / len(grid), 1), pad=0.02)
    bare = dict(xticklabels=False, yticklabels=False)  # seaborn would lay them out twice
    sns.heatmap(
        grid,
        ax=ax,
        cmap="vlag",
        vmin=-limit,
        vmax=limit,
        cbar_kws=bar,
        rasterized=grid.size > 1000,
        **bare,
    )
    ax.set_xticks(np.arange(grid.shape[1]) + 0.5, grid.columns, size=7, rotation=90)
    ax.set_yticks(np.arange(len(grid)) + 0.5, grid.index, size=7, rotation=0)
    ax.tick_params(length=0)
    ax.set(xlabel="", ylabel="", facecolor="#BBBBBB")


def _order(treatments: str) -> tuple[int, list[str], list[float]]:
    """Simple conditions first, and doses by their size."""
    names = split(treatments)
    return len(names), [*map(without_dose, names)], [np.nan_to_num(dose_of(x)) for x in names]
